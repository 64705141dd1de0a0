"""The facts that shape the product, on the real tables."""

import pytest

import phonara
from phonara import PhonaraError


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.slow
def test_on_telemonitoring_the_papers_model_only_recognises_people(data):
    result = phonara.evaluate(
        "telemonitoring", "motor_UPDRS", models="em-pca-svr", folds=5, repeats=1
    )
    gap = result.split_gaps[-1]
    assert result.models["baseline"].scores["mae"].value == pytest.approx(7.2, abs=0.25)
    assert gap.at_random.value < 6.5 < gap.apart.value
    assert "does not beat the baseline" in result.verdict
    assert {"identity-leak", "interpolated-labels"} <= codes(result)


@pytest.mark.slow
def test_on_oxford_the_auc_for_new_people_is_near_four_fifths(data):
    result = phonara.evaluate("oxford", "status", models="random-forest")
    assert result.study.people == 32
    assert result.models["random-forest"].scores["auc"].value == pytest.approx(0.8, abs=0.06)
    assert result.split_gaps[-1].at_random.value > 0.92


def test_on_handpd_age_and_sex_tell_the_diagnosis(data):
    result = phonara.evaluate("handpd-spiral", "status", models="baseline")
    assert result.models["demographics"].scores["auc"].value == pytest.approx(0.81, abs=0.05)
    assert "demographic-confound" in codes(result)
    with pytest.raises(PhonaraError, match="share people"):
        phonara.evaluate("handpd-spiral", "status", test="newhandpd-spiral")


@pytest.fixture
def resaved(data):
    if not (data.parent / "tables").is_dir():
        pytest.skip("the re-saved tables are not beside PHONARA_DATA")
    return data.parent / "tables"


@pytest.mark.parametrize(
    ("file", "rows", "people", "code"),
    [
        ("telemonitoring-tabs.data", 5875, 42, "interpolated-labels"),
        ("oxford-excel.xlsx", 195, 32, None),
        ("sakar2013-header-added.csv", 1040, 40, "several-outcomes"),
        ("telemonitoring-question-marks.data", 5875, 42, "missing-values"),
        ("naranjo-every-row-twice.csv", 480, 80, "duplicate-rows"),
        ("oxford-anonymous-columns.arff", 195, None, "people-unknown"),
        ("oxford-semicolons-no-header-no-label.csv", 195, None, "no-header"),
        ("oxford-r-names-times-million.csv", 195, None, "impossible-values"),
    ],
)
def test_resaved_tables_are_understood(resaved, file, rows, people, code):
    result = phonara.inspect(resaved / file)
    assert (result.cohort.rows, result.cohort.people) == (rows, people)
    assert code in codes(result) if code else not result.findings


def test_resaved_tables_are_evaluated_or_refused(resaved):
    def study(file, target):
        return phonara.evaluate(resaved / file, target, models="baseline", folds=2).study

    assert len(study("telemonitoring-question-marks.data", "motor_UPDRS").y) == 5288
    assert len(study("sakar2013-header-added.csv", "class_info").inputs) == 26
    with pytest.raises(PhonaraError, match="person=COLUMN"):
        study("oxford-anonymous-columns.arff", "Class")
    with pytest.raises(PhonaraError, match=r"cell E2 .* 28199.*decimal mark"):
        study("telemonitoring-excel.xlsx", "motor_UPDRS")
