"""The patient's private link. It shows nothing of them, and can only add."""

from datetime import datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool

from phonara.clinic import links, study
from phonara.clinic.access import token_hash
from phonara.clinic.recordings import sent_by_link
from phonara.web.receiving import receive_from_recorder
from phonara.web.site import CurrentSite, page, redirect

router = APIRouter()

DAILY_LIMIT = 50


def _owner(connection: Connection, token: str) -> int:
    if (patient_id := links.patient_with_link(connection, token)) is None:
        raise HTTPException(404, "This link no longer works. Ask the study's staff for a new one.")
    return patient_id


@router.get("/r/{token}")
def open_link(request: Request, site: CurrentSite, token: str, consent: bool = False) -> Response:
    with site.store.reading() as connection:
        patient_id = _owner(connection, token)
        if links.has_consented(connection, patient_id) and not consent:
            return page(request, "link_record.html", upload_to=f"/r/{token}/recordings")
        wording, last = (
            study.consent_wording(connection),
            links.last_consent(connection, patient_id),
        )
    has_refused = bool(last and not last.agreed) and not consent
    return page(
        request,
        "link_consent.html",
        wording=wording,
        version=token_hash(wording),
        has_refused=has_refused,
    )


@router.post("/r/{token}/consent")
def answer(
    site: CurrentSite, token: str, agreed: Annotated[bool, Form()], version: Annotated[str, Form()]
) -> Response:
    with site.store.writing() as connection:
        patient_id = _owner(connection, token)
        # A yes counts only for the words that were on the screen.
        if not agreed or version == token_hash(study.consent_wording(connection)):
            links.answer_consent(connection, patient_id, agreed)
    return redirect(f"/r/{token}")


@router.post("/r/{token}/recordings")
async def add(request: Request, site: CurrentSite, token: str) -> dict[str, Any]:
    def check(connection: Connection) -> int:
        patient_id = _owner(connection, token)
        if not links.has_consented(connection, patient_id):
            raise HTTPException(403, "Reload this page, and answer the question about taking part.")
        if sent_by_link(connection, patient_id, datetime.now() - timedelta(days=1)) >= DAILY_LIMIT:
            raise HTTPException(429, "That is enough recordings for one day. Thank you.")
        return patient_id

    def owner() -> int:
        with site.store.reading() as connection:
            return check(connection)

    return await receive_from_recorder(request, site, await run_in_threadpool(owner), "link", check)
