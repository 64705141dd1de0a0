"""Staff's recordings: making or uploading one, and each one's sound, picture and measures."""

from datetime import date, datetime, time
from typing import Any

from fastapi import Request, Response, UploadFile
from starlette.concurrency import run_in_threadpool

from phonara.clinic import recordings, schema
from phonara.clinic.exporting import recording_table
from phonara.clinic.visits import EARLIEST_DAY
from phonara.core.errors import PhonaraError
from phonara.tasks.vowel import TASK as VOWEL
from phonara.tracking.timelines import is_own_recipe, without_ambiguous_unit
from phonara.web import background
from phonara.web.forms import staff_router
from phonara.web.receiving import receive, receive_from_recorder
from phonara.web.site import (
    By,
    CurrentSite,
    FormText,
    Id,
    Site,
    TemporaryFileResponse,
    day,
    found,
    page,
    redirect,
)
from phonara.workflows.clinic import estimate

router = staff_router()


@router.get("/patients/{patient_id}/record")
def record_page(request: Request, site: CurrentSite, patient_id: Id) -> Response:
    return page(
        request,
        "record.html",
        patient=site.patient(patient_id),
        upload_to=f"/patients/{patient_id}/recordings",
    )


@router.post("/patients/{patient_id}/recordings")
async def add(request: Request, site: CurrentSite, patient_id: Id) -> dict[str, Any]:
    await run_in_threadpool(site.patient, patient_id)
    return await receive_from_recorder(request, site, patient_id, "staff", lambda _: None)


@router.get("/patients/{patient_id}/upload")
def upload_page(request: Request, site: CurrentSite, patient_id: Id) -> Response:
    return page(
        request, "upload.html", patient=site.patient(patient_id), typed={"made_on": date.today()}
    )


@router.post("/patients/{patient_id}/upload")
async def upload(
    request: Request,
    site: CurrentSite,
    patient_id: Id,
    by: By,
    files: list[UploadFile],
    made_on: FormText = "",
    device: FormText = "",
    medication: FormText = "",
) -> Response:
    patient = await run_in_threadpool(site.patient, patient_id)
    try:
        if not EARLIEST_DAY <= (when := day(made_on, "The day")) <= date.today():
            raise PhonaraError(f"A recording cannot have been made on {when}. Check the date.")
        take = recordings.Take(datetime.combine(when, time()), "staff", device, medication)
        if not all(each.size for each in files):
            raise PhonaraError("Choose a recording. An empty file cannot be one.")
    except PhonaraError as error:
        typed = {"made_on": made_on, "device": device, "medication": medication}
        return page(request, "upload.html", 400, patient=patient, typed=typed, error=str(error))
    stored = [
        await receive(site, patient_id, take, await each.read(), by, lambda _: None)
        for each in files
    ]
    return redirect(
        f"/recordings/{stored[0].id}" if len(stored) == 1 else f"/patients/{patient_id}#recordings"
    )


@router.get("/recordings/{recording_id}")
def one_recording(request: Request, site: CurrentSite, recording_id: Id) -> Response:
    with site.store.reading() as connection:
        recording = found(recordings.find_recording(connection, recording_id))
        table = (
            recording_table(connection, schema.recordings.c.id == recording_id)
            if site.model
            else None
        )
    answer, refusal = None, ""
    if site.model and table is not None:
        try:
            answer = estimate(site.model, table).iloc[0].dropna().to_dict()
        except PhonaraError as error:
            refusal = str(error)
    measures = [each for each in VOWEL.known_measures if each.name in recording.measures]
    patient = site.patient(recording.patient_id)
    if not (is_own_recipe(recording.measures.get("recipe")) or patient.is_simulated):
        measures = list(map(without_ambiguous_unit, measures))
    return page(
        request,
        "recording.html",
        patient=patient,
        recording=recording,
        measures=measures,
        model=site.model,
        answer=answer,
        refusal=refusal,
    )


def _stored(site: Site, recording_id: int) -> tuple[Any, bytes]:
    with site.store.reading() as connection:
        return found(recordings.find_recording(connection, recording_id)), found(
            recordings.sound_of(connection, recording_id)
        )


@router.get("/recordings/{recording_id}/sound.wav")
async def sound(site: CurrentSite, recording_id: Id) -> Response:
    _, content = await run_in_threadpool(_stored, site, recording_id)
    wav = found(await site.run_on_sound(content, background.as_wav))
    # Players ask for ranges, which only a file's response serves.
    return TemporaryFileResponse(
        site.store, lambda path: path.write_bytes(wav), media_type="audio/wav"
    )


@router.get("/recordings/{recording_id}/picture.jpg")
async def picture(site: CurrentSite, recording_id: Id) -> Response:
    recording, content = await run_in_threadpool(_stored, site, recording_id)
    return Response(
        found(await site.run_on_sound(content, background.picture, recording.measures)),
        media_type="image/jpeg",
    )


@router.post("/recordings/{recording_id}/delete")
def delete(site: CurrentSite, by: By, recording_id: Id, is_sure: FormText = "") -> Response:
    if not is_sure:
        raise PhonaraError("Tick the box to delete the recording. Nothing was deleted.")
    with site.store.writing() as connection:
        recording = found(recordings.find_recording(connection, recording_id))
        recordings.delete_recording(connection, recording, by)
    site.store.purge_log()
    return redirect(f"/patients/{recording.patient_id}")
