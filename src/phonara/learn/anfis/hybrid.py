"""Jang's hybrid learning: least squares for the consequents, a gradient step for the premises."""

import numpy as np

from phonara.learn.anfis.grid import Fuzzified, gram, premise_gradient
from phonara.learn.ridge import solve_ridge

_MAX_STEP = 1.0


def learn_premises(
    X: np.ndarray,
    y: np.ndarray,
    checking: np.ndarray,
    premises: np.ndarray,
    penalty: float,
    epochs: int,
    step: float,
    patience: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The premises with the least checking error; and each epoch's training and checking RMSE.

    `checking` gives each checking row's weight, and is 0 for the rows to learn from.
    """
    train, check = checking == 0, checking > 0
    curve: list[tuple[float, float]] = []
    history, epochs_at_step = [], 0
    while True:
        fuzzified = Fuzzified.of(X[train], premises)
        lower = gram(fuzzified)
        dual = solve_ridge(lower.copy(), y[train], penalty)
        errors = -penalty * dual
        check_errors = gram(Fuzzified.of(X[check], premises), fuzzified) @ dual - y[check]
        curve.append((np.mean(errors**2), np.average(check_errors**2, weights=checking[check])))
        history.append(premises)
        best = int(np.argmin([error for _, error in curve]))
        if len(history) > min(epochs, best + (patience or epochs)):
            break

        # Jang's rules: a larger step after four decreases, a smaller after two oscillations.
        epochs_at_step += 1
        falls = (np.diff([training for training, _ in curve[-5:]]) < 0).tolist()
        if epochs_at_step > 4 and (all(falls) or falls == [False, True, False, True]):
            step, epochs_at_step = min(step * (1.1 if all(falls) else 0.9), _MAX_STEP), 1
        gradient = premise_gradient(X[train], premises, lower, dual, errors)
        premises = premises - step * gradient / max(np.linalg.norm(gradient), 1e-12)
    return history[best], np.sqrt(curve)
