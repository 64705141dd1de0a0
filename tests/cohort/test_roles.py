import pandas as pd
import pytest

import phonara
from phonara import PhonaraError
from phonara.cohort.roles import role_from_name
from phonara.cohort.simulate import simulate_table

NAMES = {
    "person": ["subject#", "SubjectNo", "PATIENT ID", "participant_id", "Speaker", "ID"],
    "time": ["test_time", "Visit Date", "recorded_at", "days_since_baseline", "Week"],
    "outcome": ["motor_UPDRS", "MDS-UPDRS III", "Status", "Group", "Diagnosis (ALS)", "Hoehn-Yahr"],
    "age": ["AGE", "Age (years)", "Alter"],
    "sex": ["Sex", "GENDER", "sex (M/F)"],
    "file": ["filename", "IMAGE_NAME"],
    "quality": ["sample_rate", "duration_s", "Microphone"],
    "measure": ["MDVP.Fo.Hz.", "Jitter(%)", "locPctJitter", "HNR"],
    "other": ["age_at_onset", "Disease duration", "LEDD", "Recording", "site", "date of birth"],
    None: ["voice_onset_time", "phonation_time", "f0_med", "vocal_fold_contact", "group_delay"],
}


@pytest.mark.parametrize(("role", "names"), NAMES.items())
def test_names_give_roles(role, names):
    assert {name: role_from_name(name) for name in names} == dict.fromkeys(names, role)


def test_the_subject_is_preferred_to_a_recordings_id():
    table = simulate_table(people=8, recordings=3).rename(columns={"person": "subject"})
    cohort = phonara.read(table.assign(id=range(24)))
    assert (cohort.people, cohort.roles["id"]) == (8, "other")


def test_row_numbers_and_facts_about_the_person_are_not_measures():
    table = simulate_table(people=8, recordings=3)
    roles = phonara.read(table.assign(n=range(24), tug=table["age"] / 7, x=table["hnr"] ** 2)).roles
    assert (roles["n"], roles["tug"], roles["x"]) == ("other", "other", "measure")


def test_options_override_names():
    table = simulate_table(people=8).rename(columns={"person": "Wer", "age": "Jahre"})
    cohort = phonara.read(table, person="wer", roles={"JAHRE": "age"}, ignore="hnr")
    assert [cohort.roles[name] for name in ("Wer", "Jahre", "hnr")] == ["person", "age", "other"]
    with pytest.raises(PhonaraError, match="Did you mean 'Jahre'"):
        phonara.read(table, ignore="Jahr")


def test_one_id_spelled_several_ways_is_one_person():
    ids = ["p1", "P1 ", "1", "1.0", "007", "7"]
    assert phonara.read(pd.DataFrame({"id": ids, "hnr": 20.5})).person.tolist() == [
        *("p1", "p1", "1", "1", "007", "7")
    ]


def test_a_pattern_finds_the_person_inside_a_name():
    table = pd.DataFrame({"file": ["a_P1_1.wav", "a_P1_2.wav", "b_P2_1.wav"], "hnr": 20.5})
    assert phonara.read(table, person="file", person_pattern=r"_(P\d+)_").people == 2
    with pytest.raises(PhonaraError, match="finds no id in 'b_P2"):
        phonara.read(table, person="file", person_pattern="P1")


def test_one_row_per_person_is_refused_when_ids_repeat():
    with pytest.raises(PhonaraError, match="'SIM001' on several rows"):
        phonara.read(simulate_table(), one_row_per_person=True)
