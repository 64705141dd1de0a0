"""The marks in time that a speech task is measured from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from phonara.voice.textgrid import TextGrid


class Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str = ""


class Tier(NamedTuple):
    """One kind of mark that a task makes, and that a person may correct."""

    name: str
    labels: tuple[str, ...]
    """Those that `measure` is given. If there is only one, any text stands for it."""


SPAN = Tier("span", ("span",))


@dataclass(frozen=True)
class Correction:
    """A recording's TextGrid, as it was when the run began."""

    name: str
    digest: str
    """Stands for the content in the key by which a run resumes."""
    grid: "TextGrid" = field(repr=False)
    """For a part of a recording, only the marks that a person has made there."""


@dataclass(frozen=True)
class Segments:
    span: tuple[float, float]
    """The part that is measured, in seconds of the signal."""
    tiers: Mapping[str, Sequence[Interval]] = field(default_factory=dict)
    """By name. Each lies within the span, in order of time, and may have gaps but no overlaps."""
    flags: tuple[str, ...] = ()
    is_manual: bool = False

    def retimed(self, move: Callable[[float], float]) -> "Segments":
        """With every boundary moved, and without the intervals that this leaves no length."""
        tiers = {
            name: [Interval(move(a), move(b), label) for a, b, label in tier if move(a) < move(b)]
            for name, tier in self.tiers.items()
        }
        return replace(self, span=(move(self.span[0]), move(self.span[1])), tiers=tiers)
