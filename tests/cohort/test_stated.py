import json

import pandas as pd
import pytest

import phonara
from phonara import PhonaraError, simulate
from phonara.cohort.roles import ROLES_COLUMN
from phonara.core.files import csv_text

TABLE = simulate(people=8, recordings=2).table.rename(columns={"age": "Jahre", "person": "Wer"})
TABLE = TABLE.assign(grip=TABLE["Jahre"] % 3, channel=1)


def keeping(**roles):
    return TABLE.assign(**{ROLES_COLUMN: json.dumps(roles) if roles else ""})


def test_kept_roles_come_back_from_a_file(tmp_path):
    table = keeping(grip="measure", Jahre="age", Wer="person", hnr="other", absent="sex")
    (tmp_path / "t.csv").write_text(csv_text(pd.concat([table, keeping()])))
    cohort = phonara.read(tmp_path / "t.csv")
    names = ("grip", "Jahre", "hnr", ROLES_COLUMN, "channel")
    assert [cohort.roles[name] for name in names] == ["measure", "age", "other", "other", "other"]
    assert cohort.people == 8


def test_options_win_over_kept_roles():
    roles = phonara.read(
        keeping(grip="measure", Jahre="age"), ignore="grip", roles={"day": "age"}
    ).roles
    assert (roles["grip"], roles["day"]) == ("other", "age")


def test_kept_roles_that_conflict_are_a_question():
    table = pd.concat([keeping(grip="measure"), keeping(grip="other")])
    with pytest.raises(PhonaraError, match=r"line 17.*'grip'.*roles="):
        phonara.read(table)
    assert "grip" in phonara.read(table, roles={"grip": "measure"}).measures


@pytest.mark.parametrize("cell", ["{", "[1]", '{"grip": "input"}', '{"grip": []}'])
def test_a_damaged_cell_of_roles_is_named(cell):
    with pytest.raises(PhonaraError, match="line 1: 'column_roles' must hold"):
        phonara.read(TABLE.assign(column_roles=cell))
