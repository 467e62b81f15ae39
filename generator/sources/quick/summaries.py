"""The `session_messages` table: text and tool names, for a session that has no events."""

from collections.abc import Sequence

from ...model import Entry, Json, Message, Notice, Part, Record, Text, ToolCall
from ..transcript import Transcript
from ..values import Damage, as_display, as_record, as_time, parse_json, take_display


def read_summaries(transcript: Transcript, rows: Sequence[Record | Damage], entry: Entry, copied: int) -> None:
    def add(row: Record) -> None:
        role, time = as_display(row.get("role")) or "message", as_time(row.get("timestamp"))
        transcript.log(role, time)
        text = take_display(row, "content")
        parts: list[Part] = [Text(text)] if text else []
        if role == "user":
            message = Message("", "user", time, parts, entry=entry)
        elif role == "assistant":
            parts += (ToolCall(name, outcome="unrecorded") for name in _tool_names(row.get("tool_names")))
            message = Message("", "assistant", time, parts)
        else:  # a tool's output has no id, so it cannot be given to a call
            label = ", ".join(_tool_names(row.get("tool_names"))) or role
            message = Message("", "system", time, [Notice("info" if role == "tool" else "unknown", label, text)])
        transcript.add(message).raw.append(row)

    transcript.inherited = True
    transcript.feed(rows[:copied], add)
    transcript.inherited = False
    transcript.feed(rows[copied:], add)


def _tool_names(cell: Json) -> list[str]:
    """A JSON list of names or of objects, or names between commas."""
    text = as_display(cell)
    listed = parse_json(text)
    if isinstance(listed, Damage):
        listed = text.split(",")
    names = (_name(item).strip() for item in (listed if isinstance(listed, list) else [listed]))
    return [name for name in names if name]


def _name(item: Json) -> str:
    record = as_record(item)
    return as_display(record.get("name") or record.get("tool_name") or record.get("toolName") or item)
