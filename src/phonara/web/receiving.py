"""Receiving one recording: measured first, then stored, and only then acknowledged."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from fastapi import HTTPException, Request
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from phonara.clinic import audit
from phonara.clinic.recordings import Take, add_recording, find_same_recording
from phonara.core.errors import WorkerLost
from phonara.web import background
from phonara.web.site import Site

_MAX_UPLOAD_DELAY = timedelta(days=30)


async def receive(
    site: Site,
    patient_id: int,
    take: Take,
    content: bytes,
    by: str,
    check: Callable[[Connection], object],
) -> Any:
    """`check` raises if the recording may not be added. It runs in the storing transaction."""

    def known() -> Any:
        with site.store.reading() as connection:
            return find_same_recording(connection, patient_id, content)

    def keep(measured: dict[str, Any]) -> Any:
        with site.store.writing() as connection:
            check(connection)
            return add_recording(connection, patient_id, take, content, measured, by)

    if stored := await run_in_threadpool(known):
        return stored
    try:
        measured = await site.run_on_sound(content, background.measure)
    except WorkerLost:
        raise HTTPException(503, "It could not be measured just now. Send it again.") from None
    return await run_in_threadpool(keep, measured)


async def receive_from_recorder(
    request: Request,
    site: Site,
    patient_id: int,
    source: str,
    check: Callable[[Connection], object],
) -> dict[str, Any]:
    """The body is the sound, and headers say the rest. The answer is what the recorder shows."""
    headers = request.headers
    take = Take(
        _when(headers.get("x-age-s", "")),
        source,
        headers.get("x-device", ""),
        headers.get("x-medication", ""),
    )
    try:
        content = await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The recording did not arrive whole. Send it again.") from None
    by = audit.PATIENT if source == "link" else request.state.session.staff_name
    stored = await receive(site, patient_id, take, content, by, check)
    return {"good": stored.is_good, "advice": stored.reason}


def _when(age_s: str) -> datetime:
    """The recorder says how long ago, because a phone's clock may be wrong."""
    age = (
        timedelta(seconds=int(age_s))
        if age_s.isascii() and age_s.isdigit() and len(age_s) < 9
        else timedelta()
    )
    return (datetime.now() - min(age, _MAX_UPLOAD_DELAY)).replace(microsecond=0)
