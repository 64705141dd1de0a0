"""What each public data set's files mean and do not say: person keys, codings and traps.

A file is recognised by its content, so a copy under any name, saved by any program, is treated
like the original.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from phonara.cohort.lookup import match_columns
from phonara.core.errors import PhonaraError
from phonara.tables.layout import Table
from phonara.tables.numbers import read_numbers

Cells = Mapping[str, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Convention:
    name: str
    credit: str
    licence: str = "CC BY 4.0"
    signature: tuple[str, ...]
    """Columns that together belong to this data set alone. The first holds the person."""
    confirm: Callable[[Cells], bool] = lambda cells: True
    people: Callable[[Cells], list[str]] | None = None
    """Each row's person, where the person column alone is not enough."""
    diagnosis: tuple[str, str] | None = None
    """The diagnosis column, and its code for Parkinson's."""
    sex_codes: dict[str, str] = field(default_factory=dict)
    percent: tuple[str, ...] = ()
    recipes: Mapping[str, str] = field(default_factory=dict)
    shares_people_with: str | None = None
    note: str


def _oxford_people(cells: Cells) -> list[str]:
    return [re.sub(r"(?i)phon_R\d+_(S\d+)_\d+", r"\1", name) for name in cells["name"]]


def _handpd_people(cells: Cells) -> list[str]:
    """Ids restart in each class, and an exam filed under two ids goes whole to the commoner."""
    ids = [
        f"{kind}-{number}" if kind and number else ""
        for kind, number in zip(cells["CLASS_TYPE"], cells["ID_PATIENT"], strict=True)
    ]
    owner: dict[str, str] = {}
    for (exam, person), _ in Counter(zip(cells["_ID_EXAM"], ids, strict=True)).most_common():
        owner.setdefault(exam, person)
    return [owner[exam] if exam else own for exam, own in zip(cells["_ID_EXAM"], ids, strict=True)]


_SAME_PICTURES = {"P4": "P1", "P25": "P1", "P26": "P2", "P15": "P13", "P16": "P14"}


def _newhandpd_people(cells: Cells) -> list[str]:
    return [_SAME_PICTURES.get(exam.upper(), exam) for exam in cells["_ID_EXAM"]]


def _has_lettered_exams(cells: Cells) -> bool:
    return any(re.fullmatch(r"(?i)[HP]\d+", exam) for exam in cells["_ID_EXAM"])


_SAKAR_PERCENT = (
    *("jitter_local", "jitter_rap", "jitter_ppq5", "jitter_ddp"),
    *("shimmer_local", "shimmer_apq3", "shimmer_apq5", "shimmer_apq11", "shimmer_dda"),
)
_SAKAR_COLUMNS = (
    *("speaker_number", "jitter_local", "jitter_abs", "jitter_rap", "jitter_ppq5", "jitter_ddp"),
    *("shimmer_local", "shimmer_db", "shimmer_apq3", "shimmer_apq5", "shimmer_apq11"),
    *("shimmer_dda", "autocorrelation", "nhr", "hnr", "f0_median", "f0_mean", "f0_sd", "f0_min"),
    *("f0_max", "pulses", "periods", "period_mean", "period_sd", "unvoiced_percent"),
    *("voice_breaks", "voice_break_percent", "UPDRS", "status"),
)


def _sakar_people(cells: Cells) -> list[str]:
    """The test file's ids restart, for other people."""
    prefix = "" if "UPDRS" in cells else "test-"
    return [prefix + number if number else "" for number in cells["speaker_number"]]


_LITTLE = {"PPE": "Little's"}

CONVENTIONS = (
    Convention(
        name="telemonitoring",
        credit="Tsanas, Little, McSharry and Ramig 2010, IEEE Trans. Biomed. Eng. 57(4)",
        signature=("subject#", "test_time", "motor_UPDRS", "total_UPDRS", "Jitter(%)", "PPE"),
        sex_codes={"0": "male", "1": "female"},
        recipes=_LITTLE,
        note="sex 0 is male, and Jitter(%) is a fraction",
    ),
    Convention(
        name="oxford",
        credit="Little, McSharry, Roberts, Costello and Moroz 2007, BioMed. Eng. OnLine 6:23",
        signature=("name",),
        confirm=lambda cells: _oxford_people(cells) != list(cells["name"]),
        people=_oxford_people,
        recipes=_LITTLE,
        note="the person is the S01 in each name, and status 1 is Parkinson's",
    ),
    Convention(
        name="sakar-2013",
        credit="Erdogdu Sakar et al. 2013, IEEE J. Biomed. Health Inform. 17(4)",
        signature=("speaker_number", "autocorrelation", "voice_break_percent"),
        people=_sakar_people,
        percent=_SAKAR_PERCENT,
        note="its columns were given names, jitter and shimmer were turned from percent into "
        "fractions, and status 1 is Parkinson's",
    ),
    Convention(
        name="sakar-2018",
        credit="Sakar et al. 2019, Applied Soft Computing 74",
        signature=("id", "numPulses", "locPctJitter", "tqwt_energy_dec_1"),
        diagnosis=("class", "1"),
        sex_codes={"0": "female", "1": "male"},
        recipes={"PPE": "Sakar's"},
        note="gender 1 is male, status 1 is Parkinson's, and PPE has a recipe of its own",
    ),
    Convention(
        name="naranjo",
        credit="Naranjo, Pérez, Campos-Roca and Martín 2016, Expert Systems with Applications 46",
        signature=("ID", "Recording", "Jitter_rel", "HNR05", "GNE"),
        diagnosis=("Status", "1"),
        note="Recording is a take number, status 1 is Parkinson's, and which sex Gender 1 means "
        "is not known",
    ),
    Convention(
        name="newhandpd",
        credit="Pereira et al. 2016, SIBGRAPI",
        licence="none stated",
        signature=("_ID_EXAM", "ID_PATIENT", "CLASS_TYPE"),
        confirm=_has_lettered_exams,
        people=_newhandpd_people,
        diagnosis=("CLASS_TYPE", "2"),
        shares_people_with="handpd",
        note="ids with identical pictures (P1, P4 and P25; P2 and P26; P13 and P15; P14 and P16) "
        "count as one person, and status 1 is Parkinson's",
    ),
    Convention(
        name="handpd",
        credit="Pereira et al. 2016, Computer Methods and Programs in Biomedicine 136",
        licence="none stated",
        signature=("ID_PATIENT", "_ID_EXAM", "CLASS_TYPE"),
        people=_handpd_people,
        diagnosis=("CLASS_TYPE", "2"),
        shares_people_with="newhandpd",
        note="a person is a class with an id, each exam is kept whole, and status 1 is Parkinson's",
    ),
)


def refuse_overlapping(ours: Collection[str], theirs: Collection[str]) -> None:
    """Stop if two groups of data sets have the same people under different ids."""
    for each in CONVENTIONS:
        if each.name in ours and each.shares_people_with in theirs:
            raise PhonaraError(
                f"{each.name} and {each.shares_people_with} share people who cannot be told apart, "
                "so they cannot be pooled, and neither can test the other. Use one of them."
            )


def recognise(table: Table) -> tuple[Table, Convention | None]:
    """The table's convention, if it has one, and the table with its names and `status` in place."""
    if not table.has_header:
        table = _with_sakar_names(table)
    for convention in CONVENTIONS:
        found = match_columns(convention.signature, table.columns)
        if len(found) == len(convention.signature) and convention.confirm(
            cells_of(table, convention)
        ):
            return _with_status(table, convention), convention
    return table, None


def cells_of(table: Table, convention: Convention) -> Cells:
    """The table's columns, also under the spelling that the convention has for them."""
    found = match_columns(convention.signature, table.columns)
    return table.columns | {name: table.columns[column] for name, column in found.items()}


def _with_sakar_names(table: Table) -> Table:
    """Its files have no header; they are known by their width and by DDP being three times RAP."""
    cells = list(table.columns.values())
    names = [name for name in _SAKAR_COLUMNS if name != "UPDRS" or len(cells) == 29]
    if len(cells) != len(names) or not set(cells[-1]) <= {"0", "1"}:
        return table
    rap, ddp, apq3, dda = (read_numbers(cells[index], ".") for index in (3, 5, 8, 11))
    if np.mean(np.isclose(3 * rap, ddp, rtol=0.03) | np.isclose(3 * apq3, dda, rtol=0.03)) < 0.9:
        return table
    return replace(table.renamed(dict(zip(table.columns, names, strict=True))), has_header=True)


def _with_status(table: Table, convention: Convention) -> Table:
    if convention.diagnosis is None:
        return table
    name, code = convention.diagnosis
    column = match_columns([name], table.columns).get(name)
    if column is None or "status" in table.columns:
        return table
    if column.casefold() == "status":
        return table.renamed({column: "status"})
    coding = {float(code): "1", float(code) - 1: "0"}
    status = [coding.get(value, "") for value in read_numbers(table.columns[column], ".")]
    return replace(table, columns=table.columns | {"status": status})
