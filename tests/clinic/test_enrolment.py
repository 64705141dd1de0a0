import pytest

from phonara.clinic import enrolment, patients
from phonara.clinic.patients import Details
from phonara.core.errors import PhonaraError


@pytest.fixture
def checked(chart):
    stored = Details("Q01", "José Müller", group="PD", arm="active")
    chart.do(patients.add_patient, stored, "Anna")
    return lambda *given, old=None, **more: chart.do(
        enrolment.checked, Details(*given, **more), old
    )


def test_a_group_or_arm_takes_the_studys_spelling_unless_nobody_else_has_it(chart, checked):
    assert checked("Q2", group="pd", arm="Active") == (Details("Q2", group="PD", arm="active"), [])
    only = chart.do(patients.patient_with_code, "Q01")
    assert checked("Q01", arm="Active", old=only)[0].arm == "Active"


def test_a_patient_who_may_be_there_already(checked):
    with pytest.raises(PhonaraError, match="already a patient 'Q01'"):
        checked("q 01")
    for given in (["Q1"], ["q-001"], ["Q7", "MULLER, Jose"]):
        (doubt,) = checked(*given)[1]
        assert "'Q01'" in doubt
    assert not checked("Q10", "Jose Miller")[1]


@pytest.mark.parametrize(
    ("code", "name"),
    [("JSMITH01", "John Smith"), ("ann-1", "Ann Lee"), ("AnnLee", "Ann Lee"), ("王1", "王 伟")],
)
def test_a_code_may_not_hold_the_name(checked, code, name):
    with pytest.raises(PhonaraError, match="from the patient's name"):
        checked(code, name)
    assert not checked("CANNES-DE-1", name)[1]


def test_what_is_already_stored_can_be_saved_again(chart, checked):
    for stored in (Details("q 01", "José Müller", group="pd"), Details("Rossi1", "Ugo Rossi")):
        old = chart.do(patients.find_patient, chart.do(patients.add_patient, stored, "Anna"))
        assert checked(old=old, **vars(stored)) == (stored, [])
