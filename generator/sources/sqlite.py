"""Reading another program's SQLite database while that program may be writing to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import StoreError
from . import limits

MAGIC = b"SQLite format 3\0"
_BUSY_SECONDS = 5


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection inside one transaction, so that all queries see the same state."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=_BUSY_SECONDS)) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            db.row_factory = sqlite3.Row
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.RECORD_BYTES)
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        raise StoreError(str(error)) from error


def table_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def column_names(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def database_files(path: Path) -> list[Path]:
    """The files whose size or time changes when the database does."""
    return [path, path.with_name(path.name + "-wal")]
