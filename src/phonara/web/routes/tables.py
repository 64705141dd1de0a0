"""Tables that staff bring: to import into the store, or to evaluate."""

from typing import Any

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

import phonara
from phonara.clinic.importing import import_table
from phonara.cohort.roles import Role
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, count_people
from phonara.models.catalogue import CATALOGUE
from phonara.web.evaluations import Job
from phonara.web.site import (
    Site,
    TheSite,
    Typed,
    day,
    file_name,
    found,
    go_to,
    number,
    page,
    save_upload,
)

router = APIRouter()

_REPORTS_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


@router.get("/import")
def import_page(request: Request) -> Response:
    return page(request, "import.html", done=None)


@router.post("/import")
def import_(
    request: Request,
    site: TheSite,
    table: UploadFile,
    target: Typed = "",
    scale: Typed = "",
    day_zero: Typed = "",
    person: Typed = "",
    dates: Typed = "",
) -> Response:
    typed = {
        "target": target,
        "scale": scale,
        "day_zero": day_zero,
        "person": person,
        "dates": dates,
    }
    with site.store.scratch() as folder:
        path = save_upload(table, folder / file_name(table))
        try:
            if bool(target.strip()) != bool(scale):
                raise PhonaraError("To import scores, name their column and choose their scale.")
            zero = day(day_zero, "Day 0") if day_zero else None
            cohort = phonara.read(path, person=person.strip() or None, dates=dates or None)  # type: ignore[arg-type]
            with site.store.writing() as connection:
                done = import_table(
                    connection,
                    cohort,
                    request.state.session.staff_name,
                    target.strip(),
                    scale,
                    zero,
                )
        except PhonaraError as error:
            return page(
                request,
                "import.html",
                400,
                done=None,
                typed=typed,
                error=str(error).replace(str(path), path.name),
            )
    site.monitor.everyone()
    return page(request, "import.html", done=done)


@router.get("/evaluate")
def evaluate_page(request: Request, site: TheSite) -> Response:
    return page(request, "evaluate.html", jobs=list(site.evaluations.jobs.values()))


@router.post("/evaluate")
def drop_table(
    request: Request,
    site: TheSite,
    table: UploadFile,
    person: Typed = "",
    one_row_per_person: Typed = "",
) -> Response:
    job = site.evaluations.add(file_name(table))
    job.reading = {"person": person.strip() or None, "one_row_per_person": bool(one_row_per_person)}
    try:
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
    return go_to(f"/evaluate/{job.key}")


def _job(site: Site, key: str) -> Job:
    return found(site.evaluations.jobs.get(key))


@router.get("/evaluate/{key}")
def job_page(request: Request, site: TheSite, key: str) -> Response:
    job = _job(site, key)
    return page(request, "job.html", job=job, state=job.state(), models=list(CATALOGUE))


@router.post("/evaluate/{key}")
def start(
    site: TheSite,
    key: str,
    target: Typed,
    above: Typed = "",
    positive: Typed = "",
    model: Typed = "",
) -> Response:
    question = {
        "target": target,
        "above": number(above, "The threshold") if above.strip() else None,
        "positive": positive.strip() or None,
        "models": [model] if model else None,
    }
    site.evaluations.start(_job(site, key), question)
    return go_to(f"/evaluate/{key}")


@router.get("/evaluate/{key}/state")
def state(site: TheSite, key: str) -> dict[str, Any]:
    return _job(site, key).state()


@router.get("/evaluate/{key}/report")
def report(site: TheSite, key: str, download: bool = False) -> Response:
    job = _job(site, key)
    content = found(job.report.read_bytes() if job.state()["stage"] == "done" else None)
    saving = {"Content-Disposition": 'attachment; filename="report.html"'} if download else {}
    return HTMLResponse(content, headers={"Content-Security-Policy": _REPORTS_POLICY, **saving})


@router.post("/evaluate/{key}/delete")
def delete(site: TheSite, key: str) -> Response:
    site.evaluations.delete(key)
    return go_to("/evaluate")
