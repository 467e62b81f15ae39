"""Tool calls in 1.x and 2.x, and the files attached to prompts and calls."""

import re
from dataclasses import replace

from ...model import Change, File, Outcome, Record, ToolCall, ToolShape
from ..tool_calls import SHELL, edit_changes, todo_list
from ..values import as_display, as_int, as_list, as_record, as_text, as_time, take_display, take_text

_SUBAGENT = ToolShape("subagent", "description", "prompt")
_PATCH = ToolShape("edit", body="patchText")
_SHAPES = {
    "bash": SHELL,
    "shell": SHELL,
    "task": _SUBAGENT,
    "subagent": _SUBAGENT,
    "patch": _PATCH,
    "apply_patch": _PATCH,
    "grep": ToolShape("search", "pattern"),
    "glob": ToolShape("search", "pattern"),
    "list": ToolShape("search", "path"),
    "codesearch": ToolShape("search", "query"),
    "websearch": ToolShape("search", "query"),
    "todowrite": ToolShape("todo"),
    "todoread": ToolShape("todo"),
    "webfetch": ToolShape("other", "url"),
    "skill": ToolShape("other", "name"),
    "invalid": ToolShape("other", "tool"),
}
# By name and by the argument that holds the path, which 2.x renamed.
_FILE_SHAPES = {
    (name, path): shape
    for path in ("filePath", "path")
    for name, shape in {
        "read": ToolShape("read", path),
        "write": ToolShape("write", path, "content"),
        "edit": ToolShape("edit", path, old="oldString", new="newString"),
        "multiedit": ToolShape("edit", path),
    }.items()
}
_ERROR_OUTCOMES: dict[Outcome, str] = {
    "refused": r"permission\.|Permission(Denied|Rejected|Corrected)|The user (rejected|dismissed|has specified a rule)",
    "interrupted": r"aborted$|Tool execution (aborted|interrupted)",
}
_RASTER = re.compile("data:image/(png|jpeg|gif|webp)[;,]")


def v1_call(part: Record) -> ToolCall:
    call = ToolCall(take_text(part, "tool"), take_text(part, "callID"), extra=part)
    state = as_record(part.get("state"))
    time = as_record(state.get("time"))
    call.started, call.ended = as_time(time.get("start")), as_time(time.get("end"))
    call.output = take_display(state, "output")
    for attachment in map(as_record, as_list(state.get("attachments"))):
        call.files.append(replace(v1_file(dict(attachment)), extra=None))
        if call.files[-1].url.startswith("data:") and not _RASTER.match(call.files[-1].url):
            del attachment["url"]  # the File holds these bytes, so `extra` need not repeat them
    return _completed(call, state)


def v2_call(part: Record) -> ToolCall:
    call = ToolCall(take_text(part, "name"), take_text(part, "id"), extra=part)
    state, time = as_record(part.get("state")), as_record(part.get("time"))
    call.started, call.ended = as_time(time.get("ran") or time.get("created")), as_time(time.get("completed"))
    content = as_list(state.get("content"))
    texts = [block for block in content if as_record(block).get("type") != "file"]
    call.files = [v2_file(block) for block in content if as_record(block).get("type") == "file"]
    call.output = "\n".join(as_display(as_record(block).get("text", block)) for block in texts)
    if len(texts) == 1:
        take_text(as_record(texts[0]), "text")
    if content:
        state["content"] = texts
    return _completed(call, state)


def v1_file(part: Record) -> File:
    return File(take_text(part, "mime"), take_text(part, "filename"), take_text(part, "url"), extra=part)


def v2_file(record: Record) -> File:
    mime, name, uri, data = (take_text(record, key) for key in ("mime", "name", "uri", "data"))
    return File(mime, name, uri, data, extra=record)


def _completed(call: ToolCall, state: Record) -> ToolCall:
    metadata, error = as_record(state.get("metadata")), state.get("error")
    call.input = state.pop("input", None)
    path = "filePath" if "filePath" in as_record(call.input) else "path"
    call.shape = _SHAPES.get(call.name) or _FILE_SHAPES.get((call.name, path), call.shape)
    call.exit_code = as_int(metadata.get("exit"))
    call.outcome = _outcome(call, state, metadata)
    call.truncated = metadata.get("truncated") is True
    if error:
        call.output = "\n".join(filter(None, (call.output, as_display(as_record(error).get("message", error)))))
    elif call.outcome == "unfinished":
        call.output = call.output or as_text(metadata.get("output"))
    if call.shape.kind == "subagent":
        call.child = as_text(metadata.get("sessionId") or metadata.get("sessionID"))
    elif call.shape.kind == "todo":
        call.todos = todo_list(as_record(call.input).get("todos") or metadata.get("todos"))
    elif call.shape.kind == "edit":
        call.changes = _changes(call, metadata)
    if not call.subject and call.shape.kind != "todo":
        call.title = ", ".join(change.path for change in call.changes) or as_text(state.get("title"))
    return call


def _outcome(call: ToolCall, state: Record, metadata: Record) -> Outcome:
    if state.get("status") == "error":
        error = as_record(state.get("error"))
        signs = [as_text(sign).removeprefix("Error: ") for sign in (state.get("error"), *error.values())]
        matching = (name for name, pattern in _ERROR_OUTCOMES.items() if any(re.match(pattern, s) for s in signs))
        return next(matching, "failed")
    if state.get("status") != "completed":
        return "unfinished"
    if call.shape is SHELL and metadata.get("exit", 0) is None:  # it was killed
        return "interrupted"
    # An unknown tool, or arguments that are not JSON, become a completed call of `invalid`.
    return "failed" if call.exit_code or call.name == "invalid" else "ok"


def _changes(call: ToolCall, metadata: Record) -> list[Change]:
    changes = [
        Change(as_text(file.get("file") or file.get("relativePath") or file.get("filePath")), patch)
        for file in map(as_record, as_list(metadata.get("files")))
        if (patch := as_text(file.get("patch") or file.get("diff")))
    ]
    if not changes and (patch := as_text(metadata.get("diff"))):
        return [Change(call.subject, patch)]
    return changes or edit_changes(call, "oldString", "newString")
