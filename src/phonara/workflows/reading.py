"""Getting a cohort: from a file, a data frame, a public data set, or a simulation."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from phonara.cohort.build import build_cohort, read_cohort
from phonara.cohort.cohort import Cohort
from phonara.cohort.datasets import dataset_file, find_dataset
from phonara.cohort.options import ReadOptions
from phonara.cohort.simulate import ROLES, simulate_table
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike
from phonara.tables.reader import table_from_frame

Data: TypeAlias = Cohort | pd.DataFrame | PathLike


def read(source: pd.DataFrame | PathLike, **options: Any) -> Cohort:
    """A table file, a data frame or a public data set's name, as a cohort.

    The options are those of the command line: `person`, `person_pattern`, `one_row_per_person`,
    `roles`, `ignore`, `missing`, `sheet`, `decimal` and `dates`.

    >>> table = pd.DataFrame({"Subject": ["a", "a", "b"], "HNR": [21.5, 20.1, 17.9]})
    >>> read(table).people
    2
    """
    return as_cohort(source, ReadOptions(**options))


def load(name: str, **options: Any) -> Cohort:
    """A public data set by name: see `phonara datasets`. The options are those of `read`."""
    return _load(name, ReadOptions(**options))


def simulate(**settings: Any) -> Cohort:
    """A simulated cohort with a planted truth. The settings are those of `simulate_table`.

    >>> simulate(people=12, recordings=3).rows
    36
    """
    return Cohort.from_frame(simulate_table(**settings), ROLES, source="simulated cohort")


def as_cohort(
    data: Data, options: ReadOptions | None = None, name: str = "the data frame"
) -> Cohort:
    options = options or ReadOptions()
    if isinstance(data, Cohort):
        return data
    if isinstance(data, pd.DataFrame):
        return build_cohort(
            table_from_frame(data, name), replace(options, decimal=options.decimal or ".")
        )
    path = Path(data)
    is_name = path.name == str(data) and not path.suffix and not path.exists()
    if is_name or (find_dataset(str(data)) and path.is_dir()):
        return _load(str(data), options)
    if path.is_dir():
        raise PhonaraError(f"{path} is a folder. Give a table file, or a public data set's name.")
    return read_cohort(path, options)


def _load(name: str, options: ReadOptions) -> Cohort:
    cohort = read_cohort(dataset_file(name), options)
    return replace(cohort, origin=replace(cohort.origin, source=name.casefold()))
