import html
import re

import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import phonara
from phonara import simulate

TABLE = simulate(people=40, recordings=3).table
HOSTILE = "<script>alert(1)</script> $x^$"


def page_for(tmp_path, table, target, model, **options):
    result = phonara.evaluate(table, target, models={"it": model}, folds=3, repeats=1, **options)
    phonara.write_report(result, tmp_path / "report.html")
    return result, (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_score_report_leads_with_the_verdict_and_needs_nothing_else(tmp_path):
    result, page = page_for(tmp_path, TABLE, "motor_UPDRS", Ridge())
    assert html.unescape(re.search(r"<p[^>]*>(.*?)</p>", page)[1]) == result.verdict
    assert f"{result.models['it'].scores['mae'].value:.2f}" in page
    for part in ("Bland-Altman", "Test-retest ICC", "TRIPOD+AI", "Simulated data", "2.5 points"):
        assert part in page
    assert result.study.cohort.origin.sha256 in page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="([^"]*)', page)
    )
    assert page == page_for(tmp_path, TABLE, "motor_UPDRS", Ridge())[1]


def test_a_class_report_keeps_the_tables_text_as_text(tmp_path):
    table = TABLE.rename(columns={"hnr": HOSTILE}).replace({"PD": "<b>ill</b>"})
    _, page = page_for(tmp_path, table, "group", LogisticRegression(), positive="<b>ill</b>")
    for part in (
        "ROC curve",
        "Calibration",
        "Confusion matrix",
        html.escape(HOSTILE),
        "&lt;b&gt;ill",
    ):
        assert part in page
    assert "<script" not in page
    assert "<b>ill" not in page


@pytest.mark.parametrize("kept", ["PD", "PD|HC"])
def test_a_second_cohort_is_reported_even_with_one_class_and_one_row_each(tmp_path, kept):
    rows = TABLE[::3].drop(columns=["age", "sex"])
    second = rows[25:][rows[25:]["group"].str.fullmatch(kept)]
    _, page = page_for(tmp_path, rows[:25], "group", LogisticRegression(), test=second)
    assert "Tested on" in page
    assert ("ROC curve" in page) == (kept != "PD")
    assert not re.search(r">[^<]*\b(nan|None)\b", page.replace("None.", ""))
