"""How good past forecasts were, beside the last score and beside the same model without voice."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from phonara.core.prose import count, figure, interval
from phonara.validate.scoring import Estimate
from phonara.validate.study import PEOPLE_FOR_AN_INTERVAL


@dataclass(frozen=True)
class Errors:
    forecasts: int
    mae: float
    last_score_mae: float
    without_voice_mae: float
    coverage: float
    width: float

    @classmethod
    def of(cls, history: pd.DataFrame) -> "Errors":
        score = history["score"]
        maes = (
            float((history[name] - score).abs().mean())
            for name in ("forecast", "last_score", "without_voice")
        )
        covered = score.between(history["low"], history["high"]).mean()
        return cls(
            len(history),
            next(maes),
            next(maes),
            next(maes),
            float(covered),
            float((history["high"] - history["low"]).mean()),
        )


@dataclass(frozen=True)
class Skill:
    overall: Errors
    by_kind: dict[str, Errors]
    """For exact and for approximate visits, if there are both."""
    difference: Estimate
    """The forecast's MAE less the last score's."""
    voice_difference: Estimate
    """The MAE with voice less that without."""
    people: int

    def _is_sure_gain(self, difference: Estimate) -> bool:
        return (
            self.people >= PEOPLE_FOR_AN_INTERVAL
            and difference.high is not None
            and difference.high < 0
        )

    @property
    def beats_last_score(self) -> bool:
        return self._is_sure_gain(self.difference)

    @property
    def voice_helped(self) -> bool:
        return self._is_sure_gain(self.voice_difference)

    def verdict(self, target: str) -> str:
        errors = self.overall
        return (
            f"The forecast of {target} {'beats' if self.beats_last_score else 'does not beat'} the "
            f"last score: over {count(errors.forecasts, 'visit')} its mean error is "
            f"{figure(errors.mae)} against {figure(errors.last_score_mae)}, a difference of "
            f"{interval(self.difference)}. Voice "
            f"{'helped' if self.voice_helped else 'gave no sure help'}: without it the error is "
            f"{figure(errors.without_voice_mae)}."
        )

    def as_dict(self) -> dict[str, Any]:
        return asdict(self.overall) | {
            "difference": asdict(self.difference),
            "beats_last_score": self.beats_last_score,
            "voice_difference": asdict(self.voice_difference),
            "voice_helped": self.voice_helped,
            "by_kind": {kind: asdict(errors) for kind, errors in self.by_kind.items()},
        }


def score_forecasts(history: pd.DataFrame) -> Skill:
    kinds = {
        "approximate" if key else "exact": Errors.of(own)
        for key, own in history.groupby("approximate")
    }
    difference, voice = (_paired(history, rival) for rival in ("last_score", "without_voice"))
    return Skill(
        Errors.of(history),
        kinds if len(kinds) > 1 else {},
        difference,
        voice,
        history["person"].nunique(),
    )


def _paired(history: pd.DataFrame, rival: str) -> Estimate:
    """With a 95% interval from Student's t, in which each person's visits are one cluster."""
    gaps = (history["forecast"] - history["score"]).abs() - (
        history[rival] - history["score"]
    ).abs()
    sums = (gaps - gaps.mean()).groupby(history["person"]).sum()
    if len(sums) < 2:
        return Estimate.of(gaps.mean(), np.nan, np.nan)
    error = np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1)) / len(gaps)
    reach = stats.t.ppf(0.975, len(sums) - 1) * error
    return Estimate.of(gaps.mean(), gaps.mean() - reach, gaps.mean() + reach)
