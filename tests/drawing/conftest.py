"""Simulated drawings, made with none of the product's code."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from phonara.tasks.tracing import Tracing

FINE = 2  # strokes are drawn this much larger, and reduced


def printed_line(shape, turns):
    if shape == "spiral":
        angle = np.linspace(0.5, 2 * np.pi * turns, 3000)
        corners = angle / (2 * np.pi) * np.exp(1j * angle)
    else:
        corners = np.r_[0, np.cumsum([1j**k * (k // 2 + 1) for k in range(round(4 * turns))])]
    along = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    marks = np.arange(0, along[-1], 0.005)
    line = np.interp(marks, along, corners)
    return marks, line - (np.ptp(line.real) / 2 + line.real.min()) - 1j * (
        np.ptp(line.imag) / 2 + line.imag.min()
    )


def cover(points, width, size, words=""):
    """How much of each pixel a stroke covers."""
    page = Image.new("L", (FINE * size, FINE * size))
    canvas = ImageDraw.Draw(page)
    for point in FINE * points:
        canvas.circle((point.real, point.imag), FINE * width / 2 - 0.25, 255)
    canvas.text((size / 5, size / 30), words, 255, font_size=size / 14)
    return np.asarray(page.reduce(FINE), np.float32)[..., None] / 255


def with_fringe(pixels, shift, radial):
    """Red is moved by `shift` pixels and enlarged by `radial` at the edge; blue the other way."""
    middle = len(pixels) / 2
    for channel, sign in ((0, 1), (2, -1)):
        scale = 1 - sign * radial / middle
        offset = middle * (1 - scale) - sign * np.array(shift)
        pixels[..., channel] = ndimage.affine_transform(
            pixels[..., channel], [scale, scale], offset, order=1, mode="nearest"
        )
    return pixels


def drawing(
    shape="spiral", tremor=0.05, *, turns=3, wavelength=0.6, angle=0, size=700, shade=0,
    tint=(1, 1, 1), pen=(35, 60, 190), share=1, guide=(0, 0, 0), mirror=False, margin=1.0,
    tilt=0, pen_width=0.03, print_width=0.04, opaque=True, pieces=1, fringe=(0, 0), radial=0,
    blur=0.5, quality=88, words="",
):  # fmt: skip
    """The pen is `tremor` × sin(2π × length / `wavelength`) from the line, in spacings.

    It covers `share` of the line, in `pieces`. Ink that is not `opaque` is hidden by the print.
    """
    along, line = printed_line(shape, turns)
    across = 1j * np.gradient(np.convolve(np.pad(line, 20, "edge"), np.ones(41), "valid"))
    traced = line + across / np.abs(across) * tremor * np.sin(2 * np.pi * along / wavelength)
    traced = traced[np.linspace(0, pieces, len(line), endpoint=False) % 1 < share]
    spacing = size / 2 / (np.abs(line).max() + margin)

    def placed(points):
        points = (points.conj() if mirror else points) * np.exp(1j * np.radians(angle)) * spacing
        return points / (1 + tilt * points.imag / size) + size * (0.5 + 0.5j)

    page = np.full((size, size, 3), 255, np.float32)
    if guide:
        page += cover(placed(line), print_width * spacing, size, words) * (guide - page)
    if pen:
        inked = pen if opaque else page * pen / 255
        page += cover(placed(traced), pen_width * spacing, size) * (inked - page)
    page = with_fringe(ndimage.gaussian_filter(page, (blur, blur, 0)), fringe, radial)
    slope = np.linspace(0, 1, size)
    light = 1 - shade * (0.6 * slope[:, None] + 0.4 * (slope > 0.55))  # with a hard shadow
    grain = np.random.default_rng(0).normal(scale=3, size=(size, size, 3))
    lit = page * light[..., None] * tint * 0.97 + grain
    Image.fromarray(lit.clip(0, 255).astype(np.uint8)).save(
        saved := io.BytesIO(), "JPEG", quality=quality
    )
    return Image.open(saved)


@pytest.fixture
def draw():
    return drawing


@pytest.fixture
def measured(tmp_path):
    def measure(image, name="drawing.bmp"):
        image.save(tmp_path / name)
        return Tracing().measure_file(tmp_path / name)

    return measure
