"""What the drawing tasks share: a printed line is traced, and the pen's deviation is measured."""

from pathlib import Path
from typing import TYPE_CHECKING

from phonara.core.errors import Rejection
from phonara.core.measure import Measure
from phonara.tasks.task import Row, Task

if TYPE_CHECKING:
    from phonara.drawing.analysis import Lines
    from phonara.drawing.picture import Picture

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


class Tracing(Task["Picture", "Lines"]):
    """Either shape. A spiral's measures are not a meander's, so each gets its own recipe."""

    name = "drawing"
    instructions = "With a BLUE pen, trace the line from the middle outward. Keep the page still."
    version, comparable_versions = 2, (1,)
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
    headline = ("pen_rms", "pen_mrt")

    medium = "picture"
    noun = "drawing"
    legend = (
        "Green is the printed line and red the pen, as they were measured. Distances are in "
        "spacings between turns."
    )
    conditions = ("recipe", "width_px", "height_px", "spacing_px", "file_kb")
    details = ("recipe", "shape", "traced_fraction", *conditions[1:])
    text_details = ("recipe", "shape")

    def segment(self, signal: "Picture") -> "Lines":
        from phonara.drawing.analysis import find_lines

        lines = find_lines(signal)
        if self.name not in (Tracing.name, lines.guide.shape):
            raise Rejection(f"Not a {self.name}: the printed line is a {lines.guide.shape}.")
        return lines

    def measure(self, signal: "Picture", segments: "Lines") -> Row:
        from phonara.drawing.analysis import measure_lines

        recipe = self.recipe.replace(self.name, segments.guide.shape)
        return {"recipe": recipe} | measure_lines(signal, segments)

    def measure_file(self, path: Path) -> Row:
        from phonara.drawing.picture import open_picture

        row: Row = {}
        try:
            picture = open_picture(path)
            row["width_px"], row["height_px"] = picture.size
            row["file_kb"] = path.stat().st_size / 1000
            return row | {"quality": "ok"} | self.measure(picture, self.segment(picture))
        except Rejection as rejection:
            return row | self.rejected(rejection)

    def caption(self, row: Row) -> str:
        return f"A {row['shape']}, {row['traced_fraction']:.0%} traced"
