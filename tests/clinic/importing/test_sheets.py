"""Ordinary sheets of a clinic, and what each column is taken for."""

from datetime import date

import pytest

from phonara.core.errors import PhonaraError

PART_III = {"columns": {"UPDRS III": "MDS_UPDRS_III"}}


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ("Study ID,Name", 1),
        ("Patient name,Patient ID", -1),
        ("Patient,Code", -1),
        ("Cognome,ID", -1),
        ("Record ID,Nombre y apellidos", 1),
    ],
)
def test_names_fill_the_name_and_never_the_code(clinic, header, order):
    people = [("7", "Ann Lee"), ("8", "Bo Ek"), ("9", "Cy Müller")]
    rows = "\n".join(",".join(each[::order]) + ",2025-09-14,21" for each in people)
    clinic.add(f"{header},Visit date,UPDRS III\n{rows}", **PART_III)
    assert clinic.patients("code", "name") == people
    assert len(clinic.scores()) == 3
    assert "Lee" not in repr([clinic.rows("audit_trail"), clinic.rows("imports")])


@pytest.mark.parametrize("header", ["Name", "Patient", "ID", "person"])
@pytest.mark.parametrize("names", [("Ann Lee", "Bo Falk"), ("ROSSI", "BIANCHI"), ("王伟", "李娜")])
@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_column_of_names_is_refused_as_the_code(clinic, header, names, is_chosen):
    sheet = f"{header},Date,hnr\n" + "\n".join(f"{each},2025-09-14,21" for each in names)
    with pytest.raises(PhonaraError, match=r"[Nn]ames"):
        clinic.add(sheet, True, columns={header: "code"} if is_chosen else {})
    assert clinic.patients("code") == []


def test_one_name_among_codes_is_a_bad_cell(clinic):
    plan = clinic.plan("ID,Arm\nP1,a\nP2,b\nAnn Lee,a")
    assert [(each.place, each.cell) for each in plan.bad.listed] == [("cell A4", "Ann Lee")]


def test_a_pulse_makes_no_recordings_and_equal_scores_are_all_visits(clinic):
    rows = [
        f"ST{each},2025-{month:02}-10,2,{60 + month + each},20"
        for each in range(4)
        for month in (1, 4, 7, 10)
    ]
    clinic.add("Patient ID,Visit date,H&Y,Pulse,UPDRS III\n" + "\n".join(rows), **PART_III)
    scales = [scale for _, scale in clinic.scores("scale")]
    assert (scales.count("MDS_UPDRS_III"), scales.count("Hoehn_Yahr")) == (16, 16)
    assert clinic.rows("recordings") == []


@pytest.mark.parametrize(
    "sheet",
    [
        "ID,Date,Medication status,NP3TOT\n16,2025-09-20,ON,18\n16,2025-09-20,OFF,37",
        "ID,Date,Medication,NP3TOT\n16,2025-09-20,Working (on),18\n16,2025-09-20,OFF state,37",
        "ID,Date,MDS-UPDRS III ON,MDS-UPDRS III (OFF med)\n16,2025-09-20,18,37",
        "ID,Date,mds_updrs3_on,mds_updrs3_off\n16,2025-09-20,18,37",
    ],
)
def test_on_and_off_stay_apart(clinic, sheet):
    clinic.add(sheet)
    assert clinic.scores("medication", "score") == [("16", "off", 37), ("16", "on", 18)]


def test_a_coded_state_is_a_question(clinic):
    sheet = "ID,Date,med_state,NP3TOT\n16,2025-09-20,1,18\n16,2025-09-20,2,37"
    with pytest.raises(PhonaraError, match="which value means on"):
        clinic.add(sheet)
    clinic.add(sheet, columns={"med_state": "medication:1"})
    assert clinic.scores("medication", "score") == [("16", "off", 37), ("16", "on", 18)]


def test_a_scale_is_taken_from_a_name_only_where_that_is_certain(clinic):
    sheet = (
        "ID,Date,UPDRS III,UPDRS3_on,OFF score,total_UPDRS,UPDRS II,MDS-UPDRS III tremor\n"
        "1,2025-09-20,30,18,37,50,9,7"
    )
    assert list(clinic.uses(sheet).values())[2:] == ["", "", "", "total_UPDRS", "skip", ""]
    clinic.add("ID,Date,motor_UPDRS\n2,2025-01-01,20")
    assert list(clinic.uses(sheet).values())[2:5] == ["motor_UPDRS", "motor_UPDRS:on", ""]
    with pytest.raises(PhonaraError, match="its name says UPDRS, total"):
        clinic.add("ID,Date,total_UPDRS\n1,2025-09-20,50", columns={"total_UPDRS": "MDS_UPDRS_III"})


def test_several_sheets_are_a_choice(clinic):
    head = "ID,Date,NP3TOT\n"
    book = clinic.workbook(
        First=head + "13,2025-08-20,23", Empty=head, Later=head + "13,2025-11-20,27"
    )
    with pytest.raises(PhonaraError, match="data in 'First' and 'Later'"):
        clinic.add(book)
    clinic.add(book, sheet="Later")
    assert clinic.scores() == [("13", 27)]


def test_zeros_case_and_spaces_make_no_second_patient(clinic):
    clinic.add(clinic.csv("patient,date,hnr\n0102,2025-03-01,21.1\nPD 7,2025-03-01,20.1\n"))
    sheet = "patient,date,NP3TOT\n102,2025-03-02,22\npd7,2025-03-02,29"
    assert "102 is 0102" in clinic.plan(sheet).notes[-1]
    assert [each.code for each in clinic.plan(sheet, zeros_differ=True).patients] == ["102"]
    clinic.add(sheet)
    assert clinic.scores() == [("0102", 22), ("PD 7", 29)]


@pytest.mark.parametrize("header", ["Month,Date", "Visit,Clinic date", "Week,Seen"])
def test_the_dates_are_found_whatever_stands_beside_them(clinic, header):
    clinic.add(f"Patient ID,{header},NP3TOT\nM1,0,2025-02-10,20\nM1,3,2025-05-22,22")
    assert clinic.scores("day") == [("M1", date(2025, 2, 10)), ("M1", date(2025, 5, 22))]


@pytest.mark.parametrize("columns", [{}, {"Month": "days"}])
def test_no_date_is_made_from_a_month(clinic, columns):
    with pytest.raises(PhonaraError, match="date"):
        clinic.add("ID,Month,NP3TOT\nM1,0,20\nM1,3,22", day_zero=date(2025, 1, 1), columns=columns)


def test_each_score_goes_by_its_own_date_and_spare_dates_are_a_question(clinic):
    clinic.add("ID,First seen,NP3TOT,Seen again,MDS-UPDRS III\n1,2025-01-10,20,2025-07-10,25")
    assert clinic.scores("day", "score") == [
        ("1", date(2025, 1, 10), 20),
        ("1", date(2025, 7, 10), 25),
    ]
    with pytest.raises(PhonaraError, match="Which column gives the date"):
        clinic.add("ID,Referred,Seen,NP3TOT\n1,2025-01-10,2025-07-10,25")


def test_dates_that_read_both_ways_are_a_question(clinic):
    table = clinic.csv("ID;Date;NP3TOT\n1;03/04/2025;20,5\n")
    with pytest.raises(PhonaraError, match="day or the month first"):
        clinic.add(table)
    clinic.add(table, dates="mdy")
    assert clinic.scores("day", "score") == [("1", date(2025, 3, 4), 20.5)]


def test_nothing_is_stored_until_every_bad_cell_is_settled(clinic):
    sheet = (
        "ID,Date,NP3TOT\n22,2025-09-20,18\n23,2025-09-20,230\n24,2025-09-21,25*\n"
        "25,2099-01-01,26\n26,,20\n,2025-09-21,20\n27,2025-09-21,20\n27,2025-09-21,21"
    )
    places = [each.place.removeprefix("cell ") for each in clinic.plan(sheet).bad.listed]
    assert places == ["C3", "C4", "B5", "B6", "A7", "C8", "C9"]
    with pytest.raises(PhonaraError, match="7 bad cells"):
        clinic.add(sheet)
    assert clinic.rows("patients") == clinic.rows("imports") == []
    clinic.add(sheet, leave_out_bad=True)
    assert clinic.scores() == [("22", 18)]
    assert clinic.patients("code") == [("22",), ("23",), ("24",), ("27",)]


@pytest.mark.parametrize("born", ["1950-02-10", "1950", "02/10/50", "10 Feb 1950", "18304"])
def test_a_date_of_birth_gives_the_year(clinic, born):
    clinic.add(f"Patient ID,Date of birth,Sex,Visit date,NP3TOT\nD1,{born},F,2025-02-10,20")
    assert clinic.patients("birth_year", "sex") == [(1950, "female")]
    assert clinic.scores("day") == [("D1", date(2025, 2, 10))]


def test_a_sheet_of_patients_fills_blanks_and_shows_differences(clinic):
    clinic.add("Code,Group\nP1,PD\nP2,HC")
    sheet = "Code,Group,Arm,Birth year\nP1,pd,active,1950\nP2,PD,placebo,"
    assert [each[1:5] for each in clinic.plan(sheet).conflicts] == [("P2", "Group", "HC", "PD")]
    with pytest.raises(PhonaraError, match="differ in 1 value"):
        clinic.add(sheet)
    clinic.add(sheet, conflicts="keep")
    assert clinic.patients("group", "arm", "birth_year") == [
        ("HC", "placebo", None),
        ("PD", "active", 1950),
    ]


RAW = """record_id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,dob,sex,\
consent_date,demographics_complete,visit_date,visit_complete,med_state,np3tot,motor_complete,\
rec_date,hnr,voice_complete
1,enrolment_arm_1,,,1950-02-10,F,2025-01-02,2,,,,,,,,
1,month_3_arm_1,,,,,,,2025-04-01,2,,,,,,
1,month_3_arm_1,motor,1,,,,,,,off,37,2,,,
1,month_3_arm_1,motor,2,,,,,,,on,18,2,,,
1,month_3_arm_1,voice,1,,,,,,,,,,2025-04-03,20.5,2
1,month_3_arm_1,voice,2,,,,,,,,,,2025-04-10,21.5,2
2,enrolment_arm_1,,,1961-03-20,M,2025-01-05,2,,,,,,,,
"""
LABELS = """Record ID,Event Name,Repeat Instrument,Repeat Instance,Date of birth,Sex,\
Date of consent,Complete?,Date of visit,Complete?,Medication state,MDS-UPDRS Part III total,\
Complete?,Date of recording,HNR (dB),Complete?"""


@pytest.mark.parametrize("header", [RAW.splitlines()[0], LABELS])
def test_a_redcap_export_keeps_each_forms_own_date_and_state(clinic, header):
    clinic.add(clinic.csv("\n".join([header, *RAW.splitlines()[1:]])))
    assert clinic.patients("code", "birth_year", "sex") == [
        ("1", 1950, "female"),
        ("2", 1961, "male"),
    ]
    seen = date(2025, 4, 1)
    assert clinic.scores("day", "medication", "score") == [
        ("1", seen, "off", 37),
        ("1", seen, "on", 18),
    ]
    takes = [
        (each.recorded_at.day, each.medication, each.measures) for each in clinic.rows("recordings")
    ]
    assert takes == [(3, "unknown", {"hnr": 20.5}), (10, "unknown", {"hnr": 21.5})]


def test_a_repeating_form_without_events_borrows_no_date(clinic):
    export = clinic.csv(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,visit_date,entry_complete,"
        "np3tot,motor_complete\n1,,,2025-01-02,2,,\n1,motor,1,,,30,2\n"
    )
    assert [(each.line, each.column) for each in clinic.plan(export).bad.listed] == [(3, "np3tot")]


def test_the_studys_own_id_is_not_the_patients(clinic):
    clinic.add("STUDYID,USUBJID,ARM\nT1,T1-01,a\nT1,T1-02,b")
    assert clinic.patients("code") == [("T1-01",), ("T1-02",)]


def test_recordings_keep_their_task_and_item(clinic):
    clinic.add(
        "person,recorded_at,task,item,quality,cpps,syllable_rate\n"
        "P1,2025-01-10,vowel,i,ok,14.5,\nP1,2025-01-10,reading,,ok,9.5,\n"
        "P1,2025-01-10,syllables,pataka,ok,,6.5\nP1,2025-01-10,vowel,a,rejected,,"
    )
    assert [(each.task, each.item, each.measures) for each in clinic.rows("recordings")] == [
        ("vowel", "i", {"cpps": 14.5}),
        ("reading", "", {"cpps": 9.5}),
        ("syllables", "pataka", {"syllable_rate": 6.5}),
    ]


def test_rows_that_contradict_each_other_on_a_patient_are_bad(clinic):
    plan = clinic.plan("ID,Sex,Birth year\nP1,F,1950\nP1,M,\nP2,F,1951\nP2,,1951")
    assert [each.place for each in plan.bad.listed] == ["cell B2", "cell B3"]


def test_simulated_and_real_records_never_mix(clinic):
    simulated = "person,simulated,date,hnr\nS1,yes,2025-01-10,20"
    with pytest.raises(PhonaraError, match="marks simulated data"):
        clinic.add(simulated, columns={"simulated": "skip"})
    clinic.add(simulated)
    with pytest.raises(PhonaraError, match="both simulated and real"):
        clinic.add("person,date,hnr\nS1,2025-01-11,21")
