"""Queries on a database in which any table or column may be absent, and `session_id` may have no index."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...errors import StoreError
from ...model import Record
from .. import limits, sqlite
from ..values import Damage, as_record, as_text, as_time

EVENTS = "session_events"
MESSAGES = "session_messages"
_BODY = {EVENTS: "data", MESSAGES: "content"}
_NO_SESSION = "no-session"
_OWNER = f"coalesce(CAST(session_id AS TEXT), '{_NO_SESSION}')"
_BY_ROWID = "_rowid_ IN (SELECT value FROM json_each(?))"
_SESSION_INDEX = (
    "SELECT 1 FROM pragma_index_list(?) AS listed, pragma_index_info(listed.name) AS info"
    " WHERE info.seqno = 0 AND info.name = 'session_id'"
)
_SURVEY_PARTS = 200


@dataclass(frozen=True, slots=True)
class SessionRows:
    """Where one session's rows are."""

    table: str
    owner: str
    rowids: str  # between commas, as SQLite gives and takes them; empty if the table has no rowids

    @property
    def count(self) -> int:
        return self.rowids.count(",") + bool(self.rowids)

    def in_order(self) -> list[int]:
        return sorted(json.loads(f"[{self.rowids}]"))

    def first(self, count: int) -> "SessionRows":
        return replace(self, rowids=",".join(map(str, self.in_order()[: max(count, 1)])))

    def select(self, db: sqlite3.Connection, columns: str, order: str = "") -> sqlite3.Cursor:
        """Leaves out any row that has gone to another session since the survey."""
        where = f"{_BY_ROWID} AND {_OWNER} = ?" if self.rowids else "session_id = ?"
        values = (f"[{self.rowids}]", self.owner) if self.rowids else (self.owner,)
        return db.execute(f"SELECT {columns} FROM {self.table} WHERE {where} {order}", values)


@dataclass(slots=True)
class Survey:
    """The rows of every session in one table."""

    sessions: dict[str, SessionRows] = field(default_factory=dict)
    damage: str = ""  # why the table could not be read to its end


def rows_with_id(db: sqlite3.Connection, table: str) -> Iterator[tuple[str, Record]]:
    if "id" in sqlite.column_names(db, table):
        for row in sqlite.plain_rows(db.execute(f"SELECT * FROM {table}")):
            yield _NO_SESSION if row["id"] is None else str(row["id"]), row


def survey(db: sqlite3.Connection, table: str) -> Survey:
    """One pass over the table, or over an index on `session_id` if it has one."""
    columns = sqlite.column_names(db, table)
    if "session_id" not in columns:
        if columns:
            raise StoreError(f"the table {table} has no column session_id; `tracefolio sources --schema` shows its own")
        return Survey()
    found: dict[str, list[str]] = defaultdict(list)
    damage = ""
    try:
        for query in _survey_queries(db, table):
            for owner, rowids in db.execute(query):
                found[owner] += [rowids] if rowids else []
    except sqlite3.DatabaseError:
        found, damage = _survey_from_both_ends(db, table)
    return Survey({owner: SessionRows(table, owner, ",".join(rowids)) for owner, rowids in found.items()}, damage)


def _survey_queries(db: sqlite3.Connection, table: str) -> list[str]:
    """Without an index, SQLite has to sort the rows. In parts it can do that in memory, which is much quicker."""
    if not _has_rowids(db, table):
        return [f"SELECT DISTINCT {_OWNER}, '' FROM {table}"]
    select = f"SELECT {_OWNER}, group_concat(_rowid_) FROM {table}"
    grouping = "GROUP BY session_id COLLATE BINARY"
    if db.execute(_SESSION_INDEX, (table,)).fetchone():
        return [f"{select} {grouping}"]
    first, last = (db.execute(f"SELECT {end}(_rowid_) FROM {table}").fetchone()[0] or 0 for end in ("min", "max"))
    step = (last - first) // _SURVEY_PARTS + 1
    starts = range(first, last + 1, step)
    return [f"{select} WHERE _rowid_ BETWEEN {start} AND {start + step - 1} {grouping}" for start in starts]


def _survey_from_both_ends(db: sqlite3.Connection, table: str) -> tuple[dict[str, list[str]], str]:
    """Finds the rows before the first damaged page and those after the last."""
    found: dict[str, set[str]] = defaultdict(set)
    damage = ""
    for order in ("", "ORDER BY _rowid_", "ORDER BY _rowid_ DESC"):  # the first may use an index
        try:
            for rowid, owner in db.execute(f"SELECT _rowid_, {_OWNER} FROM {table} {order}"):
                found[owner].add(str(rowid))
            break
        except sqlite3.DatabaseError as error:
            damage = str(error)
    return {owner: sorted(rowids) for owner, rowids in found.items()}, damage


def _has_rowids(db: sqlite3.Connection, table: str) -> bool:
    try:
        db.execute(f"SELECT _rowid_ FROM {table} LIMIT 0")
    except sqlite3.OperationalError:
        return False
    return True


def first_time(db: sqlite3.Connection, rows: SessionRows) -> int:
    try:
        return as_time(rows.select(db, "min(timestamp)").fetchone()[0])
    except sqlite3.DatabaseError:  # a row is damaged, or the table has no such column
        return as_time(as_record(_row(db, rows, rows.in_order()[0])).get("timestamp")) if rows.rowids else 0


def measure(db: sqlite3.Connection, rows: SessionRows) -> tuple[int, str]:
    """The size of a session's rows, and a stamp of their count, sizes and times."""
    columns = sqlite.column_names(db, rows.table)
    names = (name for name in (_BODY[rows.table], "type", "tool_names") if name in columns)
    sizes = " + ".join(f"total(length(CAST({name} AS BLOB)))" for name in names)
    times = "total(timestamp)" if "timestamp" in columns else "0"
    try:
        size, count, time = rows.select(db, f"{sizes or 0}, count(*), {times}").fetchone()
    except sqlite3.DatabaseError:
        return 0, f"{rows.count} damaged"  # loading reports the damage
    return int(size), f"{count} {size} {time}"


def read_rows(db: sqlite3.Connection, rows: SessionRows) -> list[Record | Damage]:
    """In the order in which they were written."""
    if not rows.rowids:
        order = "ORDER BY timestamp" if "timestamp" in sqlite.column_names(db, rows.table) else ""
        return list(sqlite.plain_rows(rows.select(db, "*", order)))
    found = _read_by_rowid(db, rows)
    if len(found) < rows.count:  # the app has deleted or renumbered rows since the survey
        moved = survey(db, rows.table).sessions.get(rows.owner)
        return _read_by_rowid(db, moved) if moved else []
    return found


def _read_by_rowid(db: sqlite3.Connection, rows: SessionRows) -> list[Record | Damage]:
    try:
        return list(_records(db, rows))
    except sqlite3.DatabaseError:  # read them one at a time, so that only the damaged ones are lost
        return [row for rowid in rows.in_order() if (row := _row(db, rows, rowid)) is not None]


def _row(db: sqlite3.Connection, rows: SessionRows, rowid: int) -> Record | Damage | None:
    try:
        return next(_records(db, replace(rows, rowids=str(rowid))), None)
    except sqlite3.DatabaseError as error:
        if sqlite.is_too_big(error):
            raise limits.record_too_large() from error
        return Damage("a row cannot be read", str(error), rows.table)


def _records(db: sqlite3.Connection, rows: SessionRows) -> Iterator[Record]:
    for record in sqlite.plain_rows(rows.select(db, "*", "ORDER BY _rowid_")):
        record.pop("rowid", None)
        record.pop("session_id", None)
        yield record


def undecoded_text(db: sqlite3.Connection, rows: SessionRows) -> bytes | None:
    """All the cells of a session's rows, which is far quicker than `read_rows`. None if a row cannot be read."""
    cells = " || char(10) || ".join(f"ifnull({_quoted(name)}, '')" for name in sqlite.column_names(db, rows.table))
    db.text_factory = bytes
    try:
        count, text = rows.select(db, f"count(*), group_concat({cells}, char(10))").fetchone()
    except sqlite3.DatabaseError:
        return None
    finally:
        db.text_factory = sqlite.text_cell
    return text if count >= rows.count else None


def event_types(db: sqlite3.Connection, rows: SessionRows) -> list[str]:
    has_types = "type" in sqlite.column_names(db, rows.table)
    return [as_text(name) for (name,) in rows.select(db, "DISTINCT CAST(type AS TEXT)")] if has_types else []


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
