import re
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.mixed_linear_model import MixedLM

import phonara
from phonara import PhonaraError
from phonara.tracking.forecast_metrics import score_forecasts
from phonara.tracking.interpolation import visits_at_knots
from phonara.tracking.reliable_change import fit_change_rule
from phonara.tracking.state_space import LocalLevelModel, VisitSeries, fit_local_level
from phonara.tracking.timeline import Visits
from phonara.tracking.timelines import build_timelines

SCORE = "motor_UPDRS"
TABLE = phonara.simulate_course(people=12)
MEASURES = list(TABLE.columns[7:])
SAID = ["forecast", "low", "high", "without_voice", "last_score"]


def history(table=TABLE, **options):
    return phonara.track(table, SCORE, **options).history


@given(st.integers(0, 10_000))
def test_planted_visits_are_recovered_from_rounded_interpolation(seed):
    random = np.random.default_rng(seed)
    days = np.r_[0, np.cumsum(random.integers(60, 120, size=3))]
    scores = 30 + np.cumsum([0, *(random.integers(2, 9, size=3) * [1, -1, 1])])
    recorded = np.sort((np.arange(5, days[-1] - 3, 7)[:, None] + random.random(3) / 50).ravel())
    found = visits_at_knots(
        recorded, np.interp(recorded, days, scores).round(3), 0.004, from_zero=True
    )
    np.testing.assert_allclose(found.day[:-1], days[:-1], atol=0.11)
    assert found.score[:-1].tolist() == scores[:-1].tolist()
    assert found.is_approximate.tolist() == [False, False, False, True]


def test_a_forecast_is_the_gaussian_conditional_mean():
    visits = Visits.exact([0, 80, 200, 300], [20, 26, 23, 99])
    model = LocalLevelModel(
        np.ones((1, 1)), np.array([25, 3, 0, 2.0]), np.zeros((4, 4)), 5, 2, 4, 1
    )
    change, years = np.array([[0], [1], [-1], [0.5]]), visits.day / 365.25
    mean = 25 + 3 * years + 2 * change[:, 0]
    joint = 4 * (5 + 2 * np.minimum.outer(years, years) + np.eye(4))
    gain = np.linalg.solve(joint[:3, :3], joint[:3, 3])
    value, low, _ = model.forecast(VisitSeries(visits, change), 300, change[3])
    assert value == pytest.approx(mean[3] + gain @ (visits.score - mean)[:3])
    assert value - low == pytest.approx(np.sqrt(joint[3, 3] - gain @ joint[:3, 3]))


def test_with_no_walk_the_fit_is_statsmodels_mixed_model():
    random = np.random.default_rng(1)
    day, is_off = np.array([0, 100, 200, 300.0]), (random.random((150, 1)) < 0.5).repeat(4, axis=1)
    # The zigzag leaves no room for a random walk.
    noise = random.normal(0, 2, (150, 4)) + random.normal(0, 1, (150, 1)) * [1, -1, 1, -1]
    scores = random.normal(25, 6, (150, 1)) + 4 * day / 365.25 + 7 * is_off + noise
    training = [
        VisitSeries(Visits.exact(day, *each), np.zeros((4, 0)))
        for each in zip(scores, np.where(is_off, "off", "on"), strict=True)
    ]
    ours = fit_local_level(training)
    terms = np.c_[np.ones(600), np.tile(day / 365.25, 150), is_off.ravel()]
    theirs = MixedLM(scores.ravel(), terms, np.arange(150).repeat(4)).fit()
    np.testing.assert_allclose(ours.coefficients, theirs.fe_params, atol=0.01)
    assert (ours.noise_variance, ours.noise_variance * ours.initial_variance) == pytest.approx(
        (theirs.scale, theirs.cov_re[0, 0]), rel=0.01
    )


def test_the_visit_being_forecast_and_all_later_data_leave_the_forecast_unchanged():
    changed, own, third = TABLE.copy(), TABLE["person"] == "SIM001", TABLE["date"][26]
    changed.loc[own & (TABLE["date"] >= third), SCORE] += 15
    changed.loc[own & (TABLE["date"] > third), MEASURES] *= 1.5
    changed.loc[own & (TABLE["date"] > third), "device"] = "later phone"
    before, after = history()[SAID], history(changed)[SAID]
    pd.testing.assert_frame_equal(before[:2], after[:2], check_exact=True)
    assert (before.loc[2] != after.loc[2]).all()
    changed.loc[26, MEASURES] *= 1.5  # that day's own recording does count
    assert history(changed)["forecast"][1] != before["forecast"][1]


@pytest.mark.parametrize("follows", [0, 1])
def test_voice_lowers_the_error_only_where_it_follows_the_score(follows):
    skill = phonara.track(phonara.simulate_course(people=150, follows=follows), SCORE).skill
    assert skill.voice_helped == bool(follows)
    assert skill.overall.mae < skill.overall.without_voice_mae * (0.7 if follows else 1.02)
    assert skill.overall.coverage == pytest.approx(0.9, abs=0.04)


def flagged(table):
    timelines, _ = build_timelines(phonara.read(table), SCORE)
    rule = fit_change_rule(timelines)
    return [rule.changes(each) for each in timelines]


def test_a_step_is_found_and_one_bad_day_is_not():
    table = phonara.simulate_course(people=200, weeks=26, progression=0)
    table.loc[(table.index < 26 * 100) & (table.index % 26 >= 15), "jitter_local"] *= 2.2
    table.loc[table.index % 26 == 12, "shimmer_local"] *= 3  # one bad day is no change
    found = flagged(table)
    steps = [
        change for each in found[:100] for change in each if change.measure.name == "jitter_local"
    ]
    assert len(steps) >= 90
    assert sum(change.is_current for change in steps) >= 80
    assert sum(map(bool, found[100:])) <= 12


def test_a_new_device_is_marked_and_not_taken_for_a_change():
    table = phonara.simulate_course(people=120, progression=0, new_device=1)
    known, unknown = (phonara.track(each, SCORE) for each in (table, table.drop(columns="device")))
    assert known.table["new_devices"].eq(1).all()
    assert known.as_dict()["flagged"] < 15 < 100 < unknown.as_dict()["flagged"]
    assert np.abs([each.series.change[:, 0] for each in known.tracks]).max() < 0.7


def test_a_sheet_of_visits_weeks_for_dates_and_scores_copied_forward_all_give_the_same():
    expected = history()[SAID]
    sheet = TABLE[["person", "date", SCORE]].dropna()[::-1].rename(columns={"person": "Patient ID"})
    sheet["Patient ID"] = sheet["Patient ID"].str.lower()
    weekly = TABLE.drop(columns="date").assign(week=TABLE.index % 40).sample(frac=1, random_state=0)
    for found in (history(TABLE.drop(columns=SCORE), visits=sheet), history(weekly)):
        pd.testing.assert_frame_equal(found[SAID], expected, rtol=1e-3)
    copied = phonara.track(TABLE.assign(**{SCORE: TABLE[SCORE].ffill()}), SCORE)
    assert [each.code for each in copied.findings] == ["carried-labels"]
    assert set(copied.history["time"]) == set(history()["time"])


def test_few_people_get_a_reason_and_unusable_tables_an_error():
    few = phonara.track(TABLE[:120], SCORE)
    assert few.as_dict()["mae"] is None
    assert few.table["forecast"].isna().all()
    assert "other people" in few.table["reason"][0]
    sheet = pd.DataFrame({"person": ["x"], "date": ["2026-01-01"], SCORE: [3]})
    for cause, table, options in (
        ("no dates or days", TABLE.drop(columns="date"), {}),
        ("one has dates", TABLE, {"visits": sheet.drop(columns="date").assign(day=0)}),
        ("day or the month", TABLE, {"visits": sheet.assign(date="03/04/2026")}),
        ("same ids", TABLE, {"visits": sheet}),
        ("`on` takes a date", TABLE, {"on": "soon"}),
    ):
        with pytest.raises(PhonaraError, match=cause):
            phonara.track(table, SCORE, **options)


def test_a_score_that_cannot_be_read_is_named():
    table = TABLE.astype({SCORE: object})
    table.loc[13, SCORE] = "about 30"
    assert "'about 30'" in phonara.track(table, SCORE).findings[0].message


def test_reports_keep_names_as_text_and_a_persons_page_shows_nobody_else(tmp_path):
    result = phonara.track(TABLE.replace({"person": {"SIM002": "../<b>x"}}), SCORE, on="2027-01-01")
    phonara.write_report(result, tmp_path / "all.html")
    phonara.write_person_reports(result, tmp_path / "each")
    page = (tmp_path / "all.html").read_text(encoding="utf-8")
    assert "../&lt;b&gt;x" in page
    assert "Simulated data" in page
    assert (
        page.count("motor_UPDRS for 2027-01-01") == len(list((tmp_path / "each").iterdir())) == 12
    )
    own = (tmp_path / "each/person-SIM003.html").read_text(encoding="utf-8")
    assert "SIM001" not in own
    assert re.search('class="visit [^>]+', own)[0].count("M") == 4


def test_changes_are_shown_by_label_unit_and_direction(tmp_path):
    table = phonara.simulate_course(people=12, progression=0)
    table.loc[30:39, "hnr"] -= 12
    table.loc[70:79, "jitter_local"] /= 4
    for rows, title in (
        (table, "Jitter (local), % <"),
        (table.drop(columns="simulated"), "Jitter (local) <"),
    ):
        result = phonara.track(rows, SCORE)
        assert re.search(r"HNR down [\d.]+ dB \(worse\)", result.table["change"][0])
        assert re.search(r"Jitter \(local\) down \d+% \(better\)", result.table["change"][1])
        phonara.write_person_reports(result, tmp_path)
        page = (tmp_path / "person-SIM003.html").read_text(encoding="utf-8")
        # An unknown program's jitter may already be in percent, so it is not converted.
        tick = float(re.search(r'end">(.+?)<', page.split(title)[1])[1])
        assert (0.05 < tick < 3) == ("%" in title)


def test_a_notebook_shows_the_verdict_and_the_flagged_first_with_names_as_text():
    table = phonara.simulate_course(people=30, progression=0).replace({"SIM030": "z<b>"})
    table.loc[table.index[-10:], "jitter_local"] *= 4
    result = phonara.track(table, SCORE)
    shown = result._repr_html_()
    assert f"Simulated data. {result.verdict}" in shown
    assert "z&lt;b&gt;" in shown and "z<b>" not in shown
    assert shown.count("<tr>") == 10


def test_a_gain_needs_ten_people_and_an_interval_above_zero():
    person, score = np.arange(12).repeat(2), np.full(24, 20.0)
    errors = {
        "forecast": score + 1,
        "last_score": score + 3 + person % 2,
        "without_voice": score + 1.1 + (-1) ** person,
    }
    past = pd.DataFrame(
        {"person": person, "score": score, "approximate": False, "low": 0, "high": 50} | errors
    )
    skill = score_forecasts(past, seed=0)
    assert (skill.beats_last_score, skill.voice_helped) == (True, False)
    # People's gains are 2 or 3, with an SD of 0.5; the degrees of freedom are (12 - 1) / 2.
    margin = stats.t.ppf(0.975, 5.5) * 0.5 / np.sqrt(12)
    assert astuple(skill.difference) == pytest.approx(
        (-2.5, -2.5 - margin, -2.5 + margin), abs=0.02
    )
    assert not score_forecasts(past[:18], seed=0).beats_last_score


def test_telemonitoring_has_82_forecasts_and_the_last_scores_known_error(data):
    result = phonara.track("telemonitoring", SCORE).as_dict()
    assert (result["forecasts"], result["by_kind"]["exact"]["forecasts"]) == (82, 40)
    assert result["last_score_mae"] == pytest.approx(4.62, abs=0.005)
    assert result["without_voice_mae"] == pytest.approx(4.38, abs=0.05)


def test_a_sheets_visits_all_count_though_the_score_seldom_changes():
    sheet = TABLE[["person", "date", SCORE]].dropna()
    sheet[SCORE] = sheet.groupby("person")[SCORE].transform("first")
    sheet.loc[sheet.index[3::12], SCORE] += 5
    result = phonara.track(TABLE.drop(columns=SCORE), SCORE, visits=sheet)
    assert result.as_dict()["visits"] == len(sheet)
