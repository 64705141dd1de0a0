"""The tables as they are now. A change here needs a migration: see docs/store.md."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()


def _patient_key() -> Column[int]:
    return Column(
        "patient_id", ForeignKey("patients.id", ondelete="CASCADE"), nullable=False, index=True
    )


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

staff = Table(
    "staff",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("staff_name", ForeignKey("staff.name", ondelete="CASCADE"), nullable=False),
    Column("form_token", Text, nullable=False),
    Column("expires_at", DateTime, nullable=False),
)

# Ids are never used again, so that an old address cannot lead to another patient.
patients = Table(
    "patients",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("code", Text, nullable=False),
    Column("code_key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("birth_year", Integer),
    Column("sex", Text),
    Column("is_simulated", Boolean, nullable=False),
    Column("link_hash", Text, unique=True),
    Column("link_made_at", DateTime),
    Column("reviewed_at", DateTime),
    Column("revision", Integer, nullable=False),
    sqlite_autoincrement=True,
)

consents = Table(
    "consents",
    metadata,
    Column("id", Integer, primary_key=True),
    _patient_key(),
    Column("wording", Text, nullable=False),
    Column("agreed", Boolean, nullable=False),
    Column("answered_at", DateTime, nullable=False),
)

# A corrected visit stays, marked as withdrawn.
visits = Table(
    "visits",
    metadata,
    Column("id", Integer, primary_key=True),
    _patient_key(),
    Column("day", Date, nullable=False),
    Column("scale", Text, nullable=False),
    Column("score", Float, nullable=False),
    Column("medication", Text, nullable=False),
    Column("is_approximate", Boolean, nullable=False),
    Column("entered_by", Text, nullable=False),
    Column("entered_at", DateTime, nullable=False),
    Column("withdrawn_by", Text),
    Column("withdrawn_at", DateTime),
    sqlite_autoincrement=True,
)

recordings = Table(
    "recordings",
    metadata,
    Column("id", Integer, primary_key=True),
    _patient_key(),
    Column("digest", Text, nullable=False),
    Column("recorded_at", DateTime, nullable=False),
    Column("received_at", DateTime, nullable=False),
    Column("source", Text, nullable=False),
    Column("device", Text, nullable=False),
    Column("medication", Text, nullable=False),
    Column("is_good", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Column("measures", JSON, nullable=False),
    UniqueConstraint("patient_id", "digest"),
    Index("ix_recordings_in_time", "patient_id", "recorded_at"),
    sqlite_autoincrement=True,
)

sounds = Table(
    "sounds",
    metadata,
    Column("recording_id", ForeignKey("recordings.id", ondelete="CASCADE"), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
