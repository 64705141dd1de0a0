"""The staff's side of a patient's private link."""

from typing import Any

from fastapi import Request, Response
from sqlalchemy import Connection

from phonara.clinic import links
from phonara.web.forms import staff_router
from phonara.web.site import By, CurrentSite, Id, page, redirect

router = staff_router()


def link_section(connection: Connection, patient_id: int) -> dict[str, Any]:
    """What patient_link.html shows on the patient's page."""
    return {
        "consent": links.last_consent(connection, patient_id),
        "has_consented": links.has_consented(connection, patient_id),
    }


@router.post("/patients/{patient_id}/link")
def make_link(request: Request, site: CurrentSite, by: By, patient_id: Id) -> Response:
    with site.store.writing() as connection:
        token = links.make_link(connection, patient_id, by)
    address = f"{site.public_url or str(request.base_url).rstrip('/')}/r/{token}"
    return page(
        request,
        "link_made.html",
        patient=site.patient(patient_id),
        address=address,
        is_public=bool(site.public_url),
    )


@router.post("/patients/{patient_id}/revoke")
def revoke_link(site: CurrentSite, by: By, patient_id: Id) -> Response:
    with site.store.writing() as connection:
        links.revoke_link(connection, patient_id, by)
    return redirect(f"/patients/{patient_id}")
