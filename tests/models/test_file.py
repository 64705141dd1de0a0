import copy
import io
import os
import pickle
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import phonara
from phonara import PhonaraError
from phonara.cohort.simulate import simulate_table
from phonara.models.catalogue import CATALOGUE
from phonara.models.setting import Setting
from phonara.models.trust import TRUSTED_TYPES

STORED = Path(__file__).parent / "stored"
TABLE = simulate_table(people=16, recordings=3)
# Numbered ensembles differ from the others only in how many members they have.
EACH_MODEL = [
    (model.name, task)
    for model in CATALOGUE.values()
    if not model.name[-1].isdigit()
    for task in model.tasks
]


def test_every_class_that_a_file_may_hold_is_in_a_stored_model():
    stored = [parts(path)["estimator.skops"] for path in STORED.glob("*.phonara")]
    held = {name for each in stored for name in skops.io.get_untrusted_types(data=each)}
    assert held == set(TRUSTED_TYPES)


def parts(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def train(model, target="motor_UPDRS", table=TABLE):
    return phonara.train(
        table.drop(columns=["age", "sex"]), target, models=model, folds=2, repeats=1
    )


@pytest.mark.parametrize(("name", "task"), EACH_MODEL)
def test_a_saved_model_predicts_the_same_and_names_nobody(
    tmp_path, name, task, no_audits, monkeypatch
):
    monkeypatch.setattr(Setting, "of", partial(Setting.of, quick=True))
    table = TABLE.copy()
    table.iloc[3, 7:] = table.iloc[0, 7:]  # a finding will name these two
    model = train(name, "motor_UPDRS" if task == "regression" else "group", table)
    phonara.save_model(model, tmp_path / "m")
    assert phonara.open_model(tmp_path / "m").card == model.card
    pd.testing.assert_frame_equal(
        phonara.predict(tmp_path / "m", TABLE), phonara.predict(model, TABLE)
    )
    outer = parts(tmp_path / "m")
    stored = b"".join([outer["model.json"], *parts(io.BytesIO(outer["estimator.skops"])).values()])
    assert any("SIM001" in finding.message for finding in model.evaluation.findings)
    assert not any("SIM0".encode(coding) in stored for coding in ("utf-8", "utf-32-le"))


def repacked(**changes):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in parts(STORED / "v1-linear-regression.phonara").items():
            archive.writestr(name, changes.get(name.split(".")[0], lambda same: same)(content))
    return packed.getvalue()


def test_a_damaged_or_foreign_file_gets_a_clear_error(save):
    whole = (STORED / "v1-linear-regression.phonara").read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 255]) + whole[2001:]
    no_inputs = repacked(model=lambda text: text.replace(b'"inputs"', b'"other"'))
    for content in (b"", whole[:-100], flipped, pickle.dumps(Ridge()), no_inputs, "id,hnr\n"):
        with pytest.raises(PhonaraError, match="damaged, or is not a Phonara model"):
            phonara.open_model(save(content))


def test_a_newer_format_asks_for_an_upgrade(save):
    newer = repacked(
        model=lambda text: text.replace(b'"format_version": 1', b'"format_version": 99')
    )
    with pytest.raises(PhonaraError, match=r"version 99.*Upgrade"):
        phonara.open_model(save(newer))


def test_a_model_that_would_now_predict_otherwise_is_refused(save):
    other = skops.io.dumps(Ridge().fit(np.eye(15), np.arange(15)))
    with pytest.raises(PhonaraError, match="no longer predicts"):
        phonara.open_model(save(repacked(estimator=lambda _: other)))


def test_a_file_that_names_a_function_is_not_opened(save):
    hostile = skops.io.dumps(make_pipeline(FunctionTransformer(os.getcwd), Ridge()))
    with pytest.raises(PhonaraError, match=r"getcwd.*not know to be safe"):
        phonara.open_model(save(repacked(estimator=lambda _: hostile)))


def test_a_tree_that_points_outside_itself_is_not_run(save):
    forest = copy.deepcopy(
        phonara.open_model(STORED / "v1-random-forest-classification.phonara").estimator
    )
    forest[-1].estimators_[0].tree_.children_left[0] = 10**6
    with pytest.raises(PhonaraError, match="damaged") as raised:
        phonara.open_model(save(repacked(estimator=lambda _: skops.io.dumps(forest))))
    assert "points outside" in str(raised.value.__cause__)


def test_what_could_not_be_opened_is_not_saved(tmp_path):
    model = train(Ridge())
    own = make_pipeline(FunctionTransformer(np.nan_to_num), model.estimator)
    with pytest.raises(PhonaraError, match="nan_to_num"):
        phonara.save_model(replace(model, estimator=own), tmp_path / "m")
    assert not (tmp_path / "m").exists()
    phonara.save_model(replace(model, estimator=own), tmp_path / "m", trusted=["numpy.nan_to_num"])
    assert phonara.open_model(tmp_path / "m", trusted=["numpy.nan_to_num"]).card == model.card
