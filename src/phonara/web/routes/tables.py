"""Tables that staff bring: to import into the store, or to evaluate."""

from typing import Any

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

import phonara
from phonara.clinic.importing import import_table
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, count_people
from phonara.core.spelling import spelled
from phonara.models.catalogue import CATALOGUE
from phonara.web.evaluations import Job
from phonara.web.site import (
    TEMPLATES,
    CurrentSite,
    Form,
    FormText,
    Site,
    day,
    file_name,
    found,
    number,
    page,
    redirect,
    save_upload,
)

router = APIRouter()

# Each page's labels, by the keyword that the field gives. Errors name the fields by these.
IMPORT_FIELDS = {
    "target": "Column of scores (optional)",
    "person": "Column of patients' codes",
    "dates": "Order of day and month",
    "day_zero": "Date of day 0",
}
EVALUATE_FIELDS = {
    "person": "Column of people",
    "one_row_per_person": "Every row is someone else",
    "target": "Outcome",
    "above": "Predict whether the score is above",
    "positive": "The class that counts as positive",
    "models": "Model",
}
TEMPLATES.globals |= {"import_fields": IMPORT_FIELDS, "evaluate_fields": EVALUATE_FIELDS}

_REPORTS_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


@router.get("/import")
def import_page(request: Request) -> Response:
    return page(request, "import.html", done=None)


@router.post("/import")
def import_(request: Request, site: CurrentSite, table: UploadFile, typed: Form) -> Response:
    target, scale, by = typed["target"].strip(), typed["scale"], request.state.session.staff_name
    with site.store.scratch() as folder, spelled(labels=IMPORT_FIELDS):
        path = save_upload(table, folder / file_name(table))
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
            return page(request, "import.html", 400, done=None, typed=typed, error=message)
    site.monitor.statuses()
    return page(request, "import.html", done=done)


@router.get("/evaluate")
def evaluate_page(request: Request, site: CurrentSite) -> Response:
    return page(request, "evaluate.html", jobs=list(site.evaluations.jobs.values()))


@router.post("/evaluate")
def drop_table(
    request: Request,
    site: CurrentSite,
    table: UploadFile,
    person: FormText = "",
    one_row_per_person: FormText = "",
) -> Response:
    job = site.evaluations.add(file_name(table))
    job.reading = {"person": person.strip() or None, "one_row_per_person": bool(one_row_per_person)}
    try:
        with spelled(labels=EVALUATE_FIELDS):
            cohort = phonara.read(save_upload(table, job.table), **job.reading)
    except PhonaraError as error:
        site.evaluations.delete(job.key)
        jobs = list(site.evaluations.jobs.values())
        return page(
            request,
            "evaluate.html",
            400,
            jobs=jobs,
            typed={"person": person},
            error=job.named(str(error)),
        )
    people = "people not named" if cohort.people is None else count_people(cohort.people)
    job.summary = (
        f"{count(cohort.rows, 'row')}, {people}, {count(len(cohort.measures), 'measure')}."
    )
    job.outcomes = [
        name for role in (Role.OUTCOME, Role.OTHER, Role.MEASURE) for name in cohort.columns(role)
    ]
    return redirect(f"/evaluate/{job.key}")


def _job(site: Site, key: str) -> Job:
    return found(site.evaluations.jobs.get(key))


@router.get("/evaluate/{key}")
def job_page(request: Request, site: CurrentSite, key: str) -> Response:
    job = _job(site, key)
    return page(request, "job.html", job=job, state=job.state(), models=list(CATALOGUE))


@router.post("/evaluate/{key}")
def start(
    site: CurrentSite,
    key: str,
    target: FormText,
    above: FormText = "",
    positive: FormText = "",
    model: FormText = "",
) -> Response:
    question = {
        "target": target,
        "above": number(above, "The threshold") if above.strip() else None,
        "positive": positive.strip() or None,
        "models": [model] if model else None,
    }
    with spelled(labels=EVALUATE_FIELDS):
        site.evaluations.start(_job(site, key), question)
    return redirect(f"/evaluate/{key}")


@router.get("/evaluate/{key}/state")
def state(site: CurrentSite, key: str) -> dict[str, Any]:
    return _job(site, key).state()


@router.get("/evaluate/{key}/report")
def report(site: CurrentSite, key: str, download: bool = False) -> Response:
    job = _job(site, key)
    content = found(job.report.read_bytes() if job.state()["stage"] == "done" else None)
    saving = {"Content-Disposition": 'attachment; filename="report.html"'} if download else {}
    return HTMLResponse(content, headers={"Content-Security-Policy": _REPORTS_POLICY, **saving})


@router.post("/evaluate/{key}/delete")
def delete(site: CurrentSite, key: str) -> Response:
    site.evaluations.delete(key)
    return redirect("/evaluate")
