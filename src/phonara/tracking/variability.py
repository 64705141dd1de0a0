"""How a cohort's measures vary from day to day within a series, whatever their slower course."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from phonara.tracking.change_point import BASELINE_DAYS, DENSE_GAP_DAYS
from phonara.tracking.timeline import Timeline
from phonara.validate.reliability import sem

_MOST_MEDIAN_STEPS = 6
"""About four SDs of a normal step."""
_FEWEST_RESIDUALS, _FEWEST_DAYS_FOR_RESIDUALS = 200, 10
_MOST_AUTOCORRELATION = 0.8


@dataclass(frozen=True, eq=False)
class Variability:
    names: list[str]
    """Of the measures that vary. A constant one is never flagged."""
    days: pd.DataFrame
    """A row for each daily mean, with the `step` to it from the one before in its series."""

    @classmethod
    def of(cls, timelines: Sequence[Timeline]) -> "Variability | None":
        """From the series that have a full baseline."""
        names, parts = dict[str, int](), []
        for person, timeline in enumerate(each for each in timelines if len(each.voice)):
            own, sizes = timeline.days, np.diff(timeline.days.edges)
            codes = [names.setdefault(each.name, len(names)) for each in timeline.measures]
            position = np.arange(len(own.day)) - own.edges[:-1].repeat(sizes)
            measure, session = np.take(codes, own.column).repeat(sizes), person << 32 | own.session
            parts.append((own.day, own.values, session, measure, position, sizes.repeat(sizes)))
        columns = ("day", "value", "session", "measure", "position", "size")
        if not parts:
            return None
        days = pd.DataFrame(
            dict(zip(columns, map(np.concatenate, zip(*parts, strict=True)), strict=True))
        )
        days["series"] = (days["position"] == 0).cumsum()
        days["step"] = days["value"].diff().where(days["position"] > 0)
        days = days[days["size"] >= BASELINE_DAYS]
        days = days[days["step"].abs().groupby(days["measure"]).transform("max") > 0]
        kept, days["measure"] = np.unique(days["measure"], return_inverse=True)
        return cls(np.take(list(names), kept).tolist(), days) if len(days) else None

    @property
    def sem(self) -> np.ndarray:
        """Each day and the one before are a test and its retest."""
        found = []
        for _, own in self.days.dropna().groupby("measure"):
            pairs = np.r_[own["value"] - own["step"], own["value"]]
            found.append(sem(pairs, np.tile(np.arange(len(own)), 2)))
        return np.array(found)

    @cached_property
    def typical_sd(self) -> np.ndarray:
        squares = self._half_squares(self.days["step"])
        return np.asarray(np.sqrt(squares.groupby(self.days["measure"]).mean()))

    @property
    def autocorrelation(self) -> np.ndarray:
        """For sparse and for dense recordings; 0 unless it is two standard errors above that.

        In an AR(1) series, the mean square of a double step is 1 + ρ times that of a single one.
        """
        days, found = self.days, np.zeros(2)
        variance = self.typical_sd[days["measure"]] ** 2
        single = self._half_squares(days["step"]) / variance
        double = self._half_squares(days["value"].diff(2)) / variance
        is_dense = days["day"].diff(2) <= 2 * DENSE_GAP_DAYS
        for index in (0, 1):
            own = (days["position"] >= 2) & (is_dense == index)
            if total := (single + single.shift())[own].sum() / 2:
                rho, error = double[own].sum() / total - 1, days["session"][own].nunique() ** -0.5
                found[index] = min(rho, _MOST_AUTOCORRELATION) if rho > 2 * error else 0
        return found

    def residuals(self, random: np.random.Generator) -> np.ndarray:
        """Standardised, with a row for each person's day and state. Normal if there are few."""
        days = self.days[self.days["size"] >= _FEWEST_DAYS_FOR_RESIDUALS]
        series = days.groupby("series")["value"]
        sd = series.transform("std", ddof=0)
        standard = (days["value"] - series.transform("mean")) / sd.where(sd > 0)
        sessions, row = np.unique(days["session"], return_inverse=True)
        if len(sessions) < _FEWEST_RESIDUALS:
            return random.normal(size=(20_000, len(self.names)))
        table = np.full((len(sessions), len(self.names)), np.nan)
        table[row, days["measure"]] = standard
        return _filled(table, _FEWEST_RESIDUALS // 2, random.normal(size=len(table)), random)

    def scales(self, people: int, random: np.random.Generator) -> np.ndarray:
        """People's SDs over the cohort's, less the sampling variance in their differences."""
        days = self.days
        squares = self._half_squares(days["step"]).groupby([days["session"] // 2**32, days.measure])
        own, steps = squares.mean().unstack(), squares.count().unstack()
        logs = np.log(own.where(own > 0)) / 2
        logs -= logs.mean()
        sampling_variance = (0.75 / steps).mean()  # of a log SD from successive differences
        reliability = (1 - sampling_variance / (logs**2).mean()).clip(lower=0)
        ratios = np.exp(logs * np.sqrt(reliability)).to_numpy(copy=True)
        ratios = _filled(ratios, 1, np.ones(1), random)
        ratios /= np.sqrt((ratios**2).mean(axis=0))
        return np.asarray(ratios[random.integers(len(ratios), size=people)])

    def _half_squares(self, steps: pd.Series) -> pd.Series:
        return steps.abs().clip(upper=self._largest_step) ** 2 / 2

    @cached_property
    def _largest_step(self) -> pd.Series:
        median = self.days["step"].abs().groupby(self.days["measure"]).transform("median")
        return (_MOST_MEDIAN_STEPS * median).where(median > 0, np.inf)


def _filled(
    table: np.ndarray, fewest: int, otherwise: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Each gap gets a draw from its own column, or from `otherwise` if that has few values."""
    for column in table.T:
        known = column[~(is_gap := np.isnan(column))]
        column[is_gap] = random.choice(known if len(known) >= fewest else otherwise, is_gap.sum())
    return table
