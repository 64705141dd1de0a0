import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from phonara import simulate, simulate_course
from phonara.voice.encode import encode
from phonara.voice.synthesis import synthesise

TABLE = simulate(people=20, recordings=3).table
QUICK = "--model linear --folds 2 --repeats 1 --jobs 1"


@pytest.fixture(autouse=True)
def table(save):
    return save(TABLE)


def test_help_loads_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "phonara", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "numba"}


def test_inspect_gives_roles_and_means(phonara):
    result = phonara("inspect table.csv --json --role dfa=quality").json()
    assert (result["rows"], result["people"], result["roles"]["dfa"]) == (60, 20, "quality")
    assert result["means"]["hnr"] == pytest.approx(TABLE["hnr"].mean())


def test_stages_sites_and_sets_go_from_a_table_to_explained_predictions(phonara, save):
    thirds = pd.qcut(TABLE["motor_UPDRS"], 3, ["early", "middle", "late"]).astype(str)
    save(TABLE.assign(stage=thirds, site=TABLE.index // 30))
    sets = "--inputs noise=hnr --inputs noise=nhr --inputs cycles=jitter*,shimmer*"
    question = f"table.csv --target stage --order early,middle,late --split site {sets} {QUICK}"
    result = phonara(f"train {question} --predictions held.csv -o it.phonara --json").json()
    assert (result["kind"], result["labels"]) == ("stages", ["early", "middle", "late"])
    assert result["input_sets"]["noise"] == ["nhr", "hnr"]
    assert [each["people"] for each in result["by_group"].values()] == [10, 10]
    assert len(pd.read_csv("held.csv")) == 60 * len(result["models"])
    assert "observed \\ predicted" in phonara(f"evaluate {question}").out

    shares = "--prevalence early=0.8 --prevalence middle=0.1 --prevalence late=0.1"
    said = pd.read_csv(io.StringIO(phonara(f"predict it.phonara table.csv --explain {shares}").out))
    assert said["prevalence_early"].eq(0.8).all()
    assert {"low", "high", "explanation"} <= set(said)
    for wrong, message in [
        ("predict it.phonara table.csv --prevalence 0.1", "--prevalence early=0.333"),
        ("predict it.phonara table.csv --prevalence often", "LABEL=SHARE"),
        (f"evaluate {question} --inputs dfa", "name every set"),
        (f"evaluate {question} --predictions table.csv", "table.csv"),
        (f"evaluate {question} --features held.csv --predictions held.csv", "held.csv"),
    ]:
        refused = phonara(wrong)
        assert (refused.status, message in " ".join(refused.err.split())) == (2, True)


def test_inspect_pools_tables_and_joins_features(phonara, save):
    save(simulate(people=5, recordings=1, seed=1).table, "pilot.csv")
    save(TABLE[["person", "day"]].assign(source="table", emb_0=TABLE["hnr"] ** 2), "emb.csv")
    result = phonara("inspect table.csv pilot.csv --features emb.csv --ids-differ --json").json()
    assert (result["rows"], result["people"], result["roles"]["emb_0"]) == (65, 25, "measure")
    codes = {finding["code"] for finding in result["findings"]}
    assert ("unmatched-features" in codes, "ids-in-several-tables" in codes) == (True, False)


def test_a_tables_text_is_not_markup_or_control_codes(phonara, save):
    save(TABLE.rename(columns={"hnr": "[/bold]\x1b[2Jx"}))
    shown = phonara("inspect table.csv")
    assert "[/bold]?[2Jx" in shown.out


def test_evaluate_prints_the_result_alone_and_the_roles_aside(phonara, tmp_path):
    done = phonara(
        f"evaluate table.csv --target motor_updrs --above 30 --json --report r.html {QUICK}"
    )
    result = done.json()
    assert [result[key] for key in ("task", "rows", "people", "split")] == [
        "classification",
        60,
        20,
        "person",
    ]
    assert list(result["models"]) == ["baseline", "demographics", "linear"]
    for model in result["models"].values():
        assert {"scores", "person_scores", "beats_baseline", "adds_to_demographics"} <= model.keys()
        assert (
            model["scores"]["auc"]["low"]
            <= model["scores"]["auc"]["value"]
            <= model["scores"]["auc"]["high"]
        )
    assert "person: person" in done.err
    assert result["verdict"][:30] in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_train_then_predict(phonara, save):
    assert (
        "the baseline" in phonara(f"train table.csv --target motor_UPDRS -o m.phonara {QUICK}").out
    )
    save(TABLE[:2].assign(person="=cmd()").drop(columns="motor_UPDRS"), "new.csv")
    said = pd.read_csv(io.StringIO(phonara("predict m.phonara new.csv table.csv").out))
    assert said["source"].value_counts().to_dict() == {"table.csv": 60, "new.csv": 2}
    assert said["person"][0] == "'=cmd()"
    assert said["prediction"][0] == said["prediction"][2]
    assert (said["low"] < said["prediction"]).all()


@pytest.mark.parametrize(
    ("command", "name"), [("models", "em-pca-svr"), ("datasets", "oxford"), ("measures", "cpps")]
)
def test_listings(phonara, command, name):
    assert name in [each["name"] for each in phonara(f"{command} --json").json()]
    assert name in phonara(command).out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect absent.csv", "No such file"),
        ("inspect oxfrod", "Did you mean 'oxford'"),
        ("inspect .", "is a folder"),
        ("inspect table.csv --role hnr", "COLUMN=ROLE"),
        ("evaluate table.csv --target group --report table.csv", "would be lost"),
        ("evaluate table.csv --target group --report no/r.html", "no folder"),
        ("evaluate table.csv --target group --model forest", "Did you mean"),
        ("evaluate table.csv --target group --jobs 0", "--jobs"),
        ("train table.csv --target group -o x --report x", "two outputs"),
        ("predict table.csv table.csv", "not a Phonara model"),
    ],
)
def test_bad_input_exits_with_2_and_loses_nothing(phonara, table, line, cause):
    before = table.read_bytes()
    done = phonara(line)
    assert (done.status, done.out, table.read_bytes()) == (2, "", before)
    assert cause in done.err


def test_measure_prints_a_table_and_never_writes_over_a_recording(phonara, save):
    sound = save(encode(synthesise(f0_hz=150, duration_s=1.3, rate_hz=8000)), "SIM001.wav")
    done = phonara(
        "measure . --classic --jobs 1 --people", save("id,group\nSIM001,PD\nSIM002,HC\n", "p.csv")
    )
    row = pd.read_csv(io.StringIO(done.out)).iloc[0]
    assert (row["file"], row["group"], round(row["f0_mean"])) == ("SIM001.wav", "PD", 150)
    assert "SIM002" in done.err
    assert phonara("measure . -o SIM001.wav").status == 2
    assert sound.read_bytes().startswith(b"RIFF")

    phonara(f"train table.csv --target group -o m.phonara {QUICK}")
    said = pd.read_csv(io.StringIO(phonara("predict m.phonara SIM001.wav --extrapolate").out)).iloc[
        0
    ]
    assert (said["file"], 0 < said["probability"] < 1, "another way" in said["reason"]) == (
        "SIM001.wav",
        True,
        True,
    )


def test_track_writes_its_files_and_keys_and_overwrites_no_input(phonara, save, tmp_path):
    save(simulate_course(people=8), "course.csv")
    done = phonara("track course.csv --target motor_updrs --json -o next.csv --report r.html")
    assert {"forecasts", "mae", "last_score_mae", "coverage", "people"} <= set(done.json())
    assert (done.json()["forecasts"], len((tmp_path / "next.csv").read_text().splitlines())) == (
        24,
        9,
    )
    assert "simulated" in phonara("track course.csv --target motor_UPDRS").out
    assert phonara("track course.csv --target motor_UPDRS --history course.csv").status == 2


def test_reproduce_shows_three_figures_and_names_what_it_does_not_know(phonara, data):
    shown = phonara("reproduce rf-rfe --method svm --quick --jobs 1").out
    assert re.search(r"SVM +Accuracy +0.9435 +0.9\d\d +0.\d+ \(", shown)
    assert "quick run" in shown
    assert len(phonara("papers --json").json()) == 5
    assert "rf-rfe" in phonara("reproduce rf-fre").err


def test_staff_and_store_commands_work_without_a_server(phonara, monkeypatch, tmp_path):
    assert "There is no store" in phonara("staff list --store s").err
    for password, status in (("short", 2), ("long enough for this", 0)):
        monkeypatch.setattr("sys.stdin", io.StringIO(password + "\n"))
        assert phonara("staff add Ada --store s").status == status
    for line in (
        "backup b --store s",
        "restore b --store t",
        *(f"export {kind} -o {kind} --store t" for kind in ("recordings", "visits", "fhir")),
    ):
        assert phonara(f"store {line}").status == 0
    assert phonara("staff list --store t").out == "ada\n"
    assert json.loads((tmp_path / "fhir").read_text())["type"] == "collection"
    monkeypatch.setattr("phonara.core.extras.find_spec", lambda _: None)
    assert "pip install '.[web]'" in phonara("serve").err


def test_a_trained_models_report_shows_its_rules(phonara, save, tmp_path):
    save(simulate_course(people=12, weeks=14).iloc[:, :10].drop(columns=["age", "sex"]))
    line = "train table.csv --target motor_UPDRS --model anfis --folds 2 --repeats 1 --jobs 1"
    assert phonara(f"{line} -o m --report r.html").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "The strongest of 27 rules" in page
    assert "If jitter_local is" in page
