"""Queries on the tables that hold conversations. Any table or column may be missing, and any cell of any type."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from ...model import Json, Record
from .. import sqlite
from ..values import Damage, as_time

# The tables with rows for each session, and the column that holds their JSON. No query names any other table but
# the two of sessions, `project`, `blob` and one key of `kv`: the rest hold credentials, or copies of these.
CONTENT = {
    "message": "data",
    "part": "data",
    "todo": "content",
    "session_message": "data",
    "session_part": "data",
    "session_inbox": "payload",
    "instruction_entry": "value",
}
SESSIONS = ("session_v2", "session")  # a session in both is read from the first


class Tables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.columns = cache(lambda table: sqlite.column_names(db, table))
        self.damaged: set[str] = set()  # tables that could not be read to their end

    def select(self, table: str, wanted: Sequence[str] = (), clause: str = "", *values: Json) -> Iterator[Record]:
        """Rows as plain JSON data. Only the `wanted` columns, if any are named."""
        columns = self.columns(table)
        chosen = ", ".join(name for name in wanted if name in columns) if wanted else "*"
        if not (columns and chosen):
            return
        try:
            yield from sqlite.plain_rows(self.db.execute(f"SELECT {chosen} FROM {table} {clause}", values))
        except sqlite3.DatabaseError as error:
            if not sqlite.is_damage(error):
                raise
            self.damaged.add(table)

    def of_session(self, table: str, key: Json, wanted: Sequence[str] = ()) -> Iterator[Record]:
        scope = self._scope(table)
        return self.select(table, wanted, scope, key) if scope else iter(())

    def first_times(self) -> dict[Json, int]:
        """The time of each session's first message in the 1.x tables."""
        if {"session_id", "time_created"} <= set(self.columns("message")):
            with suppress(sqlite3.DatabaseError):  # loading the sessions will say what is wrong
                rows = self.db.execute("SELECT session_id, min(time_created) FROM message GROUP BY 1")
                return {key: as_time(time) for key, time in rows}
        return {}

    def message_times(self, key: Json) -> Iterator[int]:
        return (as_time(row["time_created"]) for row in self.of_session("message", key, ["time_created"]))

    def measure(self, table: str, key: Json) -> tuple[int, int, int]:
        """How many rows a session has, their size, and a sum that changes with their `time_updated`."""
        if not (scope := self._scope(table)):
            return 0, 0, 0
        columns = self.columns(table)
        size = f"length(CAST({CONTENT[table]} AS BLOB))" if CONTENT.get(table) in columns else "0"
        time = "time_updated % 1000000007" if "time_updated" in columns else "0"
        try:
            query = f"SELECT count(*), total({size}), total({time}) FROM {table} {scope}"
            count, size_sum, time_sum = self.db.execute(query, (key,)).fetchone()
        except sqlite3.DatabaseError:
            return -1, 0, 0  # loading the session will say what is wrong
        return count, int(size_sum), int(time_sum)

    def damage(self) -> list[Damage]:
        reason = "the database is damaged, so rows of a table are missing"
        return [Damage(reason, label=name) for name in sorted(self.damaged)]

    def _scope(self, table: str) -> str:
        column = "id" if table in SESSIONS else "session_id"
        if column in self.columns(table):
            return f"WHERE {column} = ?"
        if table == "part" and "message_id" in self.columns(table) and "session_id" in self.columns("message"):
            return "WHERE message_id IN (SELECT id FROM message WHERE session_id = ?)"
        return ""
