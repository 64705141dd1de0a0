"""When each recording was made: by the sheet, its name or its tag, and where those disagree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from phonara.cohort.names.dates import UnclearDateError, orders_shown, time_in
from phonara.cohort.names.files import FileNames, WrittenId
from phonara.cohort.names.roster import VISIT_WORDS
from phonara.core.errors import Finding
from phonara.core.prose import count, listing
from phonara.core.spelling import option
from phonara.tables.dates import DateOrder

# Where an unset clock starts: 1904, 1970, 1980 or New Year of 2000 or 2001, in some time zone.
_UNSET_CLOCK = r"19|200[01]-01-0[12]|2000-12-31"
_TIME_ZONES = pd.Timedelta(days=1)
_VISIT = re.compile(rf"(?<![^\W\d_])(?:{VISIT_WORDS}|[vtwm])[-_ ]?\d+|baseline|follow|pre|post")


@dataclass(frozen=True, eq=False)
class NamedTimes:
    times: pd.Series
    """For each file, as text; missing where its name has no clear date."""
    unclear: list[int]
    """The files whose names read as two days."""


def times_in_names(
    names: FileNames, ids: Mapping[int, WrittenId], order: DateOrder | None
) -> NamedTimes:
    """From where the pattern says; else from the file's name; else from its folders' names."""
    if "date" in names.fields:
        places = {index: [each["date"]] for index, each in names.by_pattern("date").items()}
    elif "yymmdd" in names.fields:
        written = names.by_pattern("yymmdd")
        places = {index: [f"20{each['yymmdd']}"] for index, each in written.items()}
    else:
        places = {}
        for index, key in enumerate(names.keys):
            start, end = ids[index].span if index in ids else (0, 0)
            folders, _, own = (key[:start] + "#" * (end - start) + key[end:]).rpartition("/")
            places[index] = [own, folders[names.shared :]]
    shown = {each for texts in places.values() for text in texts for each in orders_shown(text)}
    either = order or (shown.pop() if len(shown) == 1 else None)
    times, unclear = {}, []
    for index, texts in places.items():
        try:
            found = (time_in(text, either, short_years=order is not None) for text in texts)
            times[index] = next(filter(None, found), None)
            if times[index] is None and names.fields & {"date", "yymmdd"}:
                unclear.append(index)
        except UnclearDateError:
            unclear.append(index)
    return NamedTimes(pd.Series(times, index=range(len(names.keys)), dtype="str"), unclear)


def resolve_times(
    names: FileNames,
    named: NamedTimes,
    tagged: pd.Series,
    of_file: pd.Series,
    of_person: pd.Series,
    person: pd.Series,
) -> tuple[pd.Series, list[Finding]]:
    """What someone typed for a file comes before its name, and that before a machine's tag.

    `of_file` is the date in a row of the sheet that names the file, `of_person` in a person's row.
    """
    is_clear = ~tagged.index.isin(named.unclear)
    tags = tagged.mask(tagged.str.match(_UNSET_CLOCK, na=False))
    own = _with_clock(named.times, tags).fillna(tags).where(is_clear)
    # A person's row has one date, so it can date one session only.
    person = person.fillna("")
    sessions = pd.DataFrame({"day": own.str[:10], "visit": map(_visit, names.keys)})
    is_one_session = sessions.groupby(person).transform("nunique").le(1).all(axis=1)
    is_undated = (named.times.isna() & is_clear).groupby(person).transform("all")
    typed = of_file.fillna(of_person.where(is_one_session & is_undated))
    times = _with_clock(typed, own).fillna(own)

    findings = []
    for source, other, slack in (("name", named.times, None), ("tag", tagged, _TIME_ZONES)):
        apart = (_day(times) - _day(other)).abs() > (slack or pd.Timedelta(0))
        if cases := [
            f"{names.shown[index]} ({times[index][:10]}, not {other[index][:10]})"
            for index in times.index[apart]
        ]:
            message = (
                f"The date in the {source} of {count(len(cases), 'file')} was passed over for the "
                f"one in {'the sheet' if source == 'name' else 'the name or the sheet'}: "
                f"{listing(cases)}."
            )
            findings.append(Finding("dates-disagree", message))
    if undated := [names.shown[index] for index in named.unclear if pd.isna(times[index])]:
        message = (
            f"No date was taken for {count(len(undated), 'file')} whose name gives no one day: "
            f"{listing(undated)}. Give {option('dates', 'dmy')} or mdy, or "
            f"{option('file_pattern', 'PATTERN')} with {{date}} or {{yymmdd}}."
        )
        findings.append(Finding("unclear-dates", message))
    return times, findings


def _visit(key: str) -> str:
    folders, _, own = key.rpartition("/")
    return f"{folders} {_VISIT.findall(own)}"


def _day(times: pd.Series) -> pd.Series:
    return pd.to_datetime(times.str[:10], format="%Y-%m-%d", errors="coerce")


def _with_clock(days: pd.Series, finer: pd.Series) -> pd.Series:
    """A bare day takes its time from a source that agrees on the day."""
    return days.mask(days == finer.str[:10], finer)
