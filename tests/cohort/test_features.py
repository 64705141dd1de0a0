import numpy as np
import pandas as pd
import pytest

import phonara
from phonara import PhonaraError, simulate

TABLE = simulate(people=8, recordings=3).table
STEMS = TABLE["person"] + "_" + TABLE["day"].astype(int).astype(str)
TABLE["file"] = "audio/" + STEMS + ".wav"
EMB = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 4))).add_prefix("emb_")
BY_PERSON = EMB[::3].assign(id=TABLE["person"])


def findings(cohort):
    return {each.code: each.message for each in phonara.inspect(cohort).findings}


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


FILES = {
    "paths": EMB.assign(file=TABLE["file"]),
    "longer paths": EMB.assign(path="C:\\study\\AUDIO\\" + STEMS + ".WAV"),
    "another folder": EMB.assign(file="emb/" + STEMS + ".wav.npy"),
    "names": EMB.assign(filename=STEMS + ".wav", id=TABLE["person"]),
    "stems as ids": EMB.assign(id=STEMS),
    "index": EMB.set_axis(list(STEMS + ".wav")),
    "person and day": EMB.assign(subject=TABLE["person"].str.lower(), day=TABLE["day"]),
}


@pytest.mark.parametrize("features", FILES.values(), ids=FILES)
def test_each_recording_gets_its_own_row(features, save):
    for given in (shuffled(features), save(shuffled(features).to_csv())):
        cohort = phonara.read(TABLE, features={"mine": given})
        np.testing.assert_allclose(cohort.table[list(EMB)], EMB)
        assert cohort.select("mine") == list(EMB)
        assert "unmatched-features" not in findings(cohort)


def test_folders_or_people_tell_files_of_one_name_apart():
    names = "take" + TABLE["day"].astype(int).astype(str) + ".wav"
    table = TABLE.assign(file="audio/" + TABLE["person"] + "/" + names)
    for features in (
        EMB.assign(file="emb/" + TABLE["person"] + "/" + names),
        EMB.assign(file=names, id=TABLE["person"]),
    ):
        cohort = phonara.read(table, features=shuffled(features[3:]))
        np.testing.assert_array_equal(cohort.table["emb_0"], [*[np.nan] * 3, *EMB["emb_0"][3:]])
    with pytest.raises(PhonaraError, match="fits several files"):
        phonara.read(table, features=EMB.assign(file=names))


def test_the_column_that_the_id_is_cut_from_still_names_the_file():
    options = {"person": "file", "person_pattern": r"(SIM\d+)", "features": FILES["paths"]}
    cohort = phonara.read(TABLE.drop(columns="person"), **options)
    np.testing.assert_array_equal(cohort.table["emb_0"], EMB["emb_0"])


def test_a_persons_rows_are_averaged_with_a_note():
    cohort = phonara.read(TABLE, features=EMB.assign(id=TABLE["person"]))
    means = EMB.to_numpy().reshape(8, 3, 4).mean(axis=1).repeat(3, axis=0)
    np.testing.assert_allclose(cohort.table[list(EMB)], means)
    assert any("averaged" in note for note in cohort.notes)


@pytest.mark.parametrize("width", [2, 6])
def test_numbered_columns_and_ids_in_the_index(width, save):
    array = np.random.default_rng(1).normal(size=(8, width))
    table = TABLE.assign(person=TABLE["person"].str[3:])
    features = pd.DataFrame(array, pd.Index(range(1, 9), name="id"))
    for given in (features, save(features.to_csv())):
        cohort = phonara.read(table, features={"x": given})
        assert cohort.select("x") == [str(n) for n in range(width)]
        np.testing.assert_allclose(cohort.table["1"], array[:, 1].repeat(3))
    with pytest.raises(PhonaraError, match="index needs a name"):
        phonara.read(table, features=features.rename_axis(None))


def test_only_measures_are_joined_and_options_reach_them(save):
    extra = {"age": TABLE["age"], "label": 1, "UPDRS": TABLE["motor_UPDRS"], "duration_s": 2.5}
    path = save(shuffled(FILES["paths"].assign(**extra, stage2=TABLE.index % 3)).to_csv(), "x.csv")
    assert phonara.read(TABLE, features=path).feature_sets == {"x": tuple(EMB)}
    cohort = phonara.read(TABLE, features=path, ignore="emb_*", roles={"stage2": "measure"})
    assert cohort.feature_sets == {"x": ("stage2",)}


def test_clashing_names_get_the_tables_name_in_either_order():
    first, second = FILES["paths"].assign(HNR=TABLE["hnr"] + 1), BY_PERSON[["id", "emb_1"]]
    for features in ({"a": first, "b": second}, {"b": second, "a": first}):
        cohort = phonara.read(TABLE, features=features)
        assert cohort.select("a") == ["emb_0", "a.emb_1", "emb_2", "emb_3", "a.HNR"]
        assert (cohort.select("b"), cohort.measure("a.HNR").unit) == (["b.emb_1"], "dB")


def test_drawings_join_voices_by_person_and_keep_their_task():
    def drawings(shape, values):
        about = {"file": STEMS + ".png", "id": TABLE["person"], "recipe": f"phonara-{shape}-2"}
        return pd.DataFrame({**about, "shape": shape, "pen_rms": values})[::3]

    features = {"s": drawings("spiral", EMB["emb_0"]), "m": drawings("meander", EMB["emb_1"])}
    cohort = phonara.read(TABLE, features=features)
    np.testing.assert_array_equal(cohort.table["s.pen_rms"], EMB["emb_0"][::3].repeat(3))
    assert (cohort.select("spiral"), len(cohort.select("drawing"))) == (["s.pen_rms"], 2)
    with pytest.raises(PhonaraError, match="each shape"):
        phonara.read(TABLE, features=pd.concat(features.values()))


def test_unmatched_rows_are_counted_and_known():
    features = BY_PERSON.replace({"id": {"SIM002": "X9"}})
    cohort = phonara.read(TABLE, features=features)
    message = findings(cohort)["unmatched-features"]
    assert "3 of 24 rows" in message
    assert "1 of 8 rows" in message
    assert cohort.has_measures(["hnr"]).all()
    assert cohort.has_measures(["hnr", "emb_0"]).tolist() == list(TABLE["person"] != "SIM002")
    with pytest.raises(PhonaraError, match=r"No row.*'XSIM001'.*'SIM001'"):
        phonara.read(TABLE, features=features.assign(id="X" + TABLE["person"]))
    with pytest.raises(PhonaraError, match="by person and 'day'"):
        phonara.read(TABLE, features=features.assign(day=3))


def test_duplicates_in_either_table_stay_in_one_group():
    table, emb = TABLE.copy(), FILES["paths"].copy()
    table.iloc[3, 7:-1] = table.iloc[0, 7:-1]
    emb.iloc[9, :4] = emb.iloc[6, :4]
    groups = phonara.read(table, features=emb).groups(np.arange(0, 24, 3))
    assert groups.tolist() == [0, 0, 1, 1, 2, 3, 4, 5]


def test_a_bad_cell_is_placed_and_not_averaged(save):
    features = pd.DataFrame({"id": TABLE["person"], "cpps": 9.5, "f0_mean": 100.5 + TABLE["day"]})
    features.loc[0, "f0_mean"] = -999
    cohort = phonara.read(TABLE, features=(path := save(features)))
    assert cohort.table["f0_mean"][0] == 111
    assert (
        f"{path}: 1 impossible value in 'f0_mean': line 2" in findings(cohort)["impossible-values"]
    )


def test_an_id_of_two_pooled_tables_needs_its_source():
    tables = {"a": TABLE, "b": simulate(people=8, recordings=1, seed=1).table}
    with pytest.raises(PhonaraError, match="column 'source'"):
        phonara.read(tables, features=BY_PERSON)
    cohort = phonara.read(tables, features=BY_PERSON.assign(source="b"))
    np.testing.assert_array_equal(cohort.table["emb_0"], [*[np.nan] * 24, *BY_PERSON["emb_0"]])


def test_files_settle_an_id_of_two_pooled_tables():
    tables = {"a": TABLE, "b": simulate(people=4, recordings=1, seed=1).table}
    cohort = phonara.read(tables, features=FILES["names"])
    np.testing.assert_array_equal(cohort.table["emb_0"], [*EMB["emb_0"], *[np.nan] * 4])


def test_simulated_features_never_join_real_people():
    with pytest.raises(PhonaraError, match="simulated"):
        phonara.read(TABLE.drop(columns="simulated"), features=BY_PERSON.assign(simulated="yes"))
