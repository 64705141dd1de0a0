import numpy as np
import pandas as pd
import pytest

import phonara
from phonara import PhonaraError, simulate
from phonara.cohort.checks import check_outcome
from phonara.cohort.duplicates import copy_sets
from phonara.cohort.repeats import why_rows_look_repeated

TABLE = simulate(people=20, recordings=8).table
MEASURES = list(TABLE.columns[7:])


def warnings_of(table):
    return {f.code: f.message for f in phonara.inspect(table).findings if f.level == "warning"}


def with_cells(rows, columns, values):
    table = TABLE.astype(object)
    table.loc[rows, columns] = values
    return table


def test_a_sound_table_has_no_warnings():
    assert warnings_of(TABLE) == {}


SPOILED = {
    "duplicate-rows": (pd.concat([TABLE, TABLE[:3]]), "3 rows of 163"),
    "duplicate-across-people": (
        with_cells(8, MEASURES, TABLE.loc[0, MEASURES]),
        "'SIM001' and 'SIM002'",
    ),
    "impossible-values": (with_cells(4, "rpde", 1.7), "line 5, column 'rpde' is 1.7"),
    "id-reused": (with_cells([0, 1], "group", ["PD", "HC"]), "'SIM001'"),
    "text-in-numeric-column": (with_cells(2, "hnr", "<5"), "'<5'"),
    "outcome-copy": (TABLE.assign(v9=np.log(TABLE["motor_UPDRS"])), "'v9'"),
    "interpolated-labels": (
        TABLE.assign(motor_UPDRS=TABLE["age"] / 3 + TABLE["day"] / 31),
        "straight",
    ),
    "similar-ids": (with_cells(0, "person", "sim-1"), "'sim-1' and 'SIM001'"),
    "inconsistent-person": (with_cells([0, 1], "sex", ["F", "M"]), "'SIM001'"),
    "people-unknown": (TABLE.drop(columns="person"), "person=COLUMN"),
}


@pytest.mark.parametrize("code", SPOILED)
def test_what_spoils_a_study_is_found_and_placed(code):
    table, place = SPOILED[code]
    assert place in warnings_of(table)[code]


@pytest.mark.parametrize("name", ["Jitter(Abs)", "stdDevPeriodPulses"])
def test_times_that_lost_their_exponents_are_impossible(name):
    seconds = TABLE["jitter_local"] / 100
    assert warnings_of(TABLE.assign(**{name: seconds})) == {}
    table = TABLE.assign(**{name: seconds.where(seconds >= 1e-4, seconds * 1e5)})
    assert 0.5 < (table[name] > 1).mean() < 1
    assert "exponents" in warnings_of(table)["impossible-values"]
    with pytest.raises(PhonaraError, match="exponents"):
        phonara.evaluate(table, "group")


def test_a_time_in_milliseconds_throughout_is_named_and_used():
    table = TABLE.assign(jitter_abs=TABLE["jitter_local"] * 10)
    assert "other units" in warnings_of(table)["impossible-values"]


@pytest.mark.parametrize("cell", ["no", "FALSE", 0, None])
def test_simulated_and_real_people_are_told_apart_and_never_pooled(cell):
    assert not phonara.read(TABLE.assign(simulated=cell)).is_simulated
    mixed = with_cells(range(16), "simulated", cell)
    assert "144 of 160 rows" in warnings_of(mixed)["simulated-and-real"]
    for verb in (phonara.evaluate, phonara.track):
        with pytest.raises(PhonaraError, match="never pooled"):
            verb(mixed, "motor_UPDRS")


def test_a_rating_may_change_within_a_person():
    assert warnings_of(TABLE.assign(hoehn_yahr=TABLE["day"] % 3)) == {}


def test_a_recoded_diagnosis_is_a_copy():
    table = TABLE.assign(v9=np.where(TABLE["group"] == "PD", 20 + TABLE["day"] % 3, 0))
    assert "'v9'" in warnings_of(table)["outcome-copy"]


def test_coarse_ratings_that_agree_by_chance_are_not_copies():
    ratings = pd.DataFrame(np.random.default_rng(0).integers(4, size=(300, 5)).astype(float))
    assert ratings.duplicated().any()
    assert (copy_sets(ratings) == -1).all()


@pytest.mark.parametrize("seed", range(5))
def test_repeated_people_are_noticed_even_when_shuffled(seed):
    table = simulate(people=40, recordings=4, seed=seed).table[["group", *MEASURES]]
    assert why_rows_look_repeated(phonara.read(table))
    assert why_rows_look_repeated(phonara.read(table.sample(frac=1, random_state=seed)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("order", ["group", "motor_UPDRS", "hnr"])
def test_different_people_are_not_taken_for_repeats_however_sorted(seed, order):
    table = simulate(people=120, recordings=1, effect=0.9, seed=seed).table.drop(columns="person")
    assert why_rows_look_repeated(phonara.read(table.sort_values(order))) is None


def test_ids_with_take_numbers_are_noticed():
    ids = TABLE["person"] + "_" + (TABLE["day"] // 7).map("{:.0f}".format)
    assert "20 ids with take numbers" in warnings_of(TABLE.assign(person=ids))["people-unknown"]


TWICE = TABLE.index % 2


@pytest.mark.parametrize(
    ("name", "labels", "changes", "code"),
    [
        ("medication", ["off", "on"], {}, "within-person-outcome"),
        ("status", ["OFF", "ON"], {}, "within-person-outcome"),
        ("medication_status", [0, 1], {}, "within-person-outcome"),
        ("acceptable", [0, 1], {}, "within-person-outcome"),
        ("label", [0, 1], {}, "within-person-outcome"),
        ("label", [0, 1], {"age": TABLE["age"] + 9 * TWICE}, "id-reused"),
        ("medication", [0, 1], {"sex": np.array(["F", "M"])[TWICE]}, "id-reused"),
        ("diagnosis", [0, 1], {}, "id-reused"),
        ("kind", ["HC", "PD"], {}, "id-reused"),
    ],
)
def test_a_state_may_vary_within_a_person_and_a_diagnosis_may_not(name, labels, changes, code):
    cohort = phonara.read(TABLE.assign(**{name: np.array(labels)[TWICE]}, **changes))
    assert [finding.code for finding in check_outcome(cohort, name)] == [code]
