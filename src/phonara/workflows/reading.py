"""Getting a cohort: from a file, a data frame, a public data set, or a simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from phonara.cohort.build import build_cohort, read_cohort
from phonara.cohort.cohort import Cohort
from phonara.cohort.datasets import dataset_file, find_dataset
from phonara.cohort.options import DecimalMark, ReadOptions
from phonara.cohort.simulate import ROLES, simulate_table
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike
from phonara.tables.dates import DateOrder
from phonara.tables.frames import table_from_frame

Data: TypeAlias = Cohort | pd.DataFrame | PathLike


def read(
    source: pd.DataFrame | PathLike,
    *,
    person: str | None = None,
    person_pattern: str | None = None,
    one_row_per_person: bool = False,
    roles: Mapping[str, str] | None = None,
    ignore: str | Sequence[str] = (),
    missing: str | float | Sequence[str | float] = (),
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
) -> Cohort:
    """Read a table, and infer each column's type and role.

    Parameters
    ----------
    source : path or pandas.DataFrame
        A table file, a data frame or a public data set's name.
    person : str, optional
        The column that says who made each recording.
    person_pattern : str, optional
        A regular expression that finds the id inside that column's cells.
    one_row_per_person : bool
        States that every row is a different person.
    roles : dict, optional
        Roles by column, as in ``{"Alter": "age", "z_*": "measure"}``.
    ignore : str or list of str
        Columns to give the role ``other``.
    missing : str, number or list
        Further cells that mean "no value", such as -999.
    sheet : str, optional
        The workbook's sheet to read.
    decimal : {"point", "comma", ".", ","}, optional
        The decimal mark, where the numbers do not show it.
    dates : {"dmy", "mdy"}, optional
        The order of day and month, where the dates do not show it.

    Returns
    -------
    Cohort

    Examples
    --------
    >>> table = pd.DataFrame({"Subject": ["a", "a", "b"], "HNR": [21.5, 20.1, 17.9]})
    >>> read(table).people
    2
    """
    return as_cohort(source, _options(locals()))


def load(
    name: str,
    *,
    person: str | None = None,
    person_pattern: str | None = None,
    one_row_per_person: bool = False,
    roles: Mapping[str, str] | None = None,
    ignore: str | Sequence[str] = (),
    missing: str | float | Sequence[str | float] = (),
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
) -> Cohort:
    """Read a public data set, and download it first if need be.

    Parameters
    ----------
    name : str
        Such as ``"oxford"`` or ``"telemonitoring"``. An unknown name's error lists them all.
    person, person_pattern, one_row_per_person, roles, ignore, missing, sheet, decimal, dates
        As in `read`.

    Returns
    -------
    Cohort

    Examples
    --------
    >>> load("oxford").people  # doctest: +SKIP
    32
    """
    return _load(name, _options(locals()))


def simulate(
    *,
    people: int = 40,
    recordings: int = 10,
    effect: float = 0.6,
    fingerprint: float = 0.8,
    age_effect: float = 0.0,
    seed: int = 0,
) -> Cohort:
    """Simulate a cohort with a known relation between voice, age and motor UPDRS.

    Parameters
    ----------
    people, recordings : int
        The number of people, and of weekly recordings of each.
    effect, age_effect : float
        The proportions of the score's between-person variance that voice and age explain.
    fingerprint : float
        The proportion of each measure's variance that is between people: its ICC.
    seed : int
        The same seed gives the same cohort.

    Returns
    -------
    Cohort
        Labelled as simulated. ``group`` is PD for the half with the higher true score.

    Examples
    --------
    >>> simulate(people=12, recordings=3).rows
    36
    """
    return Cohort.from_frame(simulate_table(**locals()), ROLES, source="simulated cohort")


def as_cohort(
    data: Data, options: ReadOptions | None = None, name: str = "the data frame"
) -> Cohort:
    options = options or ReadOptions()
    if isinstance(data, Cohort):
        return data
    if isinstance(data, pd.DataFrame):
        return build_cohort(table_from_frame(data, name), options)
    path = Path(data)
    is_name = path.name == str(data) and not path.suffix and not path.exists()
    if is_name or (find_dataset(str(data)) and path.is_dir()):
        return _load(str(data), options)
    if path.is_dir():
        raise PhonaraError(f"{path} is a folder. Give a table file, or a public data set's name.")
    return read_cohort(path, options)


def _options(arguments: Mapping[str, Any]) -> ReadOptions:
    given = (each.name for each in fields(ReadOptions) if arguments.get(each.name) is not None)
    return ReadOptions(**{name: arguments[name] for name in given})


def _load(name: str, options: ReadOptions) -> Cohort:
    cohort = read_cohort(dataset_file(name), options)
    return replace(cohort, origin=replace(cohort.origin, source=name.casefold()))
