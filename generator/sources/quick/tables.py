"""Queries on a database in which any table or column may be absent, and `session_id` may have no index."""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...errors import StoreError
from ...model import Json, Record
from .. import limits, sqlite
from ..values import Damage, as_record, as_time

EVENTS = "session_events"
MESSAGES = "session_messages"
_BODY = {EVENTS: "data", MESSAGES: "content"}
_NO_SESSION = "no-session"
_OWNER = f"coalesce(CAST(session_id AS TEXT), '{_NO_SESSION}')"


@dataclass(slots=True)
class Survey:
    """Where each session's rows lie in one table."""

    table: str
    rowids: dict[str, Sequence[int]] = field(default_factory=dict)  # empty for a session if the table has no rowids
    damage: str = ""  # why the table could not be read to its end


def seconds(value: Json) -> int:
    """Milliseconds from a time in seconds, which a column of type TEXT holds as digits."""
    if isinstance(value, str) and value.isascii() and value.replace(".", "", 1).isdigit():
        value = float(value)
    return as_time(value, 1000) or as_time(value)


def rows_with_id(db: sqlite3.Connection, table: str) -> Iterator[tuple[str, Record]]:
    if "id" in sqlite.column_names(db, table):
        for row in sqlite.plain_rows(db.execute(f"SELECT * FROM {table}")):
            yield _NO_SESSION if row["id"] is None else str(row["id"]), row


def first_times(db: sqlite3.Connection, table: str, known: Iterable[str]) -> dict[str, int]:
    """When each session that is not among the known ones first occurs."""
    columns = sqlite.column_names(db, table)
    if "session_id" not in columns:
        if columns:
            raise StoreError(f"the table {table} has no column session_id; `tracefolio sources --schema` shows its own")
        return {}
    time = "min(timestamp)" if "timestamp" in columns else "NULL"
    query = f"SELECT {_OWNER}, {time} FROM {table} WHERE {_OWNER} NOT IN (SELECT value FROM json_each(?)) GROUP BY 1"
    return {owner: seconds(first) for owner, first in db.execute(query, (json.dumps(list(known)),))}


def salvaged_first_times(db: sqlite3.Connection, found: Survey) -> dict[str, int]:
    """For a table that no query gets through."""
    firsts = {owner: _row(db, found.table, owner, rowids[0]) for owner, rowids in found.rowids.items() if rowids}
    return {owner: seconds(as_record(row).get("timestamp")) for owner, row in firsts.items()}


def _has_rowids(db: sqlite3.Connection, table: str) -> bool:
    try:
        db.execute(f"SELECT _rowid_ FROM {table} LIMIT 0")
    except sqlite3.OperationalError:
        return False
    return True


def survey(db: sqlite3.Connection, table: str, only: Sequence[str] = ()) -> Survey:
    """One pass, for all sessions or `only` some. What lies behind a damaged page is read from the other end."""
    if "session_id" not in sqlite.column_names(db, table):
        return Survey(table)
    if not _has_rowids(db, table):
        return Survey(table, {owner: () for (owner,) in db.execute(f"SELECT DISTINCT {_OWNER} FROM {table}")})
    rowids: dict[bytes, array[int]] = defaultdict(lambda: array("q"))
    where = f"WHERE {_OWNER} IN ({', '.join('?' * len(only))})" if only else ""
    damage = ""
    db.text_factory = bytes  # so that each id is decoded once, and not once for each row
    for order in ("", "ORDER BY _rowid_", "ORDER BY _rowid_ DESC"):
        try:
            for rowid, owner in db.execute(f"SELECT _rowid_, {_OWNER} FROM {table} {where} {order}", only):
                rowids[owner].append(rowid)
            break
        except sqlite3.DatabaseError as error:
            damage = str(error)
    db.text_factory = sqlite.text_cell
    return Survey(
        table, {sqlite.text_cell(owner): array("q", sorted(set(found))) for owner, found in rowids.items()}, damage
    )


def measure(db: sqlite3.Connection, table: str, owner: str, rowids: Sequence[int]) -> tuple[int, str]:
    """The size of a session's rows, and a stamp of their count, sizes and times."""
    columns = sqlite.column_names(db, table)
    sized = [f"total(length(CAST({name} AS BLOB)))" for name in (_BODY[table], "type", "tool_names") if name in columns]
    times = "total(timestamp)" if "timestamp" in columns else "0"
    where = "_rowid_ IN (SELECT value FROM json_each(?))" if rowids else "session_id = ?"
    query = f"SELECT {' + '.join(sized) or 0}, count(*), {times} FROM {table} WHERE {where}"
    try:
        size, count, time = db.execute(query, (json.dumps(list(rowids)) if rowids else owner,)).fetchone()
    except sqlite3.DatabaseError:
        return 0, f"{len(rowids)} damaged"  # loading them says what is wrong
    return int(size), f"{count} {size} {time}"


def session_rows(db: sqlite3.Connection, table: str, owner: str, rowids: Sequence[int]) -> list[Record | Damage]:
    """In the order in which they were written."""
    if not rowids:
        order = "ORDER BY timestamp" if "timestamp" in sqlite.column_names(db, table) else ""
        return list(sqlite.plain_rows(db.execute(f"SELECT * FROM {table} WHERE session_id = ? {order}", (owner,))))
    rows = [_row(db, table, owner, rowid) for rowid in rowids]
    if None in rows:  # the app has deleted or renumbered rows since the survey
        rows = [_row(db, table, owner, rowid) for rowid in survey(db, table).rowids.get(owner, ())]
    return [row for row in rows if row is not None]


def _row(db: sqlite3.Connection, table: str, owner: str, rowid: int) -> Record | Damage | None:
    try:
        cursor = db.execute(f"SELECT *, {_OWNER} AS _owner FROM {table} WHERE _rowid_ = ?", (rowid,))
        record = next(sqlite.plain_rows(cursor), {})
    except sqlite3.DatabaseError as error:
        if sqlite.is_too_big(error):
            raise limits.record_too_large() from error
        return Damage("a row cannot be read", str(error), table)
    if record.pop("_owner", None) != owner:
        return None
    record.pop("rowid", None)
    record.pop("session_id", None)
    return record
