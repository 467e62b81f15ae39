"""Reading another program's SQLite database while that program may be writing to it."""

import errno
import math
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import StoreError
from ..model import Json, Record
from . import limits
from .values import WITHHELD, Damage, decoded

MAGIC = b"SQLite format 3\0"
_BUSY_SECONDS = 5

# Ways to open a database, as URI parameters. Only the first takes locks, and so may create side files.
_LOCKING = "mode=ro"
_MAIN_FILE_ONLY = "immutable=1"
_PRIVATE_INDEX = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"

_CAUSES = {
    sqlite3.SQLITE_BUSY: "the database is locked by another program; close that, or try again",
    sqlite3.SQLITE_CANTOPEN: "the database or its -wal file cannot be opened; check their permissions",
    sqlite3.SQLITE_CORRUPT: "the database is damaged",
    sqlite3.SQLITE_NOTADB: "the file is not a SQLite database, or its start is damaged",
    sqlite3.SQLITE_READONLY: "the database has an unfinished write; start the program that owns it once",
}


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection inside one transaction, so that all queries see the same state.

    In a truncated database only the queries that reach a lost page fail; `truncation` detects such a file.
    """
    path = path.resolve()
    before, mode = _stamp(path), _LOCKING
    try:
        db, mode = _open(path)
        with closing(db):
            yield db
    except sqlite3.Error as error:
        if mode == _LOCKING or _stamp(path) == before:
            raise _store_error(path, error) from error
    if mode != _LOCKING and _stamp(path) != before:
        raise StoreError("the database changed while it was being read; try again")


def _open(path: Path) -> tuple[sqlite3.Connection, str]:
    has_log = _stamp(_beside(path, "-wal"))[0] > 0
    in_use = has_log or (_beside(path, "-wal").exists() and _beside(path, "-shm").exists())
    mode = _MAIN_FILE_ONLY if not in_use and _header(path)[18:19] == b"\2" else _LOCKING  # 2 marks WAL mode
    try:
        return _begin(path, mode), mode
    except sqlite3.OperationalError as error:
        # The folder is read-only, so no -shm file can be made. Without locks, SQLite cannot delete the -wal file there.
        if not in_use or _code(error) not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise
    mode = _PRIVATE_INDEX if has_log else _MAIN_FILE_ONLY
    return _begin(path, mode), mode


def _begin(path: Path, mode: str) -> sqlite3.Connection:
    # SQLite takes no host name in a URI, so that of a Windows share has to be part of the path.
    uri = path.as_uri() if path.as_uri().startswith("file:///") else path.as_uri().replace("file://", "file:////", 1)
    db = sqlite3.connect(f"{uri}?{mode}", uri=True, timeout=_BUSY_SECONDS)
    try:
        db.text_factory = text_cell
        db.row_factory = sqlite3.Row
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.RECORD_BYTES)
        if mode == _PRIVATE_INDEX:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the index of the WAL in memory
        db.execute("PRAGMA writable_schema = ON")  # waives the check of the file's length; nothing is written
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.Error:
        db.close()
        raise
    return db


def _store_error(path: Path, error: sqlite3.Error) -> StoreError:
    if is_too_big(error):
        return limits.record_too_large()
    if _code(error) == sqlite3.SQLITE_BUSY and not _has_locks(path):
        return StoreError("the database is on a mount that has no file locks; copy it to a local disk")
    return StoreError((is_damage(error) and truncation(path)) or _CAUSES.get(_code(error), str(error)))


def _has_locks(path: Path) -> bool:
    """SQLite reports a mount without locks as a database that is busy."""
    if sys.platform != "win32":
        import fcntl

        try:
            with path.open("rb") as file:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1)  # SQLite never locks the first byte
        except OSError as error:
            return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return True


def is_too_big(error: sqlite3.Error) -> bool:
    return _code(error) == sqlite3.SQLITE_TOOBIG


def is_damage(error: sqlite3.Error) -> bool:
    past_the_end = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_SHORT_READ  # from newer versions
    return past_the_end or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def truncation(path: Path) -> str:
    """A message if the file is shorter than its header states.

    Do not call this inside `snapshot`: closing the file releases the process's locks on it.
    """
    header, size = _header(path), _stamp(path)[0]
    page_bytes = int.from_bytes(header[16:18])
    stated = int.from_bytes(header[28:32]) * (65536 if page_bytes == 1 else page_bytes)
    # In the middle of a checkpoint, the missing pages are in the WAL.
    whole = size + _stamp(_beside(path, "-wal"))[0] >= stated or not header.startswith(MAGIC)
    return "" if whole else f"the database is truncated: it has {size:,} of its {stated:,} bytes"


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(100)


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def table_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def column_names(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def plain_rows(cursor: sqlite3.Cursor) -> Iterator[Record]:
    """Rows as JSON data, whatever the types of their cells."""
    names = [description[0] for description in cursor.description]
    return (dict(zip(names, map(_plain, row), strict=True)) for row in cursor)


def text_cell(data: bytes) -> str:
    """Text that is not UTF-8 becomes `WITHHELD`, which `parse_json` reports as damage."""
    text = decoded(data)
    return WITHHELD if isinstance(text, Damage) else text


def _plain(cell: Json) -> Json:
    if type(cell) is bytes:
        return text_cell(cell)
    return str(cell) if type(cell) is float and not math.isfinite(cell) else cell


def database_files(path: Path) -> list[Path]:
    """The files whose size or time changes when the database does."""
    return [path, _beside(path.resolve(), "-wal")]
