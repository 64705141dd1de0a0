"""The store's sounds, with BIDS names and the sheets that `measure` and `track` read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

from sqlalchemy import select

from phonara.clinic import exporting
from phonara.clinic.database import Store
from phonara.clinic.schema import recordings, sounds
from phonara.core.files import csv_text, replacing, replacing_folder
from phonara.core.prose import count
from phonara.workflows.stored_sounds import Runner, on_sounds


@dataclass(frozen=True)
class SoundsWritten:
    written: int
    unreadable: int

    def __str__(self) -> str:
        left = f"; left out {count(self.unreadable, 'file')} with no sound that can be read"
        return count(self.written, "sound") + (left if self.unreadable else "")


def write_sounds(store: Store, path: Path, run: Runner, as_zip: bool) -> SoundsWritten:
    """As a zip file, or a new folder. Only their owner can read either."""
    if as_zip:
        with replacing(path, private=True) as draft, ZipFile(draft, "w") as archive:
            # A ZipInfo's permissions are the owner's alone.
            return _write(store, run, lambda name, held: archive.writestr(ZipInfo(name), held))
    with replacing_folder(path) as folder:

        def save(name: str, content: bytes) -> None:
            for parent in reversed(Path(name).parents):
                (folder / parent).mkdir(0o700, exist_ok=True)
            (folder / name).touch(0o600)
            (folder / name).write_bytes(content)

        return _write(store, run, save)


def _write(store: Store, run: Runner, save: Callable[[str, bytes], object]) -> SoundsWritten:
    from phonara.voice.untag import without_tags

    with store.reading() as connection:
        has_sound = recordings.c.id.in_(select(sounds.c.recording_id))
        sheet = exporting.sound_sheet(connection, has_sound)
        visits, patients = exporting.visit_export(connection), exporting.patient_table(connection)
    labels = dict(zip(patients["code"], map(_label, patients["code"], patients["id"]), strict=True))
    results = on_sounds(store, run, "Exporting", without_tags, [(each,) for each in sheet.index])
    names = {}
    for row, result in zip(sheet.itertuples(), results, strict=True):
        if result:
            content, ending = result
            names[row.Index] = _stem(labels[row.person], row) + ending
            save(names[row.Index], content)
    unreadable, sheet = len(sheet) - len(names), sheet.loc[list(names)]
    sheet.insert(0, "file", list(names.values()))
    save("participants.tsv", csv_text(sheet, "\t").encode())
    save("visits.csv", csv_text(visits).encode())
    return SoundsWritten(len(names), unreadable)


def _label(code: str, patient_id: int) -> str:
    """A code that is not all letters and digits gets the patient's number, to keep it distinct."""
    plain = re.sub("[^A-Za-z0-9]", "", code)
    return plain if plain == code else f"{plain}+{patient_id}"


def _stem(label: str, row: Any) -> str:
    person, session = f"sub-{label}", f"ses-{row.recorded_at:%Y%m%d}"
    return f"{person}/{session}/{person}_{session}_task-{row.task}_run-{row.Index}"
