import numpy as np
import pandas as pd

import phonara
from phonara import simulate
from phonara.tables.frames import FrameColumn

TABLE = simulate(people=6, recordings=2).table


def test_numbers_and_dates_never_become_text(monkeypatch):
    cells = FrameColumn._cells.func

    def only_text(column):
        assert column.values.dtype.kind == "O"
        return cells(column)

    monkeypatch.setattr(FrameColumn, "_cells", property(only_text))
    when = pd.Timestamp("2024-02-01 00:30:00.000000001", tz="Europe/Rome")
    single = np.linspace(0, 1, 12, dtype=np.float32)
    frame = TABLE.drop(columns="day").assign(date=when, emb_0=single)
    table = phonara.read(frame.assign(voice_breaks=pd.array([None, *[3] * 11], "Int64"))).table
    assert table["date"][0] == pd.Timestamp("2024-01-31 23:30:00.000000001")
    np.testing.assert_array_equal(table["emb_0"], single)
    np.testing.assert_array_equal(table["voice_breaks"], [np.nan, *[3] * 11])


def test_missing_codes_and_infinities_are_missing():
    cohort = phonara.read(TABLE.assign(hnr=[-999, np.inf, *[20.5] * 10]), missing=-999)
    assert (cohort.table["hnr"].count(), cohort.unread) == (10, {"hnr": {1: "inf"}})


def test_an_ordered_categorical_keeps_its_order():
    order = ["none", "mild", "unused", "severe"]
    frame = TABLE.assign(
        stage=pd.Categorical(["severe", None, "none", "mild"] * 3, order, ordered=True),
        grade=pd.Categorical([1, 3, 2] * 4, [3, 2, 1], ordered=True),
        room=pd.Categorical([101, 205, 317] * 4),
    )
    cohort = phonara.read(frame)
    assert cohort.orders == {"stage": ("none", "mild", "severe"), "grade": ("3", "2", "1")}
    assert cohort.labels("stage") == ["none", "mild", "severe"]
    assert (cohort.is_numeric("grade"), cohort.roles["room"]) == (True, "other")


def test_a_named_index_is_a_column_and_any_other_is_dropped():
    assert phonara.read(TABLE.set_index("person")).people == 6
    assert phonara.read(TABLE.set_index("person", drop=False)).people == 6
    backwards = phonara.read(TABLE[::-1])
    assert (backwards.person[0], backwards.table["hnr"][0]) == ("SIM006", TABLE["hnr"][11])


def test_the_digest_follows_every_kind_of_cell():
    frames = [TABLE, TABLE.copy(), TABLE.assign(hnr=1.0), TABLE.assign(sex="F")]
    assert len({phonara.read(frame).origin.sha256 for frame in frames}) == 3
