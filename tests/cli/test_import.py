"""Importing on the command line."""

from pathlib import Path

from phonara.clinic.database import Store


def test_an_import_stops_with_its_remedies_then_is_stored_listed_and_undone(phonara):
    Store("s").close()
    Path("t.csv").write_text(
        "Name,ID,Date,UPDRS III\nAnn Lee,7,2025-03-14,21\nBo Ek,8,2025-03-14,25*\n"
    )
    line, scale = "store import t.csv --store s", ("--column", "UPDRS III=MDS_UPDRS_III:off")
    asked = phonara(line)
    assert asked.status == 2 and "--column 'UPDRS III=WHAT'" in asked.err
    bad = phonara(f"{line} --json", *scale)
    assert bad.status == 2 and "--leave-out-bad" in bad.err and "Ann" not in bad.out
    assert [(each["row"], each["value"]) for each in bad.json()["bad_cells"]] == [(3, "25*")]
    dry = phonara(f"{line} --leave-out-bad --dry-run", *scale)
    assert dry.status == 0 and "New patients: 7 and 8." in dry.out
    assert phonara("store imports --store s --json").json() == []

    assert "Import 1: Added 2 patients" in phonara(f"{line} --leave-out-bad", *scale).out
    Path("t.csv").write_text("ID,Date,UPDRS III\n7,2025-03-14,22\n")
    differs = phonara(line, *scale)
    assert differs.status == 2 and "--conflicts keep or --conflicts replace" in differs.err
    assert "1 score will be removed" in phonara("store undo-import 1 --store s --dry-run").out
    assert "Removed 2 patients" in phonara("store undo-import 1 --store s").out
    assert "(command line)" in phonara("store imports --store s --json").json()[0]["undone_by"]
    assert phonara("store undo-import 1 --store s").status == 2


def test_a_dry_run_needs_no_store_and_makes_none(phonara):
    Path("t.csv").write_text("ID,Date,NP3TOT\n7,2025-03-14,21\n")
    dry = phonara("store import t.csv --store new --dry-run --json")
    assert dry.status == 0 and dry.json()["new_patients"] == ["7"]
    assert "would create one" in dry.err and not Path("new").exists()
