"""Simulated pages with a planted tremor get its size or a reason, never another number."""

import numpy as np
import pytest

SHAPES = pytest.mark.parametrize("shape", ["spiral", "meander"])
TEMPLATE = {"print_width": 0.028, "pen_width": 0.02, "words": "With a BLUE pen"}


@SHAPES
@pytest.mark.parametrize(
    "scan", [{"fringe": (0, 0.25)}, {"fringe": (0.7, 0.7), "quality": 60}, {"radial": 1.5}]
)
def test_an_untraced_page_with_a_colour_fringe_has_no_pen(shape, scan, draw, measured):
    assert measured(draw(shape, pen=None, **TEMPLATE, **scan))["reason"].startswith("No pen")


@SHAPES
@pytest.mark.parametrize("pen", [(25, 25, 28), (120, 120, 125)])
def test_a_fringe_does_not_make_a_black_pen_or_a_pencil_coloured(shape, pen, draw, measured):
    page = draw(shape, 0.1, pen=pen, fringe=(0, 0.25), **TEMPLATE)
    assert measured(page)["reason"].startswith("No pen")


@SHAPES
@pytest.mark.parametrize("pieces", [1, 3, 6])
def test_a_line_traced_by_halves_is_unfinished(shape, pieces, draw, measured):
    page = draw(shape, share=0.5, pieces=pieces, **TEMPLATE)
    assert measured(page)["reason"].startswith("Unfinished")


@SHAPES
@pytest.mark.parametrize("size", [300, 480])
def test_a_small_picture_gives_the_planted_tremor(shape, size, draw, measured):
    row = measured(draw(shape, 0.05, size=size, **TEMPLATE))
    assert row["pen_rms"] == pytest.approx(0.05 / np.sqrt(2), rel=0.12)
