import pytest

import phonara

SQUARED = """
from phonara.validate.outcomes.score import Score


class SquaredScore(Score):
    kind, primary = "squared", "rmse"


OUTCOME = SquaredScore
"""


def test_a_new_kind_of_outcome_is_one_module(add_module, tmp_path):
    cohort = phonara.simulate(people=40, recordings=2, effect=0.9)
    with pytest.raises(phonara.PhonaraError, match="not 'squared'"):
        phonara.evaluate(cohort, "motor_UPDRS", kind="squared")
    add_module("phonara.validate.outcomes", SQUARED)
    model = phonara.train(cohort, "motor_UPDRS", kind="squared", models="mlr", repeats=1)
    rmse = model.evaluation.scores.query("metric == 'rmse'").set_index("model")["value"]
    assert f"its RMSE for motor_UPDRS is {rmse['mlr']:.2f}" in model.evaluation.verdict
    phonara.write_report(model, tmp_path / "report.html")
    assert "Gain in RMSE" in (tmp_path / "report.html").read_text(encoding="utf-8")
    phonara.save_model(model, tmp_path / "model.phonara")
    opened = phonara.open_model(tmp_path / "model.phonara")
    assert opened.card.outcome.kind == "squared"
    assert phonara.predict(opened, cohort)["high"].notna().all()
