"""Store version 1. It is frozen as SQL, so that later changes to the schema cannot alter it."""

from alembic import op

revision, down_revision = "1", None

_STATEMENTS = """
CREATE TABLE settings (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE staff (name TEXT NOT NULL PRIMARY KEY, password_hash TEXT NOT NULL);
CREATE TABLE sessions (
    token_hash TEXT NOT NULL PRIMARY KEY, staff_name TEXT NOT NULL, form_token TEXT NOT NULL,
    expires_at DATETIME NOT NULL,
    FOREIGN KEY(staff_name) REFERENCES staff (name) ON DELETE CASCADE
);
CREATE TABLE patients (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, code TEXT NOT NULL, code_key TEXT NOT NULL,
    name TEXT NOT NULL, birth_year INTEGER, sex TEXT, is_simulated BOOLEAN NOT NULL,
    link_hash TEXT, link_made_at DATETIME, reviewed_at DATETIME, revision INTEGER NOT NULL,
    UNIQUE (code_key), UNIQUE (link_hash)
);
CREATE TABLE consents (
    id INTEGER NOT NULL PRIMARY KEY, patient_id INTEGER NOT NULL, wording TEXT NOT NULL,
    agreed BOOLEAN NOT NULL, answered_at DATETIME NOT NULL,
    FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
CREATE TABLE visits (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, patient_id INTEGER NOT NULL, day DATE NOT NULL,
    scale TEXT NOT NULL, score FLOAT NOT NULL, medication TEXT NOT NULL,
    is_approximate BOOLEAN NOT NULL, entered_by TEXT NOT NULL, entered_at DATETIME NOT NULL,
    withdrawn_by TEXT, withdrawn_at DATETIME,
    FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
CREATE TABLE recordings (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, patient_id INTEGER NOT NULL,
    digest TEXT NOT NULL, recorded_at DATETIME NOT NULL, received_at DATETIME NOT NULL,
    source TEXT NOT NULL, device TEXT NOT NULL, medication TEXT NOT NULL, is_good BOOLEAN NOT NULL,
    reason TEXT NOT NULL, measures JSON NOT NULL,
    UNIQUE (patient_id, digest),
    FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
CREATE TABLE sounds (
    recording_id INTEGER NOT NULL PRIMARY KEY, content BLOB NOT NULL,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_consents_patient_id ON consents (patient_id);
CREATE INDEX ix_visits_patient_id ON visits (patient_id);
CREATE INDEX ix_recordings_patient_id ON recordings (patient_id);
CREATE INDEX ix_recordings_in_time ON recordings (patient_id, recorded_at)
"""


def upgrade() -> None:
    for statement in _STATEMENTS.split(";"):
        op.execute(statement)
