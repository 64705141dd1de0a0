"""Upgrading a store of version 1, and sharing a store between processes."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event

from phonara import PhonaraError
from phonara.clinic import database, links
from phonara.clinic.database import FILE_NAME, Store, restore
from phonara.clinic.locks import StoreBusy, locked
from phonara.workflows.clinic import export

BACKUP = Path(__file__).parents[1] / "tracking/stored/v1-simulated.backup"


@pytest.fixture
def old(tmp_path):
    """As a killed server of version 1 left it, with its last commit in the log alone."""
    live = tmp_path / "live"
    live.mkdir()
    with closing(sqlite3.connect(shutil.copyfile(BACKUP, live / FILE_NAME))) as server:
        server.executescript("PRAGMA journal_mode=WAL; UPDATE patients SET name = 'In the log'")
        folder = shutil.copytree(live, tmp_path / "old")
    assert b"In the log" not in (folder / FILE_NAME).read_bytes()
    return folder


def contents(file, like=None):
    """Each table's columns and rows, sounds too; or only those that `like` has."""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as opened:
        assert opened.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = opened.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        found = {}
        for name in like or [name for (name,) in tables]:
            rows = opened.execute(f"SELECT {like[name][0] if like else '*'} FROM {name}")
            found[name] = ", ".join(f'"{each[0]}"' for each in rows.description), set(rows)
        return found


def assert_upgraded_whole(folder, before):
    after = contents(folder / FILE_NAME, before)
    assert after["alembic_version"] != before["alembic_version"]
    for name in before.keys() - {"alembic_version", "settings", "sqlite_sequence"}:
        assert after[name] == before[name], name
    assert after["settings"][1] > before["settings"][1]


def test_a_store_with_a_live_log_and_a_backup_keep_every_row_and_sound(old, tmp_path):
    before = contents(tmp_path / "live" / FILE_NAME)
    assert "In the log" in str(before["patients"]) and "RIFF" in str(before)
    with closing(Store(old)) as store, store.reading() as connection:
        assert links.patient_with_link(connection, "simulated-link", in_path=True)
    assert_upgraded_whole(old, before)
    restore(BACKUP, tmp_path / "restored")
    copy = shutil.copyfile(BACKUP, tmp_path / "copy")
    assert_upgraded_whole(tmp_path / "restored", contents(copy))


KILL_AT_EACH_STATEMENT = """
import itertools, os, shutil, signal, sys
from sqlalchemy import Engine, event
from phonara.clinic.database import Store

def kill(connection, *_):
    # With no room in memory, what is not committed reaches the log.
    connection.connection.execute("PRAGMA cache_size=0")
    if next(statements) == last:
        os.kill(os.getpid(), signal.SIGKILL)

event.listen(Engine, "after_cursor_execute", kill)
for last in itertools.count():
    statements, folder = itertools.count(), shutil.copytree(sys.argv[1], f"{sys.argv[2]}/{last}")
    if not os.fork():
        Store(folder)
        os._exit(0)
    print(status := os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    if status >= 0:
        break
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="It needs fork")
def test_an_upgrade_killed_after_any_statement_loses_nothing(old, tmp_path):
    before, killed = contents(tmp_path / "live" / FILE_NAME), tmp_path / "killed"
    command = [sys.executable, "-c", KILL_AT_EACH_STATEMENT, old, killed]
    *kills, whole = map(int, subprocess.check_output(command).split())
    assert len(kills) > 25 and set(kills) == {-signal.SIGKILL} and whole == 0
    for last in range(len(kills)):
        folder = killed / str(last)
        assert contents(folder / FILE_NAME) == before
        Store(folder).close()
        assert_upgraded_whole(folder, before)


@pytest.mark.parametrize("has_log", [True, False])
def test_a_read_only_store_of_version_1_exports_and_backs_up(old, has_log, tmp_path, monkeypatch):
    folder, before = old if has_log else tmp_path / "live", contents(tmp_path / "live" / FILE_NAME)
    stored, exports = (folder / FILE_NAME).read_bytes(), []
    with monkeypatch.context() as patched:
        patched.setattr(os, "access", lambda path, _: folder not in (Path(path), Path(path).parent))
        for _ in range(2):
            with closing(Store(folder)) as store:
                exports.append("".join(export(store, "recordings")))
                store.back_up(tmp_path / "backup")
                with pytest.raises(PhonaraError, match="read-only"), store.writing():
                    pass
    assert (folder / FILE_NAME).read_bytes() == stored
    assert contents(folder / FILE_NAME) == before
    restore(tmp_path / "backup", tmp_path / "restored")
    assert_upgraded_whole(tmp_path / "restored", before)
    with closing(Store(tmp_path / "restored")) as store:
        assert exports == ["".join(export(store, "recordings"))] * 2


def test_a_store_is_not_upgraded_under_a_running_server(old, tmp_path):
    with closing(sqlite3.connect(old / "phonara-server.lock", isolation_level=None)) as server:
        server.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")  # as version 1 does
        with pytest.raises(PhonaraError, match="Stop that server"):
            Store(old)
    assert contents(old / FILE_NAME) == contents(tmp_path / "live" / FILE_NAME)
    with closing(Store(old)) as store, store.serving():
        Store(old).close()


def test_commits_and_checkpoints_take_turns_and_reach_the_disk(tmp_path, monkeypatch):
    lock, held = tmp_path / "phonara-write.lock", []

    def is_held():
        attempt = f"import sqlite3; sqlite3.connect({str(lock)!r}, 0).execute('BEGIN EXCLUSIVE')"
        other = subprocess.run([sys.executable, "-S", "-c", attempt], capture_output=True)
        return b"locked" in other.stderr

    with closing(Store(tmp_path)) as store:
        with store.writing() as connection:
            assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
            assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
            # The connection is given back after its commit, and so after any checkpoint.
            event.listen(connection.engine.pool, "checkin", lambda *_: held.append(is_held()))
        assert held == [True] and not is_held()

        with locked(lock, ""):
            purging = threading.Thread(target=store.purge_log)
            purging.start()
            purging.join(0.2)
            assert purging.is_alive() and is_held()
            monkeypatch.setattr(database, "_BUSY_TIMEOUT_S", 0)
            with pytest.raises(StoreBusy, match="Try again"), store.writing():
                pass
            Store(tmp_path).close()  # opening waits for no writer
        purging.join()
        assert Path(f"{store.file}-wal").stat().st_size == 0
