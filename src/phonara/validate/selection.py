"""How alike the folds' choices of inputs were."""

from dataclasses import dataclass

import numpy as np

from phonara.core.prose import figure
from phonara.learn.selection import selection_stability
from phonara.validate.crossval import HeldOut
from phonara.validate.study import Study


@dataclass(frozen=True)
class Selection:
    mean_kept: float
    stability: float
    """1 if every fold keeps the same inputs, and about 0 if they are as if drawn at random."""
    shares: dict[str, float]
    """For each input, the share of the folds that kept it, most first."""

    def __str__(self) -> str:
        return (
            f"It keeps {self.mean_kept:.1f} of {len(self.shares):,} inputs on average. The "
            f"stability of that choice across folds is {figure(self.stability)}, where 1 is always "
            "the same and 0 is chance."
        )


def summarise_selection(study: Study, held: HeldOut) -> Selection | None:
    if len(held.kept) < 2:
        return None
    kept = np.array(held.kept)
    shares = sorted(
        zip(study.inputs, kept.mean(axis=0).tolist(), strict=True), key=lambda each: -each[1]
    )
    return Selection(
        float(kept.sum(axis=1).mean()),
        selection_stability(kept),
        {each.name: share for each, share in shares},
    )
