"""Sites, outcomes within people, sets of inputs, and results as frames. All data is simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, confusion_matrix, mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phonara
from phonara import PhonaraError, simulate

LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())
CLASSIFY = {"models": {"it": LOGISTIC}, "repeats": 1}
REGRESS = {"models": {"it": LinearRegression()}, "repeats": 1}


def codes(result):
    return {each.code for each in result.findings}


def table_of(people=100, **settings):
    table = simulate(people=people, recordings=2, **settings).table.drop(columns=["age", "sex"])
    return table.assign(file=[f"{each}.wav" for each in range(len(table))])


def with_sites(agreement):
    """The voice says nothing, but one site's microphone lowers the HNR."""
    table = table_of(effect=0)
    is_usual = np.repeat(np.random.default_rng(0).random(100) < agreement, 2)
    table["site"] = np.where((table["group"] == "PD") == is_usual, "clinic", "home")
    table["hnr"] -= 10 * (table["site"] == "home")
    return table


def test_a_site_that_follows_the_diagnosis_is_exposed_and_leaving_it_out_removes_the_gain():
    mixed, apart = (
        phonara.evaluate(with_sites(0.9), "group", split=split, **CLASSIFY)
        for split in ("person", "Site")
    )
    assert "site-confound" in codes(mixed) & codes(apart)
    assert mixed.models["it"].beats_baseline
    assert "also predicted by 'site'" in mixed.verdict
    assert not apart.models["it"].beats_baseline
    assert "site-confound" not in codes(phonara.evaluate(with_sites(0.5), "group", **CLASSIFY))


def test_each_sites_score_is_that_of_a_model_trained_on_the_others():
    table = table_of(effect=0.8)
    table["centre"] = np.repeat(np.arange(100) % 3, 2)
    table.loc[0, "centre"] = 1  # this person was recorded at two
    table.loc[2:3, "centre"] = np.nan
    result = phonara.evaluate(table, "group", split="site", **CLASSIFY)
    as_json, inputs = result.as_dict(), [each.name for each in result.study.inputs]
    assert (as_json["split"], as_json["excluded"]) == ("centre", {"with no 'centre'": 2})
    for centre, test in table.groupby("centre"):
        training = table[~table["person"].isin(test["person"]) & table["centre"].notna()]
        said = LOGISTIC.fit(training[inputs], training["group"]).predict_proba(test[inputs])[:, 1]
        found = as_json["by_group"][f"{centre:g}"]
        assert found["scores"]["auc"]["value"] == pytest.approx(roc_auc_score(test["group"], said))
        assert found["people"] == test["person"].nunique()
    assert len(result.by_group.query("model == 'it' and metric == 'auc'")) == 3
    assert result.predictions.groupby("fold")["centre"].nunique().eq(1).all()


@pytest.mark.parametrize(
    ("site", "options", "message"),
    [
        (lambda table: "one", {}, "needs 2 to 100"),
        (lambda table: table["group"] + " ward", {}, "site-confound"),
        (lambda table: table.index % 2, {}, "0 people would be left"),
        (lambda table: "one", {"split": "room"}, "by 'room'.*such as 'site'"),
        (lambda table: "one", {"split": "group"}, "other than the outcome"),
        (lambda table: table.index // 100, {"test": table_of()}, "does not go with"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(site, options, message):
    with pytest.raises(PhonaraError, match=message):
        phonara.evaluate(table_of().assign(site=site), "group", **{"split": "site"} | options)


@pytest.mark.parametrize("kind", ["classes", "stages"])
def test_a_site_of_one_class_is_named_and_does_not_dilute_the_score(kind):
    table = table_of(120, effect=0.9)
    table["level"] = pd.qcut(table.groupby("person")["motor_UPDRS"].transform("mean"), 3, False)
    table["site"] = np.where((table["level"] == 0) & (table.index < 120), "controls", "clinic")
    table.loc[table.index[table["site"] == "clinic"][:80], "site"] = "home"
    result = phonara.evaluate(table, "level", kind=kind, split="site", **CLASSIFY)
    own = result.by_group.query("model == 'it' and metric == @result.metric").set_index("group")
    assert "one-class-site" in codes(result)
    assert np.isnan(own["value"]["controls"])
    assert (
        own["value"].min() <= result.models["it"].scores[result.metric].value <= own["value"].max()
    )


def test_rates_count_every_site_and_the_verdict_says_whom_the_auc_rests_on():
    table = table_of(140, effect=0.9)
    table["site"] = np.where(table.index < 60, "mixed", table["group"] + " ward")
    model = phonara.train(table, "group", split="site", **CLASSIFY)
    result, said = model.evaluation, model.evaluation.predictions.query("model == 'it'")
    pair = said["observed"], said["prediction"]
    assert result.confusion.to_numpy() == pytest.approx(confusion_matrix(*pair))
    assert result.models["it"].scores["accuracy"].value == pytest.approx(accuracy_score(*pair))
    assert "rests on 30 of the 140 people" in result.verdict
    # The left-out sites' prevalences are reversed, which must not flatten the saved model.
    new = table_of(300, effect=0.9, seed=1)
    chances = phonara.predict(model, new, extrapolate=True)["probability"]
    assert roc_auc_score(new["group"], chances) > 0.8


@pytest.mark.parametrize("effect", [0, 0.9])
def test_a_score_must_be_predicted_within_sites_too(effect):
    table = table_of(120, effect=effect).assign(site=np.arange(240) // 60)
    table["motor_UPDRS"] += 20 * (table["site"] > 1)
    table["emb_0"] = 5 * (table["site"] > 1) + np.random.default_rng(0).normal(size=240)
    result = phonara.evaluate(table, "motor_UPDRS", split="site", **REGRESS)
    own, plain = (result.models[name].scores["mae"].value for name in ("it", "baseline"))
    assert own < plain - 3
    assert result.models["it"].beats_baseline == bool(effect)
    assert next(each.q for each in result.measures.associations if each.measure == "emb_0") > 0.05


def test_a_few_people_in_a_sites_smaller_class_give_no_interval():
    table = with_sites(1)
    table.loc[:7, "site"] = table["site"].map({"home": "clinic", "clinic": "home"})
    auc = phonara.evaluate(table, "group", split="site", **CLASSIFY).models["it"].scores["auc"]
    assert (auc.value is None, auc.low is None) == (False, True)


def test_pooled_tables_are_left_out_in_turn():
    tables = {name: table_of(40, effect=0.9, seed=seed) for seed, name in enumerate("ab")}
    cohort = phonara.read(tables, ids_differ=True)
    result = phonara.evaluate(cohort, "motor_UPDRS", split="source", **REGRESS)
    alone = phonara.evaluate(
        tables["a"], "motor_UPDRS", test=tables["b"], test_ids_differ=True, **REGRESS
    )
    assert result.sites["b"].models["it"].scores["mae"].value == pytest.approx(
        alone.models["it"].scores["mae"].value
    )
    with pytest.raises(PhonaraError, match="ids_differ=True"):
        phonara.evaluate(tables, "motor_UPDRS", split="source")


@pytest.mark.parametrize("effect", [0, 4])
def test_an_outcome_that_varies_within_people_keeps_each_on_one_side(effect):
    table = table_of(40).assign(medication=["on", "off"] * 40)
    table["hnr"] += effect * (table["medication"] == "on")
    result = phonara.evaluate(table, "medication", **CLASSIFY)
    assert "within-person-outcome" in codes(result)
    assert "id-reused" not in codes(result)
    assert result.predictions.groupby("person")["fold"].nunique().eq(1).all()
    assert result.models["it"].beats_baseline == bool(effect)
    assert (result.models["it"].scores["within_person_auc"].low > 0.5) == bool(effect)
    strongest = result.measures.associations[0]
    assert (strongest.measure == "hnr" and strongest.q < 0.05) == bool(effect)


@pytest.mark.parametrize("states", [("ON", "off"), (1, 0)])
def test_features_joined_by_person_keep_their_medication_state(states):
    table = table_of(20).drop(columns=["file", "day"]).assign(medication=states * 20)
    features = table[["person", "medication"]].assign(emb_0=np.sqrt(np.arange(40)))
    cohort = phonara.read(table, features=features[::-1])
    assert cohort.table["emb_0"].tolist() == features["emb_0"].tolist()
    with pytest.raises(PhonaraError, match="by person and 'medication'"):
        phonara.read(table, features=features.assign(medication=["dosed", "withheld"] * 20))


def voices_and_drawings():
    voices = table_of(40, effect=0.9).assign(recipe="phonara-voice-2", bandwidth_hz=20000)
    people = voices.groupby("person", as_index=False)["group"].first()
    noise = np.random.default_rng(0).uniform(size=40)
    ill = people["group"] == "PD"
    drawings = people.assign(
        pen_rms=(1 + ill + noise) / 50, recipe="phonara-spiral-2", simulated="yes"
    )
    return voices, drawings.assign(width_px=500 + 1000 * ill + 100 * noise)


def test_a_features_table_keeps_its_conditions_and_a_model_those_of_its_own_inputs():
    voices, drawings = voices_and_drawings()
    cohort = phonara.read(voices, features={"spirals": drawings})
    pen, both = (
        phonara.train(cohort, "group", inputs=each, **CLASSIFY) for each in ("drawing", None)
    )
    assert "recording-confound" in codes(pen.evaluation)
    assert phonara.predict(pen, drawings)["reason"].eq("").all()
    assert phonara.predict(pen, cohort)["reason"].eq("").all()
    # Whichever table comes first, a telephone voice is refused only by a model that uses it.
    for bandwidth in (20000, 3400):
        other = phonara.read(drawings, features=voices.assign(bandwidth_hz=bandwidth))
        assert phonara.predict(pen, other)["reason"].eq("").all()
        assert set(phonara.predict(both, other)["reason"].str.contains("telephone")) == {
            bandwidth < 4000
        }
        assert set(phonara.predict(both, other)["prediction"].isna()) == {bandwidth < 4000}


def test_features_whose_ids_are_shifted_are_refused():
    voices, drawings = voices_and_drawings()
    with pytest.raises(PhonaraError, match="disagree on 'group'"):
        phonara.read(voices, features=drawings.assign(person=np.roll(drawings["person"], 1)))
    drawings.loc[0, "group"] = {"PD": "HC", "HC": "PD"}[drawings.loc[0, "group"]]
    assert "features-disagree" in codes(phonara.read(voices, features=drawings))


def test_a_measure_with_its_unit_in_its_name_is_pooled():
    other = table_of(10, seed=1).rename(columns={"hnr": "HNR (dB)"})
    cohort = phonara.read([table_of(10), other], ids_differ=True)
    assert "hnr" in cohort.measures
    assert cohort.table["hnr"].notna().all()


def with_embedding():
    table = table_of(effect=0)
    noise = np.random.default_rng(0).normal(size=(2, 200))
    return table.assign(emb_0=table["motor_UPDRS"] + 3 * noise[0], emb_1=noise[1])


def test_sets_of_inputs_are_compared_on_the_same_rows_and_the_best_is_trained():
    table = with_embedding()
    table.loc[:9, ["emb_0", "emb_1"]] = np.nan
    sets = {"voice": "vowel", "own": "EMB_*", "both": ["vowel", "emb_*"]}
    model = phonara.train(table, "motor_UPDRS", inputs=sets, **REGRESS)
    result = model.evaluation
    assert list(result.models) == ["baseline", "it on voice", "it on own", "it on both"]
    assert (result.best, len(result.study.y)) == ("it on own", 190)
    assert [each.name for each in model.card.inputs] == ["emb_0", "emb_1"]
    alone = phonara.evaluate(table[10:], "motor_UPDRS", inputs="vowel", **REGRESS)
    assert (
        alone.models["it"].scores["mae"].value == result.models["it on voice"].scores["mae"].value
    )
    better = {(each.first[6:], each.second[6:]): each.better for each in result.comparisons}
    assert (better["own", "voice"], better["voice", "both"]) == ("it on own", "it on both")


def test_a_pattern_never_makes_the_outcome_an_input():
    result = phonara.evaluate(with_embedding(), "emb_0", inputs="emb_*", **REGRESS)
    assert [each.name for each in result.study.inputs] == ["emb_1"]
    with pytest.raises(PhonaraError, match="'a' has no measure"):
        phonara.evaluate(with_embedding(), "emb_0", inputs={"a": "emb_0", "b": "hnr"})


def test_a_paired_comparison_is_the_same_both_ways_and_is_read_off_its_interval(no_audits):
    sets = {"own": "emb_0", "twin": "emb_0", "noise": "emb_1"}
    result = phonara.evaluate(with_embedding(), "motor_UPDRS", inputs=sets, **REGRESS)
    ahead, behind = (
        result.compare("it on own", "it on noise"),
        result.compare("it on noise", "it on own"),
    )
    mae = result.scores.query("metric == 'mae'").set_index("model")["value"]
    assert ahead.gain.value == pytest.approx(mae["it on noise"] - mae["it on own"])
    assert (ahead.gain.low, ahead.better) == (-behind.gain.high, behind.better)
    assert ahead.gain.low > 0
    assert "is beaten by" in behind.verdict
    assert result.compare("it on own", "it on twin", metric="rmse").better is None
    assert result.compare("it on own", "baseline").gain == result.models["it on own"].gain
    with pytest.raises(PhonaraError, match="no model 'svm'"):
        result.compare("svm", "baseline")


def test_held_out_predictions_name_their_rows_and_give_back_the_scores(no_audits):
    table = with_embedding()
    table.loc[3, "motor_UPDRS"] = np.nan
    result = phonara.evaluate(table, "motor_UPDRS", **REGRESS | {"repeats": 2})
    said = result.predictions.merge(table, on=["file", "person"], validate="many_to_one")
    assert len(said) == 2 * 2 * 199
    assert said["observed"].equals(said["motor_UPDRS"])
    assert said.groupby(["repeat", "person"])["fold"].nunique().eq(1).all()
    for row in result.scores.query("metric == 'mae'").itertuples():
        own = said[said["model"] == row.model]
        assert mean_absolute_error(own["observed"], own["prediction"]) == pytest.approx(row.value)
    json.dumps(result.as_dict(), allow_nan=False)


def test_an_estimator_gets_column_names_on_request(tmp_path):
    by_name = make_pipeline(
        make_column_transformer(("passthrough", make_column_selector("emb_0"))), LinearRegression()
    )
    table = with_embedding().assign(age=np.repeat(np.arange(100) % 40 + 40, 2))
    model = phonara.train(table, "motor_UPDRS", models={"it": by_name}, as_frame=True, repeats=1)
    phonara.save_model(model, tmp_path / "model.phonara")
    expected = (
        LinearRegression().fit(table[["emb_0"]], table["motor_UPDRS"]).predict(table[["emb_0"]])
    )
    said = phonara.predict(tmp_path / "model.phonara", table)
    assert said["prediction"].to_numpy() == pytest.approx(expected.clip(0))


def test_an_explanation_is_a_linear_models_terms_in_labels_and_units(no_audits):
    table = table_of(effect=0.9)
    table["motor_UPDRS"] += 30  # clear of the scale's floor
    inputs = ["jitter_local", "hnr"]
    model = phonara.train(table, "motor_UPDRS", inputs=inputs, **REGRESS)
    new = pd.DataFrame({"jitter_local": [0.0123, 5], "hnr": 21.0})
    said = phonara.predict(model, new, explain=True)
    slopes = LinearRegression().fit(table[inputs], table["motor_UPDRS"]).coef_
    terms = (new.loc[0] - table[inputs].median()) * slopes
    found = {said.loc[0, f"input_{rank}"]: said.loc[0, f"effect_{rank}"] for rank in (1, 2)}
    assert found == pytest.approx(terms.to_dict())
    assert list(found) == list(terms.abs().sort_values(ascending=False).index)
    assert said.loc[0, "explanation"].startswith("Jitter (local) 1.2% (median 0.")
    assert "21 dB" in said.loc[0, "explanation"]
    assert said.loc[1, "explanation"] == ""


def test_a_notebook_shows_results_with_users_text_as_text(no_audits):
    table = table_of(30).rename(columns={"motor_UPDRS": "<b>score"})
    model = phonara.train(table, "<b>score", models={"<i>": LinearRegression()}, repeats=1)
    for each in (model, model.evaluation):
        assert "&lt;b&gt;score" in each._repr_html_()
        assert "<i>" not in each._repr_html_()
        assert len(repr(each)) < 500
    assert "<table" in model.evaluation._repr_html_()


@pytest.mark.parametrize("name", [name for name in phonara.__all__ if name.islower()])
def test_no_public_function_swallows_a_misspelt_option(name):
    import inspect

    function = getattr(phonara, name)
    parameters = inspect.signature(function).parameters
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())
    documented = function.__doc__.partition("Parameters\n")[2]
    assert [each for each in parameters if each not in documented] == []
