import errno
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tracefolio.errors import LimitError, StoreError
from tracefolio.sources import limits, sqlite

# Permissions do not bind root, so it becomes another user after its imports.
READ_WITHOUT_WRITE_ACCESS = """
import os, sys
from pathlib import Path
from tracefolio.sources import sqlite
if os.getuid() == 0:
    os.setuid(65534)
path = Path(sys.argv[1])
assert not os.access(path.parent, os.W_OK)
with sqlite.snapshot(path) as db:
    print(*(text for (text,) in db.execute("SELECT text FROM note")))
"""


@pytest.fixture
def writer(tmp_path):
    """An open database with one row in its main file, and one that is only in the WAL."""
    with closing(sqlite3.connect(tmp_path / "live.db", isolation_level=None)) as db:
        db.executescript("""
            PRAGMA journal_mode = WAL; CREATE TABLE note (text); INSERT INTO note VALUES ('old');
            PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO note VALUES ('new');""")
        yield db


def notes(db):
    return [text for (text,) in db.execute("SELECT text FROM note")]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_snapshot_sees_the_wal_and_not_what_is_written_meanwhile(writer, tmp_path):
    with sqlite.snapshot(tmp_path / "live.db") as db:
        writer.execute("INSERT INTO note VALUES ('later')")
        assert notes(db) == ["old", "new"]


def test_a_snapshot_cannot_write(writer, tmp_path):
    with pytest.raises(StoreError), sqlite.snapshot(tmp_path / "live.db") as db:
        db.execute("DELETE FROM note")
    assert notes(writer) == ["old", "new"]


def test_a_closed_database_in_an_oddly_named_folder_gets_no_side_files(writer, tmp_path):
    writer.close()
    folder = tmp_path / "会话 #1 100%25 &mode=rw"
    folder.mkdir()
    shutil.copy(tmp_path / "live.db", folder)
    before = contents(folder)
    with sqlite.snapshot(folder / "live.db") as db:
        assert notes(db) == ["old", "new"]
    assert contents(folder) == before


def test_a_closed_database_that_changes_during_the_read_is_not_trusted(writer, tmp_path):
    writer.close()
    path = tmp_path / "live.db"
    with (
        pytest.raises(StoreError, match="changed while"),
        sqlite.snapshot(path),
        closing(sqlite3.connect(path, isolation_level=None)) as other,
    ):
        other.execute("INSERT INTO note VALUES (zeroblob(50000))")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize(
    ("suffixes", "expected"), [([""], "old"), (["", "-wal"], "old new"), (["", "-wal", "-shm"], "old new")]
)
def test_a_read_only_folder_is_read_in_full(writer, tmp_path, open_folder, suffixes, expected):
    for suffix in suffixes:
        shutil.copy(tmp_path / f"live.db{suffix}", open_folder)
        (open_folder / f"live.db{suffix}").chmod(0o444)
    open_folder.chmod(0o555)
    before = contents(open_folder)
    command = [sys.executable, "-c", READ_WITHOUT_WRITE_ACCESS, open_folder / "live.db"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.strip() == expected, done.stderr
    assert contents(open_folder) == before


@pytest.fixture
def open_folder():
    """Unlike `tmp_path`, another user can reach it."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def test_a_locked_database_says_so(writer, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_BUSY_SECONDS", 0.01)
    writer.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    with pytest.raises(StoreError, match="locked by another program"), sqlite.snapshot(tmp_path / "live.db"):
        pass


def test_a_mount_without_locks_is_not_blamed_on_another_program(writer, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "lockf", refuse)
    monkeypatch.setattr(sqlite, "_BUSY_SECONDS", 0.01)
    writer.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    with pytest.raises(StoreError, match="has no file locks"), sqlite.snapshot(tmp_path / "live.db"):
        pass


def test_a_truncated_database_gives_what_is_left_and_names_the_cause_for_the_rest(writer, tmp_path):
    writer.executescript("CREATE TABLE big AS SELECT zeroblob(90000) AS data")
    writer.close()
    os.truncate(tmp_path / "live.db", 20_000)
    with sqlite.snapshot(tmp_path / "live.db") as db:
        assert notes(db) == ["old", "new"]
    with pytest.raises(StoreError, match="truncated: it has 20,000 of"), sqlite.snapshot(tmp_path / "live.db") as db:
        db.execute("SELECT data FROM big").fetchall()


def test_a_cell_past_the_limit_is_refused(writer, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.MIB)
    writer.execute("INSERT INTO note VALUES (zeroblob(2000000))")
    with pytest.raises(LimitError, match="limit of 1 MiB"), sqlite.snapshot(tmp_path / "live.db") as db:
        notes(db)
