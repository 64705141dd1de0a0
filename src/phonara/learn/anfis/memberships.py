"""Membership functions.

Their parameters, the *premises*, have shape (inputs, sets, 2 or 3): a centre, then the logarithm of
one width (Gaussian) or of the left and right widths (triangular).
"""

import numpy as np

SHAPES = ("gaussian", "triangular")

_FLOOR = 1e-6  # a value between two triangles still has rules
_MIN_EXPONENT = -40.0


def grid_partition(X: np.ndarray, sets: int, shape: str) -> np.ndarray:
    """Centres from each input's least value to its greatest; neighbours cross at one half."""
    if shape not in SHAPES:
        raise ValueError(f"membership must be 'gaussian' or 'triangular', not {shape!r}.")
    if sets < 2:
        raise ValueError("n_memberships must be at least 2.")
    span = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)[:, None]
    centres = X.min(axis=0)[:, None] + span * np.linspace(0, 1, sets)
    gap = np.broadcast_to(span / (sets - 1), centres.shape)
    widths = [gap / np.sqrt(8 * np.log(2))] if shape == "gaussian" else [gap, gap]
    return np.stack([centres, *np.log(widths)], axis=-1)


def log_degrees(X: np.ndarray, premises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log memberships (rows, inputs, sets), and their gradients by the premises on a last axis.

    The first and last triangles stay at 1 beyond their centres.
    """
    offset, widths = X[:, :, None] - premises[..., 0], np.exp(premises[..., 1:])
    if widths.shape[-1] == 1:
        z = offset / widths[..., 0]
        return -(z**2) / 2, np.stack([z / widths[..., 0], z**2], axis=-1)
    offset[..., 0], offset[..., -1] = np.maximum(offset[..., 0], 0), np.minimum(offset[..., -1], 0)
    width = np.where(offset < 0, widths[..., 0], widths[..., 1])
    z = np.abs(offset) / width
    degree = np.maximum(1 - z, 0) + _FLOOR
    gradients = np.stack([np.sign(offset) / width, z * (offset < 0), z * (offset > 0)], axis=-1)
    return np.log(degree), gradients * ((z < 1) / degree)[..., None]


def normalised_degrees(X: np.ndarray, premises: np.ndarray) -> np.ndarray:
    """Memberships that add up to 1 for each row and input, of shape (inputs, rows, sets)."""
    logs = np.ascontiguousarray(log_degrees(X, premises)[0].T)  # sums along short rows are slow
    degrees = np.exp(np.maximum(logs - logs.max(axis=0), _MIN_EXPONENT))
    return np.ascontiguousarray((degrees / degrees.sum(axis=0)).transpose(1, 2, 0))
