"""Patients, their private links, and their answers to the consent text."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from phonara.clinic.access import new_token, token_hash
from phonara.clinic.schema import consents, patients, settings
from phonara.cohort.columns import label_key
from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted

SEXES = ("female", "male")
DEFAULT_CONSENT = """This page records your voice for a research study of Parkinson's disease.

The study's staff can listen to your recordings and measure them. They are kept with the study's \
other records of you. Nobody checks them as they arrive, so contact your doctor if you feel unwell.

Taking part is your choice. You can stop at any time, and ask the staff to erase your records."""


def save_patient(
    connection: Connection,
    code: str,
    name: str = "",
    birth_year: int | None = None,
    sex: str | None = None,
    *,
    patient_id: int | None = None,
    is_simulated: bool = False,
) -> int:
    """Add a patient, or with `patient_id` correct one."""
    code, name = code.strip(), name.strip()
    if not (0 < len(code) <= 64 and len(name) <= 200 and code.isprintable()):
        raise PhonaraError("A patient needs a study code of up to 64 letters; a name may have 200.")
    if birth_year is not None and not 1880 <= birth_year <= date.today().year:
        raise PhonaraError(f"{birth_year} is not a year of birth. Give four digits, as in 1952.")
    if sex is not None and sex not in SEXES:
        raise PhonaraError("Sex is female, male, or left out.")
    if (same := patient_with_code(connection, code)) and same.id != patient_id:
        raise PhonaraError(f"There is already a patient {quoted(same.code)}. Choose another code.")
    about = {
        "code": code,
        "code_key": label_key(code),
        "name": name,
        "birth_year": birth_year,
        "sex": sex,
    }
    if patient_id is not None:
        mark_changed(connection, patient_id, **about)
        return patient_id
    added = insert(patients).values(**about, is_simulated=is_simulated, revision=0)
    return int(connection.execute(added.returning(patients.c.id)).scalar_one())


def mark_changed(connection: Connection, patient_id: int, **changes: Any) -> None:
    """Raise the patient's revision, which invalidates their cached timeline."""
    changed = update(patients).where(patients.c.id == patient_id)
    if not connection.execute(changed.values(revision=patients.c.revision + 1, **changes)).rowcount:
        raise PhonaraError("That patient has been erased.")


def find_patient(connection: Connection, patient_id: int) -> Any:
    return connection.execute(select(patients).where(patients.c.id == patient_id)).first()


def patient_with_code(connection: Connection, code: str) -> Any:
    return connection.execute(
        select(patients).where(patients.c.code_key == label_key(code.strip()))
    ).first()


def erase_patient(connection: Connection, patient_id: int) -> None:
    """Their visits, consents, recordings and sounds go with them. Then call `Store.purge_log`."""
    connection.execute(delete(patients).where(patients.c.id == patient_id))


def make_link(connection: Connection, patient_id: int) -> str:
    """A new secret, which ends any earlier link. It cannot be looked up again."""
    token = new_token()
    mark_changed(connection, patient_id, link_hash=token_hash(token), link_made_at=datetime.now())
    return token


def revoke_link(connection: Connection, patient_id: int) -> None:
    mark_changed(connection, patient_id, link_hash=None, link_made_at=None)


def patient_with_link(connection: Connection, token: str) -> int | None:
    return connection.scalar(select(patients.c.id).where(patients.c.link_hash == token_hash(token)))


def consent_wording(connection: Connection) -> str:
    return (
        connection.scalar(select(settings.c.value).where(settings.c.name == "consent"))
        or DEFAULT_CONSENT
    )


def set_consent_wording(connection: Connection, wording: str) -> None:
    wording = "\n".join(wording.strip().splitlines())
    if not 0 < len(wording) <= 20_000:
        raise PhonaraError("The consent text needs 1 to 20,000 letters.")
    connection.execute(
        insert(settings).prefix_with("OR REPLACE").values(name="consent", value=wording)
    )


def answer_consent(connection: Connection, patient_id: int, agreed: bool) -> None:
    """Each answer is kept with the words that it was given to."""
    wording, last = consent_wording(connection), last_consent(connection, patient_id)
    if not (last and (last.wording, last.agreed) == (wording, agreed)):
        mark_changed(connection, patient_id)
        answer = {"wording": wording, "agreed": agreed, "answered_at": datetime.now()}
        connection.execute(insert(consents).values(patient_id=patient_id, **answer))


def last_consent(connection: Connection, patient_id: int) -> Any:
    own = select(consents).where(consents.c.patient_id == patient_id)
    return connection.execute(own.order_by(consents.c.id.desc()).limit(1)).first()


def has_consented(connection: Connection, patient_id: int) -> bool:
    """To the text as it now stands."""
    last = last_consent(connection, patient_id)
    return bool(last and last.agreed and last.wording == consent_wording(connection))
