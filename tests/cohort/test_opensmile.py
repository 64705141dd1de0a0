"""Simulated tables in openSMILE's layouts: three recordings each of 24 people."""

import numpy as np
import pandas as pd
import pytest

import phonara
from phonara import PhonaraError
from phonara.cohort.repeats import why_rows_look_repeated

NAMES = ["F0final_sma_amean", "mfcc_sma[1]_range", "loudness_sma3_amean", "F0final_sma_numPeaks"]
WHO = np.repeat(np.arange(24), 3)
TABLE = pd.DataFrame(np.random.default_rng(0).random((72, 4)), columns=NAMES)
TABLE = TABLE.assign(F0final_sma_numPeaks=np.arange(72) % 4, status=WHO % 2)


def files(pattern):
    return [pattern.format(who=who, take=row % 3, row=row) for row, who in enumerate(WHO)]


def csv_output(names, table=TABLE, separator=";"):
    about = pd.DataFrame({"name": [f"'{name}'" for name in names], "frameTime": 0.0})
    return about.join(table).to_csv(sep=separator, index=False, float_format="%e")


def arff(names):
    columns = "".join(f"@attribute {name} numeric\n" for name in ("frameTime", *NAMES))
    head = f"@relation openSMILE_features\n\n@attribute name string\n{columns}"
    rows = csv_output(names, separator=",").partition("\n")[2]
    return f"{head}@attribute status numeric\n\n@data\n\n{rows}"


def python_package(names):
    spans = {"start": pd.Timedelta(0), "end": pd.to_timedelta(TABLE[NAMES[0]] + 2, "s")}
    return TABLE.assign(file=names, **spans).set_index(["file", "start", "end"]).to_csv()


@pytest.mark.parametrize("layout", [csv_output, arff, python_package])
@pytest.mark.parametrize(
    "pattern",
    ["S{who:02}_{take}.wav", "S{who:02}a{take}.wav", "v{take}/S{who:02}.wav", "S{who}_r{row}.wav"],
)
def test_recordings_are_not_taken_for_people(save, layout, pattern):
    path = save(layout(files(pattern)))
    assert phonara.read(path).measures == NAMES
    with pytest.raises(PhonaraError, match=r"read like 24 ids.*person_pattern"):
        phonara.evaluate(path, "status")
    column = "file" if layout is python_package else "name"
    assert phonara.read(path, person=column, person_pattern=r"S\d+").people == 24


def test_a_name_that_is_the_persons_is_believed(save):
    cohort = phonara.read(save(csv_output(files("S{who:02}"))))
    assert (cohort.people, cohort.person[0], why_rows_look_repeated(cohort)) == (24, "S00", None)


@pytest.mark.parametrize("pattern", ["S{who:02}_{take}", "S{who:02}_{take}.wav", "{row}.wav"])
def test_frames_of_one_recording_do_not_make_it_a_person(save, pattern):
    frames = TABLE.loc[TABLE.index.repeat(4)].reset_index(drop=True)
    path = save(csv_output(np.repeat(files(pattern), 4), frames))
    assert why_rows_look_repeated(phonara.read(path))


@pytest.mark.parametrize("name", ["unknown", "noname", ""])
def test_the_default_name_is_nobody(save, name):
    assert phonara.read(save(arff([name] * 72))).people is None


def test_one_odd_name_does_not_turn_files_into_people(save):
    text = csv_output(files("S{who:02}_{take}.wav")).replace("'S00_0.wav'", "retake")
    assert phonara.read(save(text)).roles["name"] == "file"


def test_files_numbered_within_each_class_are_different_people(save):
    names = [f"{'PD' if row % 2 else 'HC'}{row // 2}.wav" for row in range(72)]
    path = save(csv_output(names, TABLE.assign(status=np.arange(72) % 2)))
    assert why_rows_look_repeated(phonara.read(path)) is None
