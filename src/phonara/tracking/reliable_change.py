"""Reliable change: a measure that departs from a person's own baseline, and stays there.

The first days of recording on a device are the baseline. A change is sustained when several
consecutive days lie beyond a threshold on one side. The threshold is in units of the person's
day-to-day SD, and controls the family-wise false-alarm rate over all measures and days.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phonara.core.measure import Measure
from phonara.core.prose import listing
from phonara.tracking.timeline import Timeline, VoiceSeries, nanmean

BASELINE_DAYS, CONSECUTIVE_DAYS = 6, 3
FALSE_ALARM_RATE, WITHIN_DAYS = 0.05, 26
"""The chance that a stable person is flagged at all in that many days of recording."""

_PRIOR_DAYS = 8
"""The weight of the cohort's SD in a person's own, in days."""
_SIMULATED_PEOPLE, _BATCH, _FEWEST_RESIDUALS = 10_000, 250, 60


@dataclass(frozen=True)
class Change:
    measure: Measure
    start: float
    """The first of the consecutive days."""
    flagged: float
    """The day on which it became sustained."""
    size: float
    """From the baseline, as a log ratio for a log-scale measure."""
    is_current: bool

    def __str__(self) -> str:
        """Such as 'HNR down 3.1 dB (worse)' or 'Jitter (local) up 42% (worse)'."""
        measure, is_up = self.measure, self.size > 0
        size = abs(np.expm1(self.size) if measure.log_scale else self.size)
        amount = f"{size:.0%}" if measure.log_scale else measure.show(float(f"{size:.2g}"))
        words = f"{measure.label} {'up' if is_up else 'down'} {amount}"
        if measure.direction is None:
            return words
        return f"{words} ({'worse' if is_up == (measure.direction == 'higher') else 'better'})"


def describe_changes(changes: Sequence[Change], timeline: Timeline) -> str:
    if not changes:
        return ""
    return f"{listing(changes, 3)}, from {timeline.day_label(min(each.start for each in changes))}"


@dataclass(frozen=True, eq=False)
class ChangeRule:
    within_sd: np.ndarray
    """Each measure's day-to-day standard deviation within a person: its repeatability."""
    threshold: float

    def changes(self, timeline: Timeline) -> list[Change]:
        """Each device's first sustained change in each measure, or the one that still lasts."""
        found, days = [], timeline.days
        for device in np.unique(days.device):
            day, values = days.day[days.device == device], days.values[days.device == device]
            sustained = _run_statistic(values, self.within_sd)
            beyond = np.abs(sustained) > self.threshold
            for column in np.flatnonzero(beyond.any(axis=0)).tolist():
                ends = BASELINE_DAYS + CONSECUTIVE_DAYS - 1 + np.flatnonzero(beyond[:, column])
                is_current = bool(
                    device == days.device[-1] and ends[-1] >= len(day) - CONSECUTIVE_DAYS
                )
                breaks = np.flatnonzero(np.diff(ends) > 2 * CONSECUTIVE_DAYS)
                end = ends[breaks[-1] + 1] if is_current and len(breaks) else ends[0]
                run = slice(end - CONSECUTIVE_DAYS + 1, end + 1)
                size = values[run, column].mean() - nanmean(values[:BASELINE_DAYS])[column]
                measure = timeline.measures[column]
                found.append(Change(measure, day[run.start], day[end], float(size), is_current))
        return sorted(found, key=lambda change: change.flagged)

    def control_limits(self, values: np.ndarray, column: int) -> tuple[np.ndarray, np.ndarray]:
        """For one measure on one device, the control limits of each day after the baseline."""
        sd = _personal_sd(values, self.within_sd[column])[BASELINE_DAYS - 1 : -1]
        margin = self.threshold * sd
        baseline = nanmean(values[:BASELINE_DAYS])
        return baseline - margin, baseline + margin


def _personal_sd(values: np.ndarray, cohort_sd: np.ndarray) -> np.ndarray:
    """Up to each day (axis 0), from successive differences, which a slow drift hardly inflates."""
    steps = np.diff(values, axis=0, prepend=np.nan) ** 2 / 2
    total = _PRIOR_DAYS * cohort_sd**2 + np.nancumsum(steps, axis=0)
    return np.sqrt(total / (_PRIOR_DAYS + np.isfinite(steps).cumsum(axis=0)))


def _run_statistic(values: np.ndarray, cohort_sd: np.ndarray) -> np.ndarray:
    """For each run of days after the baseline, the standardised deviation nearest to zero."""
    if len(values) < BASELINE_DAYS + CONSECUTIVE_DAYS:
        return np.zeros((0, *values.shape[1:]))
    runs = sliding_window_view(
        values[BASELINE_DAYS:] - nanmean(values[:BASELINE_DAYS]), CONSECUTIVE_DAYS, axis=0
    )
    nearest = np.maximum(runs.min(axis=-1), 0) + np.minimum(runs.max(axis=-1), 0)
    return np.nan_to_num(
        nearest / _personal_sd(values, cohort_sd)[BASELINE_DAYS - 1 : -CONSECUTIVE_DAYS]
    )


def _by_device(people: Sequence[VoiceSeries]) -> list[np.ndarray]:
    return [
        days.values[days.device == device] for days in people for device in np.unique(days.device)
    ]


def _successive_difference_sd(values: np.ndarray) -> np.ndarray:
    return np.sqrt(nanmean(np.diff(values, axis=0) ** 2) / 2)


def fit_change_rule(people: Sequence[VoiceSeries], seed: int = 0) -> ChangeRule | None:
    """From each person's daily means. None until someone has a full baseline.

    The threshold comes from simulated stable people, whose days are a bootstrap of the cohort's
    residuals, so that it allows for outliers and for correlated measures.
    """
    series = [each for each in _by_device(people) if len(each) >= BASELINE_DAYS]
    is_measured = np.any([np.isfinite(each).any(axis=0) for each in series], axis=0)
    if not is_measured.any():
        return None
    series = [each[:, is_measured] for each in series]
    own = np.array([_successive_difference_sd(each) for each in series])
    within_sd = np.sqrt(nanmean(own**2))
    within_sd[~(within_sd > 0)] = np.nan  # a constant measure is never flagged
    residuals = np.vstack([_standardised(each) for each in series])
    random, peaks = np.random.default_rng([seed, 3]), []
    if len(residuals) < _FEWEST_RESIDUALS:
        residuals = random.normal(size=(5000, len(within_sd)))
    scales = _shrunk_sds(own, np.array([len(each) - 1 for each in series]), within_sd)
    for _ in range(_SIMULATED_PEOPLE // _BATCH):
        stable = residuals[random.integers(len(residuals), size=(WITHIN_DAYS, _BATCH))]
        stable *= scales[random.integers(len(scales), size=_BATCH)]
        peaks.append(np.abs(_run_statistic(stable, within_sd)).max(axis=(0, 2)))
    every_sd = np.full(len(is_measured), np.nan)
    every_sd[is_measured] = within_sd
    return ChangeRule(every_sd, float(np.quantile(peaks, 1 - FALSE_ALARM_RATE)))


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - nanmean(values)
    sd = np.sqrt(nanmean(centred**2))
    return np.nan_to_num(centred / np.where(sd > 0, sd, np.nan))


def _shrunk_sds(own: np.ndarray, steps: np.ndarray, cohort_sd: np.ndarray) -> np.ndarray:
    """People's SDs, shrunk to remove the sampling variance from their differences."""
    logs = np.log(np.where(own > 0, own, np.nan))
    logs = np.nan_to_num(logs - nanmean(logs))
    sampling_variance = np.mean(0.75 / steps)  # the variance of log SD, from successive differences
    reliability = np.maximum(1 - sampling_variance / np.maximum((logs**2).mean(axis=0), 1e-12), 0)
    ratios = np.exp(logs * np.sqrt(reliability))
    return cohort_sd * ratios / np.sqrt((ratios**2).mean(axis=0))


def permutation_false_alarm_rate(
    rule: ChangeRule, people: Sequence[VoiceSeries], seed: int = 0
) -> float | None:
    """The share flagged when each person's days are permuted, which removes any real change."""
    series = [each for each in _by_device(people) if len(each) >= BASELINE_DAYS + CONSECUTIVE_DAYS]
    if not series:
        return None
    random, flagged = np.random.default_rng([seed, 4]), []
    shuffles = -(-2000 // len(series))
    for values in series:
        orders = random.permuted(np.tile(np.arange(len(values))[:, None], shuffles), axis=0)
        peaks = np.abs(_run_statistic(values[orders[:WITHIN_DAYS]], rule.within_sd)).max(
            axis=(0, 2)
        )
        flagged.append(np.mean(peaks > rule.threshold))
    return float(np.mean(flagged))
