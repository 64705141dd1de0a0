"""The compiled loops of sequential minimal optimisation for epsilon-SVR.

The dual is kept in one variable a row, beta = alpha - alpha*: minimise
beta'K beta / 2 - y'beta + epsilon |beta|, with sum(beta) = 0 and |beta| <= C × weight. Pairs are
chosen, and the solver stops, by LIBSVM's rules (Fan, Chen and Lin 2005).
"""

import numpy as np
from numba import njit

PAUSED, FINISHED = -1, -2
"""What `follow_path` gives when it needs no kernel row."""

_INFEASIBLE = 1e30
_MIN_CURVATURE = 1e-12
_CELLS_PER_CALL = 100_000_000  # Python, and so Ctrl-C, gets a turn this often


@njit(cache=True, inline="always")
def _subgradients(beta: float, bound: float, epsilon: float) -> tuple[float, float]:
    """The subgradient of epsilon |beta| when beta rises, and when it falls."""
    rising = _INFEASIBLE if beta >= bound else epsilon if beta >= 0 else -epsilon
    falling = -_INFEASIBLE if beta <= -bound else epsilon if beta > 0 else -epsilon
    return rising, falling


@njit(cache=True, inline="always")
def _argmax(bits: np.ndarray) -> int:
    """argmax of float32s, from their bits: integer maxima compile to vector instructions."""
    largest = np.int32(-(2**31))
    for k in range(len(bits)):
        largest = max(largest, np.int32(bits[k] ^ ((bits[k] >> 31) & 0x7FFFFFFF)))
    largest = np.int32(largest ^ ((largest >> 31) & 0x7FFFFFFF))
    index = np.int32(0)
    for k in range(len(bits)):
        index = max(index, np.int32(k) if bits[k] == largest else np.int32(0))
    return int(index)


@njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def follow_path(
    cache: np.ndarray,
    slot_of: np.ndarray,
    last_use: np.ndarray,
    diagonal: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    path: np.ndarray,
    tol: float,
    beta: np.ndarray,
    gradient: np.ndarray,
    counts: np.ndarray,
    loss_weights: np.ndarray,
    results: np.ndarray,
) -> int:
    """Solve for each (C, epsilon) of `path` in turn, each starting from the one before.

    `gradient` is K beta - y, for rows of weight 0 too. `counts` holds the index in the path and the
    steps taken. Each row of `results` gets the intercept, and the sum of squared errors weighted by
    `loss_weights`. Gives a row that `cache` lacks, PAUSED or FINISHED; call again to go on.
    """
    n, cells = len(y), 0
    rising, falling, scores = np.empty(n), np.empty(n), np.empty(n, np.float32)
    bits = scores.view(np.int32)
    while True:
        C, epsilon = path[counts[0], 0], path[counts[0], 1]
        lowest = gradient[0]
        for k in range(n):
            rising[k], falling[k] = _subgradients(beta[k], C * weights[k], epsilon)
            scores[k] = lowest - (gradient[k] + rising[k])
        while True:
            cells += n
            if cells > _CELLS_PER_CALL:
                return PAUSED
            i = _argmax(bits)
            lowest = gradient[i] + rising[i]
            if slot_of[i] < 0:
                return i
            counts[1] += 1
            last_use[slot_of[i]] = counts[1]
            first, own, violators = cache[slot_of[i]], diagonal[i], 0
            for k in range(n):
                gain = max(np.float32(gradient[k] + falling[k] - lowest), np.float32(0))
                violators += int(gain >= np.float32(tol))
                curvature32 = max(
                    own + diagonal[k] - first[k] - first[k], np.float32(_MIN_CURVATURE)
                )
                scores[k] = gain * gain / curvature32
            if violators == 0:
                break
            j = _argmax(bits)
            if slot_of[j] < 0:
                return j
            last_use[slot_of[j]] = counts[1]
            second = cache[slot_of[j]]

            # A step ends at a bound, or at 0, where the subgradient changes sign.
            top = C * weights[i] if beta[i] >= 0 else 0.0
            bottom = -C * weights[j] if beta[j] <= 0 else 0.0
            curvature = max(np.float64(own) + diagonal[j] - 2.0 * first[j], _MIN_CURVATURE)
            room_up, room_down = top - beta[i], beta[j] - bottom
            step = min((gradient[j] + falling[j] - lowest) / curvature, room_up, room_down)
            beta[i] = top if step >= room_up else beta[i] + step
            beta[j] = bottom if step >= room_down else beta[j] - step
            rising[i], falling[i] = _subgradients(beta[i], C * weights[i], epsilon)
            rising[j], falling[j] = _subgradients(beta[j], C * weights[j], epsilon)
            for k in range(n):
                gradient[k] += step * (np.float64(first[k]) - second[k])
                scores[k] = lowest - (gradient[k] + rising[k])

        intercept, loss = _intercept(gradient, rising, falling, lowest), 0.0
        for k in range(n):
            loss += loss_weights[k] * (gradient[k] + intercept) ** 2
        results[counts[0], 0], results[counts[0], 1] = intercept, loss
        counts[0] += 1
        if counts[0] == len(path):
            return FINISHED
        # Most of beta sits at its bounds, so scaling it with C is the nearest start.
        following = path[counts[0], 0]
        for k in range(n):
            at_bound = abs(beta[k]) >= C * weights[k]
            beta[k] = (
                np.sign(beta[k]) * following * weights[k] if at_bound else beta[k] * following / C
            )
            gradient[k] = (gradient[k] + y[k]) * following / C - y[k]


@njit(cache=True, fastmath=True)
def _intercept(
    gradient: np.ndarray, rising: np.ndarray, falling: np.ndarray, lowest: float
) -> float:
    """From the rows on the tube's edge, or else the middle of the feasible range."""
    total, free = 0.0, 0
    for k in range(len(gradient)):
        total += gradient[k] + rising[k] if rising[k] == falling[k] else 0.0
        free += rising[k] == falling[k]
    return -total / free if free else -(lowest + np.max(gradient + falling)) / 2
