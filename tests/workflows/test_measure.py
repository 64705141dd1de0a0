import os
import re
import signal

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phonara
from phonara import PhonaraError, simulate
from phonara.cohort.simulate_voices import simulate_voices
from phonara.learn.logistic import logistic_penalty
from phonara.tasks.vowel import Vowel
from phonara.tasks.vowel_measures import CLASSIC
from phonara.voice.encode import encode
from phonara.voice.synthesis import synthesise
from phonara.workflows import measuring

QUICK = {"folds": 4, "repeats": 1}
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression(**logistic_penalty(0.1)))
SHEET = """Voice study
ID;Group;Age;Date;Medication;Grip;HNR;Pitch floor
P1;PD;61,5;13.02.2024;=ON;007;5;
P2;HC;58;14.02.2024;off;12,5;6;80
P3;PD;70;15.02.2024;off;weak;7;
P9;HC;66;16.02.2024;off;9;8;
"""


@pytest.fixture
def folder(tmp_path, save):
    (tmp_path / "voices/P2").mkdir(parents=True)
    for name, f0_hz in (("P1_a.wav", 110), ("P2/a.WAV", 150), ("visitor.wav", 190)):
        save(encode(synthesise(f0_hz=f0_hz, duration_s=1.3, rate_hz=8000)), f"voices/{name}")
    for name in ("P3.wav", "._P1_a.wav", "notes.txt"):
        save(b"", f"voices/{name}")
    return tmp_path / "voices"


def test_a_folder_and_a_sheet_make_a_table_that_names_what_is_left_over(folder, save, tmp_path):
    result = phonara.measure(folder, people=save(SHEET), output=tmp_path / "out.csv", classic=True)
    table = pd.read_csv(tmp_path / "out.csv", dtype=str, index_col="file")
    assert table["ID"].dropna().to_dict() == {"P1_a.wav": "P1", "P2/a.WAV": "P2", "P3.wav": "P3"}
    assert table["quality"].tolist() == ["ok", "ok", "rejected", "ok"]
    assert table.loc["P1_a.wav", ["Age", "recorded_at", "Medication", "sheet_HNR"]].tolist() == [
        "61.5",
        "2024-02-13",
        "'=ON",
        "5",
    ]
    assert table["Grip"].tolist()[:3] == ["007", "12.5", "weak"]
    assert table.loc["P2/a.WAV", "pitch_floor_hz"] == "80"
    messages = {finding.code: finding.message for finding in result.findings}
    assert "visitor.wav" in messages["unmatched-files"]
    assert "P9" in messages["unmatched-people"]
    assert "3 of 4 files matched by the ids in their names, to 3 people" in messages["matched"]
    assert "notes.txt" in messages["passed-over"]
    assert "0 of 1 (HC) and 1 of 2 (PD)" in messages["rejections"]
    cohort = phonara.read(tmp_path / "out.csv")
    assert (cohort.measures, cohort.people) == ([each.name for each in CLASSIC], 3)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("id,visit\nP1,1\nP1,2\n", "line 2 and line 3 differ.*column called file"),
        ("group,age\nPD,60\n", "no column of ids"),
        ("id,span_start_s,span_end_s\nP1,2,1\n", "line 2, column 'span_end_s'"),
        ("id,pitch_floor\nP1,low\n", "line 2, column 'pitch_floor'"),
        ("id,channel\nP1,0\n", "line 2, column 'channel'"),
        ("id,group\nQ1,PD\n", "fits none of the files.*file_pattern="),
    ],
)
def test_a_doubtful_sheet_is_refused_before_any_work(folder, save, sheet, cause):
    with pytest.raises(PhonaraError, match=cause):
        phonara.measure(folder, people=save(sheet), progress=lambda *_: pytest.fail("work began"))


def vowels(save, tmp_path, *names):
    for k, name in enumerate(names):
        (tmp_path / "v" / name).parent.mkdir(parents=True, exist_ok=True)
        save(encode(synthesise(f0_hz=110 + 9 * k, duration_s=1.3, rate_hz=8000)), f"v/{name}")
    return tmp_path / "v"


def codes(result):
    return {finding.code: finding.message for finding in result.findings}


def test_each_file_keeps_its_own_day_and_gets_that_days_row(save, tmp_path):
    folder = vowels(save, tmp_path, "P1_2025-03-02.wav", "P1_2025-06-01.wav", "P2_2025-03-01.wav")
    days = ["2025-03-02", "2025-06-01", "2025-03-01"]
    sheet = save("id,date,last_visit\n1,2019-05-20,2019-05-20\n2,2018-07-21,2018-07-21\n3,,\n")
    table = phonara.measure(folder, people=sheet, classic=True).table
    assert (table["id"].tolist(), table["recorded_at"].tolist()) == (["1", "1", "2"], days)

    sheet = save("id,sex,date,UPDRS\n1,F,1.6.2025,25\n1,F,2.3.2025,20\n2,M,13.3.2025,31\n")
    result = phonara.measure(folder, people=sheet, classic=True)
    assert result.table["UPDRS"].fillna("").tolist() == ["20", "25", ""]
    assert result.table["sex"].tolist() == ["F", "F", "M"]
    assert result.table["recorded_at"].tolist() == days
    assert "P2_2025-03-01.wav" in codes(result)["unmatched-days"]


def test_a_pattern_settles_two_readings_and_needs_no_sheet(save, tmp_path):
    folder, sheet = vowels(save, tmp_path, "1/Ab2.wav", "2/Ab1.wav"), save("id,age\n1,50\n2,60\n")
    with pytest.raises(
        PhonaraError, match=r"(?s)'\{id\}/\*' gives it to 1.*'ab\{id\}' gives it to 2"
    ):
        phonara.measure(folder, people=sheet)
    table = phonara.measure(folder, people=sheet, file_pattern="ab{id}", classic=True).table
    assert table["age"].tolist() == ["60", "50"]
    table = phonara.measure(folder, file_pattern="{id}", classic=True).table
    assert table["person"].tolist() == ["Ab2", "Ab1"]


def test_roles_given_for_the_sheet_are_kept_in_the_table(save, tmp_path):
    folder, output = vowels(save, tmp_path, "P1.wav", "P2.wav"), tmp_path / "out.csv"
    sheet = save("Wer,Jahre,grip,dx\nP1,50,30.5,a\nP2,60,21.5,b\n")
    options = {"person": "Wer", "roles": {"jahre": "age", "grip": "measure"}, "ignore": "dx"}
    result = phonara.measure(folder, people=sheet, output=output, classic=True, **options)
    for cohort in (phonara.read(output), result.cohort):
        assert [cohort.roles[name] for name in ("Jahre", "grip", "dx")] == [
            "age",
            "measure",
            "other",
        ]
        assert cohort.person.tolist() == ["P1", "P2"]


def test_one_sound_under_two_people_and_files_passed_over_are_named(save, tmp_path):
    folder = vowels(save, tmp_path, "P1.wav", "P2.wav")
    for copy in ("P2_again.wav", "P3.wav"):
        save((folder / "P2.wav").read_bytes(), f"v/{copy}")
    save(b"", "v/P1_spiral.jpg")
    said = codes(phonara.measure(folder, people=save("id\nP1\nP2\nP3\n", "v/s.csv"), classic=True))
    assert "1 recording under two people: P2.wav (P2) =" in said["shared-recordings"]
    assert "P3.wav (P3)" in said["shared-recordings"]
    assert "P1_spiral.jpg" in said["passed-over"]


def test_a_channel_is_chosen_for_all_files_or_in_the_sheet(save, tmp_path):
    voices = [synthesise(f0_hz=each, duration_s=1.3, rate_hz=8000).samples for each in (120, 200)]
    (tmp_path / "v").mkdir()
    for name in ("P1", "P2"):
        wavfile.write(tmp_path / f"v/{name}.wav", 8000, np.column_stack(voices).astype("float32"))
    sheet = save("id,channel\nP1,1\nP2,\n")
    table = phonara.measure(tmp_path / "v", people=sheet, channel=2, classic=True).table
    assert table["f0_mean"].tolist() == pytest.approx([120, 200], abs=1)


def test_a_bug_is_not_put_down_to_the_recording(folder, monkeypatch):
    monkeypatch.setattr("phonara.voice.decode.loudest_first", lambda *_: None + 1)
    with pytest.raises(RuntimeError, match=r"bug in Phonara.*P1_a\.wav \(TypeError"):
        phonara.measure(folder)


def test_a_file_that_crashes_its_process_is_named_and_the_rest_are_measured(
    save, tmp_path, monkeypatch
):
    class Crashing(Vowel):
        def measure_file(self, path):
            if path.name == "7.wav":
                os.kill(os.getpid(), signal.SIGKILL)
            return {"quality": "ok", "f0_mean": int(path.stem)}

    for k in range(1, 10):
        save(b"", f"{k}.wav")
    monkeypatch.setattr(measuring, "default_task", lambda _: Crashing())
    table = phonara.measure(tmp_path, jobs=2).table
    assert table["f0_mean"].dropna().tolist() == [1, 2, 3, 4, 5, 6, 8, 9]
    assert table["reason"][6].startswith("Crashed")


def test_two_runs_may_share_an_output(folder, tmp_path):
    def meanwhile(stage, done, total):
        if done == total:
            phonara.measure(folder, output=tmp_path / "out.csv", classic=True)

    phonara.measure(folder, output=tmp_path / "out.csv", classic=True, progress=meanwhile)
    assert len(pd.read_csv(tmp_path / "out.csv")) == 4
    assert not (tmp_path / "out.csv.resume").exists()


def test_an_interrupted_batch_resumes_and_notices_a_changed_file(
    folder, tmp_path, save, monkeypatch
):
    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    output, calls, measure_file = tmp_path / "out.csv", [], Vowel.measure_file
    with pytest.raises(KeyboardInterrupt):
        phonara.measure(folder, output=output, classic=True, progress=interrupt)
    assert not output.exists()
    with (tmp_path / "out.csv.resume").open("a") as journal:
        journal.write('\n["half a li')
    save(encode(synthesise(f0_hz=130, duration_s=1.4, rate_hz=8000)), "voices/P1_a.wav")
    monkeypatch.setattr(
        Vowel,
        "measure_file",
        lambda task, path: calls.append(path.name) or measure_file(task, path),
    )
    resumed = phonara.measure(folder, output=output, classic=True).table
    assert calls == ["P1_a.wav", "P3.wav", "visitor.wav"]
    assert not (tmp_path / "out.csv.resume").exists()
    monkeypatch.undo()
    pd.testing.assert_frame_equal(
        resumed, phonara.measure(folder, classic=True, jobs=2).table, check_exact=True
    )


def test_the_report_shows_each_recording_and_keeps_names_as_text(folder, tmp_path):
    (folder / "visitor.wav").rename(folder / "a&b.wav")
    phonara.measure(folder, classic=True).write_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "3 of 4 recordings measured; rejected: 1 empty file" in page
    assert re.findall("<h3>(.*)</h3>", page)[0::3] == ["P3.wav", "a&amp;b.wav"]
    assert page.count("data:image/jpeg") == 3


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    sheet = simulate_voices(folder, people=24, recordings=1)
    return folder, phonara.measure(folder, people=sheet, classic=True)


def test_a_model_answers_for_recordings_made_its_way_and_no_others(study, save, tmp_path):
    folder, measured = study
    phonara.save_model(
        phonara.train(measured.cohort, "group", models=LOGISTIC, **QUICK), tmp_path / "m"
    )
    voice = synthesise(duration_s=1.5, jitter=0.005, shimmer=0.03, pitch_tremor=0.01)
    files = [
        folder / "SIM001_day0.wav",
        save(encode(voice.resampled(8000)), "call.wav"),
        save(encode(voice.resampled(16_000), "ipod", "aac", 24), "memo.m4a"),
        save(b"", "empty.wav"),
    ]
    said = phonara.predict(tmp_path / "m", files)
    assert said["probability"][0] == pytest.approx(
        phonara.predict(tmp_path / "m", measured.cohort)["probability"][0]
    )
    assert said["probability"][1:].isna().all()
    for reason, cause in zip(
        said["reason"][1:],
        ["bandwidth is 'telephone'", "compression is 'heavy'", "Empty"],
        strict=True,
    ):
        assert cause in reason
    assert phonara.predict(tmp_path / "m", files, extrapolate=True)[
        "probability"
    ].notna().tolist() == [True] * 3 + [False]
    other_recipe = measured.table.assign(recipe="phonara-voice-0")
    assert phonara.predict(tmp_path / "m", other_recipe)["reason"].str.contains("recipe").all()


def test_a_model_of_someone_elses_table_is_wary_of_audio(study):
    table, file = simulate().table, study[0] / "SIM001_day0.wav"
    model = phonara.train(table, "motor_UPDRS", models=Ridge(), **QUICK)
    assert "trained on 'unknown'" in phonara.predict(model, file)["reason"][0]
    model = phonara.train(
        table.assign(D2=table["hnr"] / 9, spread1=-table["ppe"]),
        "motor_UPDRS",
        models=Ridge(),
        **QUICK,
    )
    with pytest.raises(PhonaraError, match=r"ignore=\['D2', 'spread1'"):
        phonara.predict(model, file)


@pytest.mark.parametrize("confounded", [True, False])
def test_equipment_that_gives_the_outcome_away_is_found(confounded):
    table = simulate(people=60, recordings=2).table
    is_new_device = table["group"] == "PD" if confounded else table["sex"] == "F"
    table = table.assign(codec=np.where(is_new_device, "aac", "flac"), duration_s=table["day"] + 3)
    result = phonara.evaluate(table, "group", models=LOGISTIC, **QUICK)
    assert ("recording-confound" in [finding.code for finding in result.findings]) == confounded


def test_rejections_that_fall_on_the_patients_are_found():
    table = simulate(people=60, recordings=2).table
    table["quality"] = np.where((table["group"] == "PD") & (table["day"] == 0), "rejected", "ok")
    result = phonara.evaluate(table, "group", models=LOGISTIC, **QUICK)
    assert "uneven-rejections" in [finding.code for finding in result.findings]
    assert len(result.study.y) == (table["quality"] == "ok").sum()


def test_track_asks_about_a_folders_names_as_measure_does_and_says_how_it_matched(tmp_path, save):
    (tmp_path / "voices").mkdir()
    for seed, name in enumerate(["1_2_04-03-2025", "2_1_05-03-2025", "2_2_06-03-2025", "stray"]):
        save(encode(synthesise(duration_s=1.3, rate_hz=8000, seed=seed)), f"voices/{name}.wav")
    visits = save("id,date,motor_UPDRS\n1,2025-03-01,20\n2,2025-03-01,30\n")
    with pytest.raises(PhonaraError, match="two ways"):
        phonara.track(tmp_path / "voices", "motor_UPDRS", visits=visits)
    result = phonara.track(
        tmp_path / "voices", "motor_UPDRS", visits=visits, file_pattern="{id}_*", dates="dmy"
    )
    told = {each.code: each.message for each in result.findings}
    assert "3 of 4 files" in told["matched"] and "stray.wav" in told["unmatched-files"]
    assert "unclear-dates" not in told


def test_the_results_cohort_is_that_of_its_csv(folder, save, tmp_path):
    sheet = save(
        "code,Alter,sex,group,UPDRS,grip,tapping,hnr,quality,duration,device,visit_date\n"
        "P1,61,m,PD,12,20.5,3.5,7.5,good,4,a,2025-03-14\n"
        "P2,?,f,HC,<5,31.5,4.5,8.5,bad,0,b,2025-03-15\n"
        "P3,70,f,PD,30,22.5,5.5,9.5,good,9,a,2025-03-16\n"
    )
    options = {"person": "code", "roles": {"tapping": "measure"}, "classic": True}
    ours = phonara.measure(folder, people=sheet, output=tmp_path / "o.csv", **options).cohort
    read = phonara.read(tmp_path / "o.csv")
    assert (ours.roles, ours.left_out, ours.unread) == (read.roles, read.left_out, read.unread)
    assert (ours.person.equals(read.person), ours.sex.equals(read.sex)) == (True, True)
    tables = (each.table.dropna(axis=1, how="all") for each in (ours, read))
    pd.testing.assert_frame_equal(*tables)


def test_a_column_added_to_the_table_reaches_the_cohort(folder):
    result = phonara.measure(folder.glob("P*.wav"), classic=True)
    assert result.cohort.columns("outcome") == []
    result.table["group"] = ["PD", "HC"]
    assert result.cohort.columns("outcome") == ["group"]
