"""Adding, correcting and erasing a patient."""

from typing import Any

from fastapi import Request, Response

from phonara.clinic import patients
from phonara.cohort.columns import label_key
from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted
from phonara.web.forms import Done, staff_router
from phonara.web.site import By, CurrentSite, Form, FormText, Id, Site, page

router = staff_router()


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
        year = _year(typed["birth_year"].strip())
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
    done = "The details are saved." if patient else f"Patient {details.code} is added."
    return Done(f"/patients/{patient_id}", done)


def _year(text: str) -> int | None:
    if text and not (text.isdecimal() and len(text) == 4):
        raise PhonaraError(f"Give the year of birth in four digits, not as {quoted(text)}.")
    return int(text) if text else None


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
    site.monitor.forget(patient_id)
    site.searches.clear()
    site.uploads.clear()
    for key in list(site.evaluations.jobs):  # any of them may be an export with this patient in it
        site.evaluations.delete(key)
    done = f"Patient {patient.code} is erased."
    if not site.store.purge_log():
        done += " A backup in progress keeps traces on the disk until the server stops."
    return Done("/", done)
