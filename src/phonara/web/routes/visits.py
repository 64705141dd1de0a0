"""Entering and correcting the scores of visits."""

from datetime import date
from typing import Any

from fastapi import Request, Response

from phonara.clinic import visits
from phonara.cohort.scales import MEDICATION, SCALES
from phonara.core.errors import PhonaraError
from phonara.core.prose import count
from phonara.web.forms import Done, staff_router
from phonara.web.site import By, CurrentSite, Form, Id, Site, day, found, number, page

router = staff_router("/patients/{patient_id}/visits")


def _entries(site: Site, patient_id: int) -> list[Any]:
    with site.store.reading() as connection:
        return [each for each in visits.visits_of(connection, patient_id) if not each.withdrawn_at]


@router.get("/new")
def new_visit(request: Request, site: CurrentSite, patient_id: Id, after: int = 0) -> Response:
    """`after` is an entry of the same visit, on another scale."""
    entries = _entries(site, patient_id)
    if same := next((each for each in entries if each.id == after), None):
        typed = {"day": same.day}
    else:
        typed = {"day": date.today(), "scale": entries[0].scale if entries else ""}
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
    here = f"/patients/{patient_id}"
    try:
        scored = _scores(typed)
        with site.store.writing() as connection:
            if visit_id is not None:
                is_new = visits.correct_visit(connection, patient_id, visit_id, scored[0], by)
                return Done(here, "The score is corrected." if is_new else "Nothing was changed.")
            visits.add_visits(connection, patient_id, scored, by)
            if typed["another"]:
                entry = visits.find_same_visit(connection, patient_id, scored[0])
                here += f"/visits/new?after={entry.id}"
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
    what = count(len(scored), "score is", "scores are")
    return Done(here, f"{what} saved: {SCALES[scored[0].scale].title}, on {scored[0].day}.")


def _scores(typed: dict[str, str]) -> list[visits.Visit]:
    """A new visit has a field for each state. A correction has one score, and its state."""
    fields = {state: typed[f"score_{state}"] for state in MEDICATION}
    given = [*fields.items(), (typed["medication"], typed["score"])]
    when = day(typed["day"], "The day")
    scored = [
        visits.Visit(when, typed["scale"], number(text, "A score"), state)
        for state, text in given
        if text.strip()
    ]
    if not scored:
        raise PhonaraError("Enter a score.")
    return scored
