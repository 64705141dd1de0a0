import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from skimage import data as photographs

import phonara
from phonara import PhonaraError
from phonara.report.drawings import overlay
from phonara.tasks.tracing import Tracing

SHAPES = pytest.mark.parametrize("shape", ["spiral", "meander"])
WAYS = [
    {"angle": 200, "size": 520, "shade": 0.5, "mirror": True},
    {"angle": 37, "size": 1300, "tint": (1, 0.85, 0.6), "margin": 2.5},
    {"angle": 0, "size": 800, "pen": (200, 30, 40), "turns": 2.5},
    {"angle": 115, "size": 900, "shade": 0.3, "tilt": 0.2, "turns": 4},
    {"angle": 290, "size": 600, "tint": (0.55, 0.6, 0.7)},
]


@SHAPES
def test_a_planted_tremor_is_measured_at_its_size_however_the_picture_was_taken(
    shape, draw, measured
):
    sizes = [0.02, 0.04, 0.07, 0.12, 0.2]
    rows = pd.DataFrame(
        measured(draw(shape, size, **way)) for size, way in zip(sizes, WAYS, strict=True)
    )
    assert rows["quality"].tolist() == ["ok"] * 5
    assert set(rows["shape"]) == {shape}
    # The first is within the printed line's own width, where only the pen's outer edge shows.
    np.testing.assert_allclose(
        rows["pen_rms"][1:], np.array(sizes[1:]) / np.sqrt(2), rtol=0.08, atol=0.003
    )
    np.testing.assert_allclose(rows["pen_max"][1:], sizes[1:], rtol=0.25)  # tilt enlarges one side
    for name in ("pen_rms", "pen_sd", "pen_mrt", "pen_wobble"):
        assert rows[name].is_monotonic_increasing
    np.testing.assert_allclose(rows["pen_crossings"][1:], 1 / 0.6, rtol=0.15)


@SHAPES
def test_a_perfect_tracing_measures_less_than_the_least_planted_tremor(shape, draw, measured):
    assert measured(draw(shape, 0))["pen_rms"] < 0.02 / np.sqrt(2)


def rings():
    page = Image.new("RGB", (700, 700), "white")
    for radius in (80, 160, 240):
        ImageDraw.Draw(page).circle((350, 350), radius, outline="black", width=4)
        ImageDraw.Draw(page).circle((356, 350), radius, outline="blue", width=3)
    return page


def scribble():
    page = Image.new("RGB", (700, 700), "white")
    for seed, colour in enumerate(("black", "blue")):
        walk = 350 + np.random.default_rng(seed).normal(scale=14, size=(300, 2)).cumsum(axis=0)
        ImageDraw.Draw(page).line(walk.ravel().tolist(), colour, 3)
    return page


def test_what_is_not_a_tracing_gets_a_reason_and_no_measures(draw, measured):
    noise = np.random.default_rng(0).integers(256, size=(300, 300, 3), dtype=np.uint8)
    two = Image.fromarray(np.hstack([draw(), draw("meander")]))
    neither = [
        Image.fromarray(each) for each in (noise, photographs.astronaut(), photographs.page())
    ]
    neither += [
        Image.new("RGB", (500, 400), "white"),
        Image.new("RGB", (1, 1)),
        Image.new("RGB", (1, 4000)),
        rings(),
        scribble(),
        draw(guide=None),
    ]
    cases = [(each, "Not a spiral or meander") for each in neither]
    cases += [(draw(pen=None), "No pen"), (draw(pen=(0, 0, 0)), "No"), (draw().convert("L"), "No")]
    cases += [(draw(share=0.4), "Unfinished"), (two, "Several drawings")]
    cases += [(draw(size=200), "Too small")]
    rows = [measured(image) for image, _ in cases]
    assert [
        row.get("reason", "")[: len(cause)] for row, (_, cause) in zip(rows, cases, strict=True)
    ] == [cause for _, cause in cases]
    assert not any(name in row for row in rows for name in [each.name for each in Tracing.measures])


def test_each_format_gives_the_same_measures_and_a_damaged_file_a_reason(
    draw, measured, tmp_path, monkeypatch
):
    image = draw(tremor=0.1)
    sizes = [
        measured(image, f"a.{kind}")["pen_rms"] for kind in ("png", "JPG", "tif", "webp", "heic")
    ]
    np.testing.assert_allclose(sizes, sizes[0], rtol=0.03)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "a.JPG").read_bytes()[:9000])
    assert Tracing().measure_file(tmp_path / "cut.jpg")["reason"].startswith("Unreadable")
    monkeypatch.setattr("phonara.drawing.picture.MOST_PIXELS", 1000)
    assert Tracing().measure_file(tmp_path / "a.png")["reason"].startswith("Too large")


@SHAPES
def test_the_printable_page_is_recognised_once_it_is_traced(shape, tmp_path, measured):
    phonara.write_template(shape, tmp_path / "page.png")
    page = np.array(Image.open(tmp_path / "page.png").convert("RGB"))
    assert measured(Image.fromarray(page))["reason"].startswith("No pen")
    page[np.roll(page[..., 0] < 100, (12, 12), axis=(0, 1))] = (30, 60, 200)
    row = measured(Image.fromarray(page))
    assert row["shape"] == shape
    assert row["spacing_px"] == pytest.approx(20 / 25.4 * 200, rel=0.03)
    assert row["pen_rms"] == pytest.approx(12 / row["spacing_px"], rel=0.1)


def test_a_folder_of_pictures_goes_from_measures_to_predictions(draw, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    sheet = pd.DataFrame({"id": ["P1", "P2"], "group": ["PD", "HC"]})
    draw(tremor=0.15).save(folder / "sp-P1.jpg")
    draw("meander", 0.03).save(folder / "mea-P2.png")
    result = phonara.measure(folder, people=sheet)
    assert result.table[["id", "shape"]].to_numpy().tolist() == [
        ["P2", "meander"],
        ["P1", "spiral"],
    ]
    assert result.cohort.measures == [each.name for each in Tracing.measures]
    result.write_overlays(folder)
    result.write_report(tmp_path / "r.html")
    assert len(list(folder.glob("*.overlay.png"))) == 2
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("<img") == 2

    spiral = result.table.iloc[[1] * 12].assign(
        id=list("abcdefghijkl"), group=["PD", "HC"] * 6, file="", recipe="phonara-spiral-1"
    )  # a model of the earlier recipe still predicts
    spiral[[each.name for each in Tracing.measures]] *= np.random.default_rng(0).uniform(
        0.5, 1.5, (12, 10)
    )
    said = phonara.predict(
        phonara.train(spiral, "group", models="linear", folds=2, repeats=1), folder
    )
    assert said["prediction"].notna().tolist() == [False, True]
    assert "phonara-meander-2" in said["reason"][0]
    with pytest.raises(PhonaraError, match="cannot measure from a drawing"):
        phonara.predict(
            phonara.train(
                phonara.simulate(people=12), "group", models="linear", folds=2, repeats=1
            ),
            folder,
        )


def test_a_tiff_of_several_pages_is_not_taken_for_its_first(draw, tmp_path):
    page = draw(size=400).convert("RGB")
    for name, second in {"two.tif": page, "thumbnail.tif": page.reduce(8)}.items():
        page.save(tmp_path / name, save_all=True, append_images=[second])
    assert "it has 2 pages" in Tracing().measure_file(tmp_path / "two.tif")["reason"]
    assert Tracing().measure_file(tmp_path / "thumbnail.tif")["quality"] == "ok"


def test_a_pdf_is_told_what_to_do(tmp_path):
    phonara.write_template("spiral", tmp_path / "scan.pdf")
    assert (
        "it is a PDF. Export each page" in Tracing().measure_file(tmp_path / "scan.pdf")["reason"]
    )


@pytest.mark.parametrize("step", ["analysis.trace_pen", "picture.Picture"])
def test_a_bug_of_ours_is_not_blamed_on_the_picture(step, draw, tmp_path, monkeypatch):
    def bug(*_):
        raise ValueError("ours")

    draw(size=300).save(tmp_path / "a.png")
    monkeypatch.setattr(f"phonara.drawing.{step}", bug)
    for reader in (Tracing().measure_file, overlay):
        with pytest.raises(ValueError, match="ours"):
            reader(tmp_path / "a.png")


@pytest.mark.parametrize("every", [11, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("folder", "shape", "count", "share"),
    [("newhandpd/images", "spiral", 132, 1), ("meanders", "meander", 77, 0.9)],
)
def test_real_drawings_are_measured(folder, shape, count, share, every, data):
    files = sorted((data / folder).rglob("*.jpg"))
    assert len(files) == count
    table = pd.DataFrame(map(Tracing().measure_file, files[::every]))
    assert (table["shape"] == shape).mean() >= share
    assert table["spacing_px"].dropna().between(110, 135).all()  # one form, scanned at one size


def test_a_task_takes_a_folders_pictures_and_rejects_the_other_shape(draw, tmp_path):
    for shape in ("spiral", "meander"):
        draw(shape).save(tmp_path / f"{shape}.png")
    (tmp_path / "vowel.wav").touch()
    table = phonara.measure(tmp_path, task="spiral").table.set_index("file")
    assert table["quality"].to_dict() == {"meander.png": "rejected", "spiral.png": "ok"}
    assert table["reason"]["meander.png"] == "Not a spiral: the printed line is a meander."
