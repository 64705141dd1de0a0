"""What would have been forecast for past visits, and a quick account of it for a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phonara.core.prose import count
from phonara.tracking.forecast import in_range
from phonara.tracking.state_space import Forecast, LocalLevelModel, VisitSeries, fit_local_level
from phonara.validate.conformal import LEVEL

_FOLDS = 10


class PastForecast(NamedTuple):
    state: str
    day: float
    score: float
    is_approximate: bool
    last_score: float
    forecast: Forecast


def past_forecasts(
    series: VisitSeries, model: LocalLevelModel | None, target: str
) -> Iterator[PastForecast]:
    """For each visit after the first in its state."""
    if model is None:
        return
    for state, own in series.by_state.items():
        day, score = own.visits.day, own.visits.score
        for at in np.flatnonzero(day > day[0]):
            earlier = score[day < day[at]]
            forecast = in_range(model.forecast(own, day[at], own.change[at]), target, earlier)
            is_approximate = own.visits.is_approximate[at]
            yield PastForecast(state, day[at], score[at], is_approximate, earlier[-1], forecast)


@dataclass(frozen=True)
class Accuracy:
    forecasts: int
    mae: float
    last_score_mae: float
    coverage: float

    def __str__(self) -> str:
        return (
            f"In this study, over {count(self.forecasts, 'past score')}, the forecast was out by "
            f"{self.mae:.1f} on average, and repeating the last score by {self.last_score_mae:.1f}."
            f" The {LEVEL:.0%} interval held {self.coverage:.0%} of the scores."
        )


def forecast_accuracy(people: Sequence[VisitSeries], target: str) -> Accuracy | None:
    """Over all states, leaving out a tenth of the people at a time. None if they are too few."""
    past: list[PastForecast] = []
    for fold in range(min(_FOLDS, len(people))):
        model = fit_local_level([each for at, each in enumerate(people) if at % _FOLDS != fold])
        for series in people[fold::_FOLDS]:
            past += past_forecasts(series, model, target)
    if not past:
        return None
    score, last, value, low, high = np.array([(p.score, p.last_score, *p.forecast) for p in past]).T
    means = np.abs(value - score), np.abs(last - score), (low <= score) & (score <= high)
    return Accuracy(len(past), *(float(each.mean()) for each in means))
