"""The columns that say how a row's measures were made."""

# Raise the number whenever the same sound would get other values.
RECIPE = "phonara-voice-2"
# Earlier recipes that chose the sound or the ink otherwise, but define every measure as today's.
_SAME_DEFINITIONS = {
    "phonara-voice-1": RECIPE,
    "phonara-spiral-1": "phonara-spiral-2",
    "phonara-meander-1": "phonara-meander-2",
}

STATUS_COLUMNS = ("quality", "reason", "flags")
SETTING_COLUMNS = ("span_start_s", "span_end_s", "pitch_floor_hz", "pitch_ceiling_hz", "channel")
CONDITION_COLUMNS = (
    "recipe",
    "codec",
    "kbit_per_s",
    "sample_rate",
    "bandwidth_hz",
    "duration_s",
    "level_db",
    "noise_db",
    "clipped_fraction",
)
TEXT_COLUMNS = ("recorded_at", *STATUS_COLUMNS, "recipe", "codec")

_NARROW_HZ, _WIDE_HZ = 6000, 10_000
_HEAVY_KBIT_PER_S = 56


def comparable(condition: str) -> str:
    """One name for all the recipes whose measures can be compared. Other text is left as it is."""
    return _SAME_DEFINITIONS.get(condition, condition)


def conditions(recipe: object, bandwidth_hz: float, kbit_per_s: float) -> dict[str, str]:
    """A row's conditions in the classes that a model tells apart. Model files store these words."""
    found = {"recipe": recipe if isinstance(recipe, str) else "unknown"}
    if bandwidth_hz > 0:
        found["bandwidth"] = _band(bandwidth_hz)
        found["compression"] = "heavy" if kbit_per_s < _HEAVY_KBIT_PER_S else "light or none"
    return found


def _band(bandwidth_hz: float) -> str:
    if bandwidth_hz < _NARROW_HZ:
        return "telephone"
    return "wide" if bandwidth_hz < _WIDE_HZ else "full"
