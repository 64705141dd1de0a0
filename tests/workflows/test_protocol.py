"""Studies of several tasks. Every file is simulated: it holds a number, which is its measure."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import phonara
from phonara import PhonaraError
from phonara.cli.main import app
from phonara.cohort.days import for_study
from phonara.cohort.names.tasks import read_task
from phonara.tasks import find_task
from phonara.tasks.speech import SpeechTask
from phonara.voice.connected.synthesis import synthesise_speech
from phonara.voice.encode import encode

QUICK = {"models": "linear", "folds": 2, "repeats": 1}
MEASURE = {"vowel": "hnr", "syllables": "syllable_rate", "reading": "f0_sd_st", "monologue": "cpps"}


@pytest.fixture
def record(tmp_path, monkeypatch, no_audits):
    def measure_file(task, path):
        value, *bandwidth = path.read_text().split()
        if value == "noise":
            return task.rejected("Too noisy: record again.")
        made = {"recipe": task.recipe, "bandwidth_hz": float(*bandwidth or [8000])}
        return {"quality": "ok", MEASURE[task.name]: float(value), **made}

    def write(files, folder="study"):
        files = dict.fromkeys(files.split(), 3) if isinstance(files, str) else files
        for name, value in files.items():
            (path := tmp_path / folder / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(value))
        return tmp_path / folder

    monkeypatch.setattr(SpeechTask, "measure_file", measure_file)
    return write


@pytest.fixture
def study(record):
    """Only the reading differs between the groups."""

    def measured(reads=range(24), **options):
        noise, files = np.random.default_rng(0).uniform(0, 0.5, (24, 3)), {}
        for k, (a, i, read) in enumerate(noise):
            files |= {f"a/P{k}": 20 + a, f"i/P{k}": 25 + i}
            files |= {f"rainbow/P{k}": 3 - k % 2 + read} if k in reads else {}
        people = pd.DataFrame({"id": [f"P{k}" for k in range(24)], "group": ["HC", "PD"] * 12})
        return phonara.measure(record(files), people=people, **options)

    return measured


def said(result):
    return (result.table["task"] + " " + result.table["item"].fillna("")).str.strip().tolist()


def messages(result):
    return {each.code: each.message for each in result.findings}


@pytest.mark.parametrize(
    ("word", "task", "item"),
    [
        ("A", "vowel", "a"),
        ("Maximum-phonation-time-2", "vowel", "a"),
        ("ddk", "syllables", ""),
        ("pa-ta-ka", "syllables", "pataka"),
        ("Diadochokinesis-(v2)-puhtuhkuh", "syllables", "pataka"),
        ("diadochokinesis-KA", "syllables", "ka"),
        ("passage", "reading", "passage"),
        ("phrases", "reading", "phrases"),
        ("Caterpillar-Passage", "reading", "caterpillar"),
        ("rainbow", "reading", "rainbow"),
        ("free-speech-1", "monologue", "freespeech"),
        ("Picture-description-option2", "monologue", "picturedescription"),
        ("Harvard-Sentences-List-49-1", "reading", "harvard"),
        ("Cape-V-sentences-(v2)-1", "reading", "capev"),
        ("PaTaKa_task", "syllables", "pataka"),
    ],
)
def test_the_fields_words_name_tasks(word, task, item):
    assert read_task(word)[:3] == (task, item, True)


def test_the_option_comes_before_the_sheet_the_name_and_the_folder(record):
    folder = record("other/x reading/x_task-pa reading/y_task-pa reading/z")
    sheet = pd.DataFrame({"file": ["x_task-pa.wav"], "Task": ["i"]})
    result = phonara.measure(folder, people=sheet)
    assert said(result) == ["vowel", "vowel i", "syllables pa", "reading"]
    assert set(phonara.measure(folder, people=sheet, task="reading").table["task"]) == {"reading"}


def test_an_unknown_task_is_named_and_not_measured(record):
    result = phonara.measure(record("sub-1_task-Cough-1 sub-1_task-prolonged-vowel"))
    assert result.table["quality"].tolist() == ["rejected", "ok"]
    assert result.table["reason"][0].startswith("Unknown task: 'Cough-1'")
    assert "Cough-1" in messages(result)["unknown-tasks"]


def test_an_id_is_no_task_and_a_task_no_id(record):
    people = pd.DataFrame({"id": ["PA", "TA"]})
    assert said(phonara.measure(record("PA/x TA/x"), people=people)) == ["vowel"] * 2
    assert said(phonara.measure(record("a/x b/x PA1/x", "sites"))) == ["vowel"] * 3
    assert said(phonara.measure(record("i/x old/x pa/x", "most"))) == [
        "vowel i",
        "vowel",
        "syllables pa",
    ]
    result = phonara.measure(record("PA_task-ta TA_task-pa", "names"), people=people)
    assert result.table["id"].tolist() == ["PA", "TA"]
    assert said(result) == ["syllables ta", "syllables pa"]


def test_a_task_folder_that_is_also_an_id_is_a_question(record):
    with pytest.raises(PhonaraError, match="two ways"):
        phonara.measure(record("pa/TA_1 ta/PA_1"), people=pd.DataFrame({"id": ["PA", "TA"]}))


def test_a_bids_folder_needs_no_options(record, tmp_path):
    files = {
        f"sub-{who}/ses-{ses}/audio/sub-{who}_ses-{ses}_task-{task}": who + value
        for who, ses in ((1, "A"), (1, "B"), (2, "A"))
        for task, value in (("Rainbow-Passage", 0), ("mpt-1", 10), ("mpt-2", 20))
    }
    folder = record(files)
    (folder / "participants.tsv").write_text("participant_id\tage\nsub-1\t61\nsub-2\t72\n")
    CliRunner().invoke(app, f"measure {folder} --per day --jobs 1 -o {tmp_path}/t.csv")
    table = pd.read_csv(tmp_path / "t.csv")
    assert table[["age", "session", "vowel.hnr", "reading.f0_sd_st"]].to_numpy().tolist() == [
        [61, "A", 16, 1],
        [61, "B", 16, 1],
        [72, "A", 17, 2],
    ]
    assert phonara.measure(folder, per="person").table["vowel.takes"].tolist() == [4, 2]


def test_a_sheet_of_files_says_whose_and_which_visit_for_a_sheet_of_visits(record, save):
    folder = record("x y z")
    files = save("file,id,visit,task\nx,7,1,pa\ny,7,2,a\nz,8,1,a", "files.csv")
    visits = save("subject,visit,UPDRS\n007,1,10\n007,2,20\n008,1,30", "visits.csv")
    for sheets in ([files, visits], [visits, files]):
        cohort = phonara.measure(folder, people=sheets).cohort
        assert cohort.table["UPDRS"].tolist() == [10, 20, 30]
        assert cohort.person.tolist() == ["7", "7", "8"]
    ages = [pd.DataFrame({"id": [7], "age": [age]}) for age in (60, 70)]
    with pytest.raises(PhonaraError, match=r"x\.wav the 'age' '70', and another sheet '60'"):
        phonara.measure(folder, people=[files, *ages])


def test_takes_are_averaged_but_no_items_states_days_or_rejections(record):
    rows = [
        ("a", "2025-03-01", "on", 10),
        ("a", "2025-03-01", "on", 20),
        ("a", "2025-03-01", "on", "noise"),
        ("i", "2025-03-01", "on", 30),
        ("a", "2025-03-01", "off", 5),
        ("i", "2025-03-01", "off", "noise"),
        ("a", "2025-04-01", "on", "noise"),
    ]
    sheet = pd.DataFrame(rows, columns=["task", "date", "medication", "value"]).assign(id="P1")
    sheet["file"] = list("bcdfghj")
    folder = record(dict(zip(sheet["file"], sheet.pop("value"), strict=True)))
    table = phonara.measure(folder, people=sheet, per="day").table
    expected = [[15, 30, 2], [5, np.nan, 1], [np.nan, np.nan, 0]]
    np.testing.assert_array_equal(table[["vowel.a.hnr", "vowel.i.hnr", "vowel.a.takes"]], expected)
    assert table["quality"].tolist() == ["ok", "ok", "rejected"]
    assert table["missing_tasks"][1] == "vowel.i"
    assert table["vowel.i.reason"][1].startswith("Too noisy")


@pytest.mark.parametrize(
    ("column", "cells", "rows"),
    [
        ("source_code", ["A1", "B1"], 1),
        ("time", ["10:31", "10:34"], 1),
        ("day", [3.41, 3.42], 1),
        ("date", ["2025-03-01", None], 1),
        ("UPDRS", [20, None], 1),
        ("UPDRS", [20, 31], 2),
        ("visit", ["baseline", "follow-up"], 2),
        ("levodopa", ["OFF", "ON"], 2),
    ],
)
def test_which_columns_part_a_persons_recordings(record, column, cells, rows):
    sheet = pd.DataFrame({"file": ["x", "y"], "id": "P1", "task": ["a", "pa"], column: cells})
    result = phonara.measure(record("x y"), people=sheet, per="day")
    assert (len(result.table), "tasks-apart" in messages(result)) == (rows, rows == 2)


def test_features_stay_with_their_task_or_their_person(study):
    table = study().table
    noise = np.random.default_rng(1).normal(size=len(table))
    features = {
        "embeddings": pd.DataFrame({"file": table["file"], "emb_0": noise}),
        "grips": pd.DataFrame({"id": table["id"][:24], "grip": noise[:24]}),
    }
    cohort = phonara.read(table, features=features)
    days = for_study(cohort)
    assert days.select("embeddings") == ["reading.emb_0", "vowel.a.emb_0", "vowel.i.emb_0"]
    np.testing.assert_allclose(days.table["vowel.i.emb_0"], noise[24:48])
    np.testing.assert_allclose(days.table["grip"], noise[:24])
    model = phonara.train(cohort, "group", **QUICK)
    assert phonara.predict(model, cohort)["prediction"].notna().sum() == 24


def test_a_table_of_one_task_or_with_a_label_called_task_keeps_its_rows(study):
    table = study().table
    one = phonara.read(table[table["item"] == "a"])
    old = phonara.read(table.drop(columns="item").assign(recipe="phonara-voice-2"))
    assert (for_study(one), for_study(old)) == (one, old)


def test_days_are_evaluated_alike_from_recordings_and_from_their_own_table(study, tmp_path):
    study(output=tmp_path / "files.csv")
    study(output=tmp_path / "days.csv", per="day")
    results = [phonara.evaluate(tmp_path / f, "group", **QUICK) for f in ("files.csv", "days.csv")]
    for each in results:
        assert [i.name for i in each.study.inputs] == [
            *("reading.f0_sd_st", "vowel.a.hnr", "vowel.i.hnr")
        ]
        assert each.models["linear"].beats_baseline
        cohort = each.study.cohort
        assert cohort.measure("vowel.i.hnr").title.endswith("(vowel i), dB")
        assert cohort.select("reading") == ["reading.f0_sd_st"]
        assert cohort.select("vowel") == cohort.select("vowel.a,vowel.i") == cohort.measures[1:]
    np.testing.assert_allclose(results[0].study.X, results[1].study.X)


def test_a_model_cannot_learn_who_has_a_task(study):
    measured = study(reads=[*range(0, 24, 2), 1, 3, 5])
    result = phonara.evaluate(measured, "group", **QUICK)
    assert (len(result.study.y), len(result.study.inputs)) == (24, 2)
    assert "reading (15)" in messages(result)["tasks-left-out"]
    assert "0 of 12 (HC) and 9 of 12 (PD)" in messages(result)["task-predicts-outcome"]
    result = phonara.evaluate(measured, "group", inputs="voice", **QUICK)
    assert result.study.exclusions == {"with no usable reading": 9}
    assert "P7" in messages(result)["missing-tasks"]


def test_a_model_of_several_tasks_predicts_from_one_persons_folder(study, record, tmp_path):
    phonara.save_model(phonara.train(study(), "group", **QUICK), model := tmp_path / "m.phonara")
    day = {"a/take1": 20.2, "a/take2": 20.3, "i/x": 25.2, "rainbow/x": 2.2}

    def answer(name, files):
        (row,) = phonara.predict(model, record(files, name), explain=1).to_dict("records")
        return row

    whole = answer("whole", day | {"pa/x": 5, "phrases/x": 9})
    assert (whole["prediction"], whole["input_1"]) == ("PD", "reading.f0_sd_st")
    for name, change, reason in [
        ("noisy", {"i/x": "noise"}, "no usable recording of vowel.i. Too noisy"),
        ("phone", {"a/take2": "20.3 3400"}, "bandwidth for vowel.a.hnr is 'telephone'"),
    ]:
        row = answer(name, day | change)
        assert pd.isna(row["prediction"])
        assert reason in row["reason"]
    day["caterpillar/x"] = day.pop("rainbow/x")
    assert answer("other", day)["reason"] == "no usable recording of reading"
    with pytest.raises(PhonaraError, match=r"whether a/P1\.wav and a/P2\.wav are one person's"):
        answer("two", "a/P1 a/P2")


def test_a_model_of_one_item_answers_for_that_item_alone(study, record):
    table = study().table
    model = phonara.train(table[table["item"] == "rainbow"], "group", **QUICK)
    answers = phonara.predict(model, record("a/x phrases/x rainbow/x", "new"))
    assert answers["prediction"].notna().tolist() == [False, False, True]
    assert "item is 'phrases'" in phonara.predict(model, record("x", "phrases"))["reason"][0]
    assert phonara.predict(model, record("x", "plain"))["prediction"][0] == "HC"


def test_a_second_cohort_takes_the_first_ones_form_and_loses_its_people(study):
    table = study().table
    number = table["id"].str[1:].astype(int)
    pooled, second = [table[number < 8], table[number.between(8, 13)]], table[number >= 12]
    result = phonara.evaluate(pooled, "group", test=second, **QUICK)
    assert result.study.X.shape == (10, 3)


def test_tracking_follows_each_task(record):
    random, files, visits = np.random.default_rng(0), {}, []
    for who in range(6):
        for month in range(1, 4):
            day = f"2025-0{month}-01"
            files |= {f"{task}/P{who}_{day}": random.uniform(2, 4) for task in ("a", "pa")}
            visits.append((f"P{who}", day, random.integers(10, 40)))
    visits = pd.DataFrame(visits, columns=["id", "date", "UPDRS"])
    timeline = phonara.track(record(files), "UPDRS", visits=visits).tracks[0].timeline
    assert [each.name for each in timeline.measures] == ["syllables.syllable_rate", "vowel.hnr"]
    assert np.isfinite(timeline.voice.values).sum(axis=0).tolist() == [3, 3]


@pytest.mark.parametrize("way_out", [{"task": "vowel"}, {"ignore": "task"}])
def test_a_task_column_that_means_something_else_can_be_passed_over(way_out, record):
    folder = record({"P1": 20, "P2": 21}, "plain")
    sheet = pd.DataFrame({"id": ["P1", "P2"], "task": ["single", "dual"]})
    table = phonara.measure(folder, people=sheet, **way_out).table
    assert (set(table["quality"]), set(table["task"])) == ({"ok"}, {"vowel"})
    assert table["item"].fillna("").eq("").all()


@pytest.mark.parametrize("files", [("a/Smith", "rainbow/Jones"), ("P01/a/x", "P02/rainbow/x")])
def test_files_of_two_tasks_that_name_different_people_are_not_one_row(files, study, record):
    folder = record(dict(zip(files, (20, 2), strict=True)), "two")
    with pytest.raises(PhonaraError, match="are one person's"):
        phonara.predict(phonara.train(study(), "group", **QUICK), folder)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("pa reading vowel", "syllables pa, reading, vowel"),
        ("P01_reading P02_reading", "reading, reading"),
        ("P01_Reading P01_voice", "reading, vowel"),
        ("P01_a1 P01_i P01_pa2 P02_pa1", "vowel a, vowel i, syllables pa, syllables pa"),
        ("P01-free-speech P01_vowel_u", "monologue freespeech, vowel u"),
        ("P1_ddk_ta PA01_monologue", "syllables ta, monologue"),
        ("ddk/P1_pa ddk/P1_ta", "syllables pa, syllables ta"),
        ("reading/P1_a reading/P2_a", "reading, reading"),
        ("PaTaKa_task/P1 vowel_task/P1", "syllables pataka, vowel"),
        ("Reading/P1_x Voice/P1_y", "reading, vowel"),
        ("London/P1_vowel Reading/P2_pataka Reading/P2_vowel", "vowel, syllables pataka, vowel"),
    ],
)
def test_a_name_that_plainly_gives_a_task_sets_it(record, files, expected):
    assert ", ".join(said(phonara.measure(record(files)))) == expected


@pytest.mark.parametrize(
    ("files", "items"),
    [
        ("P01_a P01_i P01_u", "a i u"),
        ("P01_vowel_a P01_vowel_i", "a i"),
        ("P01_ah P01_ee P01_oo", "a ee oo"),
        ("Reading_a Reading_i Smith_a Smith_i", "a i"),
    ],
)
def test_different_vowels_are_not_takes_of_one(record, files, items):
    assert set(said(phonara.measure(record(files)))) == {f"vowel {each}" for each in items.split()}


@pytest.mark.parametrize(
    "files",
    [
        "PA01 TA02 KA03",
        "PA1 TA1 vowel",
        "PA TA KA",
        "P01_a P01_b P01_c P01_d P01_e",
        "Jones Reading Smith",
        "jones_1 reading_1 reading_2 smith_1",
        "John_Reading John_Smith",
        "Reading_P01 Reading_P02",
        "P01_London P02_Reading",
        "grandfather mama papa",
        "London/P1 Reading/P2",
        "london/P1 oxford/P2 reading/P3",
        "Suzuki_1 Takata_1",
        "Test_A/P1 Test_B/P2",
    ],
)
def test_names_change_nothing_in_a_study_of_vowels(record, files):
    result = phonara.measure(record(files))
    assert set(said(result)) == {"vowel"}
    assert "tasks" not in messages(result)


def test_a_sheet_shows_that_reading_is_a_person_or_a_site(record):
    def tasks(files, folder, **sheet):
        return said(phonara.measure(record(files, folder), people=pd.DataFrame(sheet)))

    assert tasks("reading_a reading_monologue", "a1", id=["Reading"]) == ["vowel a", "monologue"]
    assert tasks("london/P1 reading/P2", "a2", id=["P1", "P2"]) == ["vowel"] * 2
    assert tasks("london/P1 reading/P1", "a3", id=["P1"]) == ["vowel", "reading"]
    assert tasks("P1", "Reading", id=["P1"], site=["Reading"]) == ["vowel"]


def test_a_pattern_places_the_task(record):
    result = phonara.measure(record("P1_a P1_cough P1_i"), file_pattern="{id}_{task}")
    assert said(result) == ["vowel a", "cough", "vowel i"]
    assert "unclear-dates" not in messages(result)
    assert said(phonara.measure(record("PA-x", "bare"), file_pattern="{task}-*")) == [
        "syllables pa"
    ]


@pytest.mark.parametrize(
    ("layout", "first", "second", "column"),
    [
        ("P1/{when}/{task}", "visit1", "visit2", "visit"),
        ("{when}/{task}/P1", "baseline", "6months", "visit"),
        ("P1/{when}/{task}", "ON", "OFF", "state"),
        ("P1/{task}_{when}", "medoff", "medon", "state"),
        ("P1/{when}_{task}", "v1", "v2", "visit"),
        ("P1/{task}{when}", "", "_followup", "visit"),
        ("P1/{when}/{task}", "spring", "autumn", "folder"),
        ("P1/{when}{task}", "", "again/", "folder"),
        ("P1/{when}/{task}", "take1", "take2", None),
        ("P1/{task}_{when}", "1", "2", None),
    ],
)
def test_visits_and_states_that_only_paths_show_are_not_averaged(
    record, layout, first, second, column
):
    files = {
        layout.format(when=when, task=task): value
        for when, value in ((first, 10), (second, 20))
        for task in ("vowel", "reading")
    }
    folder, people = record(files), pd.DataFrame({"id": ["P1"]})
    result = phonara.measure(folder, people=people, per="day")
    rows = sorted(result.table[["vowel.hnr", "reading.f0_sd_st"]].to_numpy().tolist())
    assert rows == ([[10, 10], [20, 20]] if column else [[15, 15]])
    assert not column or f"paths gave '{column}'" in messages(result)["rows-by-day"]
    assert for_study(phonara.read(result.recordings)).rows == len(rows)
    assert len(phonara.measure(folder, people=people, per="person").table) == 1 + (
        column == "state"
    )


def test_a_stated_visit_joins_its_folders_and_two_visits_never_join_their_tasks(record):
    sheet = pd.DataFrame({"id": ["P1"], "visit": [1]})
    result = phonara.measure(record("mic1/P1_a mic2/P1_a"), people=sheet, per="day")
    assert result.table["vowel.takes"].tolist() == [2]
    folder = record("P1/visit1/vowel P1/visit2/pataka", "two")
    assert len(phonara.measure(folder, people=sheet[["id"]], per="day").table) == 2


def test_predict_answers_for_each_visit_and_says_how_it_made_the_rows(study, record, tmp_path):
    phonara.save_model(phonara.train(study(), "group", **QUICK), model := tmp_path / "m.phonara")
    files = {
        f"visit{n}/{name}": value
        for n, read in ((1, 3.2), (2, 2.2))
        for name, value in (("a", 20.2), ("i", 25.2), ("rainbow", read))
    }
    folder = record(files | {"visit3/a": 20.2}, "P77")
    done = CliRunner().invoke(app, f"predict {model} {folder} --jobs 1 -o {tmp_path}/p.csv")
    assert pd.read_csv(tmp_path / "p.csv")["prediction"].fillna("").tolist() == ["HC", "PD", ""]
    assert "rows-by-day" in done.stderr
    assert "--extrapolate" not in done.stderr


def test_predict_takes_a_task(study, record, tmp_path):
    table = study().table
    model = phonara.train(table[table["item"] == "a"], "group", **QUICK)
    phonara.save_model(model, path := tmp_path / "m.phonara")
    folder = record({"P1": 20.2}, "Reading")
    with pytest.raises(PhonaraError, match=r"from the folder 'Reading'.*task='vowel'"):
        phonara.predict(model, folder)
    assert phonara.predict(model, folder, task="vowel")["prediction"].notna().all()
    CliRunner().invoke(app, f"predict {path} {folder} --task vowel --jobs 1 -o {tmp_path}/p.csv")
    assert pd.read_csv(tmp_path / "p.csv")["prediction"].notna().all()


def test_the_wrong_task_is_rejected_with_where_the_task_came_from(tmp_path):
    speech = encode(synthesise_speech(pauses_s=[0.3], words_a_phrase=3).recording)
    (tmp_path / "DDK").mkdir()
    for name in ("DDK/x.wav", "y.wav", "z.wav", "z_vowel.wav"):
        (tmp_path / name).write_bytes(speech)
    sheet = pd.DataFrame({"file": ["y.wav"], "task": ["a"]})
    reasons = phonara.measure(tmp_path, people=sheet, classic=True).table["reason"]
    sources = ("the folder 'DDK'", "the sheet's task column", "is the default", "its name")
    for reason, source in zip(reasons, sources, strict=True):
        assert source in reason


@pytest.mark.parametrize("top", ["participants.tsv", "phenotype.tsv", None])
@pytest.mark.parametrize(("column", "prefix"), [("record_id", ""), ("participant_id", "sub-")])
def test_a_bridge2ai_folder_is_read_with_its_sessions(record, top, column, prefix):
    people = {"17cee767-1864-457a-b2ec-446a058a81f8": ("DA790C5A-93FF", "0B1"), "004217": ("77E",)}
    tasks = ("Prolonged-vowel", "Maximum-phonation-time-(v2)-1", "Respiration-and-cough-Cough-1")
    tasks += ("Diadochokinesis_rec-Diadochokinesis-PA", "Diadochokinesis-(v2)-puhtuhkuh")
    for who, sessions in people.items():
        stems = [
            f"sub-{who}/ses-{s}/audio/sub-{who}_ses-{s}_task-{t}" for s in sessions for t in tasks
        ]
        folder = record(dict.fromkeys(stems, len(who)))
        (folder / f"{stems[0]}_features.pt").touch()
        rows = [
            f"{who}\t{s}\tCompleted\t2025-0{n}-20T10:00:00\n" for n, s in enumerate(sessions, 1)
        ]
        header = "record_id\tsession_id\tsession_status\tacq_time\n"
        (folder / f"sub-{who}/sessions.tsv").write_text(header + "".join(rows))
    if top:
        rows = [f"{prefix}{who}\tFemale\n" for who in people]
        (folder / top).write_text(f"{column}\tsex_at_birth\n" + "".join(rows))
    result = phonara.measure(folder, per="day")
    assert result.table["recorded_at"].dt.month.tolist() == [1, 2, 1]
    for slot in ("vowel.a", "vowel.prolonged", "syllables.pa", "syllables.pataka"):
        assert result.table[f"{slot}.takes"].tolist() == [1, 1, 1]
    assert (result.cohort.people, result.cohort.sex is not None) == (2, bool(top))
    assert [each.code for each in result.findings if each.level != "note"] == ["unknown-tasks"]

    # A sheet of sessions may spell the ids the other way, and have very many.
    visits = [(f"sub-{who}", s, len(s)) for who, sessions in people.items() for s in sessions]
    visits += [("sub-9", f"F{n}", 0) for n in range(120)]
    visits = pd.DataFrame(visits, columns=["participant_id", "session_id", "UPDRS"])
    sheets = [folder / top, visits] if top else visits
    assert phonara.measure(folder, people=sheets, per="day").cohort.table["UPDRS"].tolist() == [
        3,
        3,
        13,
    ]


@pytest.mark.parametrize("per", ["recording", "day"])
def test_a_copied_recording_is_found_in_a_second_cohorts_days(per):
    random = np.random.default_rng(0)
    measures = {
        "vowel": ["hnr", "f0_mean", "f0_max", "f0_min", "cpps"],
        "reading": ["f0_sd_st", "intensity_sd_db", "speech_rate", "articulation_rate", "cpps"],
    }

    def cohort(letter):
        return pd.DataFrame(
            {"id": f"{letter}{k}", "group": ["HC", "PD"][k % 2], "task": task, "item": None}
            | {"recipe": find_task(task).recipe}
            | {name: random.uniform(2, 6) + 150 * ("f0_m" in name) for name in names}
            for k in range(12)
            for task, names in measures.items()
            for _ in range(2)
        )

    first, second = cohort("P"), cohort("Q")
    copied = [0, 1] if per == "day" else [0]  # a table of days has only each task's mean
    second.loc[copied, measures["vowel"]] = first.loc[copied, measures["vowel"]]
    if per == "day":
        first, second = (for_study(phonara.read(each)).table for each in (first, second))
    result = phonara.evaluate(first, "group", test=second, **QUICK)
    assert set(result.study.cohort.person.iloc[result.study.rows]) == {
        f"Q{k}" for k in range(1, 12)
    }


def test_sheets_of_files_may_each_list_some_of_them(record):
    sheets = [pd.DataFrame({"file": [name], "id": "P1"}) for name in ("x", "y")]
    said = messages(phonara.measure(record("x y z"), people=sheets))
    assert said["unmatched-files"] == "1 file matched to nobody: z.wav."
    assert "unmatched-files" not in messages(phonara.measure(record("x y", "two"), people=sheets))


def test_tracking_a_bids_folder_names_a_missing_task_and_two_states(record):
    random = np.random.default_rng(0)
    for who in range(6):
        stems = [
            f"sub-{who}/ses-{s}/sub-{who}_ses-{s}_task-{t}" for s in "123" for t in ("a", "pa")
        ]
        stems = {0: stems[:-1], 1: [*stems, f"{stems[0]}_acq-off"]}.get(who, stems)
        folder = record({stem: random.uniform(2, 4) for stem in stems})
        rows = "".join(f"ses-{s}\t2025-0{s}-20\t{random.integers(10, 40)}\n" for s in "123")
        sheet = folder / f"sub-{who}/sub-{who}_sessions.tsv"
        sheet.write_text(f"session_id\tacq_time\tUPDRS\n{rows}")
    said = messages(result := phonara.track(folder, "UPDRS"))
    assert said["missing-tasks"].startswith("No usable syllables for sub-0 (1 of 3 days).")
    rows = result.table.set_index(["person", "medication"])["recordings"]
    assert rows["sub-1"].to_dict() == {"off": 1, "unknown": 3}
