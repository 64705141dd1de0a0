"""`measure` on arrays. Every voice here is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import phonara
from phonara import PhonaraError
from phonara.voice.synthesis import synthesise

RATE = 8000


def voice(f0_hz=130, seed=0):
    return synthesise(f0_hz=f0_hz, duration_s=1.4, rate_hz=RATE, seed=seed).samples


VOICE = voice()
INT16 = (VOICE * 2**15).round().astype("int16")
STEREO = np.column_stack([np.random.default_rng(0).normal(0, 1e-3, len(VOICE)), VOICE])


def measure(given, **options):
    return phonara.measure(given, **{"rate": RATE, "classic": True} | options)


def measured(result):
    return result.table.drop(columns=["file", "codec"])


@pytest.mark.parametrize(
    "samples",
    [
        VOICE,
        VOICE.astype("float32"),
        3 * VOICE,
        INT16,
        (VOICE * 2**31).astype("int32"),
        (VOICE * 128 + 128).round().astype("uint8"),
        STEREO,
        (3 * INT16.astype(float)).clip(-(2**15), 2**15 - 1).astype("int16"),
        np.zeros(RATE, "int16"),
    ],
    ids=["float64", "float32", "over 1", "int16", "int32", "uint8", "stereo", "clipped", "silent"],
)
def test_an_array_gives_the_row_of_the_same_samples_in_a_wav(samples, tmp_path):
    wavfile.write(tmp_path / "a.wav", RATE, samples)
    of_file, before = phonara.measure(tmp_path / "a.wav", classic=True), samples.copy()
    result = measure(samples)
    pd.testing.assert_frame_equal(measured(result), measured(of_file), check_exact=True)
    assert result.table[["codec", "kbit_per_s"]].isna().all(axis=None)
    assert not result.findings
    assert (samples == before).all()


@pytest.mark.parametrize(
    ("given", "same"),
    [
        (STEREO.T, STEREO),
        (STEREO.tolist(), STEREO),
        (pd.DataFrame(STEREO), STEREO),
        (VOICE[None, None], VOICE),
        (VOICE[:, None], VOICE),
        (VOICE.tolist(), VOICE),
        ([VOICE.tolist()], VOICE),
        (pd.Series(VOICE), VOICE),
        (INT16.astype(">i2"), INT16),
        (INT16.astype("int32") << 16, INT16),
        (synthesise(f0_hz=130, duration_s=1.4, rate_hz=RATE), VOICE),
    ],
    ids=range(11),
)
def test_the_layout_and_the_container_do_not_matter(given, same):
    table = measured(measure(given))
    assert table["f0_mean"].tolist() == pytest.approx([130], abs=1)
    pd.testing.assert_frame_equal(table, measured(measure(same)), check_exact=True)


@pytest.mark.parametrize("given", [INT16.tolist(), INT16.astype("int32")], ids=["list", "int32"])
def test_16_bit_values_in_a_wider_type_keep_their_level_and_say_so(given):
    result = measure(given)
    pd.testing.assert_frame_equal(measured(result), measured(measure(INT16)), check_exact=True)
    assert [each.code for each in result.findings] == ["sample-scale"]


def test_24_bit_values_in_int32_are_pointed_out():
    (finding,) = measure((VOICE * 2**23).astype("int32")).findings
    assert "multiply them by 256" in finding.message


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (VOICE, {"rate": None}, "does not say its sample rate.*rate=16000"),
        *((VOICE, {"rate": each}, "whole hertz") for each in (44.1, 1e6, np.nan, "8000", 8000.5)),
        (INT16.astype(float), {}, "full scale is 1"),
        ((VOICE * 2**23).astype("int64"), {}, "full scale is unknown"),
        ((VOICE * 128 + 128).astype(int).tolist(), {}, "full scale is unknown"),
        (VOICE + 0j, {}, "not an array of integers or floats"),
        (INT16.tobytes(), {}, "not an array"),
        (None, {}, "not an array"),
        ((VOICE, RATE), {"rate": None}, "sample rate"),
        ((RATE, VOICE), {}, r"'array\[0\]' is not an array"),
        ([VOICE, "a.wav"], {}, "only the paths of files"),
        (np.tile(VOICE, (9, 1)), {}, "Give several as a list"),
        (STEREO.T.tolist(), {}, "channels or recordings"),
        (np.ma.masked_greater(VOICE, 0.4), {}, "masked"),
        ({}, {}, "no recordings"),
        (synthesise(duration_s=0.1, rate_hz=16_000), {}, "its own rate"),
        (".", {}, "its own sample rate"),
        (VOICE, {"task": "spiral"}, "as a file"),
        ([VOICE], {"people": pd.DataFrame({"id": [0]})}, "dict by name"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_could_be_misread_is_refused(given, options, message):
    with pytest.raises(PhonaraError, match=message):
        measure(given, **options)


@pytest.mark.parametrize("container", [list, pd.Series, iter])
def test_bad_samples_get_a_reason_and_the_rest_are_measured(container):
    holed = np.where(np.arange(len(VOICE)) == 5, np.nan, VOICE)
    table = measure(container([np.zeros(0), holed, np.zeros(301 * RATE), VOICE[:99], VOICE])).table
    causes = table["reason"].fillna("").str.partition(":")[0]
    assert causes.tolist() == ["Empty array", "Unreadable", "Too long", "Too short", ""]
    assert table["f0_mean"].notna().tolist() == [False] * 4 + [True]
    assert table["file"][4] == "array[4]"


def test_names_are_matched_to_the_sheet_and_the_report_draws_what_was_measured(tmp_path):
    sheet = pd.DataFrame({"id": ["1.1", "1.2"], "group": ["PD", "HC"]})
    arrays = {"1.2": voice(200), "1.1": VOICE.astype("float32")}
    result = measure(arrays, people=sheet, output=tmp_path / "out.csv", jobs=2)
    assert result.table[["file", "group"]].to_numpy().tolist() == [["1.2", "HC"], ["1.1", "PD"]]
    assert [each.name for each in tmp_path.iterdir()] == ["out.csv"]
    result.write_report(tmp_path / "before.html")
    arrays["1.1"][:] = 0
    result.write_report(tmp_path / "after.html")
    page = (tmp_path / "after.html").read_text(encoding="utf-8")
    assert page.count("data:image/jpeg") == 2
    assert page == (tmp_path / "before.html").read_text(encoding="utf-8")


def test_the_result_goes_to_evaluate_train_and_predict(no_audits):
    arrays = {f"P{k}": voice(110 + 90 * (k % 2) + k, k) for k in range(12)}
    sheet = pd.DataFrame({"id": list(arrays), "group": ["HC", "PD"] * 6})
    result, quick = measure(arrays, people=sheet), {"models": "linear", "folds": 2, "repeats": 1}
    assert phonara.evaluate(result, "group", **quick).models["linear"].scores["auc"].value > 0.9
    model = phonara.train(result, "group", **quick)
    said = phonara.predict(model, measure([voice(205), voice(115)]), extrapolate=True)
    assert said["prediction"].tolist() == ["PD", "HC"]
    for unmeasured in (VOICE, [VOICE]):
        with pytest.raises(PhonaraError):
            phonara.predict(model, unmeasured)


def test_it_shows_itself_briefly_and_keeps_names_as_text():
    result = measure({"<script>": VOICE} | {f"take{k}": [] for k in range(40)})
    page = result._repr_html_()
    assert repr(result) == "<Measurements: Measured 1 of 41 recordings.>"
    assert ("<script>" in page, "&lt;script&gt;" in page, "130 Hz" in page) == (False, True, True)
    assert page.count("<tr") == 11


def test_a_misspelt_option_is_a_type_error():
    with pytest.raises(TypeError, match="tsak"):
        measure(VOICE, tsak="vowel")


def test_a_stack_of_recordings_is_not_taken_for_channels():
    with pytest.raises(phonara.PhonaraError, match="may be a batch"):
        phonara.measure(np.zeros((3, 16000)), rate=16000)
