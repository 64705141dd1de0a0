"""Recordings: the sound as it came, and its measures."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from phonara.clinic.alerts import recording_fact, supersede
from phonara.clinic.changes import changing
from phonara.clinic.schema import recordings, removed_recordings, sounds
from phonara.cohort.scales import MEDICATION
from phonara.core.errors import PhonaraError


@dataclass(frozen=True)
class Take:
    """What is known of a recording besides its sound."""

    recorded_at: datetime
    source: str
    """'link', 'staff' or 'import'."""
    device: str
    medication: str
    task: str = "vowel"
    item: str = ""
    file_name: str = ""
    time_zone: str = ""

    def __post_init__(self) -> None:
        if self.medication not in MEDICATION:
            raise PhonaraError("Say whether the medication is working.")

    def row(self, patient_id: int, digest: str, measured: Mapping[str, Any]) -> dict[str, Any]:
        known = {
            name: value for name, value in measured.items() if value is not None and value == value
        }
        return {
            "patient_id": patient_id,
            "digest": digest,
            "recorded_at": self.recorded_at,
            "received_at": datetime.now(),
            "source": self.source,
            "device": "".join(filter(str.isprintable, self.device)).strip()[:200],
            "medication": self.medication,
            "task": self.task,
            "item": self.item,
            "file_name": self.file_name,
            "time_zone": self.time_zone,
            "is_good": known.pop("quality") == "ok",
            "reason": known.pop("reason", ""),
            "measures": {name: value for name, value in known.items() if name != "recorded_at"},
        }


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def find_same_recording(connection: Connection, patient_id: int, content: bytes) -> Any:
    return connection.execute(
        select(recordings).filter_by(patient_id=patient_id, digest=digest_of(content))
    ).first()


def add_recording(
    connection: Connection,
    patient_id: int,
    take: Take,
    content: bytes,
    measured: Mapping[str, Any],
    by: str,
) -> Any:
    """The same sound is the same recording, however often it is sent."""
    if same := find_same_recording(connection, patient_id, content):
        return same
    with changing(connection, patient_id, by, "Added a recording", _described(take)):
        added = insert(recordings).values(take.row(patient_id, digest_of(content), measured))
        stored = connection.execute(added.returning(recordings)).one()
        connection.execute(insert(sounds).values(recording_id=stored.id, content=content))
    return stored


def find_recording(connection: Connection, recording_id: int) -> Any:
    return connection.execute(select(recordings).where(recordings.c.id == recording_id)).first()


def sound_of(connection: Connection, recording_id: int) -> bytes | None:
    return connection.scalar(select(sounds.c.content).where(sounds.c.recording_id == recording_id))


def delete_recording(connection: Connection, recording: Any, by: str) -> None:
    patient_id = recording.patient_id
    with changing(connection, patient_id, by, "Deleted a recording", _described(recording)):
        _vacate(connection, recording, by)
        connection.execute(delete(recordings).filter_by(id=recording.id))


def _vacate(connection: Connection, recording: Any, by: str) -> None:
    """Before a recording is deleted, or leaves its patient, time, task or state."""
    place = {c.name: getattr(recording, c.name) for c in removed_recordings.c if not c.primary_key}
    connection.execute(insert(removed_recordings), place)
    supersede(connection, recording.patient_id, [recording_fact(recording.id)], by)


def _described(take: Any) -> str:
    return f"{take.task} of {take.recorded_at:%Y-%m-%d %H:%M} ({take.medication})"


def recordings_of(connection: Connection, patient_id: int, start: int, most: int) -> list[Any]:
    """Latest first."""
    own = select(recordings).where(recordings.c.patient_id == patient_id)
    latest = own.order_by(recordings.c.recorded_at.desc(), recordings.c.id.desc())
    return list(connection.execute(latest.offset(start).limit(most)))


def sent_by_link(connection: Connection, patient_id: int, since: datetime) -> int:
    own = (
        select(func.count()).select_from(recordings).filter_by(patient_id=patient_id, source="link")
    )
    return connection.scalar(own.where(recordings.c.received_at > since)) or 0
