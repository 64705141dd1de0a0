"""Which rows of a features table belong to each row of a cohort: by file, or else by person."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.columns import as_labels, label_key
from phonara.cohort.duplicates import bare_ids
from phonara.cohort.file_keys import SUFFIX, AmbiguousFileError, match_paths
from phonara.cohort.lookup import match_columns
from phonara.cohort.roles import Role, role_from_name
from phonara.cohort.vocabulary import names_treatment
from phonara.core.collection import AUDIO_SUFFIXES, PICTURE_SUFFIXES
from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing, quoted, quoted_list

_VISIT = re.compile(r"(visit|session|event|redcapevent|wave|timepoint)(id|no|nr|num|number|name)?")


@dataclass(frozen=True, eq=False)
class Keys:
    """A number for each row of either table, equal where rows belong together; -1 for none."""

    ours: np.ndarray
    theirs: np.ndarray
    by: str


def find_keys(cohort: Cohort, features: Cohort) -> Keys:
    first = _first_text(features)
    ids = first if features.person is None else features.person
    person, is_ambiguous = _people(cohort, features, ids)
    our_files, their_files = _recording_names(cohort), _recording_names(features)
    if their_files is None and first is not None and first.str.contains(SUFFIX).mean() > 0.5:
        their_files = first
    # A column of ids that are nobody's may hold the files' stems.
    names = ids if their_files is None and person.isna().all() else their_files
    # P1_2.png is not the drawing that belongs to P1_2.wav alone.
    if our_files is not None and names is not None and not _media_differ(our_files, names):
        # A file of someone whom the cohort lacks must match none of its files.
        has_ids = features.person is not None and person.notna().any()
        owner = person.fillna(features.person).mask(is_ambiguous) if has_ids else person
        keys = _by_file(cohort, features, our_files, names, owner)
        if (keys.theirs >= 0).any():
            return keys
    if is_ambiguous.any():
        assert ids is not None
        raise PhonaraError(
            f"{features.origin.source}: the id {quoted(ids[is_ambiguous].iloc[0])} is in several "
            f"of the pooled tables. Add a column 'source' that says which of "
            f"{quoted_list(cohort.table['source'].unique())} each row belongs to."
        )
    if person.notna().any():
        return _by_person(cohort, features, person)
    raise PhonaraError(
        f"No row of {features.origin.source} matches a row of {cohort.origin.source}. The first "
        f"has {_examples(their_files, ids)}, and the second {_examples(our_files, cohort.person)}. "
        "Give both a column 'file' or 'id' with the same values (a frame's index needs a name)."
    )


def _examples(files: pd.Series | None, ids: pd.Series | None) -> str:
    examples = listing(
        f"{kind} such as {quoted(column.dropna().iloc[0])}"
        for kind, column in (("files", files), ("ids", ids))
        if column is not None and column.count()
    )
    return examples or "no files or ids"


def _first_text(features: Cohort) -> pd.Series | None:
    """A first column of text with no role, such as an index that has no name."""
    first = next(iter(features.roles))
    column = features.table[first]
    return column if features.roles[first] == Role.OTHER and column.dtype.kind == "O" else None


def _recording_names(cohort: Cohort) -> pd.Series | None:
    """The file column. It may be the one that the person's id was cut from."""
    for name in (*cohort.columns(Role.FILE), *cohort.columns(Role.PERSON)):
        column = cohort.table[name]
        is_file = Role.FILE in (cohort.roles[name], role_from_name(name))
        is_finer = cohort.person is not None and column.nunique() > cohort.person.nunique()
        if column.count() and (is_file or is_finer or column.str.contains(SUFFIX).mean() > 0.5):
            return column
    return None


def _media_differ(*files: pd.Series) -> bool:
    def are(names: pd.Series, suffixes: frozenset[str]) -> bool:
        return bool(names.dropna().str.casefold().str.endswith(tuple(suffixes)).mean() > 0.5)

    return all(
        any(are(each, kind) for each in files) for kind in (AUDIO_SUFFIXES, PICTURE_SUFFIXES)
    )


def _people(cohort: Cohort, features: Cohort, ids: pd.Series | None) -> tuple[pd.Series, pd.Series]:
    """The cohort's person for each features row, and whether its id is in two pooled tables."""
    if ids is None or cohort.person is None:
        nobody = pd.Series(index=features.table.index, dtype="str")
        return nobody, nobody.notna()
    known = pd.Series(cohort.person.dropna().unique(), dtype="str")
    person = _look_up(ids, known)
    if not cohort.sources:
        return person, pd.Series(False, person.index)
    if column := match_columns(["source"], features.roles).get("source"):
        source = as_labels(features.table[column])
        person = _look_up(source + ":" + ids, known).fillna(person)
        # Not the person of that id in another table.
        own = person.map(cohort.table["source"].groupby(cohort.person).first())
        person = person.mask(source.isin(cohort.table["source"]) & (own != source))
        return person, pd.Series(False, person.index)
    shared = cohort.ids[cohort.ids != cohort.person].dropna()
    return person, person.isna() & bare_ids(ids).isin(bare_ids(shared))


def _look_up(ids: pd.Series, known: pd.Series) -> pd.Series:
    """The same id; or the only one that differs in zeros or punctuation, as 007 does from 7."""
    keys = ids.map(label_key, na_action="ignore").astype("str")
    found = keys.map(dict(zip(known.map(label_key), known, strict=True))).astype("str")
    bare, our_bare = bare_ids(ids), bare_ids(known)
    only = dict(zip(our_bare, known.mask(our_bare.duplicated(keep=False)), strict=True))
    return found.fillna(
        bare.map(only).astype("str").where(keys.groupby(bare).transform("nunique") == 1)
    )


def _by_file(
    cohort: Cohort, features: Cohort, ours: pd.Series, theirs: pd.Series, person: pd.Series
) -> Keys:
    """Two people's files may have one name, so a file is its name with its person."""
    our_codes, our_paths, our_people = _distinct(ours, cohort.person)
    their_codes, their_paths, their_people = _distinct(theirs, person)

    def agree(our: int, their: int) -> bool:
        return their_people[their] in ("", our_people[our])

    try:
        matched = match_paths(our_paths, their_paths, agree)
    except AmbiguousFileError as error:
        raise PhonaraError(
            f"{features.origin.source} cannot be joined to {cohort.origin.source}: the name "
            f"{quoted(error.args[0])} fits several files. Give each file's folder too, or a "
            "column of ids."
        ) from None
    return Keys(
        np.array([matched.get(code, -1) for code in our_codes]),
        np.where(np.isin(their_codes, list(matched.values())), their_codes, -1),
        "file",
    )


def _distinct(
    files: pd.Series, person: pd.Series | None
) -> tuple[np.ndarray, list[str], list[str]]:
    """Each row's number among the distinct pairs of file and person, and those pairs."""
    pairs = pd.DataFrame({"file": files, "person": person}, dtype="str").fillna("")
    codes, distinct = pd.MultiIndex.from_frame(pairs).factorize()
    return codes, [file for file, _ in distinct], [who for _, who in distinct]


def _by_person(cohort: Cohort, features: Cohort, person: pd.Series) -> Keys:
    keys, named = [pd.concat([cohort.person, person], ignore_index=True)], ["person"]
    for columns in filter(
        None, [_visit_columns(cohort, features), *_state_columns(cohort, features)]
    ):
        parts = (each.table[name] for each, name in zip((cohort, features), columns, strict=True))
        labels = (
            as_labels(part.dt.floor("D") if part.dtype.kind == "M" else part) for part in parts
        )
        keys.append(pd.concat(labels, ignore_index=True).map(label_key, na_action="ignore"))
        named.append(quoted(columns[1]))
    by = listing(dict.fromkeys(named))
    codes = keys[0].groupby(keys).ngroup().fillna(-1).to_numpy(int)
    ours, theirs = np.split(codes, [cohort.rows])
    if not np.isin(ours[ours >= 0], theirs).any():
        raise PhonaraError(
            f"{features.origin.source} and {cohort.origin.source} share people, but no row "
            f"matches by {by}. Write that column alike in both, or remove it from the first to "
            "join by person alone."
        )
    return Keys(ours, theirs, by)


def _state_columns(cohort: Cohort, features: Cohort) -> Iterator[tuple[str, str]]:
    """Each table's column for a state that varies within people, as medication does.

    Averaging over it would erase the difference that a study of it looks for.
    """
    names = features.columns(Role.OUTCOME) + features.columns(Role.OTHER)
    for theirs, ours in match_columns(names, cohort.roles).items():
        own, other = (
            set(map(label_key, each)) for each in (features.labels(theirs), cohort.labels(ours))
        )
        is_state = names_treatment(theirs) or features.roles[theirs] == Role.OUTCOME
        is_label = features.table[theirs].dtype.kind == "O" or (is_state and len(own) == 2)
        varies = cohort.table[ours].groupby(cohort.person).nunique().max() > 1
        if is_label and varies and (len(own & other) > 1 or (is_state and len(own) > 1)):
            yield ours, theirs


def _visit_columns(cohort: Cohort, features: Cohort) -> tuple[str, str] | None:
    """Each table's column for the visit, or else for the day."""
    both = (cohort, features)
    filled = [set(each.table.columns[each.table.notna().mean() > 0.5]) for each in both]
    visits = [
        {found[1]: name for name in sorted(names) if (found := _VISIT.fullmatch(plain_name(name)))}
        for names in filled
    ]
    for word in (word for word in visits[0] if word in visits[1]):
        return visits[0][word], visits[1][word]
    ours, theirs = (each.column(Role.TIME) for each in both)
    if not (ours in filled[0] and theirs in filled[1] and ours and theirs):
        return None
    kinds = {cohort.table[ours].dtype.kind, features.table[theirs].dtype.kind}
    # Numbers may be days in one table and weeks in the other.
    is_alike = kinds == {"M"} or (len(kinds) == 1 and plain_name(ours) == plain_name(theirs))
    return (ours, theirs) if is_alike else None
