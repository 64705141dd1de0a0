import numpy as np
import pytest
from scipy.special import logit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phonara
from phonara import PhonaraError, simulate

TABLE = simulate(people=700, recordings=3, effect=0.75).table
KNOWN, NEW = TABLE[:600], TABLE[600:].reset_index(drop=True)


@pytest.fixture(scope="module")
def scorer():
    ridge = make_pipeline(StandardScaler(), Ridge())
    return phonara.train(KNOWN, "motor_UPDRS", models=ridge, repeats=1, with_="sex")


def test_intervals_cover_nine_in_ten_new_peoples_recordings(scorer):
    said = phonara.predict(scorer, NEW)
    assert NEW["motor_UPDRS"].between(said["low"], said["high"]).mean() == pytest.approx(
        0.9, abs=0.04
    )
    assert (said["person"] == NEW["person"]).all()
    assert said["verdict"].str.startswith("Trained on simulated data. Ridge beats").all()


class Overconfident(LinearDiscriminantAnalysis):
    def decision_function(self, X):
        return 3 * super().decision_function(X)


def test_an_overconfident_classifier_is_calibrated_to_a_stated_prevalence():
    table = simulate(people=6000, recordings=1, effect=0.5).table
    known, new = table[:3000], table[3000:].reset_index(drop=True)
    model = phonara.train(known, "group", models=Overconfident(), folds=3, repeats=1)
    said, ill = phonara.predict(model, new), new["group"] == "PD"
    raw = model.estimator.predict_proba(new.iloc[:, 7:].to_numpy())[:, 1]
    assert raw[raw > 0.7].mean() - ill[raw > 0.7].mean() > 0.1
    for rows in (said["probability"] < 0.3, said["probability"] > 0.7):
        assert ill[rows].mean() == pytest.approx(said["probability"][rows].mean(), abs=0.05)
    prevalence = (known["group"] == "PD").mean()
    shift = logit(phonara.predict(model, new, prevalence=0.02)["probability"]) - logit(
        said["probability"]
    )
    assert said["prevalence"][0] == pytest.approx(prevalence)
    np.testing.assert_allclose(shift.dropna(), logit(0.02) - logit(prevalence))


def test_columns_are_found_by_name_in_any_order_and_spelling(scorer):
    other = NEW.iloc[:, ::-1].rename(
        columns={"jitter_local": "Jitter(%)", "hnr": "HNR", "sex": "Gender"}
    )
    other["Gender"] = other["Gender"].map({"F": "female", "M": "Male"})
    assert phonara.predict(scorer, other)["prediction"].equals(
        phonara.predict(scorer, NEW)["prediction"]
    )
    with pytest.raises(PhonaraError, match="lacks 'hnr'"):
        phonara.predict(scorer, NEW.drop(columns="hnr"))


@pytest.mark.parametrize(
    ("change", "reason", "can_extrapolate"),
    [
        ({"jitter_local": 0.5}, "jitter_local is 0.5, far outside", True),
        ({"shimmer_local": 0.0002}, "far outside", True),
        ({"rpde": 1.01}, "far outside", True),
        ({"sex": 1}, "sex is coded 1", True),
        ({"hnr": "high"}, "hnr is 'high'", False),
        (dict.fromkeys(TABLE.columns[7:13], np.nan), "6 of the 14 inputs are missing", False),
        ({"quality": "rejected", "reason": "too short"}, "too short", False),
    ],
)
def test_a_row_unlike_the_training_data_gets_a_reason_and_no_number(
    scorer, change, reason, can_extrapolate
):
    row = NEW[:1].assign(**change)
    said = phonara.predict(scorer, row).iloc[0]
    assert reason in said["reason"]
    assert said[["prediction", "low", "high"]].isna().all()
    assert (
        phonara.predict(scorer, row, extrapolate=True)["prediction"].notna()[0] == can_extrapolate
    )


def test_one_missing_cell_is_imputed_and_noted(scorer):
    said = phonara.predict(scorer, NEW[:1].assign(dfa=np.nan)).iloc[0]
    assert (said["low"] < said["high"], said["reason"], said["note"]) == (True, "", "imputed dfa")


def test_a_measure_of_another_recipe_gets_no_number(data):
    model = phonara.train(
        phonara.load(
            "oxford",
            ignore=["D2", "spread1", "spread2", "MDVP:Fo(Hz)", "MDVP:Fhi(Hz)", "MDVP:Flo(Hz)"],
        ),
        "status",
        models=GaussianNB(),
        folds=2,
        repeats=1,
    )
    assert phonara.predict(model, "sakar-2018")["prediction"].isna().all()


def test_training_keeps_people_apart_whatever_is_asked_and_needs_ten():
    options = {"models": Ridge(), "folds": 2, "repeats": 1}
    assert (
        phonara.train(KNOWN, "motor_UPDRS", split="record", **options).card.validation.split
        == "person"
    )
    with pytest.raises(PhonaraError, match="need 10"):
        phonara.train(KNOWN[:27], "motor_UPDRS", **options)
