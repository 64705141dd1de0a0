"""A series is a score or a measure in one state of medication."""

import re

import numpy as np
import pandas as pd
import pytest

import phonara
from phonara import PhonaraError
from phonara.tracking.accuracy import forecast_accuracy
from phonara.tracking.timelines import build_timelines

SCORE = "motor_UPDRS"
VOICE = phonara.simulate_course(people=7, weeks=4).drop(columns=SCORE)
ON = phonara.simulate_course(people=7)[["person", "date", SCORE]].dropna().assign(medication="on")


def own_scores(state, scores, person="SIM001"):
    days = ON["date"][: len(scores)].to_numpy()
    return pd.DataFrame({"person": person, "date": days, SCORE: scores, "medication": state})


def tracked(*own, target=SCORE):
    sheet = pd.concat([ON[ON["person"] != "SIM001"], *own]).rename(columns={SCORE: target})
    return phonara.track(VOICE, target, visits=sheet)


def test_each_state_has_its_own_forecast_though_nobody_else_has_an_off_score():
    on, off = own_scores("ON", [18, 19, 20]), own_scores("Off-med", [47, 48, 49])
    result = tracked(on, off)
    rows = result.table.query("person == 'SIM001'").set_index("medication")
    assert rows["last_score"].dropna().to_dict() == {"on": 20, "off": 49}
    assert (
        rows["low"]["on"] < 20 < rows["high"]["on"] < rows["low"]["off"] < 49 < rows["high"]["off"]
    )
    past = result.history.query("person == 'SIM001'")
    assert past[["medication", "last_score"]].to_numpy().tolist() == [
        ["on", 18], ["off", 47], ["on", 19], ["off", 48],
    ]  # fmt: skip
    assert result.as_dict()["people"] == 7

    corrected = tracked(own_scores("off", [47, 48, 48])[::-1], on[::-1]).table["forecast"]
    assert corrected[0] == rows["forecast"]["on"]
    assert 0 < rows["forecast"]["off"] - corrected[1] <= 1

    quick = forecast_accuracy([each.series for each in result.tracks], SCORE)
    whole = result.skill.overall
    assert vars(quick) == pytest.approx({name: getattr(whole, name) for name in vars(quick)})


def test_a_pull_toward_the_cohort_is_stated_and_a_forecast_stays_on_its_scale():
    random = np.random.default_rng(0)
    noisy = ON.assign(**{SCORE: random.normal(30, 6, len(ON)).round()})[4:]
    result = phonara.track(VOICE, SCORE, visits=pd.concat([noisy, own_scores("on", [6, 6, 5])]))
    row = result.table.iloc[0]
    assert row["forecast"] > 9
    own, pull = map(float, re.search(r"to (\d+.\d)\. .*pulled up by (\S+)", row["note"]).groups())
    assert 5 <= own <= 6 and own + pull == pytest.approx(row["forecast"], abs=0.11)

    stages = ON.assign(**{SCORE: random.choice([2, 3, 4, 5, 5], len(ON))})
    table = phonara.track(VOICE, "hoehn_yahr", visits=stages.rename(columns={SCORE: "hoehn_yahr"}))
    assert table.table["high"].max() == table.history["high"].max() == 5


def series(table):
    timelines, findings = build_timelines(phonara.read(table), None, inputs=["hnr"])
    found = {each.state: each.values.tolist() for each in timelines[0].days.series}
    return found, {each.code: each.message for each in findings}


@pytest.mark.parametrize(
    ("column", "cells", "states"),
    [
        ("PDSTATE", ["ON", "OFF"], ["on", "off"]),
        ("MedStatus", ["on medication", ""], ["on", "unknown"]),
        ("med_state", [1, 0], ["med_state 1", "med_state 0"]),
        ("dbs", ["on", "off"], ["dbs on", "dbs off"]),
        ("file", ["P1_a_on.wav", "P1_a_off.wav"], ["on", "off"]),
    ],
)
def test_two_states_on_one_day_are_never_averaged_in_any_order(column, cells, states):
    table = pd.DataFrame({"person": "P1", "date": "2026-01-20", "hnr": [20, 10.5], column: cells})
    for rows in (table, table[::-1]):
        found, findings = series(rows)
        assert found == dict(zip(states, ([20], [10.5]), strict=True))
        assert ("unreadable-states" in findings) == (column == "med_state")


def test_two_columns_that_disagree_on_the_state_are_a_question():
    table = VOICE.assign(medication="on", PDSTATE="OFF")
    with pytest.raises(PhonaraError, match="different states"):
        series(table)
    timelines, _ = build_timelines(phonara.read(table.assign(medication="levodopa")), None)
    assert timelines[0].states == ["off"]


def test_an_exports_mark_makes_a_score_approximate():
    marks = ["yes", "no", f"total_UPDRS {SCORE}", "total_UPDRS"]
    sheet = phonara.read(own_scores("on", [20, 21, 22, 23]).assign(approximate=marks))
    timelines, _ = build_timelines(phonara.read(VOICE), SCORE, sheet)
    assert timelines[0].visits.is_approximate.tolist() == [True, False, True, False]


def test_a_score_named_for_a_state_is_in_that_state():
    sheet = ON.drop(columns="medication").rename(columns={SCORE: "UPDRS III OFF"})
    assert set(phonara.track(VOICE, "UPDRS III OFF", visits=sheet).history["medication"]) == {"off"}


def test_a_workbooks_visits_are_on_its_sheet_of_that_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "study.xlsx") as book:
        pd.concat([VOICE] * 3).assign(**{SCORE: 20}).to_excel(book, sheet_name="voice", index=False)
        ON.to_excel(book, sheet_name="Visits", index=False)
    expected = phonara.track(VOICE, SCORE, visits=ON).history
    pd.testing.assert_frame_equal(phonara.track(VOICE, SCORE, visits=path).history, expected)
