"""Tool calls: their events merged by id, and what the built-in tools mean."""

import re
from collections.abc import Mapping

from ...model import Json, Message, Notice, Part, ToolCall, ToolShape
from ..values import as_display, as_list, as_record, as_text
from .event import QuickEvent

_PROJECTION = "tool_result_projection"
_RESULT_TYPES = ("tool_result", _PROJECTION)
CALL_TYPES = ("tool_start", "tool_arguments", *_RESULT_TYPES)
FAILURE_WORDS = frozenset(("error", "failed", "failure"))

_SHAPES = {
    "run_python": ToolShape("other", subject="description", body="code"),
    "file_read": ToolShape("read", subject="path"),
    "file_write": ToolShape("write", subject="path", body="content"),
    "folder_list": ToolShape("search", subject="path"),
    "web_search": ToolShape("search", subject="query"),
    "recall_memories": ToolShape("search", subject="query"),
    "start_task": ToolShape("subagent", subject="name", body="objective"),
}
# Argument names are unconfirmed, so a subject is the first of these that a call has, or else its first text.
_SUBJECTS = ("path", "file_path", "url", "query", "subject", "title", "name")
_MEMORY_TOOL = "save_to_memory"
_ID = re.compile(r"[\w-]+")


def merge(call: ToolCall, event: QuickEvent) -> None:
    """A value that contradicts an earlier event of the call stays in the event, and is shown as unknown."""
    name = event.name("tool_name", "toolName")
    call.name = call.name or name
    _merge_arguments(call, event)
    if event.type in _RESULT_TYPES or "result" in event.data or event.data.get("error") or event.words & FAILURE_WORDS:
        _merge_result(call, event)


def _merge_arguments(call: ToolCall, event: QuickEvent) -> None:
    wrapped = as_record(event.data.get("params"))
    holder = wrapped if "arguments" in wrapped and "arguments" not in event.data else event.data
    if "arguments" in holder and (not call.input or call.input == holder["arguments"]):
        call.input = holder.pop("arguments")


def _merge_result(call: ToolCall, event: QuickEvent) -> None:
    data = event.data
    error = data.get("error")
    failed = (
        event.get("status") == "error"
        or event.get("isError", "is_error") is True
        or bool(error or event.words & FAILURE_WORDS)
    )
    blocks = list(map(as_record, as_list(data.get("content"))))
    texts = [as_display(data.get("result")) or "\n".join(as_text(block.get("text")) for block in blocks)]
    if error and error is not True:
        texts.append(as_display(error))
    if failed and not any(texts):
        texts = [event.take("message")]
    output = "\n".join(dict.fromkeys(filter(None, texts)))

    if call.outcome == "unfinished" or not call.output:
        call.output, call.ended = output, event.time
    if call.outcome in ("unfinished", "ok"):
        call.outcome = "failed" if failed else "ok"
    if output == call.output or event.type == _PROJECTION:
        event.understood |= {"result", "error"}
        if all(block.keys() == {"text"} for block in blocks) and (event.type == _PROJECTION or "result" not in data):
            event.understood.add("content")
    for holder, key in [(data, "result"), (data, "error"), *((block, "text") for block in blocks)]:
        if holder.get(key) == call.output:
            del holder[key]
    if blocks and not any(data["content"]):
        del data["content"]


def complete_calls(messages: list[Message], children: Mapping[str, str]) -> None:
    """Fills in what depends on all of a call's events. `children` has each sub-task's objective by its id."""
    spawning = []
    for message in messages:
        parts: list[Part] = []
        for part in message.parts:
            parts.append(part)
            if isinstance(part, ToolCall):
                part.name = part.name or "?"
                part.shape = _shape(part)
                if part.outcome == "failed" and part.approvals and part.approvals[-1].decision == "refused":
                    part.outcome = "refused"
                if part.name == _MEMORY_TOOL and part.outcome == "ok":
                    parts.append(memory_notice(part.input))
                if part.shape.kind == "subagent":
                    spawning.append(part)
        message.parts = parts
    _link(spawning, children)


def _shape(call: ToolCall) -> ToolShape:
    shape = _SHAPES.get(call.name, ToolShape())
    body = shape.body if call.argument(shape.body) else ""
    names = (shape.subject, *_SUBJECTS, *as_record(call.input), body)
    subject = next((name for name in names if name != body and call.argument(name)), body)
    return ToolShape(shape.kind, subject, body)


def memory_notice(saved: Json) -> Notice:
    """The longest text is taken to be the memory itself."""
    if not isinstance(saved, dict):
        return Notice("memory", text=as_display(saved))
    text = max(map(as_text, saved.values()), key=len, default="")
    return Notice("memory", text=text, data={key: value for key, value in saved.items() if value != text} or None)


def _link(calls: list[ToolCall], children: Mapping[str, str]) -> None:
    """Matches calls to sub-tasks by the id in the result, or else by objective, since that id may be another."""
    for call in calls:
        call.child = next((word for word in _ID.findall(call.output) if word in children), "")
    linked = {call.child for call in calls}
    by_objective: dict[str, list[str]] = {}
    for child, objective in reversed(list(children.items())):
        if objective and child not in linked:
            by_objective.setdefault(objective, []).append(child)
    for call in calls:
        if not call.child and not call.failed and (same := by_objective.get(call.argument("objective"))):
            call.child = same.pop()
