"""Patients' private links, and their answers to the consent text."""

import secrets
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from phonara.clinic import audit
from phonara.clinic.access import token_hash
from phonara.clinic.changes import changing
from phonara.clinic.schema import consents, patients
from phonara.clinic.study import consent_wording


def make_link(connection: Connection, patient_id: int, by: str) -> str:
    """A new secret, which ends any earlier link. It cannot be looked up again."""
    token = secrets.token_hex(24)  # no - or _, which message apps cut from the end of an address
    with changing(connection, patient_id, by, "Made a link"):
        _set_link(connection, patient_id, token_hash(token), datetime.now())
    return token


def revoke_link(connection: Connection, patient_id: int, by: str) -> None:
    with changing(connection, patient_id, by, "Revoked the link"):
        _set_link(connection, patient_id, None, None)


def _set_link(
    connection: Connection, patient_id: int, hashed: str | None, made_at: datetime | None
) -> None:
    own = update(patients).filter_by(id=patient_id)
    connection.execute(own.values(link_hash=hashed, link_made_at=made_at, link_is_in_path=False))


def patient_with_link(connection: Connection, token: str, *, in_path: bool = False) -> int | None:
    """Proxies log paths, so only a link that was handed out as a path works as one."""
    own = select(patients.c.id).filter_by(link_hash=token_hash(token))
    return connection.scalar(own.filter_by(link_is_in_path=True) if in_path else own)


def answer_consent(connection: Connection, patient_id: int, agreed: bool) -> None:
    """Each answer is kept with the words that it was given to."""
    wording, last = consent_wording(connection), last_consent(connection, patient_id)
    if last and (last.wording, last.agreed) == (wording, agreed):
        return
    said = "yes" if agreed else "no"
    with changing(connection, patient_id, audit.PATIENT, "Answered the consent text", said):
        answer = {"wording": wording, "agreed": agreed, "answered_at": datetime.now()}
        connection.execute(insert(consents).values(patient_id=patient_id, **answer))


def last_consent(connection: Connection, patient_id: int) -> Any:
    own = select(consents).filter_by(patient_id=patient_id)
    return connection.execute(own.order_by(consents.c.id.desc()).limit(1)).first()


def has_consented(connection: Connection, patient_id: int) -> bool:
    """To the text as it now stands."""
    last = last_consent(connection, patient_id)
    return bool(last and last.agreed and last.wording == consent_wording(connection))
