"""An `opencode.db` as a store: the 1.x tables, the 2.x tables, or both after an upgrade."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...errors import StoreError
from ...model import Json, Record, Session
from .. import limits, sqlite
from ..needle import Needle
from ..store import Listing, Store
from ..transcript import Transcript
from ..values import Damage, as_display, as_number, as_record, as_text, as_time, parse_json, parse_record
from . import history, v1, v2
from .blobs import attach_blobs
from .heads import HEAD_COLUMNS, head_from_row
from .instructions import add_standing_instructions
from .tables import CONTENT, SESSIONS, Tables
from .upgrade import read_upgraded

_JSON_COLUMNS = ("revert", "model", "permission", "metadata", "summary_diffs", "fork_boundary", "value")
_SCHEMA_SAMPLE = 5000


def holds_sessions(names: set[str]) -> bool:
    return {"session", "message"} <= names or {"session_v2", "session_message"} <= names


class DatabaseStore(Store):
    def listings(self) -> Iterator[Listing | StoreError]:
        found: dict[str, Listing] = {}
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            if sqlite.table_names(db) and not any("id" in tables.columns(table) for table in SESSIONS):
                raise StoreError("the database has no table of sessions with an id column")
            for table in SESSIONS:
                for row in tables.select(table, HEAD_COLUMNS):
                    head = head_from_row(self.source, row)
                    if head.id and head.id not in found:
                        found[head.id] = Listing(self, head, row["id"])
        yield from found.values()
        if problem := sqlite.truncation(self.path) or "; ".join(damage.reason for damage in tables.damage()):
            yield StoreError(f"{self.path}: {problem}")

    def prepare(self, listings: list[Listing]) -> None:
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            for listing in listings:
                measures = [tables.measure(table, listing.locator) for table in (*SESSIONS, *CONTENT)]
                own = [row for table in SESSIONS for row in tables.of_session(table, listing.locator, _JSON_COLUMNS)]
                counts, listing.size, times = map(sum, zip(*measures, strict=True))
                numbers = (
                    counts,
                    listing.size,
                    times,
                    len(repr((listing.head, own))),
                    len(tables.columns("session_v2")),
                )
                listing.fingerprint = "-".join(f"{number:x}" for number in numbers)

    def load(self, listing: Listing) -> Session:
        limits.check_session(listing.size)
        transcript = Transcript(listing.head)
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            own = _read(transcript, tables, listing.locator)
            attach_blobs(transcript.session, tables, self.path.parent / "blobs")
        for damage in tables.damage():
            transcript.damaged(damage)
        return history.settle(transcript, own)

    def files(self) -> Iterable[Path]:
        return sqlite.database_files(self.path)

    def may_hold(self, listings: list[Listing], needle: Needle) -> Iterable[Listing]:
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            return [listing for listing in listings if _may_hold(tables, listing.locator, needle)]

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            columns = {table: tables.columns(table) for table in (*SESSIONS, *CONTENT, "blob") if tables.columns(table)}
            for table in ("message", "part", "session_message"):
                for row in tables.select(table, ("type", "data"), f"ORDER BY rowid DESC LIMIT {_SCHEMA_SAMPLE}"):
                    data = as_record(parse_record(row.get("data")))
                    keys[f"{table}: {as_text(row.get('type') or data.get('type') or data.get('role'))}"].update(data)
        return {**columns, **keys}


def _may_hold(tables: Tables, key: Json, needle: Needle) -> bool:
    rows = (row for table, column in CONTENT.items() for row in tables.of_session(table, key, [column]))
    try:
        return any(needle.found_in(as_display(cell).encode()) for row in rows for cell in row.values())
    except sqlite3.DataError:
        return True  # loading it will say what is wrong


def _read(transcript: Transcript, tables: Tables, key: Json) -> Record:
    """Fill the transcript from whichever tables have the session, and return the session's own row."""
    new, old = (next(map(_with_json, tables.of_session(table, key)), None) for table in SESSIONS)
    if new is None and old is None:
        raise StoreError("the database is damaged" if tables.damaged else "it is no longer in the database")
    session = transcript.session
    session.raw += [row for row in (new, old) if row]
    if todos := list(tables.of_session("todo", key)):
        session.raw.append({"todo": todos})
    stored = _stored_messages(tables, key)
    if new is None:
        v1.read_messages(transcript, stored)
        session.raw += map(_kept, _records(tables, key))  # 1.x logs only switches of agent and model there
        if tables.columns("session_v2"):
            session.details["found in"] = "the 1.x tables only: deleted in 2.x, or never migrated"
        return as_record(old)
    if stored:
        read_upgraded(transcript, stored, _records(tables, key), _upgrade_time(tables))
    else:
        transcript.feed(_records(tables, key), v2.Log(transcript).read)
    add_standing_instructions(session, map(_with_json, tables.of_session("instruction_entry", key)))
    inbox = sorted(tables.of_session("session_inbox", key), key=lambda row: as_number(row.get("enqueued_seq")) or 0)
    transcript.feed((_record(row, "payload") for row in inbox), v2.Log(transcript).read_waiting)
    return new


def _upgrade_time(tables: Tables) -> int:
    if "key" not in tables.columns("kv"):
        return 0
    rows = tables.select("kv", ["time_created"], "WHERE key = ?", "migration.v1-v2")
    return as_time(next(rows, {}).get("time_created"))


def _stored_messages(tables: Tables, key: Json) -> list[v1.Stored]:
    messages: dict[str, v1.Stored] = {}
    for row in tables.of_session("message", key):
        name = as_display(row.get("id")) or f"row-{len(messages)}"
        messages[name] = v1.Stored(name, parse_record(row.get("data")), as_time(row.get("time_created")))
    for row in sorted(tables.of_session("part", key), key=lambda row: as_display(row.get("id"))):
        name, part = as_display(row.get("message_id")), parse_record(row.get("data"))
        if name not in messages:
            messages[name] = v1.Stored(
                name, Damage("these parts' message is missing"), as_time(row.get("time_created"))
            )
        messages[name].parts.append(part if isinstance(part, Damage) else {"id": row.get("id"), **part})
    return v1.in_order(messages.values())


def _records(tables: Tables, key: Json) -> Iterator[Record | Damage]:
    """The 2.x messages, each with its id and type, as an export has them."""
    parts: dict[Json, list[Record]] = defaultdict(list)
    for row in sorted(tables.of_session("session_part", key), key=lambda row: as_number(row.get("ordinal")) or 0):
        parts[row.get("message_id")].append(row)
    rows = tables.of_session("session_message", key)
    for row in sorted(rows, key=lambda row: (as_number(row.get("seq")) or 0, as_time(row.get("time_created")))):
        record = _record(row, "data")
        content = [_record(part, "data") for part in parts.pop(row.get("id"), ())]
        if content and isinstance(record, Damage):
            yield record
            record = {"id": row.get("id"), "type": "assistant"}
        if content and not isinstance(record, Damage):
            if replaced := record.get("content"):
                record["replacedContent"] = replaced
            record["content"] = [part for part in content if not isinstance(part, Damage)]
        yield record
        yield from (part for part in content if isinstance(part, Damage))


def _record(row: Record, column: str) -> Record | Damage:
    data = parse_record(row.get(column))
    if isinstance(data, Damage):
        return data
    if "time" not in data and column == "payload":
        data["time"] = {"created": row.get("time_created")}
    return data | {name: row[name] for name in ("id", "type") if row.get(name)}


def _kept(record: Record | Damage) -> Json:
    return record.text if isinstance(record, Damage) else record


def _with_json(row: Record) -> Record:
    """The cells that are set, with those that hold JSON parsed."""
    kept = {name: cell for name, cell in row.items() if cell is not None}
    for name in _JSON_COLUMNS:
        if isinstance(kept.get(name), str) and not isinstance(value := parse_json(kept[name]), Damage):
            kept[name] = value
    return kept
