import numpy as np
import pandas as pd
import pytest

import phonara
from phonara import Cohort, PhonaraError, simulate
from phonara.cohort.roles import Role
from phonara.cohort.scales import find_scale

TABLE = simulate(people=12, recordings=3).table


def test_a_typed_frame_is_the_cohort_that_its_file_would_be(save):
    typed, parsed = phonara.simulate(people=12, recordings=3), phonara.read(save(TABLE.to_csv()))
    pd.testing.assert_frame_equal(typed.table, parsed.table[list(TABLE)])
    assert typed.roles == {name: parsed.roles[name] for name in TABLE}
    assert (typed.person.tolist(), typed.sex.tolist()) == (list(parsed.person), list(parsed.sex))


def test_known_roles_are_not_second_guessed():
    frame = pd.DataFrame({"hnr": [7, 7, 9], "group": [1, 2, 3], "age": "NA"}, index=[5, 3, 1])
    cohort = Cohort.from_frame(frame, {"hnr": Role.PERSON, "group": Role.MEASURE}, source="ours")
    assert (cohort.measures, cohort.person.tolist()) == (["group"], ["7", "7", "9"])
    assert (cohort.roles["age"], cohort.table["age"][0]) == ("other", "NA")


@pytest.mark.parametrize(
    ("scale", "names"),
    [
        ("motor_UPDRS", ["motor_UPDRS", "Motor UPDRS"]),
        ("MDS_UPDRS_III", ["MDS-UPDRS III", "NP3TOT"]),
        ("Hoehn_Yahr", ["H&Y", "Hoehn-Yahr", "NHY", "hy_stage", "modified Hoehn and Yahr"]),
        ("UPDRS_item", ["NP3SPCH", "mds_updrs_3_10", "UPDRS item 18", "updrs_29_gait"]),
        ("UPDRS_III", ["updrs_3", "UPDRS III total", "UPDRSIII_off"]),
        ("UPDRS", ["UPDRS", "updrs_2"]),
        (None, ["UPDRS change", "hypomimia", "NP1RTOT", "group", "why"]),
    ],
)
def test_a_scale_is_found_by_any_of_its_names(scale, names):
    assert [getattr(find_scale(name), "name", None) for name in names] == [scale] * len(names)


def test_site_columns_are_found_by_name():
    sites = ["Site", "study_centre", "hospital_id", "corpus", "Dataset", "source"]
    others = ["study_id", "center_frequency", "source_file", "comment"]
    assert phonara.read(TABLE.assign(**dict.fromkeys(sites + others, "a"))).site_columns == sites


def test_groups_join_like_ids_and_copied_rows():
    table = TABLE.copy()
    table.loc[0, "person"] = "sim-1"
    table.iloc[6, 7:] = table.iloc[3, 7:]
    groups = phonara.read(table).groups(np.arange(12))
    assert groups.tolist() == [0] * 3 + [1] * 6 + [2] * 3


def test_measures_are_selected_by_name_alias_pattern_or_task():
    cohort = phonara.read(TABLE.assign(emb_0=TABLE["hnr"] ** 2, pen_rms=TABLE["ppe"] ** 2))
    assert cohort.select(["HNR", "Jitter(%)"]) == ["jitter_local", "hnr"]
    assert cohort.select("EMB_*, drawing") == ["emb_0", "pen_rms"]
    assert cohort.select("voice") == cohort.select("vowel") == list(TABLE.columns[7:])
    assert cohort.select("*") == cohort.measures


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("motor*", "'motor_UPDRS' is outcome"),
        ("age", "with_='age'"),
        ("hands", "like a rating.*roles="),
        ("hnr,jiter_rap", "Did you mean 'jitter_rap'"),
        ("drawing", "named sets are 'voice'"),
        ("", "matches no measure"),
    ],
)
def test_a_pattern_without_measures_says_why(pattern, cause):
    with pytest.raises(PhonaraError, match=cause):
        phonara.read(TABLE.assign(hands=TABLE.index % 4)).select(pattern)


def test_a_notebook_shows_roles_and_warnings_as_text():
    cohort = phonara.read(TABLE.assign(**{"<script>": TABLE.index % 3}))
    for html in (cohort._repr_html_(), phonara.inspect(cohort)._repr_html_()):
        assert "36 rows, 12 people (simulated)" in html
        assert ("<script>" in html, "&lt;script&gt;" in html) == (False, True)
    assert "columns-left-out" in html


@pytest.mark.parametrize(
    ("name", "people", "measures", "outcome"),
    [
        ("hlavnicka-2017", 130, 24, "hoehn_yahr_scale"),
        ("park-tapping", 241, 53, "Rating1"),
        ("park-speech", 1314, 39, "status"),
        ("lsvt", 14, 310, "acceptable"),
    ],
)
def test_published_tables_need_no_options(data, name, people, measures, outcome):
    cohort = phonara.read(data / name / "table.csv")
    assert (cohort.people, len(cohort.measures)) == (people, measures)
    assert cohort.roles[outcome] == "outcome"
