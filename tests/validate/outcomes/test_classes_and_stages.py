"""Several classes and ordered stages, from a table to a prediction. All cohorts are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phonara
from phonara import PhonaraError
from phonara.validate.metrics import Sample
from phonara.validate.outcomes.binary import Binary
from phonara.validate.outcomes.classes import Classes
from phonara.validate.outcomes.definition import define_outcome
from phonara.validate.outcomes.stages import Stages

SEEDS = st.integers(0, 10_000)
OWNER, ONE_FOLD = np.repeat(np.arange(20), 4), np.zeros(80, int)
CLASSES, STAGES = Classes("y", tuple("abcd")), Stages("y", ("1", "1.5", "2", "3"))
QUICK = {"models": {"it": make_pipeline(StandardScaler(), LogisticRegression())}, "repeats": 1}


def cohort_table(people=90, seed=0, effect=2.0):
    """emb_0 marks PD, emb_1 marks ET, emb_2 rises with the stage, and emb_3 is noise."""
    random = np.random.default_rng(seed)
    dx, stage = random.integers(3, size=people), random.choice(4, people, p=[0.2, 0.4, 0.3, 0.1])
    signal = effect * np.column_stack([dx == 2, dx == 0, stage, np.zeros(people)])
    own = np.repeat(signal + random.normal(size=signal.shape), 2, axis=0)
    table = pd.DataFrame(own + random.normal(0, 0.3, own.shape)).add_prefix("emb_")
    return table.assign(
        person=np.repeat([f"sim-{each}" for each in range(people)], 2),
        file=[f"{each}.wav" for each in range(2 * people)],
        dx=np.repeat(np.array(["ET", "HC", "PD"])[dx], 2),
        hoehn_yahr=np.repeat(np.array([1, 1.5, 2, 3])[stage], 2),
        simulated="yes",
    )


def drawn(seed):
    random = np.random.default_rng(seed)
    y, weights = random.permutation(80) % 4, random.integers(1, 4, size=(1, 20))
    return y, random.dirichlet(np.ones(4), 80), weights, {"sample_weight": weights[0, OWNER]}


def first(values):
    return {name: each[0] for name, each in values.items()}


@given(SEEDS)
def test_the_metrics_of_classes_equal_scikit_learns(seed):
    y, chances, weights, w = drawn(seed)
    called = chances.argmax(axis=1)
    assert first(CLASSES.score(y, chances, Sample(ONE_FOLD, OWNER, weights))) == pytest.approx(
        {
            "auc": sk.roc_auc_score(y, chances, multi_class="ovr", **w),
            "accuracy": sk.accuracy_score(y, called, **w),
            "balanced_accuracy": sk.balanced_accuracy_score(y, called, **w),
            "f1": sk.f1_score(y, called, average="macro", **w),
            "mcc": sk.matthews_corrcoef(y, called, **w),
            "brier": sk.brier_score_loss(y, chances, **w),
        }
        | {f"auc_{c}": sk.roc_auc_score(y == k, chances[:, k], **w) for k, c in enumerate("abcd")}
    )
    assert CLASSES.confusion(y, chances, Sample(ONE_FOLD, OWNER, weights))[..., 0] == pytest.approx(
        sk.confusion_matrix(y, called, **w)
    )


@given(SEEDS)
def test_the_metrics_of_stages_equal_scikit_learns(seed):
    y, chances, weights, w = drawn(seed)
    numbers = np.array([1, 1.5, 2, 3])
    # The median is the stage with the least expected absolute error.
    called = (chances @ np.abs(np.subtract.outer(numbers, numbers))).argmin(axis=1)
    briers = [sk.brier_score_loss(y <= k, chances[:, : k + 1].sum(axis=1), **w) for k in range(3)]
    assert first(STAGES.score(y, chances, Sample(ONE_FOLD, OWNER, weights))) == pytest.approx(
        {
            "kappa": sk.cohen_kappa_score(y, called, weights="quadratic", **w),
            "mae": sk.mean_absolute_error(numbers[y], numbers[called], **w),
            "accuracy": sk.accuracy_score(y, called, **w),
            "within_one": np.average(abs(y - called) <= 1, weights=w["sample_weight"]),
            "rps": np.mean(briers),
        }
    )


@given(SEEDS)
def test_the_within_person_auc_is_the_mean_of_each_persons_own(seed):
    random = np.random.default_rng(seed)
    y, chances = np.tile([0, 1, 1, 0], 20), random.random(80).round(1)
    found = Binary("y", ("off", "on")).score(y, chances, Sample(ONE_FOLD, OWNER, np.ones((1, 20))))
    own = [sk.roc_auc_score(y[each == OWNER], chances[each == OWNER]) for each in range(20)]
    assert found["within_person_auc"][0] == pytest.approx(np.mean(own))


def test_a_constant_scores_chance_though_it_differs_by_fold():
    y, folds = np.repeat([0, 1, 2, 3, 0, 1, 2, 3], [25, 5, 5, 5, 5, 5, 5, 25]), np.arange(80) // 40
    shares = np.array([np.bincount(y[folds != fold]) / 40 for fold in folds])
    assert sk.cohen_kappa_score(y, shares.argmax(axis=1), weights="quadratic") < -0.5
    scores = [
        first(each.score(y, shares, Sample(folds, OWNER, np.ones((1, 20)))))
        for each in (CLASSES, STAGES)
    ]
    found = [scores[0][name] for name in ("auc", "balanced_accuracy", "mcc")]
    assert [*found, scores[1]["kappa"]] == pytest.approx([0.5, 0.25, 0, 0])


@pytest.mark.parametrize(
    ("name", "values", "options", "kind", "labels"),
    [
        ("dx", [0, 1, 2], {}, "classes", "0 1 2"),
        ("group", ["PD", "rbd", "HC", "pd "], {}, "classes", "HC PD rbd"),
        ("dx", [0, 1, 2], {"kind": "score"}, "score", ""),
        ("dx", [0, 1], {"kind": "Classes"}, "binary", "0 1"),
        ("hoehn_yahr", [1, 2.5, 2], {}, "score", ""),
        ("hoehn_yahr", [1, 2.5, 2], {"kind": "stages"}, "stages", "1 2 2.5"),
        ("group", ["G1", "G3", "G2"], {}, "classes", "G1 G2 G3"),
        ("group", ["PD", "HC", "Control"], {"kind": "classes"}, "classes", "Control HC PD"),
        ("group", ["Very severe", "HC", "mild"], {}, "stages", "HC mild Very severe"),
        ("rating", [10, 2, 1], {"kind": "stages"}, "stages", "1 2 10"),
        (
            "severity",
            ["severe", "Mild", "moderate", "none"],
            {},
            "stages",
            "none Mild moderate severe",
        ),
        ("stage", ["IV", "II", "III", "I", "V"], {}, "stages", "I II III IV V"),
        ("stage", ["S10", "S2.5", "S2"], {"kind": "stages"}, "stages", "S2 S2.5 S10"),
        (
            "stage",
            ["late", "early", "mid"],
            {"order": "Early, mid,late,end"},
            "stages",
            "early mid late",
        ),
        ("stage", pd.Categorical(list("abc"), list("cab"), ordered=True), {}, "stages", "c a b"),
    ],
)
def test_the_kind_and_the_order_are_read_from_the_column(name, values, options, kind, labels):
    column = pd.concat([pd.Series(values)] * 4, ignore_index=True)
    cohort = phonara.read(pd.DataFrame({name: column, "hnr": np.sqrt(np.arange(len(column)))}))
    outcome = define_outcome(cohort, name, **options)
    assert (outcome.kind, " ".join(outcome.labels)) == (kind, labels)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("dx", {"kind": "stages"}, "lowest to highest with `order`"),
        ("dx", {"order": ["HC", "PD"]}, "which lacks 'ET'"),
        ("dx", {"kind": "score"}, "holds no scores"),
        ("dx", {"kind": "ordinal"}, "classes, score and stages"),
        ("dx", {"kind": "stages", "positive": "PD"}, "different outcomes"),
        ("emb_3", {"kind": "stages"}, "the limit for stages is 20"),
    ],
)
def test_an_outcome_that_cannot_be_read_so_is_refused(target, options, message):
    with pytest.raises(PhonaraError, match=message):
        phonara.evaluate(cohort_table(), target, **options)


def test_two_words_for_one_class_are_a_question():
    table = cohort_table().replace({"ET": "Parkinson's"})
    with pytest.raises(PhonaraError, match="may be one class"):
        phonara.evaluate(table, "dx")


def test_a_misspelt_class_is_named():
    table = cohort_table()
    table.loc[:1, "dx"] = "PDD"
    with pytest.raises(PhonaraError, match=r"1 person whose 'dx' is PDD.*misspelling"):
        phonara.evaluate(table, "dx")


@pytest.mark.parametrize(("target", "kind"), [("dx", "classes"), ("hoehn_yahr", "stages")])
def test_a_planted_effect_is_found_and_a_saved_model_is_calibrated(target, kind, tmp_path):
    model = phonara.train(cohort_table(240), target, kind=kind, **QUICK)
    result = model.evaluation
    assert result.models["it"].beats_baseline
    assert result.models["baseline"].scores[result.metric].value == result.study.outcome.chance
    planted = {"emb_0", "emb_1"} if kind == "classes" else {"emb_2"}
    assert {each.input for each in result.importance[: len(planted)]} == planted
    assert {each.measure for each in result.measures.associations[: len(planted)]} == planted
    assert result.confusion.to_numpy().sum() == pytest.approx(480)
    phonara.write_report(model, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("Predicted ") >= len(result.confusion)

    phonara.save_model(model, tmp_path / "model.phonara")
    new = cohort_table(3000, seed=1)
    said = phonara.predict(tmp_path / "model.phonara", new, extrapolate=True)
    chances = said.filter(like="probability_")
    assert chances.sum(axis=1).to_numpy() == pytest.approx(1)
    is_right = said["prediction"] == new[target]
    for _, band in is_right.groupby(pd.qcut(said["probability"], 3)):
        assert band.mean() == pytest.approx(said["probability"][band.index].mean(), abs=0.08)
    if kind == "stages":
        # Calibration must not undo the agreement that the verdict reports.
        pair = (each.astype(str) for each in (new[target], said["prediction"]))
        assert sk.cohen_kappa_score(*pair, weights="quadratic") > result.models["it"].gain.low
        assert new[target].between(said["low"], said["high"]).mean() >= 0.9
        assert result.models["it"].intervals.covered >= 0.9


def test_other_prevalences_move_the_probabilities_by_bayes_rule(no_audits):
    model, new = phonara.train(cohort_table(), "dx", **QUICK), cohort_table(5, seed=1)
    new.loc[0, "emb_0"] = 1e6
    shares = {"et": 0.04, "HC": 0.95, "PD": 0.01}
    before, after = (phonara.predict(model, new, prevalence=each) for each in (None, shares))
    odds = before.filter(like="probability_") * list(shares.values())
    odds /= before.filter(like="prevalence_").to_numpy()
    pd.testing.assert_frame_equal(after[list(odds)], odds.div(odds.sum(axis=1), axis=0))
    assert after.filter(regex="^pr").iloc[0].isna().all()
    for wrong in (0.1, {"PD": 0.1}, shares | {"HC": 0.5}, shares | {"ALS": 0.001}):
        with pytest.raises(PhonaraError, match="adding up to 1"):
            phonara.predict(model, new, prevalence=wrong)


@pytest.mark.parametrize("code", [9, 99])
def test_a_stage_of_one_person_costs_no_folds_and_an_impossible_one_is_left_out(code, no_audits):
    table = cohort_table()
    table.loc[:1, "hoehn_yahr"], table.loc[2:3, "hoehn_yahr"] = 5, code
    result = phonara.evaluate(table, "hoehn_yahr", kind="stages", **QUICK)
    assert (result.repeats_and_folds, result.study.people) == ((1, 10), 89)
    assert result.study.outcome.labels == ("1", "1.5", "2", "3", "5")
    assert result.predictions.query("person == 'sim-0'")["probability_5"].eq(0).all()


@pytest.mark.parametrize(("target", "kind"), [("dx", "classes"), ("hoehn_yahr", "stages")])
def test_a_second_cohort_is_scored_as_scikit_learn_scores_it(target, kind, no_audits):
    first, second = cohort_table(), cohort_table(seed=1)
    result = phonara.evaluate(first, target, kind=kind, test=second, test_ids_differ=True, **QUICK)
    X, said = second.filter(like="emb_"), result.predictions.query("model == 'it'")
    fitted = QUICK["models"]["it"].fit(first[list(X)], first[target].astype(str))
    assert said.filter(like="probability_").to_numpy() == pytest.approx(fitted.predict_proba(X))
    expected = sk.roc_auc_score(
        second[target].astype(str), fitted.predict_proba(X), multi_class="ovr"
    )
    if kind == "stages":
        pair = (said[each].astype(str) for each in ("observed", "prediction"))
        expected = sk.cohen_kappa_score(*pair, weights="quadratic")
    assert result.models["it"].scores[result.metric].value == pytest.approx(expected)
    with pytest.raises(PhonaraError, match="Label them alike"):
        phonara.evaluate(first, target, kind=kind, test=second.replace({"ET": "MSA", 3: 4}))
