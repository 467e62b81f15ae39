"""Tool calls of any agent. ATIF keeps each agent's own names, and has no field for failure."""

import re

from ...model import Json, Record, ToolCall, ToolShape
from ..tool_calls import patch_changes, todo_list
from ..values import as_int, as_record, as_text, take_text

_SHELL = re.compile(r"bash|shell|exec|terminal|command", re.IGNORECASE)
_READ = re.compile(r"read|view|open", re.IGNORECASE)
_SEARCH = re.compile(r"grep|glob|search|find|list|^ls$", re.IGNORECASE)
# These match only at the start or end, so "Exit code 1" in the middle of an output is not taken for the status.
_CODE = r"(-?[0-9]{1,10})"
_EXIT_AT_START = re.compile(
    rf"(?:(?:Chunk ID|Wall time).*\n){{0,2}}(?:Exit code:?|Process exited with code|<returncode>) ?{_CODE}"
)
_EXIT_AT_END = re.compile(
    rf"(?:\[(?:The command completed|Command finished) with exit code "
    r"|<(?:shellId: \S+ completed|exited) with exit code "
    rf"|\nExit Code: ){_CODE}(?:\.?\]|>|(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)+)"
    r"(?:\n\[.*\]|\n</untrusted_context>)*\s*\Z"
)
_FAILED = ("apply_patch verification failed", "Script failed", "ERROR:\n")


def start_call(record: Record, time: int) -> ToolCall:
    name, arguments = take_text(record, "function_name"), record.pop("arguments", None)
    call = ToolCall(name, take_text(record, "tool_call_id"), arguments, outcome="unrecorded", started=time)
    named = as_record(arguments)
    call.shape = _shape(name, named)
    if call.shape.kind == "todo":
        call.todos = todo_list(named["todos"]) if "todos" in named else todo_list(named.get("plan"), "step")
    elif name == "apply_patch":
        call.changes = patch_changes(as_text(named.get("input") or named.get("patchText")))
    return call


def _shape(name: str, arguments: Record) -> ToolShape:
    def first(*keys: str) -> str:
        return next((key for key in keys if isinstance(arguments.get(key), str)), "")

    path = first("file_path", "filePath", "path", "absolute_path", "filename")
    if name == "apply_patch":
        return ToolShape("edit")
    if path and (old := first("old_string", "old_str", "oldString", "oldText")):
        return ToolShape("edit", path, old=old, new=first("new_string", "new_str", "newString", "newText"))
    if path and (body := first("content", "file_text")):
        return ToolShape("write", path, body)
    if _SHELL.search(name) and (command := first("command", "cmd", "keystrokes")):
        return ToolShape("shell", command)
    if _SEARCH.search(name) and (pattern := first("pattern", "query", "dir_path") or path):
        return ToolShape("search", pattern)
    if path and (_READ.search(name) or arguments.get("command") == "view"):
        return ToolShape("read", path)
    if isinstance(arguments.get("todos", arguments.get("plan")), list):
        return ToolShape("todo")
    if name.lower() in ("task", "agent", "spawn_agent", "invoke_agent"):
        return ToolShape("subagent", first("description", "task_name", "agent_name"), first("prompt", "message"))
    return ToolShape("other", path or first("url"))


def set_outcome(call: ToolCall, extra: Record, details: Json) -> None:
    """Sets the exit code and outcome from the converter's fields. `details` is the step's entry for this call."""
    metadata = as_record(as_record(details).get("metadata"))
    codes = extra.get("exit_code"), extra.get("exitCode"), metadata.get("exit_code")
    call.exit_code = next((code for code in map(as_int, codes) if code is not None), None)
    if call.exit_code is None and call.shape.kind in ("shell", "edit"):
        stated = _EXIT_AT_START.match(call.output) or _EXIT_AT_END.search(call.output[-1000:])
        call.exit_code = int(stated[1]) if stated else None
    marked = any(extra.get(key) for key in ("tool_result_is_error", "is_error", "error"))
    marked = marked or extra.get("success") is False or as_text(extra.get("status")).lower() in ("error", "failed")
    refused_by_tool = call.shape.kind != "read" and call.output.startswith(_FAILED)
    call.outcome = "failed" if marked or call.exit_code or refused_by_tool else "ok"
    call.output = call.output or as_text(extra.get("error"))
