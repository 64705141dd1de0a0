"""Authentication: staff, their passwords and their sessions. Only hashes of secrets are kept."""

import hashlib
import secrets
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, delete, insert, select

from phonara.clinic.schema import sessions, staff
from phonara.core.errors import PhonaraError
from phonara.core.prose import quoted
from phonara.core.spelling import command

SHORTEST_PASSWORD = 12
SESSION_LIFETIME = timedelta(hours=12)

_HASHER = PasswordHasher()


def new_token() -> str:
    return secrets.token_urlsafe(24)


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def staff_key(name: str) -> str:
    return name.strip().casefold()


def set_password(connection: Connection, name: str, password: str) -> None:
    """Add a member of staff, or give them a new password, which signs them out."""
    if not 0 < len(staff_key(name)) <= 64:
        raise PhonaraError("A name for signing in has 1 to 64 letters.")
    if len(password) < SHORTEST_PASSWORD:
        raise PhonaraError(
            f"A password needs {SHORTEST_PASSWORD} characters or more. A few words will do."
        )
    connection.execute(delete(staff).where(staff.c.name == staff_key(name)))
    connection.execute(
        insert(staff).values(name=staff_key(name), password_hash=_HASHER.hash(password))
    )


def remove_staff(connection: Connection, name: str) -> None:
    if not connection.execute(delete(staff).where(staff.c.name == staff_key(name))).rowcount:
        raise PhonaraError(
            f"There is no member of staff {quoted(name)}. {command('staff list')} names them."
        )


def staff_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(staff.c.name).order_by(staff.c.name)))


def is_password(connection: Connection, name: str, password: str) -> bool:
    """An unknown name takes as long, so that timing does not reveal who is staff."""
    stored = connection.scalar(select(staff.c.password_hash).where(staff.c.name == staff_key(name)))
    try:
        return _HASHER.verify(stored or _dummy_hash(), password) and stored is not None
    except VerificationError:
        return False


@cache
def _dummy_hash() -> str:
    return _HASHER.hash(new_token())


def start_session(connection: Connection, name: str) -> str:
    token, now = new_token(), datetime.now()
    connection.execute(delete(sessions).where(sessions.c.expires_at < now))
    connection.execute(
        insert(sessions).values(
            token_hash=token_hash(token),
            staff_name=staff_key(name),
            form_token=new_token(),
            expires_at=now + SESSION_LIFETIME,
        )
    )
    return token


def find_session(connection: Connection, token: str) -> Any:
    is_live = sessions.c.expires_at > datetime.now()
    return connection.execute(
        select(sessions).where(sessions.c.token_hash == token_hash(token), is_live)
    ).first()


def end_session(connection: Connection, token: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.token_hash == token_hash(token)))
