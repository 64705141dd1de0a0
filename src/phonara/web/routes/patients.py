"""The list of patients, and each one's page."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from phonara.clinic import patients
from phonara.clinic.recordings import recordings_of
from phonara.clinic.visits import visits_of
from phonara.cohort.columns import label_key
from phonara.core.errors import PhonaraError
from phonara.tracking.change import BASELINE_DAYS, DAYS_RUNNING, FALSE_ALARMS, WITHIN_DAYS
from phonara.tracking.state_space import FEWEST_OTHERS
from phonara.web.site import Id, Site, TheSite, Typed, found, go_to, number, page

router = APIRouter()

A_PAGE = 50

Page = Annotated[int, Query(alias="page", ge=1, le=10**6)]


@router.get("/")
def everyone(request: Request, site: TheSite, number_of_page: Page = 1) -> Response:
    return _listing(request, site, "", number_of_page)


@router.post("/")
def search(request: Request, site: TheSite, words: Typed = "") -> Response:
    """Posted, so that no name gets into an address."""
    return _listing(request, site, words, 1)


def _listing(request: Request, site: Site, words: str, number_of_page: int) -> Response:
    now, wanted = datetime.now(), label_key(words.strip())
    followed = site.monitor.everyone().values()
    rows = [
        (each, each.reasons(now))
        for each in followed
        if wanted in label_key(f"{each.patient.code} {each.patient.name}")
    ]
    rows.sort(key=lambda row: (not row[1], row[0].patient.code_key))
    return page(
        request,
        "patients.html",
        rows=rows[(number_of_page - 1) * A_PAGE :][:A_PAGE],
        total=len(rows),
        needing=sum(bool(reasons) for _, reasons in rows),
        number=number_of_page,
        has_more=number_of_page * A_PAGE < len(rows),
        typed={"words": words},
    )


@router.get("/patients/new")
def new_patient(request: Request) -> Response:
    return page(request, "patient_form.html", patient=None)


@router.post("/patients/new")
def add_patient(
    request: Request,
    site: TheSite,
    code: Typed = "",
    name: Typed = "",
    birth_year: Typed = "",
    sex: Typed = "",
) -> Response:
    return _save(
        request, site, None, {"code": code, "name": name, "birth_year": birth_year, "sex": sex}
    )


@router.get("/patients/{patient_id}/edit")
def edit_page(request: Request, site: TheSite, patient_id: Id) -> Response:
    patient = site.patient(patient_id)
    return page(request, "patient_form.html", patient=patient, typed=patient._asdict())


@router.post("/patients/{patient_id}/edit")
def edit(
    request: Request,
    site: TheSite,
    patient_id: Id,
    code: Typed = "",
    name: Typed = "",
    birth_year: Typed = "",
    sex: Typed = "",
) -> Response:
    return _save(
        request,
        site,
        site.patient(patient_id),
        {"code": code, "name": name, "birth_year": birth_year, "sex": sex},
    )


def _save(request: Request, site: Site, patient: Any, typed: dict[str, str]) -> Response:
    try:
        year = (
            int(number(typed["birth_year"], "The year of birth"))
            if typed["birth_year"].strip()
            else None
        )
        with site.store.writing() as connection:
            patient_id = patients.save_patient(
                connection,
                typed["code"],
                typed["name"],
                year,
                typed["sex"] or None,
                patient_id=patient and patient.id,
            )
    except PhonaraError as error:
        return page(
            request, "patient_form.html", 400, patient=patient, typed=typed, error=str(error)
        )
    return go_to(f"/patients/{patient_id}")


@router.get("/patients/{patient_id}")
def one_patient(
    request: Request, site: TheSite, patient_id: Id, number_of_page: Page = 1
) -> Response:
    followed, voice, by_scale = found(site.monitor.outlooks(patient_id))
    with site.store.reading() as connection:
        return page(
            request,
            "patient.html",
            patient=followed.patient,
            followed=followed,
            reasons=followed.reasons(datetime.now()),
            voice=voice,
            by_scale=by_scale,
            visits=visits_of(connection, patient_id),
            recordings=recordings_of(connection, patient_id, (number_of_page - 1) * A_PAGE, A_PAGE),
            consent=patients.last_consent(connection, patient_id),
            has_consented=patients.has_consented(connection, patient_id),
            number=number_of_page,
            has_more=number_of_page * A_PAGE < followed.recordings,
            fewest_others=FEWEST_OTHERS,
            rule={
                "days": BASELINE_DAYS + DAYS_RUNNING,
                "rate": FALSE_ALARMS,
                "within": WITHIN_DAYS,
            },
        )


@router.post("/patients/{patient_id}/seen")
def mark_seen(site: TheSite, patient_id: Id) -> Response:
    with site.store.writing() as connection:
        patients.touch(connection, patient_id, reviewed_at=datetime.now())
    return go_to(f"/patients/{patient_id}")


@router.post("/patients/{patient_id}/link")
def make_link(request: Request, site: TheSite, patient_id: Id) -> Response:
    with site.store.writing() as connection:
        token = patients.make_link(connection, patient_id)
    address = f"{site.public_url or str(request.base_url).rstrip('/')}/r/{token}"
    return page(
        request,
        "link_made.html",
        patient=site.patient(patient_id),
        address=address,
        is_public=bool(site.public_url),
    )


@router.post("/patients/{patient_id}/revoke")
def revoke_link(site: TheSite, patient_id: Id) -> Response:
    with site.store.writing() as connection:
        patients.revoke_link(connection, patient_id)
    return go_to(f"/patients/{patient_id}")


@router.get("/patients/{patient_id}/erase")
def erase_page(request: Request, site: TheSite, patient_id: Id) -> Response:
    return page(request, "erase.html", patient=site.patient(patient_id))


@router.post("/patients/{patient_id}/erase")
def erase(request: Request, site: TheSite, patient_id: Id, code: Typed = "") -> Response:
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
        patients.erase_patient(connection, patient_id)
    site.monitor.everyone()
    for key in list(site.evaluations.jobs):  # any of them may be an export with this patient in it
        site.evaluations.delete(key)
    if not site.store.purge_log():
        raise PhonaraError(
            "The patient is erased, but a backup in progress keeps traces on the disk until the "
            "server stops."
        )
    return go_to("/")
