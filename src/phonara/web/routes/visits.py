"""Entering and correcting the scores of visits."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from fastapi import Request, Response
from sqlalchemy import Connection

from phonara.clinic import visits
from phonara.clinic.patients import id_of_code
from phonara.cohort.scales import MEDICATION, SCALES
from phonara.core.errors import PhonaraError
from phonara.core.prose import count
from phonara.web.forms import Done, check_shown, query, refusal, staff_router, version
from phonara.web.site import By, CurrentSite, Form, Id, Site, day, number, page

router = staff_router("/patients/{patient_id}/visits")


@router.get("/new")
def new_visit(request: Request, site: CurrentSite, patient_id: Id, after: int = 0) -> Response:
    """`after` is an entry of the same visit, on another scale."""
    with site.store.reading() as connection:
        entries = [e for e in visits.visits_of(connection, patient_id) if not e.withdrawn_at]
    if same := next((each for each in entries if each.id == after), None):
        typed = {"day": same.day}
    else:
        typed = {"day": date.today(), "scale": entries[0].scale if entries else ""}
    return _form_page(request, site, patient_id, None, typed=typed)


@router.post("/new")
def add(request: Request, site: CurrentSite, by: By, patient_id: Id, typed: Form) -> Response:
    here = f"/patients/{patient_id}"
    try:
        with site.store.writing() as connection:
            scored = _scores(connection, patient_id, typed)
            visits.add_visits(connection, patient_id, scored, by)
            if typed["another"]:
                entry = visits.find_same_visit(connection, patient_id, scored[0])
                here += f"/visits/new?after={entry.id}"
    except PhonaraError as error:
        return _form_page(request, site, patient_id, None, **refusal(error, typed))
    what = count(len(scored), "score is", "scores are")
    return Done(here, f"{what} saved: {SCALES[scored[0].scale].title}, on {scored[0].day}.")


@router.get("/{visit_id}")
def correction_page(request: Request, site: CurrentSite, patient_id: Id, visit_id: Id) -> Response:
    return _form_page(request, site, patient_id, visit_id)


@router.post("/{visit_id}")
def correct(
    request: Request, site: CurrentSite, by: By, patient_id: Id, visit_id: Id, typed: Form
) -> Response:
    try:
        with site.store.writing() as connection:
            entries = visits.scored_with(connection, patient_id, visit_id)
            check_shown(typed, entries)
            owner = id_of_code(connection, typed["code"]) if typed["code"] else patient_id
            scored = _scores(connection, owner, typed, entries)
            is_changed = visits.correct_visits(connection, entries, owner, scored, by)
    except PhonaraError as error:
        return _form_page(request, site, patient_id, visit_id, **refusal(error, typed))
    done = (
        "corrected" if owner == patient_id else f"moved here from {site.patient(patient_id).code}"
    )
    notice = f"The visit is {done}." if is_changed else "Nothing was changed."
    return Done(f"/patients/{owner}", notice)


@router.post("/{visit_id}/withdraw")
def withdraw(site: CurrentSite, by: By, patient_id: Id, visit_id: Id, typed: Form) -> Response:
    with site.store.writing() as connection:
        entries = visits.scored_with(connection, patient_id, visit_id)
        check_shown(typed, entries)
        visits.correct_visits(connection, entries, patient_id, [], by)
    what = count(len(entries), "score is", "scores are")
    return Done(f"/patients/{patient_id}", f"{what} withdrawn.")


def _form_page(
    request: Request, site: Site, patient_id: int, visit_id: int | None, **more: Any
) -> Response:
    patient = site.patient(patient_id)
    if visit_id and "typed" not in more:
        with site.store.reading() as connection:
            entries = visits.scored_with(connection, patient_id, visit_id)
        more["typed"] = {
            **{f"score_{each.medication}": f"{each.score:g}" for each in entries},
            **{"day": entries[0].day, "scale": entries[0].scale},
            **{"code": patient.code, "shown": version(entries)},
        }
    return page(request, "visit_form.html", patient=patient, visit_id=visit_id, **more)


def _scores(
    connection: Connection, patient_id: int, typed: dict[str, str], replaced: Sequence[Any] = ()
) -> list[visits.Visit]:
    when = day(typed["day"], "The day")
    scored = [
        visits.Visit(when, typed["scale"], number(text, "A score"), state)
        for state in MEDICATION
        if (text := typed[f"score_{state}"].strip())
    ]
    if not scored:
        raise PhonaraError("Enter a score.")
    doubts = visits.doubts(connection, patient_id, scored, replaced)
    query(typed, doubts and [*doubts, "Correct the form, or tick the box and save again."])
    return scored
