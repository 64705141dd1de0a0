import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import phonara
from phonara import PhonaraError, simulate
from phonara.cohort.classes import pool_classes

A = simulate(people=12, recordings=3).table
ALIKE = simulate(people=10, recordings=3, seed=1).table
B = ALIKE.assign(person=ALIKE["person"].str.replace("SIM", "B"))
MEASURES = list(A.columns[7:])


def pool(a=A, b=B, **options):
    return phonara.read({"a": a, "b": b}, **options)


def findings(cohort):
    return {each.code: each.message for each in phonara.inspect(cohort).findings}


def groups(cohort):
    return cohort.groups(np.arange(cohort.rows))


def evaluate(cohort, target, **options):
    models = {"it": LogisticRegression()}
    return phonara.evaluate(cohort, target, models=models, folds=3, repeats=1, **options)


def test_columns_are_merged_by_alias_and_by_role():
    names = {"person": "Subject", "age": "Alter", "sex": "Gender", "group": "status"}
    names |= {"jitter_local": "MDVP:Jitter(%)", "hnr": "HNR", "motor_UPDRS": "Motor UPDRS"}
    other = B.assign(group=(B["group"] == "PD") * 1, sex=B["sex"].map({"F": "female", "M": "male"}))
    cohort = pool(b=other.rename(columns=names).iloc[:, ::-1])
    stacked = pd.concat([A, B], ignore_index=True)
    assert list(cohort.table) == ["source", *A]
    for name in ("person", "age", "group", "motor_UPDRS", *MEASURES):
        assert cohort.table[name].tolist() == stacked[name].tolist()
    assert (cohort.sex == "female").tolist() == (stacked["sex"] == "F").tolist()
    assert (cohort.people, cohort.site_columns, cohort.find("Status")) == (22, ["source"], "group")
    assert "'1' for 'PD'" in findings(cohort)["classes-matched"]


def test_sources_get_short_distinct_names(tmp_path):
    paths = [tmp_path / name for name in ("rome/table.csv", "oslo/table.csv", "oslo/pilot.csv.gz")]
    for seed, path in enumerate(paths, 1):
        path.parent.mkdir(exist_ok=True)
        simulate(people=6, recordings=2, seed=seed).table.to_csv(path, index=False)
    sources = phonara.read([*paths, A]).table["source"].unique()
    assert list(sources) == ["rome", "oslo_table", "pilot", "table_4"]


def test_a_measure_that_one_table_lacks_is_no_input():
    cohort = pool(b=B.drop(columns="ppe").assign(dfa=np.nan))
    assert cohort.measures == MEASURES[:-2]
    assert "'dfa' and 'ppe': not in b" in findings(cohort)["measures-not-shared"]
    with pytest.raises(PhonaraError, match="not in b"):
        cohort.select("ppe")
    with pytest.raises(PhonaraError, match=r"share no measure.*features"):
        pool(A.drop(columns="ppe"), B.drop(columns=MEASURES[:-1]))


def test_percent_and_milliseconds_are_converted_and_other_scales_left_out():
    other = B.assign(
        jitter_local=B["jitter_local"] * 100,
        jitter_abs=B["jitter_abs"] * 1000,
        rpde=(B["rpde"] - 0.5) / 0.06,
        tilt=B["hnr"] * 1000,
    )
    cohort = pool(other, A.assign(tilt=A["hnr"]))
    for name in ("jitter_local", "jitter_abs"):
        np.testing.assert_allclose(cohort.table[name], [*B[name], *A[name]])
    assert "'rpde' and 'tilt'" in findings(cohort)["measures-differ"]
    assert not {"rpde", "tilt"} & set(cohort.measures)


def test_rougher_voices_are_not_taken_for_percent():
    rough = B.assign(jitter_rap=B["jitter_rap"] * 25)
    cohort = pool(b=rough)
    np.testing.assert_array_equal(cohort.table["jitter_rap"][36:], rough["jitter_rap"])
    assert cohort.measures == MEASURES


@pytest.mark.parametrize(
    ("tables", "classes"),
    [
        (["HC PD", "Control Patient", "0 1"], ["HC PD"] * 3),
        (["0 1", "no yes"], ["no yes"] * 2),
        (["HC PD", "ALS hc"], ["HC PD", "ALS HC"]),
        (["HC PD", "Control PD RBD"], ["HC PD", "HC PD RBD"]),
        (["PD", "Control"], ["PD", "Control"]),
        (["1", "0"], ["1", "0"]),
        (["HC PD", "1 2"], None),
        (["HC PD", "1"], None),
        (["0 1", "1 2"], None),
        (["HC PD", "A B"], None),
        (["ALS HC", "0 1"], None),
        (["HC PD RBD", "0 1"], None),
        (["HC PD RBD", "Control Patient"], None),
    ],
)
def test_classes_are_matched_only_where_that_is_clear(tables, classes):
    pooled = pool_classes([each.split() for each in tables])
    assert (pooled and [" ".join(map(pooled.get, each.split())) for each in tables]) == classes


def test_unclear_codes_stop_only_their_own_target(no_audits):
    cohort = pool(b=B.assign(group=(B["group"] == "PD") + 1))
    assert "'1' and '2' in b" in findings(cohort)["classes-unclear"]
    with pytest.raises(PhonaraError, match="Label the classes alike"):
        evaluate(cohort, "group")
    assert evaluate(cohort, "motor_UPDRS", above=30).study.people == 22


def test_a_class_that_one_table_lacks_is_named():
    message = findings(pool(b=B.replace({"PD": "RBD"})))["classes-not-shared"]
    assert "a has no 'RBD'" in message
    assert "classes-not-shared" not in findings(pool())


def test_sex_codes_are_not_matched_with_words():
    coded = B.assign(sex=(B["sex"] == "F") * 1)
    cohort = pool(b=coded)
    assert (cohort.sex.count(), "sex-codes-unclear" in findings(cohort)) == (36, True)
    ours = A.assign(sex=(A["sex"] == "F") * 1)
    assert pool(ours, coded).sex.count() == 66
    assert pool(ours, coded.rename(columns={"sex": "is_male"})).sex.count() == 36


def test_days_are_not_merged_with_weeks():
    cohort = pool(b=B.rename(columns={"day": "week"}))
    assert (cohort.table["day"].count(), cohort.roles["week"]) == (36, "other")


def test_a_source_column_of_their_own_is_kept():
    cohort = pool(A.assign(source="ward"), B.assign(Source="home"))
    assert cohort.labels("source") == ["a", "b"]
    assert cohort.labels("original_source") == ["home", "ward"]
    assert cohort.site_columns == ["source", "original_source"]


def test_what_must_not_be_pooled_is_refused(save):
    with pytest.raises(PhonaraError, match="a is simulated, and b is not"):
        pool(b=B.drop(columns="simulated"))
    for again in (A, save(A.round(9)), A[6:].assign(person="X" + A["person"])):
        with pytest.raises(PhonaraError, match="Give each table once"):
            pool(b=again)


def test_an_id_in_two_tables_is_two_people_who_are_never_split():
    cohort = pool(b=ALIKE.assign(person=ALIKE["person"].str.replace("SIM0", "sim-")))
    assert (cohort.people, groups(cohort).max() + 1) == (22, 12)
    assert groups(cohort)[:30].tolist() == groups(cohort)[36:].tolist()
    assert "'a:SIM001' and 'b:sim-01'" in findings(cohort)["ids-in-several-tables"]
    apart = pool(b=ALIKE, ids_differ=True)
    assert (groups(apart).max() + 1, "ids-in-several-tables" in findings(apart)) == (22, False)
    again = phonara.read([apart, simulate(people=1, seed=2).table])
    assert groups(again)[0] == groups(again)[-1]


def test_a_second_cohort_is_checked_against_the_pooled_ids(no_audits):
    test = simulate(people=20, recordings=3, seed=2).table
    result = evaluate(pool(b=ALIKE), "group", test=test)
    assert "12 people" in {each.code: each.message for each in result.findings}["shared-people"]


def test_a_recording_copied_with_fewer_digits_joins_its_people():
    other = B.copy()
    other.loc[4, MEASURES] = [float(f"{value:.5g}") for value in A.loc[0, MEASURES]]
    cohort = pool(b=other, ids_differ=True)
    assert (groups(cohort)[2], groups(cohort).max() + 1) == (groups(cohort)[36 + 3], 21)
    assert "line 5 of b repeats line 1 of a" in findings(cohort)["recordings-in-several-tables"]


def test_a_table_without_people_is_still_questioned():
    with pytest.raises(PhonaraError, match="several rows: in b"):
        evaluate(pool(b=simulate(seed=3).table.drop(columns="person")), "group")
    single = simulate(people=30, recordings=1, seed=3).table.drop(columns="person")
    assert pool(b=single).people == 42


def test_a_cell_is_placed_in_its_own_file(save):
    other = B.rename(columns={"rpde": "RPDE"}).astype(object)
    other.loc[3, ["RPDE", "hnr"]] = [1.7, "<5"]
    path = save(other, "oslo.csv")
    found = findings([A, path])
    assert f"line 5, column 'RPDE' of {path} is 1.7" in found["impossible-values"]
    assert f"line 5, column 'hnr' of {path} is '<5'" in found["text-in-numeric-column"]


def test_options_apply_where_a_table_has_the_column():
    cohort = pool(b=B.rename(columns={"person": "Wer"}), person="wer", ignore="hnr")
    assert (cohort.people, "hnr" in cohort.measures) == (22, False)
    with pytest.raises(PhonaraError, match="no column 'hnrr'"):
        pool(ignore="hnrr")


def test_public_data_sets(data):
    cohort = phonara.read(["oxford", "sakar-2018"])
    assert (cohort.people, groups(cohort).max() + 1, cohort.labels("status")) == (
        284,
        284,
        ["0", "1"],
    )
    assert "'PPE': computed by different recipes" in findings(cohort)["measures-differ"]
    with pytest.raises(PhonaraError, match="share people"):
        phonara.read(["handpd-spiral", "newhandpd-spiral"])
