"""A store that a test imports sheets into, each written as a spreadsheet would."""

from contextlib import closing
from datetime import date

import openpyxl
import pytest
from sqlalchemy import select

from phonara.clinic import schema
from phonara.clinic.database import Store
from phonara.clinic.importing.apply import Settlement, apply_plan
from phonara.clinic.importing.contents import read_contents
from phonara.clinic.importing.planning import make_plan, scales_in_use
from phonara.clinic.importing.undo import apply_undo, plan_undo
from phonara.clinic.importing.uses import Choices


def _typed(cell):
    for kind in (float, date.fromisoformat):
        try:
            return kind(cell)
        except ValueError:
            pass
    return cell or None


class Clinic:
    def __init__(self, connection, folder):
        self.connection, self.folder = connection, folder

    def workbook(self, **sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, text in sheets.items():
            sheet = book.create_sheet(name)
            for line in text.strip().splitlines():
                sheet.append([_typed(cell.strip()) for cell in line.split(",")])
        book.save(self.folder / "book.xlsx")
        return self.folder / "book.xlsx"

    def csv(self, text):
        (self.folder / "table.csv").write_text(text, encoding="utf-8")
        return self.folder / "table.csv"

    def read(self, table, **choices):
        source = self.workbook(Visits=table) if isinstance(table, str) else table
        return read_contents(source, Choices(**choices), scales_in_use(self.connection))

    def uses(self, table):
        return {each.name: each.use for each in self.read(table).columns}

    def plan(self, table, **choices):
        return make_plan(self.connection, self.read(table, **choices))

    def add(self, table, leave_out_bad=False, conflicts=None, **choices):
        settlement = Settlement(leave_out_bad, conflicts)
        return apply_plan(self.connection, self.plan(table, **choices), settlement, "nurse").number

    def undo(self, number):
        undo = plan_undo(self.connection, number)
        apply_undo(self.connection, undo, "manager")
        return undo

    def rows(self, table):
        return self.connection.execute(select(schema.metadata.tables[table])).all()

    def patients(self, *fields):
        return sorted(
            tuple(getattr(each, name) for name in fields) for each in self.rows("patients")
        )

    def scores(self, *fields):
        codes = dict(self.patients("id", "code"))
        current = (each for each in self.rows("visits") if not each.withdrawn_at)
        return sorted(
            (codes[each.patient_id], *(getattr(each, name) for name in fields or ["score"]))
            for each in current
        )


@pytest.fixture
def clinic(tmp_path):
    with closing(Store(tmp_path / "store")) as store, store.writing() as connection:
        yield Clinic(connection, tmp_path)
