"""The printed line and the pen's trace in a picture, and the measures of their distance."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from phonara.core.errors import Rejection
from phonara.drawing.guide import Guide, find_guide
from phonara.drawing.inks import separate_inks
from phonara.drawing.pen import find_pen
from phonara.drawing.picture import Picture
from phonara.drawing.trace import STEPS_A_SPACING, Trace, trace_pen

_LEAST_SPACING_PX = 30
_LAG = STEPS_A_SPACING // 10
_DEAD_BAND = 0.01
_AMBIGUOUS = 0.45


class Lines(NamedTuple):
    guide: Guide
    trace: Trace


def find_lines(picture: Picture) -> Lines:
    inks = separate_inks(picture.pixels)
    guide = find_guide(inks)
    if guide.spacing / max(picture.zoom, 1) < _LEAST_SPACING_PX:
        raise Rejection("Too small: the turns are too few pixels apart. Go closer, or scan finer.")
    return Lines(guide, trace_pen(find_pen(inks, guide, picture.zoom), guide))


def measure_lines(picture: Picture, lines: Lines) -> dict[str, str | float | None]:
    guide, trace = lines
    flags = {
        "strays": np.mean(np.abs(trace.deviation) > _AMBIGUOUS) > 0.02,
        "stray-ink": trace.stray_ink > 0.1,
        "partial": trace.traced < 0.85,
    }
    return {
        "flags": " ".join(name for name, holds in flags.items() if holds) or None,
        "shape": guide.shape,
        "traced_fraction": trace.traced,
        "spacing_px": guide.spacing / picture.zoom,
        **deviation_measures(trace.deviation),
    }


def deviation_measures(deviation: np.ndarray) -> dict[str, float]:
    """From the pen's distance at `STEPS_A_SPACING` places a spacing, NaN where there is none."""
    drawn = deviation[np.isfinite(deviation)]
    change = np.abs(deviation[_LAG:] - deviation[:-_LAG])
    change = change[np.isfinite(change)]
    sides = np.sign(drawn[np.abs(drawn) > _DEAD_BAND])
    drift = ndimage.gaussian_filter1d(drawn, STEPS_A_SPACING / 2)
    measures = {
        "pen_rms": np.sqrt(np.mean(drawn**2)),
        "pen_max": drawn.max(),
        "pen_min": drawn.min(),
        "pen_sd": drawn.std(),
        "pen_mrt": change.mean(),
        "pen_mrt_max": change.max(),
        "pen_mrt_min": np.quantile(change, 0.1),
        "pen_mrt_sd": change.std(),
        "pen_crossings": (np.diff(sides) > 0).sum() / len(drawn) * STEPS_A_SPACING,
        "pen_wobble": np.sqrt(np.mean((drawn - drift) ** 2)),
    }
    return {name: float(value) for name, value in measures.items()}
