"""The interface that every task has.

Every task is imported whenever a column's name is looked up. So a task's module imports its signal
processing inside the methods that use it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from phonara.core.collection import Medium
from phonara.core.measure import Measure
from phonara.tasks.segments import Correction

Signal = TypeVar("Signal")
Parts = TypeVar("Parts")
Row = dict[str, str | float | None]


def rounded(row: Row) -> Row:
    """Its filled cells, with numbers to nine digits, as they are saved."""
    return {
        column: value if isinstance(value, str) else float(f"{value:.9g}")
        for column, value in row.items()
        if value is not None
    }


@dataclass(frozen=True)
class Options:
    """What a user has decided for one row. Whatever is None is found from the signal."""

    span_start_s: float | None = None
    span_end_s: float | None = None
    pitch_floor_hz: float | None = None
    pitch_ceiling_hz: float | None = None
    channel: int | None = None
    """Counted from 1."""
    classic: bool = False
    """Whether to keep to the classic measures, in a task that has such a set."""
    correction: Correction | None = None
    item: str = ""
    """What was said, if that is stated."""
    part: tuple[float, float] | None = None
    """The start and end of this task in a recording of several. It is measured as if cut out."""


@dataclass(frozen=True)
class Task(ABC, Generic[Signal, Parts]):
    """What a person is asked to do, and how it is measured. See `SpeechTask` and `Tracing`.

    A quality rule is a `Rejection` raised by `segment` or `measure`, with advice for the person.
    """

    options: Options = Options()

    name: ClassVar[str]
    instructions: ClassVar[str]
    version: ClassVar[int] = 1
    """Of the recipe. Raise it whenever the same signal would get other values."""
    comparable_versions: ClassVar[tuple[int, ...]] = ()
    """Earlier ones that segmented otherwise, but defined every measure as this one does."""
    measures: ClassVar[tuple[Measure, ...]]
    tables_only: ClassVar[tuple[Measure, ...]] = ()
    """Measures of this task that public tables have, and that Phonara cannot compute."""
    headline: ClassVar[tuple[str, ...]] = ()
    """The measures that a report shows beside each file; by default the first few."""

    medium: ClassVar[Medium]
    noun: ClassVar[str]
    legend: ClassVar[str]
    """What the report's picture of a file shows."""
    details: ClassVar[tuple[str, ...]]
    """The columns between `flags` and the measures, in order."""
    conditions: ClassVar[tuple[str, ...]]
    """Those of the details that describe the equipment and the room, and may confound a study."""
    text_details: ClassVar[tuple[str, ...]]

    @abstractmethod
    def segment(self, signal: Signal) -> Parts:
        """Find the parts of the signal that are to be measured."""

    @abstractmethod
    def measure(self, signal: Signal, segments: Parts) -> Row:
        """The measures by name, and any `flags`. The segments may have been given by hand."""

    @abstractmethod
    def measure_file(self, path: Path) -> Row:
        """A file's whole row. A bad file gets a reason and no measures, and raises nothing."""

    @abstractmethod
    def caption(self, row: Row) -> str:
        """What was measured, for a row that was not rejected."""

    def recipe_of(self, version: int) -> str:
        return f"phonara-{self.name}-{version}"

    @property
    def recipe(self) -> str:
        return self.recipe_of(self.version)

    @property
    def known_measures(self) -> tuple[Measure, ...]:
        return self.measures + self.tables_only

    @property
    def headline_measures(self) -> tuple[Measure, ...]:
        return tuple(m for m in self.measures if m.name in self.headline) or self.measures[:5]

    @property
    def columns(self) -> tuple[str, ...]:
        classic = [each for each in self.measures if each.group == "classic"]
        measures = classic if classic and self.options.classic else self.measures
        return ("quality", "reason", "flags", *self.details, *(each.name for each in measures))

    def rejected(self, reason: object) -> Row:
        return {"quality": "rejected", "reason": str(reason), "recipe": self.recipe}
