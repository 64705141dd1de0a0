"""Files that earlier versions wrote, against what those versions said of them."""

import json
import re
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import sklearn
from pydantic import TypeAdapter

import phonara
from phonara.models.card import ModelCard
from phonara.models.catalogue import CATALOGUE
from phonara.models.file import FORMAT_VERSION
from phonara.models.predictors.step import Step
from phonara.tasks.vowel import TASK as VOWEL

STORED = Path(__file__).parent / "stored"
TRUSTED = ["simulated_lab.ShrunkenMeans"]
# A folder is named for its format, and for the commit that wrote it if that is an earlier one.
IN_FOLDERS = sorted(STORED.glob("*/*.phonara"))
HAS_OLD_TREES = sklearn.__version__.startswith(("1.8.", "1.9."))
TEXT = {"reason": str, "note": str, "positive": str, "prediction": str}


@pytest.fixture(autouse=True)
def users_module(monkeypatch):
    monkeypatch.syspath_prepend(STORED)


@cache
def expectations(folder):
    lines = map(json.loads, (folder / "cards.jsonl").read_text().splitlines())
    said = pd.read_csv(folder / "predictions.csv", dtype=TEXT).fillna({"reason": "", "note": ""})
    return {line["model"]: line["card"] for line in lines}, said


def with_fields_of(stored, card):
    """The card without the fields that later formats added."""
    if isinstance(stored, dict):
        return {key: with_fields_of(value, card[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [with_fields_of(*pair) for pair in zip(stored, card, strict=True)]
    return card


@cache
def new_rows(folder):
    rows = pd.read_csv(folder / "simulated-rows.csv")
    # Format 1 is older than recipes, so its models are for rows that name none.
    return phonara.read(rows.drop(columns="recipe") if folder.name.startswith("v1") else rows)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.phonara")), ids=lambda path: path.stem)
def test_single_stored_models_predict_as_they_always_did(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    model = phonara.open_model(path)
    assert not model.card.tied_to_versions
    said = phonara.predict(model, STORED / f"{path.stem.partition('-')[0]}-simulated-rows.csv")
    pd.testing.assert_frame_equal(said[list(expected)], expected, rtol=1e-9)


@pytest.mark.parametrize("path", IN_FOLDERS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_models_keep_their_cards_numbers_and_refusals(path):
    cards, predictions = expectations(path.parent)
    model = phonara.open_model(path, trusted=TRUSTED)
    card = TypeAdapter(ModelCard).dump_python(model.card, mode="json")
    # A user's trees come back as data under a scikit-learn that cannot rebuild them.
    is_tied = path.stem.startswith("own-") and ("trees" not in path.stem or HAS_OLD_TREES)
    assert card.pop("tied_to_versions") == is_tied
    stored = {key: value for key, value in cards[path.stem].items() if key != "tied_to_versions"}
    assert with_fields_of(stored, card) == stored

    own = predictions[predictions["model"] == path.stem].dropna(axis=1, how="all")
    if model.card.outcome.kind in ("score", "stages"):
        own = own.astype({"prediction": float})
    assert set(own["extrapolate"]) == {False, True}
    for extrapolate, rows in own.groupby("extrapolate"):
        said = phonara.predict(model, new_rows(path.parent), extrapolate=extrapolate)
        assert said["verdict"].str.endswith(card["validation"]["verdict"]).all()
        expected = rows.drop(columns=["model", "extrapolate"]).set_index("row")
        pd.testing.assert_frame_equal(
            said.set_index("row").loc[expected.index, list(expected)],
            expected,
            check_dtype=False,
            rtol=1e-9,
        )


def test_older_models_of_the_catalogue_open_without_building_any_object():
    script = """
import sys, phonara
from sklearn.base import BaseEstimator
sys.modules["skops"] = BaseEstimator.__setstate__ = None
print(len([phonara.open_model(path) for path in sys.argv[1:]]))
"""
    paths = [path for path in STORED.glob("v[12]-*/*.phonara") if not path.stem.startswith("own-")]
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert (done.stderr, done.stdout.strip()) == ("", str(len(paths)))


def test_a_model_of_the_first_voice_recipe_answers_for_todays():
    path = STORED / "v2-ea4b743/random-forest-regression.phonara"
    rows = pd.read_csv(path.parent / "simulated-rows.csv")[:3]
    assert (
        phonara.open_model(path).card.conditions["recipe"]
        == ("phonara-voice-1",)
        != (VOWEL.recipe,)
    )
    said = phonara.predict(path, rows.assign(recipe=VOWEL.recipe))
    assert said["prediction"].notna().all()
    pd.testing.assert_frame_equal(said, phonara.predict(path, rows))


def test_a_model_with_no_stored_medians_is_explained_against_its_imputed_ones():
    model = phonara.open_model(STORED / "v3/linear-classification.phonara")
    said = phonara.predict(model, new_rows(STORED / "v3"), explain=7).dropna(subset="prediction")
    at_the_medians = said["probability"] - said.filter(like="effect_").sum(axis=1)
    assert said["probability"].std() > 0.01 > 1e-9 > at_the_medians.std()


def test_every_kind_of_step_is_in_a_stored_file():
    def kinds(step):
        own = {step.model_fields["kind"].default} if "kind" in step.model_fields else set()
        return own.union(*map(kinds, step.__subclasses__()))

    text = ""
    for path in STORED.glob("v3*/*.phonara"):
        with zipfile.ZipFile(path) as archive:
            if "predictor.json" in archive.namelist():
                text += archive.read("predictor.json").decode()
    assert set(re.findall(r'"kind": "(\w+)"', text)) == kinds(Step)


def test_every_format_has_stored_models_and_every_model_is_stored():
    def version(path):
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("model.json"))["format_version"]

    assert set(map(version, IN_FOLDERS)) == set(range(1, FORMAT_VERSION + 1))
    every = {f"{name}-{task}" for name, model in CATALOGUE.items() for task in model.kinds}
    assert every <= {path.stem for path in IN_FOLDERS}
