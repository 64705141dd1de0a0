"""The measures of a drawing, and the columns that say how they were made."""

# Raise the number whenever the same picture would get other measures. If their definitions
# stay, list the earlier recipes in voice/recipe.py, so that their models still predict.
RECIPE_VERSION = 2

# Name, meaning, and the column of the HandPD tables that is of the same kind.
MEASURES = (
    ("pen_rms", "Root mean square distance of the pen from the printed line", "RMS"),
    ("pen_max", "Farthest outside it", "MAX_BETWEEN_ET_HT"),
    ("pen_min", "Farthest inside it, as a negative number", "MIN_BETWEEN_ET_HT"),
    ("pen_sd", "Standard deviation of the distance", "STD_DEVIATION_ET_HT"),
    ("pen_mrt", "Mean relative tremor: the change in distance over a tenth of a spacing", "MRT"),
    ("pen_mrt_max", "The largest such change", "MAX_HT"),
    ("pen_mrt_min", "The change that the steadiest tenth stay below", "MIN_HT"),
    ("pen_mrt_sd", "Standard deviation of those changes", "STD_HT"),
    (
        "pen_crossings",
        "Crossings from inside to outside, for each spacing of length",
        "CHANGES_FROM_NEGATIVE_TO_POSITIVE_BETWEEN_ET_HT",
    ),
    ("pen_wobble", "Root mean square distance, without its slow drift", ""),
)
MEASURE_NAMES = tuple(name for name, _, _ in MEASURES)
CONDITION_COLUMNS = (
    "recipe",
    "shape",
    "traced_fraction",
    "width_px",
    "height_px",
    "spacing_px",
    "file_kb",
)


def recipe(shape: str = "drawing") -> str:
    """A spiral's measures are not a meander's, so each shape is a recipe."""
    return f"phonara-{shape}-{RECIPE_VERSION}"
