"""Dates and times of day in the name of a file or a folder."""

import re
from collections.abc import Iterator
from datetime import date, time

from phonara.tables.dates import DateOrder

_YEAR, _TO_31 = r"(?P<y>(?:19|20)\d\d)", r"(?:[12]\d|3[01]|0?[1-9])"
_MONTHS = (
    "jan(?:uary?)?",
    "feb(?:ruary?)?",
    "m(?:ar(?:ch)?|ärz?)",
    "apr(?:il)?",
    "ma[yi]",
    "jun[ei]?",
    "jul[yi]?",
    "aug(?:ust)?",
    "sep(?:t|tember)?",
    "o[ck]t(?:ober)?",
    "nov(?:ember)?",
    "de[cz](?:ember)?",
)
_MONTH = rf"(?<![^\W\d_])(?P<name>{'|'.join(_MONTHS)})(?![^\W\d_])"
_DAY = rf"(?P<d>{_TO_31})(?:st|nd|rd|th)?"
_GAP = r"[-_., ]*"
_HOUR, _SIXTY = r"(?:[01]\d|2[0-3])", r"[0-5]\d"


def _forms(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(rf"(?<!\d){each}(?!\d)", re.IGNORECASE) for each in patterns)


def _parted_by(marks: str) -> tuple[re.Pattern[str], ...]:
    return _forms(
        rf"{_YEAR}(?P<mark>[{marks}])(?P<m>1[0-2]|0?[1-9])(?P=mark)(?P<d>{_TO_31})",
        rf"(?P<a>{_TO_31})(?P<mark>[{marks}])(?P<b>{_TO_31})(?P=mark){_YEAR}",
    )


# Least ambiguous first: hyphens bind more tightly than underscores, and eight digits may be an id.
_SPELLED = (
    _parted_by("-."),
    _forms(
        rf"{_DAY}(?P<mark>[-_ ]?)\.? ?{_MONTH}(?P=mark){_YEAR}",
        rf"{_YEAR}(?P<mark>[-_ ]?){_MONTH}(?P=mark){_DAY}",
    ),
    _forms(rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}"),
    _parted_by("_ /"),
)
_EIGHT_DIGITS = _forms(
    rf"(?<![A-Z])(?P<y>20\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)(?:{_HOUR}{_SIXTY}{_SIXTY})?",
    r"(?<![A-Z])(?P<a>[0-3]\d)(?P<b>[0-3]\d)(?P<y>20\d\d)",
)
_SHORT_YEAR = _forms(
    rf"(?<![A-Z])(?P<a>{_TO_31})(?P<mark>[-.])(?P<b>{_TO_31})(?P=mark)(?P<y>\d\d)",
)
_CLOCK = re.compile(
    rf"(?:[T _-]+(?:at )?)?(?P<h>{_HOUR}|(?<= )\d(?=[.:]))(?P<mark>[-_.:h]?)(?P<m>{_SIXTY})"
    rf"(?:(?:(?P=mark)|m)(?P<s>{_SIXTY}))?(?!\d)(?:\s?(?P<half>[ap])m\b)?",
    re.IGNORECASE,
)
_LIKE_A_TIME = _forms(
    r"(?<![A-Z])\d\d?(?P<mark>[-.])\d\d?(?P=mark)\d\d",
    r"(?<![A-Z])\d\d_\d\d_\d\d",
    r"\d\d?[:h]\d\d(?:[:m]\d\d)?",
    r"\d\d?(?:[-.]\d\d)? ?[ap]m(?![A-Z])",
    rf"{_YEAR}-(?:0[1-9]|1[0-2])",
    rf"(?<![A-Z]){_DAY}[-. ]*{_MONTH}(?:[- ]?\d\d)?",
    rf"{_MONTH}[-. ]*{_DAY}",
)

Span = tuple[int, int]


class UnclearDateError(ValueError):
    """A name that reads as two different days."""


def time_spans(name: str) -> tuple[list[Span], list[Span]]:
    """Where a date is spelled out, and where digits only look like a date or a time, as ids may."""
    *unambiguous, eight_digits = _by_tier(name, (*_SPELLED, _EIGHT_DIGITS))
    spelled = [each.span() for tier in unambiguous for each in tier]
    dates = [*spelled, *(each.span() for each in eight_digits)]
    clocks = [(at.start("h"), at.end()) for _, end in dates if (at := _CLOCK.match(name, end))]
    name = _blanked(name, spelled)
    # From every start, since 1-03-04-25 holds two.
    starts = [word.start() for word in re.finditer(r"\d+|[^\W\d_]+", name)]
    others = [
        each.span() for form in _LIKE_A_TIME for at in starts if (each := form.match(name, at))
    ]
    return spelled, [each for each in (*dates, *clocks, *others) if each not in spelled]


def orders_shown(name: str) -> set[DateOrder]:
    """Day first or month first, if a date in the name can be read in one way only."""
    found = (each for tier in _by_tier(name, (*_SPELLED, _EIGHT_DIGITS)) for each in tier)
    pairs = [(int(each["a"]), int(each["b"])) for each in found if "a" in each.groupdict()]
    return {"dmy" if a > 12 else "mdy" for a, b in pairs if (a > 12) != (b > 12)}


def time_in(name: str, order: DateOrder | None = None, short_years: bool = False) -> str | None:
    """The date in a name, with the time if that follows it to the second.

    >>> time_in("20110512_2025-03-04"), time_in("P01 4 March 2025 at 2.05.09 PM")
    ('2025-03-04', '2025-03-04 14:05:09')
    """
    tiers = [*_by_tier(name, (*_SPELLED, _EIGHT_DIGITS, _SHORT_YEAR))]
    spelled = [each for tier in tiers[:-2] for each in tier]
    found = spelled or tiers[-2] or tiers[-1]
    days = {day: each for each in found for day in _days(each, order)}
    if len(days) > 1 or (days and found is tiers[-1] and not short_years):
        raise UnclearDateError(name)
    for day, match in days.items():
        clock = _CLOCK.match(name, match.end("d" if match.re in _EIGHT_DIGITS[:1] else 0))
        if not (clock and clock["s"]):
            return str(day)
        hour = int(clock["h"])
        if clock["half"]:
            hour = hour % 12 + 12 * (clock["half"] in "pP")
        return f"{day} {time(hour, int(clock['m']), int(clock['s']))}"
    return None


def _by_tier(
    name: str, tiers: tuple[tuple[re.Pattern[str], ...], ...]
) -> Iterator[list[re.Match[str]]]:
    """The matches of each tier, in what the earlier tiers have left."""
    for tier in tiers:
        found = [each for form in tier for each in form.finditer(name)]
        name = _blanked(name, [each.span() for each in found])
        yield found


def _blanked(name: str, spans: list[Span]) -> str:
    for start, end in spans:
        name = name[:start] + "\0" * (end - start) + name[end:]
    return name


def _days(match: re.Match[str], order: DateOrder | None) -> Iterator[date]:
    parts = match.groupdict()
    if "a" in parts:
        ways = {"dmy": (parts["b"], parts["a"]), "mdy": (parts["a"], parts["b"])}
        readings = [way for name, way in ways.items() if order in (None, name)]
    elif "name" in parts:
        named = [bool(re.fullmatch(each, parts["name"].lower())) for each in _MONTHS]
        readings = [(named.index(True) + 1, parts["d"])]
    else:
        readings = [(parts["m"], parts["d"])]
    year = int(parts["y"]) + 2000 * (len(parts["y"]) == 2)
    for month, day in readings:
        try:
            yield date(year, int(month), int(day))
        except ValueError:
            continue
