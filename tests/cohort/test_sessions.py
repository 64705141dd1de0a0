"""Which of a person's rows a file gets."""

from pathlib import Path

import pytest

from phonara import PhonaraError
from phonara.cohort.names.files import FileNames
from phonara.cohort.options import ReadOptions
from phonara.cohort.sheets import join_sheets


@pytest.fixture
def join(save):
    def joined(sheet, names, pattern=None):
        names = [f"{name}.wav" for name in names.split()]
        table = save(sheet.replace(" ", "\n"))
        files = FileNames.of(names, pattern=pattern)
        return join_sheets([table], ReadOptions(), [Path("/", name) for name in names], files)

    return joined


@pytest.mark.parametrize(
    ("sheet", "names", "scores"),
    [
        ("id,Visit,UPDRS P1,1,10 P1,2,20 P2,1,30", "P1/visit2/a P1/visit1/a P2/v01", "20 10 30"),
        ("id,Visit,UPDRS P1,1,10 P2,1,30", "P1_v1 P1_v2 P2_v1", "10 - 30"),
        ("id,session,UPDRS S1,1,10 S1,2,20", "S1_ses-02 S1_ses-01", "20 10"),
        ("id,event,UPDRS P1,V1,10 P1,V10,20", "P1_V10 P1_V1", "20 10"),
        (
            "id,date,Medication,UPDRS P1,2025-03-11,ON,10 P1,2025-03-11,OFF,20 "
            "P1,2025-09-11,ON,30 P1,2025-09-11,OFF,40",
            "P1_20250311_OFF P1_20250911_on P1_20251211_on",
            "20 30 -",
        ),
        (
            "id,visit,date,UPDRS P1,1,2025-03-11,10 P1,2,2025-09-11,20",
            "P1_visit1_20250312 P1_visit2_20250911",
            "10 20",
        ),
        (
            "id,date,UPDRS P1,2025-03-20,10 P2,2024-01-05,30",
            "P1_20250322 P1_20250405 P1_20250920 P2_20250322",
            "10 10 - 30",
        ),
        ("id,condition,UPDRS 1,PD,10 2,HC,0", "PD1 PD2", "10 0"),
    ],
)
def test_a_file_gets_the_rating_of_its_own_visit_or_none(join, sheet, names, scores):
    joined = join(sheet, names)
    assert " ".join(joined.columns["UPDRS"].fillna("-")) == scores
    assert joined.person.notna().all()
    assert ("unmatched-days" in [each.code for each in joined.findings]) == ("-" in scores)


def test_a_visits_row_dates_its_files_and_a_missing_visit_keeps_the_diagnosis(join):
    sheet = "id,visit,date,group P1,1,2025-03-11,PD P1,2,2025-09-11,PD"
    joined = join(sheet, "P1_v2 P1_v1 P1_v3")
    assert joined.time_of_file.fillna("").tolist() == ["2025-09-11", "2025-03-11", ""]
    assert joined.time_of_person.isna().all()
    assert set(joined.columns["group"]) == {"PD"}


@pytest.mark.parametrize(
    ("sheet", "names", "message"),
    [
        ("id,date,UPDRS P1,2025-03-20,24 ,2025-09-20,30", "P1_20250920", "no id in line 3.*merged"),
        ("id,group 1,PD 2,PD 3,PD", "PD01 PD02 HC03", r"HC03\.wav.*'PD'"),
        ("id,date,UPDRS P1,2025-03-04,1 P1,2025-04-03,2", "P1_04-03-2025", "dates='dmy'"),
        ("id,visit,UPDRS P1,1,1 P1,2,2", "P1_a P1_b", "each could describe"),
        ("name,code,group Ann,K1,PD Bob,K2,HC", "K1_a K2_a", "person=COLUMN"),
    ],
)
def test_a_doubt_about_the_row_is_a_stop_with_its_remedy(join, sheet, names, message):
    with pytest.raises(PhonaraError, match=message):
        join(sheet, names)


def test_six_digits_are_a_day_only_in_a_stated_order(join):
    sheet, name = "id,group P1,PD", "P1/250311_001"
    assert join(sheet, name, "{id}/{yymmdd}_*").named.times.tolist() == ["2025-03-11"]
    assert join(sheet, name, "{id}/{date}_*").named.unclear == [0]
