"""Reading one session's rows: from the 1.x tables, the 2.x tables, or both after an upgrade."""

from collections import defaultdict
from collections.abc import Iterator

from ...errors import StoreError
from ...model import Json, Record
from ..transcript import Transcript
from ..values import Damage, as_display, as_number, as_record, as_time, parse_record, unpacked
from . import v1, v2
from .instructions import add_unlogged_instructions
from .tables import SESSIONS, Tables
from .upgrade import read_upgraded

JSON_COLUMNS = ("revert", "model", "permission", "metadata", "summary_diffs", "fork_boundary", "value")


def read_rows(transcript: Transcript, tables: Tables, key: Json) -> Record:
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
        transcript.feed(_records(tables, key), session.raw.append)  # 1.x logs only switches of agent and model there
        if tables.columns("session_v2"):
            session.details["found in"] = "the 1.x tables only"
        return as_record(old)
    if stored:
        read_upgraded(transcript, stored, _records(tables, key), _upgrade_time(tables))
    else:
        transcript.feed(_records(tables, key), v2.MessageLog(transcript).read)
    add_unlogged_instructions(transcript, map(_with_json, tables.of_session("instruction_entry", key)))
    inbox = sorted(tables.of_session("session_inbox", key), key=lambda row: as_number(row.get("enqueued_seq")) or 0)
    transcript.feed((_record(row, "payload") for row in inbox), v2.MessageLog(transcript).read_waiting)
    return new


def _upgrade_time(tables: Tables) -> int:
    if "key" not in tables.columns("kv"):
        return 0
    rows = tables.select("kv", ["time_created"], "WHERE key = ?", "migration.v1-v2")
    return as_time(next(rows, {}).get("time_created"))


def _stored_messages(tables: Tables, key: Json) -> list[v1.StoredMessage]:
    messages: dict[str, v1.StoredMessage] = {}
    for row in tables.of_session("message", key):
        name = as_display(row.get("id")) or f"row-{len(messages)}"
        messages[name] = v1.StoredMessage(name, parse_record(row.get("data")), as_time(row.get("time_created")))
    for row in sorted(tables.of_session("part", key), key=lambda row: as_display(row.get("id"))):
        name, part = as_display(row.get("message_id")), parse_record(row.get("data"))
        if name not in messages:
            missing = Damage("these parts' message is missing")
            messages[name] = v1.StoredMessage(name, missing, as_time(row.get("time_created")))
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


def _with_json(row: Record) -> Record:
    """The cells that are set, with those that hold JSON parsed."""
    return {name: unpacked(cell) if name in JSON_COLUMNS else cell for name, cell in row.items() if cell is not None}
