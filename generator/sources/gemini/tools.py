"""A tool call, which Gemini CLI logs together with its result."""

import re
from collections.abc import Mapping
from pathlib import Path

from ...model import Change, File, Json, Outcome, Record, ToolCall, ToolShape
from ..store import read_whole
from ..tool_calls import SHELL, todo_list
from ..transcript import damage_parts
from ..values import Damage, as_display, as_list, as_record, as_text, as_time, decoded, take_text
from .content import parts_of

_SHAPES = {
    "run_shell_command": SHELL,
    "read_file": ToolShape("read", "file_path"),
    "read_many_files": ToolShape("read"),
    "write_file": ToolShape("write", "file_path", body="content"),
    "replace": ToolShape("edit", "file_path", old="old_string", new="new_string"),
    "list_directory": ToolShape("search", "dir_path"),
    **dict.fromkeys(("glob", "grep_search", "search_file_content"), ToolShape("search", "pattern")),
    "google_web_search": ToolShape("search", "query"),
    "write_todos": ToolShape("todo"),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent"), ToolShape("subagent", "agent_name", body="prompt")),
    "web_fetch": ToolShape("other", "prompt"),
    "update_topic": ToolShape("other", "title"),
    "activate_skill": ToolShape("other", "name"),
}
_OUTCOMES: dict[str, Outcome] = {"success": "ok", "error": "failed", "cancelled": "interrupted"}
_TRAILER = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_SAVED_AS = re.compile(r"Output too large\..*For full output see: (?:.*[/\\])?(.+)")


def read_call(record: Record, started: int, saved: Mapping[str, Path]) -> ToolCall:
    name, call_id = take_text(record, "name"), take_text(record, "id")
    call = ToolCall(name, call_id, record.pop("args", None), shape=_SHAPES.get(name, ToolShape()), started=started)
    call.outcome = _OUTCOMES.get(as_text(record.get("status")), "unfinished")
    call.child = as_text(record.get("agentId"))
    call.ended = as_time(record.get("timestamp")) if call.outcome != "unfinished" else 0
    display = record.get("resultDisplay")
    _add_result(call, as_list(record.get("result")))
    call.output = call.output or as_text(display)
    if call.outcome == "interrupted" and "User denied" in call.output:
        call.outcome = "refused"
    elif call.outcome == "interrupted" and (printed := _screen_text(display)) not in call.output:
        call.output = f"{printed}\n{call.output}"
    if saved_as := _SAVED_AS.match(call.output):
        _restore_output(call, saved.get(saved_as[1].strip()))
    if call.shape is SHELL and call.outcome == "ok":
        _read_trailer(call, _screen_text(display))
    elif call.shape.kind == "todo":
        call.todos = todo_list(as_record(call.input).get("todos"), "description")
    elif call.shape.kind == "edit" and (patch := take_text(as_record(display), "fileDiff")):
        call.changes = [Change(call.subject, patch)]
    elif call.shape.kind == "read" and not call.subject:
        call.title = as_text(as_record(call.input).get("absolute_path"))
    return call


def _add_result(call: ToolCall, result: list[Json]) -> None:
    responses = [found for item in result if (found := as_record(as_record(item).get("functionResponse")))]
    # A call's result may hold the responses of every call in its batch.
    own = [each for each in responses if each.get("id") == call.call_id] or responses[:1]
    for each in own:
        response = as_record(each.get("response"))
        call.output += as_display(response.get("error") or response.get("output", response or None))
    for part in parts_of([*result, *(item for each in own for item in as_list(each.get("parts")))]):
        if isinstance(part, File):
            call.files.append(part)
        else:
            call.output = "\n".join(filter(None, (call.output, getattr(part, "text", ""))))


def _screen_text(display: Json) -> str:
    """What the terminal showed, which may be logged as rows of coloured cells."""
    rows = ("".join(as_text(as_record(cell).get("text")) for cell in as_list(row)) for row in as_list(display))
    return as_text(display) or "\n".join(map(str.rstrip, rows)).rstrip()


def _restore_output(call: ToolCall, path: Path | None) -> None:
    whole = decoded(read_whole(path)) if path else None
    if isinstance(whole, str):
        call.meta, call.output = {"sent_to_model": call.output}, whole
    else:
        call.truncated = True
        call.steps += damage_parts(whole) if isinstance(whole, Damage) else []


def _read_trailer(call: ToolCall, printed: str) -> None:
    """A command that fails has the status "success". Its exit code is in the last lines of its result."""
    text = call.output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    lines, own_last_line = text.removeprefix("Output: ").split("\n"), printed.rstrip().rpartition("\n")[2]
    fields: dict[str, str] = {}
    while len(lines) > 1 and (line := _TRAILER.fullmatch(lines[-1])) and line[0] != own_last_line:
        if line[1] in fields:
            break
        fields[line[1]] = line[2]
        lines.pop()
    if re.fullmatch(r"-?[0-9]{1,10}", code := fields.get("Exit Code", "")):
        call.exit_code = int(code)
    killed = fields.get("Signal", "(none)") not in ("(none)", "0")
    shown = [f"{key}: {fields[key]}" for key in ("Signal", "Background PIDs") if fields.get(key, "(none)") != "(none)"]
    call.output, call.outcome = "\n".join(lines + shown), "failed" if call.exit_code or killed else "ok"
