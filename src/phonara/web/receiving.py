"""Receiving one recording: measured first, then stored, and only then acknowledged."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import HTTPException, Request
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from phonara.clinic import audit
from phonara.clinic.clock import on_clock, time_zones
from phonara.clinic.recordings import AnothersSound, Take, add_recording, digest_of, find_sound
from phonara.core.errors import WorkerLost
from phonara.web.site import Site
from phonara.workflows.stored_sounds import measure_sound

_MAX_UPLOAD_DELAY = timedelta(days=30)
_UNUSABLE = "That recording could not be used. Please make a new one."


async def receive(
    site: Site,
    patient_id: int,
    take: Take,
    content: bytes,
    by: str,
    check: Callable[[Connection], object],
) -> tuple[Any, bool]:
    """The patient's recording of this sound, and whether it is new.

    `check` raises if it may not be added. It runs in the storing transaction.
    """

    def known() -> Any:
        with site.store.reading() as connection:
            same = find_sound(connection, patient_id, digest_of(content))
        return same if same and same.patient_id == patient_id else None

    def keep(measured: dict[str, Any]) -> Any:
        with site.store.writing() as connection:
            check(connection)
            return add_recording(connection, patient_id, take, content, measured, by)

    if stored := await run_in_threadpool(known):
        return stored, False
    return await run_in_threadpool(keep, await measure(site, content, take)), True


async def measure(site: Site, content: bytes, take: Take) -> dict[str, Any]:
    try:
        return await site.run_on_sound(content, measure_sound, take.task, take.item)
    except WorkerLost:
        raise HTTPException(503, "It could not be measured just now. Send it again.") from None


async def receive_from_recorder(
    request: Request,
    site: Site,
    patient_id: int,
    source: str,
    check: Callable[[Connection], object],
) -> dict[str, Any]:
    """The body is the sound, and headers say the rest. The answer is what the recorder shows."""
    headers = request.headers
    # A zone that is not known here must not cost a recording.
    zone = sent if (sent := headers.get("x-time-zone", "")) in time_zones() else ""
    take = Take(
        on_clock(_when(headers.get("x-age-s", "")), zone),
        source,
        headers.get("x-device", ""),
        headers.get("x-medication", ""),
        time_zone=zone,
    )
    try:
        content = await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The recording did not arrive whole. Send it again.") from None
    by = audit.PATIENT if source == "link" else request.state.session.staff_name
    try:
        stored, _ = await receive(site, patient_id, take, content, by, check)
    except AnothersSound as error:
        return {"good": False, "advice": _UNUSABLE if source == "link" else str(error)}
    return {"good": stored.is_good, "advice": stored.reason}


def _when(age_s: str) -> datetime:
    """The recorder says how long ago, because a phone's clock may be wrong."""
    age = (
        timedelta(seconds=int(age_s))
        if age_s.isascii() and age_s.isdigit() and len(age_s) < 9
        else timedelta()
    )
    return datetime.now(UTC) - min(age, _MAX_UPLOAD_DELAY)
