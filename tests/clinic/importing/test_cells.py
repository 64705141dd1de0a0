"""Cells and layouts that could be stored wrongly without a word, or refused without need."""

from datetime import date, datetime

import openpyxl
import pytest

from phonara.clinic import recordings
from phonara.clinic.courses import read_courses
from phonara.core.errors import PhonaraError
from phonara.tasks import find_task

HEAD = "ID,Date,MDS-UPDRS III\n"


def merged(book, *ranges):
    opened = openpyxl.load_workbook(book)
    for each in ranges:
        opened.active.merge_cells(each)
    opened.save(book)
    return book


def bad(plan):
    return [each.cell for each in plan.bad.listed]


def measures(clinic, name):
    return [each.measures.get(name) for each in clinic.rows("recordings")]


def test_jitter_is_stored_in_one_unit_whatever_its_heading_says(clinic):
    given = [("jitter_local", 0.005), ("Jitter (%)", 0.5), ("Jitter(%)", 0.005)]
    for day, (name, value) in enumerate(given, 1):
        clinic.add(f"ID,Date,{name}\nP1,2025-0{day}-10,{value}")
    assert measures(clinic, "jitter_local") == pytest.approx([0.005] * 3)
    rows = "P2,2025-01-10,0.004\nP2,2025-01-11,0.005\nP2,2025-01-12,0.5"
    assert bad(clinic.plan(f"ID,Date,jitter_local\n{rows}")) == ["0.5"]
    with pytest.raises(PhonaraError, match="fractions or percent"):
        clinic.add("ID,Date,localJitter\nP2,2025-01-10,0.07")


def test_a_tables_measures_share_no_baseline_with_phonaras_own(clinic):
    clinic.add("ID,Date,hnr\nP1,2025-01-10,20")
    take = recordings.Take(datetime(2025, 2, 1), "staff", "", "unknown")
    measured = {"quality": "ok", "hnr": 12.0, "recipe": find_task("vowel").recipe}
    recordings.add_recording(clinic.connection, 1, take, b"sound", measured, "nurse")
    (course,) = read_courses(clinic.connection, [1], False, {})
    before, after = course.timeline.voice.setup
    assert (before != after).all()


@pytest.mark.parametrize(
    "table",
    [
        "ID,Date,hnr\nP1,2025-01-05T20:30:00-08:00,18",
        "ID,Date,Time zone,hnr\nP1,2025-01-06T04:30:00Z,America/Los_Angeles,18",
        "ID,Date,Time,hnr\nP1,2025-01-05,20:30,18",
        "ID,Date,Uhrzeit,hnr\nP1,2025-01-05,8:30 PM,18",
    ],
)
def test_a_time_stays_on_the_patients_clock(clinic, table):
    clinic.add(clinic.csv(table))
    assert clinic.rows("recordings")[0].recorded_at == datetime(2025, 1, 5, 20, 30)


def test_errors_and_formulas_without_a_result_are_bad_cells(clinic):
    plan = clinic.plan(
        "ID,Arm,Date,NP3TOT\nP1,a,2025-01-10,=20+21\nP2,#VALUE!,2025-01-10,#REF!\n"
        "#REF!,a,2025-01-10,20\nP4,a,2025-01-10,20"
    )
    assert bad(plan) == ["#FORMULA!", "#VALUE!", "#REF!", "#REF!"]
    assert [each.code for each in plan.scores] == ["P4"]


@pytest.mark.parametrize(
    "sheet",
    [
        f",,OFF medication\n{HEAD}P1,2025-01-10,40\n,,ON medication\n{HEAD}P1,2025-01-10,20",
        f"{HEAD}OFF\nP1,2025-01-10,40\nON\nP1,2025-01-10,20",
        "ID,Date,OFF,,ON,\n,,Pulse,NP3TOT,Pulse,NP3TOT\nP1,2025-01-10,60,40,61,20",
        ",,OFF,ON\nID,Date,NP3TOT,NP3TOT\nP1,2025-01-10,40,20",
        "ID,BL date,BL MDS-UPDRS III OFF,BL MDS-UPDRS Teil III ON\nP1,2025-01-10,40,20",
    ],
)
def test_on_and_off_are_read_from_above_the_headings(clinic, sheet):
    clinic.add(sheet)
    assert clinic.scores("medication", "score") == [("P1", "off", 40), ("P1", "on", 20)]


def test_a_sheets_name_gives_the_state_and_a_chance_word_does_not(clinic):
    rows = {"OFF": 40, "ON": 20, "Notes on visits": 30}
    book = clinic.workbook(**{name: f"{HEAD}P1,2025-01-10,{rows[name]}" for name in rows})
    assert clinic.plan(book, sheet="Notes on visits").scores[0].visit.medication == "unknown"
    clinic.add(book, sheet="OFF")
    clinic.add(book, sheet="ON")
    assert clinic.scores("medication", "score") == [("P1", "off", 40), ("P1", "on", 20)]


@pytest.mark.parametrize("heading", ["OFF", "Motor exam", "Baseline MDS-UPDRS III"])
def test_a_column_that_looks_like_scores_is_a_question(clinic, heading):
    assert clinic.uses(f"ID,Date,{heading}\nP1,2025-01-10,40")[heading] == ""


@pytest.mark.parametrize(
    ("heading", "one", "other"),
    [("Site", "Oslo", "Rome"), ("Name", "Ann Lee", "Bo Falk"), ("Birth year", 1950, 1961)],
)
def test_two_people_with_one_code_stop_the_import(clinic, heading, one, other):
    sheet = f"ID,{heading},Date,NP3TOT\nP1,{one},2025-01-10,30\nP1,{other},2025-02-10,51"
    with pytest.raises(PhonaraError, match="for P1, as in rows 2 and 3"):
        clinic.add(sheet, leave_out_bad=True)


def test_zeros_after_letters_make_no_second_patient_and_a_namesake_is_pointed_out(clinic):
    clinic.add("ID,Name\nP04,Luca Neri\nP100,Ann Lee")
    plan = clinic.plan("ID,Name\nP4,Luca Neri\nP10,LEE Ann")
    assert [each.code for each in plan.patients] == ["P10"]
    assert len(plan.warnings) == 1 and "P10 has the name of P100" in plan.warnings[0]


def test_no_code_group_or_arm_takes_a_name_into_the_exports(clinic):
    clinic.add("ID,Name\nP1,Wilma Abernathy\nP2,Min Park")
    leaks = ["Farthing 11", "P03 (Smith)", "wabernathy1951", "Wilma Abernathy"]
    plan = clinic.plan(
        "ID,Name,Group\n{},Oswin Farthing,PD\n{},,PD\n{},,PD\nP5,,{}\n".format(*leaks)
        + "PARK-1,,PD\nPARK-2,,PD\nPARK-3,,PD"
    )
    assert bad(plan) == leaks
    assert [each.group for each in plan.patients] == ["", "PD", "PD", "PD"]


def test_an_m_that_may_be_mujer_is_a_question(clinic):
    with pytest.raises(PhonaraError, match="mujer"):
        clinic.add("ID,Sexo\nP1,M")
    clinic.add("ID,Sexo\nP1,M", columns={"Sexo": "sex:m"})
    assert clinic.patients("sex") == [("female",)]


def test_a_row_with_only_another_date_or_state_gets_a_warning(clinic):
    head, first = "ID,Date,Medication,NP3TOT,hnr\n", "P1,2025-03-04,on,25,20.1\n"
    clinic.add(f"{head}{first}P2,2025-03-04,on,26,")
    plan = clinic.plan(f"{head}P1,2025-04-03,on,25,20.1\nP2,2025-03-04,off,26,")
    assert [each[:5] for each in plan.warnings] == ["Row 2", "Row 2", "Row 3"]
    assert clinic.plan(f"{head}{first}P1,2025-04-03,on,25,20.1").warnings == []


def test_a_clinics_own_habits_are_read(clinic):
    book = clinic.workbook(
        Visits="Patienten-Nr.,Date,Medikation,MDS-UPDRS Part III total score,H&Y\n"
        "P1,2025-01-10,ohne,ND,II\n,2025-04-10,ON,20,not done\nP2,2025-01-10,ON?,20,III"
    )
    assert bad(clinic.plan(merged(book, "A2:A3"))) == ["ON?"]
    clinic.add(book, leave_out_bad=True)
    assert clinic.scores("medication", "score") == [("P1", "none", 2), ("P1", "on", 20)]


@pytest.mark.parametrize("heading", ["Código", "N° patient", "Nº de paciente"])
def test_the_code_is_found_in_other_languages(clinic, heading):
    assert clinic.uses(f"{heading},Date,NP3TOT\nP1,2025-01-10,20")[heading] == "code"


def test_a_bad_cell_costs_only_its_own_value_which_a_later_table_can_give(clinic):
    sheet = "ID,Date,NP3TOT,H&Y,hnr,dfa\nP1,2025-01-10,{},2,{},0.6"
    assert {each.code for each in clinic.plan(sheet.format("28*", "x")).bad.listed} == {"P1"}
    clinic.add(sheet.format("28*", "x"), leave_out_bad=True)
    assert (clinic.scores(), measures(clinic, "dfa")) == ([("P1", 2)], [0.6])
    clinic.add(sheet.format(28, 20.5))
    assert (clinic.scores(), measures(clinic, "hnr")) == ([("P1", 2), ("P1", 28)], [20.5])


def test_a_wide_sheets_scores_go_by_the_dates_of_their_visits(clinic):
    table = clinic.csv("ID,Date BL,Date M6,NP3TOT BL,NP3TOT M6\nP1,15/01/2025,15/07/2025,30,36")
    assert "day first" in clinic.plan(table).notes[0]
    clinic.add(table)
    assert clinic.scores("score", "day") == [
        ("P1", 30, date(2025, 1, 15)),
        ("P1", 36, date(2025, 7, 15)),
    ]


def test_a_redcap_instance_without_a_date_takes_its_events(clinic):
    export = clinic.csv(
        "record_id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,visit_date,"
        "visit_complete,exam_date,np3tot,exam_complete\n1,bl,,,2025-01-10,2,,,\n"
        "1,bl,exam,1,,,2025-01-11,40,2\n1,bl,exam,2,,,,25,2\n1,bl,exam,3,,,soon,26,2\n"
        "1,bl,exam,4,,,2025-01-11,,2\n"
    )
    clinic.add(export, leave_out_bad=True)
    assert [(day.day, score) for _, day, score in clinic.scores("day", "score")] == [
        (10, 25),
        (11, 40),
    ]
