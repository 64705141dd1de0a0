"""Opening the store, its transactions, and copying it out and back."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DatabaseError

from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike, check_outputs, make_folder, replacing
from phonara.core.spelling import option

FILE_NAME = "phonara.sqlite"

_SCRATCH, _LOCK = "phonara-scratch", "phonara-server.lock"
_BUSY_TIMEOUT_S = 60
# A commit is on the disk before it is acknowledged, and what is deleted is overwritten.
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


class Store:
    """Files that only their owner can read. An older store is upgraded as it is opened."""

    def __init__(self, folder: PathLike, *, create: bool = True) -> None:
        self.folder, self.file = Path(folder), Path(folder) / FILE_NAME
        if not self.file.is_file():
            if not create:
                raise PhonaraError(
                    f"There is no store in {folder}. Give its folder with {option('store')}."
                )
            _make_private_folder(self.folder)
            self.file.touch(0o600)
        self.is_read_only = not all(os.access(each, os.W_OK) for each in (self.folder, self.file))
        self._address = self.file.resolve().as_uri()
        if self.is_read_only:
            # With no log, SQLite would want to make one, unless told that nothing can change.
            has_log = Path(f"{self.file}-wal").exists()
            self._address += "?mode=ro" if has_log else "?immutable=1"
        else:
            with suppress(PermissionError):  # only its owner can
                self.file.chmod(0o600)
        self._engine = _open(self._address, str(self.file))

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view."""
        return self._engine.begin()

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing, and one writer at a time."""
        self._check_writable()
        return self._engine.execution_options(writes=True).begin()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder, as private as the store."""
        (self.folder / _SCRATCH).mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=self.folder / _SCRATCH, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Held by the one server, which may then clear away what a killed one left."""
        self._check_writable()
        (self.folder / _LOCK).touch(0o600)
        # SQLite's lock works on every system, and ends with its process.
        with closing(sqlite3.connect(self.folder / _LOCK, timeout=0, isolation_level=None)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise PhonaraError(
                    f"Another server is using {self.folder}. Stop it, or give another "
                    f"{option('store')}."
                ) from None
            shutil.rmtree(self.folder / _SCRATCH, ignore_errors=True)
            yield

    def _check_writable(self) -> None:
        if self.is_read_only:
            raise PhonaraError(
                f"{self.folder} is read-only. Only its export and backup work; restore a backup "
                "elsewhere to change it."
            )

    def purge_log(self) -> bool:
        """Empty the write-ahead log of deleted rows. False if a long read was in the way."""
        with closing(sqlite3.connect(self.file, timeout=_BUSY_TIMEOUT_S)) as database:
            return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def back_up(self, path: PathLike) -> None:
        """One file with everything but the sign-ins, consistent even while the server runs."""
        check_outputs([path], list(self.folder.glob(f"{FILE_NAME}*")))
        with replacing(path, private=True) as draft, closing(sqlite3.connect(draft)) as copy:
            try:
                with closing(
                    sqlite3.connect(self._address, timeout=_BUSY_TIMEOUT_S, uri=True)
                ) as database:
                    copy.execute("PRAGMA journal_mode=OFF")  # a draft needs no rollback
                    database.backup(copy)
                copy.executescript(
                    "PRAGMA journal_mode=OFF; PRAGMA secure_delete=ON; DELETE FROM sessions;"
                )
            except sqlite3.OperationalError as error:
                raise PhonaraError(f"Cannot write {path}: {error}. Choose another place.") from None

    def close(self) -> None:
        self._engine.dispose()


def restore(backup: PathLike, folder: PathLike) -> None:
    """Make a new store from a backup. It never replaces one."""
    target = Path(folder) / FILE_NAME
    if not Path(backup).is_file():
        raise PhonaraError(f"There is no file {backup}. Check the name.")
    if target.exists():
        raise PhonaraError(
            f"{folder} already holds a store. Restore into a new folder with {option('store')}."
        )
    _make_private_folder(Path(folder))
    with replacing(target, private=True) as draft:
        shutil.copyfile(backup, draft)
        try:
            with closing(sqlite3.connect(draft)) as copy:
                is_whole = copy.execute("PRAGMA integrity_check").fetchone() == ("ok",)
                is_whole &= bool(
                    copy.execute(
                        "SELECT 1 FROM alembic_version, (SELECT count(code_key) FROM patients)"
                    ).fetchone()
                )
        except sqlite3.DatabaseError:
            is_whole = False
        if not is_whole:
            raise PhonaraError(f"{backup} is damaged, or is not a Phonara backup. Copy it again.")
        _open(draft.as_uri(), str(backup)).dispose()


def _make_private_folder(folder: Path) -> None:
    make_folder(folder)
    if not any(folder.iterdir()):  # a folder that holds other things keeps its permissions
        folder.chmod(0o700)


def _open(address: str, source: str) -> Engine:
    # Errors must not repeat the values of a statement: they are patients' data.
    engine = create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(
            address, timeout=_BUSY_TIMEOUT_S, check_same_thread=False, uri=True
        ),
        poolclass=QueuePool,
        hide_parameters=True,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def prepare(database: sqlite3.Connection, _: Any) -> None:
        database.isolation_level = None  # transactions begin below, and cover migrations too
        for pragma in _PRAGMAS:
            database.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
        )

    config = Config()
    config.set_main_option("script_location", f"{__package__}:migrations")
    try:
        with engine.execution_options(writes="?" not in address).begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except (CommandError, DatabaseError) as error:
        engine.dispose()
        if isinstance(error, CommandError):
            raise PhonaraError(
                f"{source} was written by a later Phonara. Upgrade Phonara."
            ) from None
        raise PhonaraError(f"{source} cannot be opened ({error.orig}). Restore a backup.") from None
    return engine
