"""Choosing robust measures, and predicting from them. Every table and sound is simulated."""

import numpy as np
import pandas as pd
import pytest

import phonara
from phonara import PhonaraError
from phonara.cohort.days import for_study
from phonara.core.robustness import Agreement, Robustness
from phonara.core.spelling import spelled
from phonara.tasks import find_task
from phonara.voice.connected.synthesis import synthesise_speech
from phonara.voice.encode import encode
from phonara.workflows.model_inputs import measure_for

QUICK = {"models": "linear", "folds": 2, "repeats": 1}
ROBUST = {"vowel": "f0_mean", "reading": "f0_sd_st"}
MEASURES = {"vowel": ["f0_mean", "f0_sd_st", "shimmer_local"], "reading": ["f0_sd_st", "cpps"]}
USUAL = {"f0_mean": 150, "f0_sd_st": 2, "shimmer_local": 0.04, "cpps": 10}


@pytest.fixture(autouse=True)
def planted_figures(monkeypatch, no_audits):
    """F0 SD is robust in reading, and not in the vowel."""
    figures = [
        Robustness(task, find_task(task).recipe, task, name, {"room": agreement})
        for task, names in MEASURES.items()
        for name in names
        for agreement in [Agreement(40, 1, 1, float(name == ROBUST[task]), 0, 1, 0, 0)]
    ]
    monkeypatch.setattr("phonara.tasks.benchmarked", lambda: figures)


def recordings(*said):
    random, tables = np.random.default_rng(0), []
    people = {"id": [f"P{k}" for k in range(24)], "group": ["HC", "PD"] * 12}
    for task, item in map(str.split, said):
        made = {"recipe": find_task(task).recipe, "bandwidth_hz": 22_050, "kbit_per_s": 128}
        values = {name: USUAL[name] * random.uniform(0.8, 1.2, 24) for name in MEASURES[task]}
        tables.append(pd.DataFrame(people | {"task": task, "item": item} | made | values))
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize(
    ("said", "patterns", "chosen"),
    [
        (["vowel a"], "robust", ["f0_mean"]),
        (["reading rainbow"], "Robust", ["f0_sd_st"]),
        (["vowel a"], ["robust", "shimmer*"], ["f0_mean", "shimmer_local"]),
        (["vowel a", "reading rainbow"], "robust", ["reading.f0_sd_st", "vowel.f0_mean"]),
        (["vowel a", "reading rainbow"], "reading.robust", ["reading.f0_sd_st"]),
        (["vowel a", "vowel i"], "vowel.robust", ["vowel.a.f0_mean"]),
        (["vowel a", "vowel u"], "vowel.a.robust", ["vowel.a.f0_mean"]),
    ],
)
def test_robust_measures_are_chosen_by_their_task(said, patterns, chosen, save):
    cohort = for_study(phonara.read(recordings(*said)))
    assert cohort.select(patterns) == chosen
    assert phonara.read(save(cohort.table)).select(patterns) == chosen


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.drop(columns="recipe"),
        lambda table: table.assign(recipe="phonara-voice-0"),
        lambda table: table.assign(recipe=table["recipe"].where(table.index > 0)),
        lambda table: table.rename(columns={"f0_mean": "MDVP:Fo(Hz)"}),
        lambda table: table.drop(columns="f0_mean"),
    ],
)
def test_only_values_of_the_benchmarked_recipe_are_robust(change):
    table = change(recordings("vowel a").drop(columns=["task", "item"]))
    with pytest.raises(PhonaraError, match=r"'robust' matches no measure.*not benchmarked"):
        phonara.evaluate(table, "group", inputs=["robust"], **QUICK)


def test_a_recording_condition_is_not_robust_even_as_a_measure():
    table = recordings("vowel a").assign(duration_s=np.linspace(3, 9, 24))
    assert phonara.read(table, roles={"duration_s": "measure"}).select("robust") == ["f0_mean"]


def test_a_column_named_robust_is_that_column():
    table = recordings("vowel a").assign(robust=np.linspace(3, 9, 24))
    assert phonara.read(table, roles={"robust": "measure"}).select("robust") == ["robust"]


@pytest.mark.parametrize("said", [["vowel a"], ["vowel a", "vowel i", "reading rainbow"]])
@pytest.mark.parametrize("change", [{"bandwidth_hz": 4000}, {"kbit_per_s": 16}])
def test_only_a_model_of_robust_measures_takes_another_channel(said, change):
    table = recordings(*said)
    robust = phonara.train(table, "group", inputs="robust", **QUICK)
    found = phonara.predict(robust, table.assign(**change))["probability"]
    assert found.tolist() == phonara.predict(robust, table)["probability"].dropna().tolist()

    mixed = phonara.train(table, "group", inputs="robust,*shimmer_local", **QUICK)
    with spelled(interface="command line"):
        refused = phonara.predict(mixed, table.assign(**change))
    assert refused["probability"].isna().all()
    assert refused["reason"].str.contains("--inputs robust").all()


def test_a_robust_model_still_refuses_another_recipe():
    table = recordings("vowel a").drop(columns=["task", "item"])
    model = phonara.train(table, "group", inputs="robust", **QUICK)
    (reason,) = phonara.predict(model, table.assign(recipe="other"))["reason"].unique()
    assert "its recipe is 'other'" in reason
    assert "robust" not in reason


def test_each_task_of_a_day_is_judged_by_its_own_inputs():
    table = recordings("vowel a", "reading rainbow")
    model = phonara.train(table, "group", inputs="reading.robust,vowel", **QUICK)
    for task, answers in (("reading", 24), ("vowel", 0)):
        phoned = table.assign(bandwidth_hz=table["bandwidth_hz"].mask(table["task"] == task, 4000))
        assert phonara.predict(model, phoned)["probability"].count() == answers


def test_a_users_own_features_make_a_model_not_robust():
    table = recordings("vowel a")
    own = pd.DataFrame({"id": table["id"], "emb_0": np.linspace(0, 1, 24)})
    model = phonara.train(phonara.read(table, features=own), "group", inputs="robust,emb*", **QUICK)
    phoned = phonara.read(table.assign(bandwidth_hz=4000), features=own)
    assert phonara.predict(model, phoned)["reason"].str.contains("bandwidth").all()


def test_a_model_of_an_index_refuses_another_bandwidth():
    table = recordings("vowel a", "vowel i", "vowel u")
    table = table.assign(corner_f1_hz=3 * table["f0_mean"], corner_f2_hz=1500)
    model = phonara.train(table, "group", inputs="vowel_articulation_index", **QUICK)
    assert phonara.predict(model, table)["probability"].notna().all()
    refused = phonara.predict(model, table.assign(bandwidth_hz=4000))
    assert refused["reason"].str.contains("bandwidth is 'telephone'").all()


@pytest.mark.parametrize(("inputs", "has_cpps"), [("reading.robust", False), ("reading", True)])
def test_cpps_is_measured_only_for_a_model_that_needs_it(inputs, has_cpps, save):
    table = recordings("vowel a", "reading rainbow")
    model = phonara.train(table, "group", inputs=inputs, **QUICK)
    file = save(encode(synthesise_speech(pauses_s=[0.3]).recording), "P1_rainbow.wav")
    assert ("cpps" in measure_for(model, file).table.dropna(axis=1)) == has_cpps
