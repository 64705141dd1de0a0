"""The list of patients, and each one's page."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Query, Request, Response

from phonara.clinic import patients
from phonara.clinic.visits import visits_of
from phonara.cohort.columns import label_key
from phonara.core.errors import PhonaraError
from phonara.tracking.reliable_change import (
    BASELINE_DAYS,
    CONSECUTIVE_DAYS,
    FALSE_ALARM_RATE,
    WITHIN_DAYS,
)
from phonara.tracking.state_space import MIN_TRAINING_PEOPLE
from phonara.web.forms import Done, staff_router
from phonara.web.routes.patient_link import link_section
from phonara.web.routes.patient_recordings import recordings_section
from phonara.web.site import (
    By,
    CurrentSite,
    Form,
    FormText,
    Id,
    Site,
    found,
    number,
    page,
    redirect,
)

router = staff_router()

PAGE_SIZE = 50

Page = Annotated[int, Query(alias="page", ge=1, le=10**6)]


@router.get("/")
def list_patients(request: Request, site: CurrentSite, page_number: Page = 1) -> Response:
    return _listing(request, site, "", page_number)


@router.post("/")
def search(request: Request, site: CurrentSite, words: FormText = "") -> Response:
    """Posted, so that no name gets into an address."""
    return _listing(request, site, words, 1)


def _listing(request: Request, site: Site, words: str, page_number: int) -> Response:
    now, wanted = datetime.now(), label_key(words.strip())
    rows = [
        (each, each.open_alerts(now))
        for each in site.monitor.statuses().values()
        if wanted in label_key(f"{each.patient.code} {each.patient.name}")
    ]
    rows.sort(key=lambda row: (not row[1], row[0].patient.code_key))
    return page(
        request,
        "patients.html",
        rows=rows[(page_number - 1) * PAGE_SIZE :][:PAGE_SIZE],
        total=len(rows),
        needing=sum(bool(alerts) for _, alerts in rows),
        number=page_number,
        has_more=page_number * PAGE_SIZE < len(rows),
        typed={"words": words},
    )


@router.get("/patients/new")
def new_patient(request: Request) -> Response:
    return page(request, "patient_form.html", patient=None)


@router.post("/patients/new")
def add_patient(request: Request, site: CurrentSite, typed: Form) -> Response:
    return _save(request, site, None, typed)


@router.get("/patients/{patient_id}/edit")
def edit_page(request: Request, site: CurrentSite, patient_id: Id) -> Response:
    patient = site.patient(patient_id)
    return page(request, "patient_form.html", patient=patient, typed=patient._asdict())


@router.post("/patients/{patient_id}/edit")
def edit(request: Request, site: CurrentSite, patient_id: Id, typed: Form) -> Response:
    return _save(request, site, site.patient(patient_id), typed)


def _save(request: Request, site: Site, patient: Any, typed: dict[str, str]) -> Response:
    try:
        year = (
            int(number(typed["birth_year"], "The year of birth"))
            if typed["birth_year"].strip()
            else None
        )
        details = patients.Details(
            typed["code"], typed["name"], year, typed["sex"] or None, typed["group"], typed["arm"]
        )
        by = request.state.session.staff_name
        with site.store.writing() as connection:
            if patient:
                patients.edit_patient(connection, patient_id := patient.id, details, by)
            else:
                patient_id = patients.add_patient(connection, details, by)
    except PhonaraError as error:
        return page(
            request, "patient_form.html", 400, patient=patient, typed=typed, error=str(error)
        )
    return Done(f"/patients/{patient_id}", "The details are saved.")


@router.get("/patients/{patient_id}")
def one_patient(
    request: Request, site: CurrentSite, patient_id: Id, page_number: Page = 1
) -> Response:
    status, voice, by_scale = found(site.monitor.tracks(patient_id))
    with site.store.reading() as connection:
        return page(
            request,
            "patient.html",
            patient=status.patient,
            alerts=status.open_alerts(datetime.now()),
            voice=voice,
            by_scale=by_scale,
            visits=visits_of(connection, patient_id),
            **link_section(connection, patient_id),
            **recordings_section(connection, patient_id, page_number),
            min_training_people=MIN_TRAINING_PEOPLE,
            rule={
                "days": BASELINE_DAYS + CONSECUTIVE_DAYS,
                "rate": FALSE_ALARM_RATE,
                "within": WITHIN_DAYS,
            },
        )


@router.post("/patients/{patient_id}/seen")
def mark_seen(site: CurrentSite, patient_id: Id) -> Response:
    with site.store.writing() as connection:
        connection.exec_driver_sql(
            "UPDATE patients SET revision = revision + 1, reviewed_at = ? WHERE id = ?",
            (str(datetime.now()), patient_id),
        )
    return redirect(f"/patients/{patient_id}")


@router.get("/patients/{patient_id}/erase")
def erase_page(request: Request, site: CurrentSite, patient_id: Id) -> Response:
    return page(request, "erase.html", patient=site.patient(patient_id))


@router.post("/patients/{patient_id}/erase")
def erase(
    request: Request, site: CurrentSite, by: By, patient_id: Id, code: FormText = ""
) -> Response:
    patient = site.patient(patient_id)
    if label_key(code.strip()) != patient.code_key:
        return page(
            request,
            "erase.html",
            400,
            patient=patient,
            error="That is not this patient's code. Nothing was erased.",
        )
    with site.store.writing() as connection:
        patients.erase_patient(connection, patient_id, by)
    site.monitor.statuses()
    site.uploads.clear()
    for key in list(site.evaluations.jobs):  # any of them may be an export with this patient in it
        site.evaluations.delete(key)
    if not site.store.purge_log():
        raise PhonaraError(
            "The patient is erased, but a backup in progress keeps traces on the disk until the "
            "server stops."
        )
    return Done("/", "The patient is erased.")
