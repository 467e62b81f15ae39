"""What tool calls have in common, whichever agent made them."""

import re

from ..model import Change, File, Json, Part, Todo, ToolCall, ToolShape
from .blocks import split_text
from .values import as_display, as_list, as_record, as_text

SHELL = ToolShape("shell", "command")
_PATCH_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.*?)\r?$|^\*\*\* End Patch", re.MULTILINE)
_TODO_STATES = ("in_progress", "completed", "cancelled")


def user_command(tool: str, command: Json, output: str = "", exit_code: int | None = None) -> ToolCall:
    """A person's `!` command that has run to its end."""
    call = ToolCall(tool, "", {"command": command}, output, shape=SHELL, exit_code=exit_code, by_user=True)
    call.outcome = "failed" if exit_code else "ok"
    return call


def set_result(call: ToolCall, parts: list[Part]) -> None:
    """Text becomes the output, files are attached, and anything else is shown as a step."""
    call.output, others = split_text(parts)
    call.files += [part for part in others if isinstance(part, File)]
    call.steps += [part for part in others if not isinstance(part, File)]


def edit_changes(call: ToolCall, old_key: str, new_key: str) -> list[Change]:
    """For a call whose `edits` argument lists several replacements in one file."""
    edits = map(as_record, as_list(as_record(call.input).get("edits")))
    return [Change(call.subject, old=as_text(edit.get(old_key)), new=as_text(edit.get(new_key))) for edit in edits]


def patch_changes(patch: str) -> list[Change]:
    marks = list(_PATCH_FILE.finditer(patch))
    ends = [*(mark.start() for mark in marks[1:]), len(patch)]
    return [Change(mark[1], patch[mark.start() : end]) for mark, end in zip(marks, ends, strict=False) if mark[1]]


def todo_list(items: Json, text_key: str = "content") -> list[Todo]:
    return [_todo(item, text_key) for item in as_list(items)]


def _todo(item: Json, text_key: str) -> Todo:
    todo = Todo(as_display(as_record(item).get(text_key, item)))
    if as_record(item).get("status") in _TODO_STATES:
        todo.status = item["status"]
    return todo
