"""Locks between the threads and processes that share a store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from phonara.core.errors import PhonaraError


class StoreBusy(PhonaraError):
    """Someone else holds a lock. The same request may work later."""


@contextmanager
def locked(file: Path, refusal: str, wait_s: float = 0) -> Iterator[None]:
    """SQLite's lock on an empty file works on every system, and ends with its process."""
    if not file.exists():  # on POSIX, opening and closing it would drop this process's lock
        file.touch(0o600)
    with closing(sqlite3.connect(file, timeout=wait_s, isolation_level=None)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise StoreBusy(refusal) from None
        yield
