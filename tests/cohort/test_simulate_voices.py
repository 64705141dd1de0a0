import pandas as pd
import pytest
from typer.testing import CliRunner

import phonara
from phonara.cli.main import app


def test_the_command_writes_a_labelled_study_of_the_tasks_asked_for(tmp_path):
    command = f"simulate -o {tmp_path} --people 1 --recordings 2 --task vowel --task syllables"
    assert CliRunner().invoke(app, command).exit_code == 0
    sheet = pd.read_csv(tmp_path / "people.csv")
    assert sheet["task"].tolist() == ["vowel", "syllables"] * 2
    assert set(sheet["simulated"]) == {"yes"}
    assert set(sheet["file"]) == {each.name for each in tmp_path.glob("*.wav")}

    (tmp_path / "vowels").mkdir()
    alone = phonara.simulate_voices(tmp_path / "vowels", people=1, recordings=2)
    assert alone["file"].tolist() == ["SIM001_day0.wav", "SIM001_day7.wav"]
    assert alone["motor_UPDRS"].tolist() == sheet["motor_UPDRS"][::2].tolist()


def test_a_task_that_cannot_be_simulated_is_named(tmp_path):
    with pytest.raises(phonara.PhonaraError, match="asked for 'spiral'"):
        phonara.simulate_voices(tmp_path, people=1, recordings=1, tasks=["spiral"])
