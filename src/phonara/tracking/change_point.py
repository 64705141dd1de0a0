"""A self-starting change-point chart (after Hawkins, Qiu and Kang 2003), and its thresholds.

On each day of a series, the mean of its latest days is compared with the mean of all before them.
Short windows find a step, and long ones a slow decline. Unlike the published chart, it winsorises
the values, tries a few windows only, and takes the SD from successive differences.
"""

import numpy as np
from numba import njit

from phonara.validate.reliability import mdc95

BASELINE_DAYS, CONSECUTIVE_DAYS = 6, 3
"""The fewest days of recording before a change, and in it."""
YEAR = 365
DENSE_GAP_DAYS = 3
"""Recordings this close have an autocorrelation of their own."""
# A difference of this many standard errors exceeds the MDC95 of the means compared.
THRESHOLDS = np.arange(mdc95(1), 16, 0.01)

_WINDOWS = np.array([CONSECUTIVE_DAYS, 4, 6, 9, 14, 21, 32, 48, 72, 108, 162])
_PRIOR_DAYS = 8
"""The weight of the cohort's SD in a person's own, in days."""
_MOST_SDS, _MOST_STEP_SDS = 2.5, 4.5
_RECENT_DAYS = 182


def mean_variances(autocorrelation: np.ndarray, days: int) -> np.ndarray:
    """At [i, n], the variance of a mean of n AR(1) values, over that from successive differences.

    >>> mean_variances(np.array([0, 0.5]), 2)[:, 1:].tolist()
    [[1.0, 0.5], [2.0, 1.5]]
    """
    rho, n = autocorrelation[:, None], np.arange(days + 1).clip(1)
    inflation = (1 + rho) / (1 - rho) - 2 * rho * (1 - rho**n) / (n * (1 - rho) ** 2)
    return np.asarray(inflation / n / (1 - rho))


@njit(cache=True, error_model="numpy")
def scan(day: np.ndarray, values: np.ndarray, prior_sd: float, variances: np.ndarray) -> np.ndarray:
    """For each day, from it and those before: the statistic, its window, the difference, the SD.

    `variances` has a row of `mean_variances` for sparse recordings, and one for dense ones.
    """
    found, sums = np.zeros((len(values), 4)), np.zeros(len(values) + 1)
    centre = np.median(values[:BASELINE_DAYS])
    squares, sd = _PRIOR_DAYS * prior_sd**2, prior_sd
    for t in range(len(values)):
        if t >= BASELINE_DAYS:
            centre = sums[t] / t
        sums[t + 1] = sums[t] + min(
            max(values[t], centre - _MOST_SDS * sd), centre + _MOST_SDS * sd
        )
        if t:
            squares += min(abs(values[t] - values[t - 1]), _MOST_STEP_SDS * sd) ** 2 / 2
            sd = np.sqrt(squares / (_PRIOR_DAYS + t))
        found[t, 3] = sd
        row, best = int(day[t] - day[0] <= DENSE_GAP_DAYS * t), 0.0
        for window in _WINDOWS:
            before = t + 1 - window
            if before < BASELINE_DAYS:
                break
            baseline = sums[before] / before
            difference = (sums[t + 1] - sums[before]) / window - baseline
            if window == CONSECUTIVE_DAYS:
                # Consecutive days far out on one side are no outliers, so they count in full.
                low = high = values[t] - baseline
                for earlier in range(before, t):
                    low = min(low, values[earlier] - baseline)
                    high = max(high, values[earlier] - baseline)
                difference = min(max(difference, low), high)
            squared = difference**2 / (variances[row, before] + variances[row, window])
            if squared > best:
                best, found[t, 1], found[t, 2] = squared, window, difference
        if best:
            found[t, 0] = np.sqrt(best) / found[t - CONSECUTIVE_DAYS, 3]
    return found


@njit(cache=True, error_model="numpy")
def _peaks(
    residuals: np.ndarray, rows: np.ndarray, scales: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    peaks, day = np.zeros(rows.shape), np.arange(rows.shape[1], dtype=np.float64)
    for person in range(len(rows)):
        for measure in range(len(residuals)):
            values = residuals[measure][rows[person]] * scales[person, measure]
            statistic = scan(day, values, 1.0, variances)[:, 0]
            for t in range(len(day)):
                peaks[person, t] = max(peaks[person, t], statistic[t])
    return peaks


def simulate_hazards(
    residuals: np.ndarray, scales: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """At [n, i], one stable series' cumulative hazard of passing `THRESHOLDS[i]` in n days.

    Each row of `scales` is a simulated person's SDs. Their days are drawn from the rows of
    `residuals`, which keeps its outliers, and the correlation between its measures.
    """
    rows = random.integers(len(residuals), size=(len(scales), YEAR))
    peaks = _peaks(residuals.T.copy(), rows, scales, mean_variances(np.zeros(2), YEAR))
    peaks = np.sort(np.maximum.accumulate(peaks, axis=1).T, axis=1)
    unflagged = np.array([np.searchsorted(each, THRESHOLDS) for each in peaks]).clip(1)
    hazards = -np.log(unflagged / len(scales)) / residuals.shape[1]
    return np.vstack([np.zeros(len(THRESHOLDS)), hazards])


@njit(cache=True, error_model="numpy")
def _hazard(hazards: np.ndarray, days: float, level: int) -> float:
    if days <= YEAR:
        return float(hazards[round(days), level])
    late = (hazards[YEAR, level] - hazards[YEAR // 2, level]) / (YEAR - YEAR // 2)
    return float(hazards[YEAR, level] + late * (days - YEAR))


@njit(cache=True, error_model="numpy")
def threshold_levels(
    days: np.ndarray, day: np.ndarray, edges: np.ndarray, hazards: np.ndarray, allowed: float
) -> np.ndarray:
    """For each of a person's `days`, which threshold holds their series' hazard to `allowed`.

    That is over the year of follow-up, if each series goes on being recorded at its recent rate.
    """
    levels, counts = np.zeros(len(days), np.int64), np.empty((len(edges) - 1, 2))
    for t in range(1, len(days)):
        elapsed = days[t] - days[0]
        year_start, span = days[t] - elapsed % YEAR, min(elapsed, _RECENT_DAYS)
        for series in range(len(counts)):
            own = day[edges[series] : edges[series + 1]]
            so_far = np.searchsorted(own, days[t], side="right")
            rate = (so_far - np.searchsorted(own, days[t] - span, side="right")) / span
            counts[series, 0] = np.searchsorted(own, year_start)
            counts[series, 1] = so_far + rate * (year_start + YEAR - 1 - days[t])
        low, high = 0, hazards.shape[1] - 1
        while low < high:
            middle, total = (low + high) // 2, 0.0
            for series in range(len(counts)):
                total += _hazard(hazards, counts[series, 1], middle)
                total -= _hazard(hazards, counts[series, 0], middle)
            low, high = (low, middle) if total <= allowed else (middle + 1, high)
        levels[t] = low
    return levels
