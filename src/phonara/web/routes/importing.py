"""Importing a table into the store."""

from typing import Any

from fastapi import Request, Response, UploadFile

import phonara
from phonara.clinic.importing import import_table
from phonara.core.errors import PhonaraError
from phonara.core.spelling import spelled
from phonara.web.forms import staff_router
from phonara.web.site import CurrentSite, Form, day, page, save_upload

router = staff_router()

# The page's labels, by the keyword that each field gives. Errors name the fields by these.
FIELDS = {
    "target": "Column of scores (optional)",
    "person": "Column of patients' codes",
    "dates": "Order of day and month",
    "day_zero": "Date of day 0",
}


@router.get("/import")
def import_page(request: Request) -> Response:
    return page(request, "import.html", fields=FIELDS, done=None)


@router.post("/import")
def import_(request: Request, site: CurrentSite, table: UploadFile, typed: Form) -> Response:
    target, scale, by = typed["target"].strip(), typed["scale"], request.state.session.staff_name
    with site.store.scratch() as folder, spelled(labels=FIELDS):
        path = save_upload(table, folder)
        try:
            if bool(target) != bool(scale):
                raise PhonaraError("To import scores, name their column and choose their scale.")
            zero = day(typed["day_zero"], "Day 0") if typed["day_zero"] else None
            reading: dict[str, Any] = {
                name: typed[name].strip() or None for name in ("person", "dates")
            }
            cohort = phonara.read(path, **reading)
            with site.store.writing() as connection:
                done = import_table(connection, cohort, by, target, scale, zero)
        except PhonaraError as error:
            message = str(error).replace(str(path), path.name)
            return page(
                request, "import.html", 400, fields=FIELDS, done=None, typed=typed, error=message
            )
    site.monitor.statuses()
    return page(request, "import.html", fields=FIELDS, done=done)
