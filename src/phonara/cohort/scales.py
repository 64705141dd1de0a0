"""The clinical scales that a visit can be scored on. They are never mixed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    title: str
    highest: int
    worsening_that_matters: float | None


# By the name of each one's column in an export. Stores hold these names.
# The changes are those of Shulman et al. (2010), and the usual one for MDS-UPDRS part III.
SCALES = {
    "motor_UPDRS": Scale("UPDRS, motor", 108, 2.5),
    "total_UPDRS": Scale("UPDRS, total", 176, 4.3),
    "MDS_UPDRS_III": Scale("MDS-UPDRS, part III", 132, 4.63),
    "MDS_UPDRS_total": Scale("MDS-UPDRS, total", 260, None),
}
MEDICATION = {
    "on": "Working (on)",
    "off": "Not working (off)",
    "none": "Takes none",
    "unknown": "Not known",
}
