"""What the drawing tasks share: a printed line is traced, and the pen's deviation is measured."""

from phonara.core.measure import Measure
from phonara.tasks.task import Task

# Distances are in spacings between the turns of the printed line.
_MEASURES = (
    ("rms", "RMS deviation", "Root mean square distance of the pen from the printed line"),
    ("max", "Maximum deviation", "Farthest outside it"),
    ("min", "Minimum deviation", "Farthest inside it, as a negative number"),
    ("sd", "SD of deviation", "Standard deviation of the distance"),
    (
        "mrt",
        "Mean relative tremor",
        "Mean relative tremor: the change in distance over a tenth of a spacing",
    ),
    ("mrt_max", "Maximum relative tremor", "The largest such change"),
    ("mrt_min", "Low relative tremor", "The 10th percentile of those changes"),
    ("mrt_sd", "SD of relative tremor", "Standard deviation of those changes"),
    ("crossings", "Line crossings", "Crossings from inside to outside, for each spacing of length"),
    ("wobble", "Detrended RMS deviation", "Root mean square distance, without its slow drift"),
)
_HIGHER_IN_PD = ("rms", "sd", "mrt", "wobble")


class Tracing(Task):
    medium = "picture"
    measures = tuple(
        Measure(
            f"pen_{name}",
            label,
            meaning=meaning,
            direction="higher" if name in _HIGHER_IN_PD else None,
            group="drawing",
        )
        for name, label, meaning in _MEASURES
    )
