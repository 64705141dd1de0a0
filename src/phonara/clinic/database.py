"""Opening the store, its transactions, and copying it out and back."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from alembic.util import CommandError
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DatabaseError

from phonara.clinic import migrations
from phonara.clinic.locks import StoreBusy, locked
from phonara.core.errors import PhonaraError
from phonara.core.files import PathLike, check_outputs, make_folder, replacing
from phonara.core.spelling import option

FILE_NAME = "phonara.sqlite"

_SCRATCH, _SERVER_LOCK, _WRITER_LOCK = (
    "phonara-scratch",
    "phonara-server.lock",
    "phonara-write.lock",
)
_BUSY_TIMEOUT_S = 60
# A commit is on the disk before it is acknowledged, which on macOS takes fullfsync. What is deleted
# is overwritten.
_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",
    "journal_mode=WAL",
    "foreign_keys=ON",
    "secure_delete=ON",
)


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
        self._cleanup = ExitStack()
        self._engine = self._cleanup.enter_context(_engine(self._address))
        with ExitStack() as on_failure, _opening(self.file):
            on_failure.callback(self.close)
            if migrations.is_behind(self._engine) and not self.is_read_only:
                self._upgrade()
            on_failure.pop_all()

    def _upgrade(self) -> None:
        with self._sole_writer():
            if migrations.is_behind(self._engine):  # unless another process just did it
                refusal = (
                    f"An earlier Phonara is serving {self.folder}, so it cannot be upgraded. Stop "
                    "that server first."
                )
                with locked(self.folder / _SERVER_LOCK, refusal):
                    migrations.upgrade(self._engine)

    @cached_property
    def _readable(self) -> Engine:
        """An older store that is read-only is read through an upgraded copy."""
        if not (self.is_read_only and migrations.is_behind(self._engine)):
            return self._engine
        copy = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory())) / FILE_NAME
        engine = self._cleanup.enter_context(_engine(copy.as_uri()))
        try:
            with closing(_connect(self._address)) as old, closing(sqlite3.connect(copy)) as new:
                old.backup(new)
        except sqlite3.OperationalError as error:
            raise PhonaraError(
                f"{self.folder} is read-only and of an earlier version, and copying it to "
                f"{tempfile.gettempdir()} failed: {error}. Back it up, and restore that elsewhere."
            ) from None
        migrations.upgrade(engine)
        return engine

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view."""
        return self._readable.begin()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and one writer at a time."""
        with self._sole_writer(), self._engine.execution_options(writes=True).begin() as connection:
            yield connection

    def _sole_writer(self) -> AbstractContextManager[None]:
        """Held for every commit and checkpoint, in any process.

        SQLite's own lock ends before the checkpoint that follows a commit. Before 3.51.3, another
        commit just then can corrupt the file: https://sqlite.org/wal.html#walresetbug
        """
        self._check_writable()
        refusal = "The store is busy with a long change, such as an import. Try again in a minute."
        return locked(self.folder / _WRITER_LOCK, refusal, _BUSY_TIMEOUT_S)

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
        refusal = (
            f"Another server is using {self.folder}. Stop it, or give another {option('store')}."
        )
        with locked(self.folder / _SERVER_LOCK, refusal):
            shutil.rmtree(self.folder / _SCRATCH, ignore_errors=True)
            yield

    def _check_writable(self) -> None:
        if self.is_read_only:
            raise PhonaraError(
                f"{self.folder} is read-only. Only its export and backup work; restore a backup "
                "elsewhere to change it."
            )

    def purge_log(self) -> bool:
        """Empty the write-ahead log of deleted rows. False if long work was in the way."""
        with suppress(StoreBusy), self._sole_writer(), closing(_connect(self._address)) as database:
            return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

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
        self._cleanup.close()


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
        with _opening(backup), _engine(draft.as_uri()) as engine:
            migrations.upgrade(engine)


def _make_private_folder(folder: Path) -> None:
    make_folder(folder)
    if not any(folder.iterdir()):  # a folder that holds other things keeps its permissions
        folder.chmod(0o700)


def _connect(address: str) -> sqlite3.Connection:
    database = sqlite3.connect(
        address, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False, uri=True
    )
    for pragma in _PRAGMAS:
        database.execute(f"PRAGMA {pragma}")
    return database


@contextmanager
def _engine(address: str) -> Iterator[Engine]:
    # Errors must not repeat the values of a statement: they are patients' data.
    engine = create_engine(
        "sqlite://",
        creator=lambda: _connect(address),
        poolclass=QueuePool,
        hide_parameters=True,
        max_overflow=-1,
    )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:  # sqlite3's own transactions leave out migrations
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
        )

    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def _opening(source: PathLike) -> Iterator[None]:
    try:
        yield
    except CommandError:
        raise PhonaraError(f"{source} was written by a later Phonara. Upgrade Phonara.") from None
    except DatabaseError as error:
        raise PhonaraError(f"{source} cannot be opened ({error.orig}). Restore a backup.") from None
