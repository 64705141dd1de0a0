from contextlib import closing
from datetime import date, datetime

import numpy as np
import pytest

import phonara
from phonara.clinic import patients, visits
from phonara.clinic.database import Store
from phonara.clinic.importing import import_table
from phonara.clinic.monitor import Monitor
from phonara.tasks.vowel import TASK as VOWEL
from phonara.workflows.clinic import export

SCORE = "motor_UPDRS"


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "s")) as opened:
        yield opened


def add(store, table):
    with store.writing() as connection:
        import_table(connection, table, "nurse")


def forecasts(track):
    return np.array([each.forecast for each in track.upcoming])


def tracked(store, tmp_path):
    for kind in ("recordings", "visits"):
        (tmp_path / f"{kind}.csv").write_text("".join(export(store, kind)), encoding="utf-8")
    sheet, today = tmp_path / "visits.csv", str(date.today())
    return phonara.track(tmp_path / "recordings.csv", SCORE, visits=sheet, on=today)


@pytest.mark.parametrize("people", [7, 104], ids=["leave-one-out", "ten folds"])
def test_the_pages_forecasts_and_alerts_are_those_of_track_on_the_export(store, tmp_path, people):
    table = phonara.simulate_course(
        people=people, weeks=28, progression=0.3, new_device=0.3, start="2020-01-06"
    )
    random = np.random.default_rng(0)
    more = [each.name for each in VOWEL.measures if "mfcc" in each.name]
    table = table.assign(**{name: random.normal(size=len(table)) for name in more})
    table.loc[21:27, "jitter_local"] *= 5
    table.loc[table.index % 28 == 3, "device"] = ""
    table.loc[table.index % 28 == 4, "device"] = "FIRST PHONE"
    add(store, table[::-1].drop(index=27))
    monitor = Monitor(store)
    monitor.statuses()
    add(store, table.loc[[27]].drop(columns=SCORE))
    with store.writing() as connection:
        patients.add_patient(connection, patients.Details("no data"), "nurse", is_simulated=True)
        unrecorded = patients.add_patient(
            connection, patients.Details("no voice"), "nurse", is_simulated=True
        )
        for patient_id in (2, unrecorded):
            for state, score in (("on", 20), ("off", 31)):
                visit = visits.Visit(date(2020, 8, 3), SCORE, score, state)
                visits.add_visit(connection, patient_id, visit, "nurse")
    monitor.catch_up()

    result = tracked(store, tmp_path)
    rows = {track.timeline.person: track for track in result.tracks}
    assert len(rows) == people + 1
    assert "Jitter (local) up" in result.table["change"][0]
    for number, (patient_id, status) in enumerate(list(monitor.statuses().items())[:-2]):
        track = rows[status.patient.code]
        alerts = [each for each in status.open_alerts(datetime.now()) if each.startswith("Voice")]
        assert bool(alerts) == any(each.is_current for each in track.changes)
        if number < 7 or patient_id == 2:
            shown = monitor.tracks(patient_id)[2][SCORE]
            # The export's rounding moves where the optimiser stops on a flat likelihood.
            assert forecasts(shown) == pytest.approx(forecasts(track), abs=0.02)
            assert shown.rule.sem == pytest.approx(result.rule.sem, rel=1e-3)
            assert list(map(str, shown.changes)) == list(map(str, track.changes))
    expected = forecasts(rows["no voice"])
    assert forecasts(monitor.tracks(unrecorded)[2][SCORE]) == pytest.approx(expected, abs=0.005)
