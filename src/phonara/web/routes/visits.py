"""Entering and correcting the scores of visits."""

from datetime import date
from typing import Any

from fastapi import Request, Response

from phonara.clinic import visits
from phonara.core.errors import PhonaraError
from phonara.web.forms import Done, staff_router
from phonara.web.site import By, CurrentSite, Form, Id, Site, day, found, number, page

router = staff_router("/patients/{patient_id}/visits")


def _entries(site: Site, patient_id: int) -> list[Any]:
    with site.store.reading() as connection:
        return [each for each in visits.visits_of(connection, patient_id) if not each.withdrawn_at]


@router.get("/new")
def new_visit(request: Request, site: CurrentSite, patient_id: Id) -> Response:
    scale = next((each.scale for each in _entries(site, patient_id)), "")
    typed = {"day": date.today(), "scale": scale}
    return page(
        request, "visit_form.html", patient=site.patient(patient_id), visit_id=None, typed=typed
    )


@router.post("/new")
def add(request: Request, site: CurrentSite, patient_id: Id, typed: Form) -> Response:
    return _save(request, site, patient_id, None, typed)


@router.get("/{visit_id}")
def correction_page(request: Request, site: CurrentSite, patient_id: Id, visit_id: Id) -> Response:
    entry = found(next((each for each in _entries(site, patient_id) if each.id == visit_id), None))
    typed = entry._asdict() | {"score": f"{entry.score:g}"}
    return page(
        request, "visit_form.html", patient=site.patient(patient_id), visit_id=visit_id, typed=typed
    )


@router.post("/{visit_id}")
def correct(
    request: Request, site: CurrentSite, patient_id: Id, visit_id: Id, typed: Form
) -> Response:
    return _save(request, site, patient_id, visit_id, typed)


@router.post("/{visit_id}/withdraw")
def withdraw(site: CurrentSite, by: By, patient_id: Id, visit_id: Id) -> Response:
    with site.store.writing() as connection:
        visits.correct_visit(connection, patient_id, visit_id, None, by)
    return Done(f"/patients/{patient_id}", "The score is withdrawn.")


def _save(
    request: Request, site: Site, patient_id: int, visit_id: int | None, typed: dict[str, str]
) -> Response:
    patient, by = site.patient(patient_id), request.state.session.staff_name
    try:
        visit = visits.Visit(
            day(typed["day"], "The day"),
            typed["scale"],
            number(typed["score"], "The score"),
            typed["medication"],
        )
        with site.store.writing() as connection:
            if visit_id is None:
                visits.add_visit(connection, patient_id, visit, by)
            else:
                visits.correct_visit(connection, patient_id, visit_id, visit, by)
    except PhonaraError as error:
        return page(
            request,
            "visit_form.html",
            400,
            patient=patient,
            visit_id=visit_id,
            typed=typed,
            error=str(error),
        )
    return Done(f"/patients/{patient_id}", "The score is saved.")
