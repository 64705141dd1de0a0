"""Store version 2: alerts, imports, the audit trail, and more of each patient and recording.

It only adds. Rebuilding a table would fire the foreign keys' cascades.
"""

import hashlib
import secrets

from alembic import op

revision, down_revision = "2", "1"

_STATEMENTS = """
CREATE TABLE imports (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, file_name TEXT NOT NULL, summary TEXT NOT NULL,
    changes JSON NOT NULL, imported_by TEXT NOT NULL, imported_at DATETIME NOT NULL,
    undone_by TEXT, undone_at DATETIME
);
CREATE TABLE earlier_measures (
    recording_id INTEGER NOT NULL, recipe TEXT NOT NULL, is_good BOOLEAN NOT NULL,
    reason TEXT NOT NULL, measures JSON NOT NULL, replaced_at DATETIME NOT NULL,
    PRIMARY KEY (recording_id, recipe),
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE TABLE removed_recordings (
    id INTEGER NOT NULL PRIMARY KEY, patient_id INTEGER NOT NULL, recorded_at DATETIME NOT NULL,
    task TEXT NOT NULL, item TEXT NOT NULL, medication TEXT NOT NULL, recording_id INTEGER,
    FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
CREATE TABLE replaced_values (
    id INTEGER NOT NULL PRIMARY KEY, import_id INTEGER, patient_id INTEGER NOT NULL,
    recording_id INTEGER, field TEXT NOT NULL, old JSON, new JSON,
    FOREIGN KEY(import_id) REFERENCES imports (id),
    FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_replaced_values_import_id ON replaced_values (import_id);
CREATE INDEX ix_replaced_values_patient_id ON replaced_values (patient_id);
CREATE INDEX ix_replaced_values_recording_id ON replaced_values (recording_id);
CREATE TABLE alerts (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, patient_id INTEGER NOT NULL, kind TEXT NOT NULL,
    "key" TEXT NOT NULL, day DATE NOT NULL, message TEXT NOT NULL, evidence JSON NOT NULL,
    rests_on JSON NOT NULL, raised_at DATETIME NOT NULL, superseded_by TEXT, superseded_at DATETIME,
    resolved_by TEXT, resolved_at DATETIME, note TEXT NOT NULL DEFAULT '',
    FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
CREATE TABLE audit_trail (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at DATETIME NOT NULL, "by" TEXT NOT NULL,
    action TEXT NOT NULL, patient_id INTEGER, detail TEXT NOT NULL
);
ALTER TABLE patients ADD COLUMN "group" TEXT NOT NULL DEFAULT '';
ALTER TABLE patients ADD COLUMN arm TEXT NOT NULL DEFAULT '';
ALTER TABLE patients ADD COLUMN link_is_in_path BOOLEAN NOT NULL DEFAULT '0';
ALTER TABLE patients ADD COLUMN import_id INTEGER REFERENCES imports (id);
ALTER TABLE visits ADD COLUMN import_id INTEGER REFERENCES imports (id);
ALTER TABLE recordings ADD COLUMN task TEXT NOT NULL DEFAULT 'vowel';
ALTER TABLE recordings ADD COLUMN item TEXT NOT NULL DEFAULT '';
ALTER TABLE recordings ADD COLUMN file_name TEXT NOT NULL DEFAULT '';
ALTER TABLE recordings ADD COLUMN time_zone TEXT NOT NULL DEFAULT '';
ALTER TABLE recordings ADD COLUMN import_id INTEGER REFERENCES imports (id);
CREATE INDEX ix_patients_import_id ON patients (import_id);
CREATE INDEX ix_visits_import_id ON visits (import_id);
CREATE INDEX ix_recordings_import_id ON recordings (import_id);
CREATE INDEX ix_recordings_digest ON recordings (digest);
CREATE INDEX ix_removed_recordings_patient_id ON removed_recordings (patient_id);
CREATE INDEX ix_alerts_patient_id ON alerts (patient_id);
CREATE INDEX ix_audit_trail_patient_id ON audit_trail (patient_id);
UPDATE patients SET link_is_in_path = link_hash IS NOT NULL
"""


def upgrade() -> None:
    for statement in _STATEMENTS.split(";"):
        op.execute(statement)
    # A read-only store is upgraded anew for each export, whose ids must stay the same. So the id
    # comes from what is random and already stored: the salts of the passwords.
    salted = op.get_bind().exec_driver_sql("SELECT min(password_hash) FROM staff").scalar()
    study_id = hashlib.sha256((salted or secrets.token_hex()).encode()).hexdigest()[:32]
    op.execute(f"INSERT INTO settings VALUES ('study_id', '{study_id}')")
