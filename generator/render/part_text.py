"""A part of a message as plain text, for the terminal and for comparing."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..analysis.findings import Findings
from ..model import Approval, Bookkeeping, File, Injection, Json, Notice, Part, Reasoning, Text, ToolCall
from .figures import preview

_SECTIONS = {
    "result": "result",
    "cut_result": "result, as cut by the agent",
    "change": "change to",
    "details": "details",
    "subagent": "subagent",
}
_TICKS = {"completed": "x", "in_progress": ">", "cancelled": "-"}


class PartText(NamedTuple):
    detail: str  # one line
    body: str


def is_shown(part: Part) -> bool:
    return bool(part.text) if isinstance(part, Text | Reasoning) else not isinstance(part, Bookkeeping)


def failed_parts(found: Findings) -> set[int]:
    """The `id` of each part that the session's page shows as a failure."""
    return {id(part) for place, _, part in found.parts if found.marks.get(place) in ("failure", "hidden")}


def part_text(part: Part, sections: Mapping[str, str] = _SECTIONS) -> PartText:
    """Of a call: without the approvals, files and steps that it holds."""
    match part:
        case Text() | Reasoning():
            return PartText("", part.text)
        case Injection():
            return PartText(joined(part.origin, part.label), part.text)
        case ToolCall():
            title = "" if part.argument(part.shape.subject) else preview(part.title)
            return PartText(joined(part.name, title, _outcome_text(part)), _lines(*_call_sections(part, sections)))
        case Notice():
            return PartText(joined(part.kind, part.heading), _lines(part.text, fields_text(part.data)))
        case Approval():
            return PartText(joined(part.decision, part.scope, part.by), part.reason)
        case File():
            size = "" if part.size is None else f"{part.size:,} bytes"
            where = "" if part.url.startswith("data:") else part.url
            return PartText(joined(part.name, part.mime, size, where, part.sha256 and f"SHA-256 {part.sha256}"), "")
    return PartText("", "")


def _outcome_text(call: ToolCall) -> str:
    return f"{call.outcome} (exit {call.exit_code})" if call.exit_code else call.outcome


def joined(*facts: object) -> str:
    return " | ".join(str(fact) for fact in facts if fact)


def fields_text(value: Json) -> str:
    """A line for each field, where a string of several lines is those lines rather than escapes."""
    if not isinstance(value, dict):
        return "" if value is None else _value_text(value)
    texts = ((name, _value_text(item)) for name, item in value.items())
    return "\n".join(name + (":\n" if "\n" in text else ": ") + text for name, text in texts)


def _value_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _call_sections(call: ToolCall, names: Mapping[str, str]) -> Iterator[str]:
    yield fields_text(call.input) or call.title
    if call.output:
        yield f"--- {names['cut_result' if call.truncated else 'result']}\n{call.output}"
    for change in call.changes:
        yield f"--- {names['change']} {change.path}"
        yield change.patch or fields_text({"before": change.old, "after": change.new})
    for todo in call.todos:
        yield f"[{_TICKS.get(todo.status, ' ')}] {todo.text}"
    if call.meta:
        yield f"--- {names['details']}\n{fields_text(call.meta)}"
    if call.child:
        yield f"--- {names['subagent']} {call.child}"


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
