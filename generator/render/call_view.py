"""A tool call as a row, with a view for each kind of tool."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from markupsafe import Markup

from ..model import Approval, Json, ToolCall
from . import figures
from .attachments import attachment
from .line_diff import diff_runs, headless, patch_runs
from .outline import structured
from .rows import LARGEST_BLOCK, Block, Note, Page, Row, View, fits_on_a_row
from .spans import Run

_MOST_NUMBERED = 50_000
_AGENT_NUMBERED = re.compile(r"^ *\d+(?::|→|\t|\|)", re.MULTILINE)


def call_row(call: ToolCall, anchor: str, page: Page, steps: Sequence[View]) -> Row:
    labels, shape = page.labels, call.shape
    row = Row(anchor, f"call {shape.kind} failed" if call.failed else f"call {shape.kind}", call.name, named=True)
    # Each view takes the arguments that it shows out of here. Whatever is left is listed.
    arguments = dict(call.input) if isinstance(call.input, dict) else {}
    body = call.input if isinstance(call.input, str) else _take(arguments, shape.body)
    subject = call.subject if shape.kind == "other" else _take(arguments, shape.subject) or call.title
    if subject and arguments.get(shape.subject) == subject:  # of an unknown tool, the argument's name matters too
        row.hint = figures.preview(subject)
    elif fits_on_a_row(subject):
        row.subject = subject
    else:
        row.hint = figures.preview(subject)
        if subject != body:
            row.blocks.append(page.block("command" if shape.kind == "shell" else "output", subject))
    if not subject:
        row.hint = figures.preview(body or _first_words(arguments))

    if call.changes or call.todos:
        _restated(call, row, page, body, arguments)
    else:
        _INPUT_VIEWS.get(shape.kind, _plain_input)(call, row, page, body, arguments)
        if arguments or (call.input is not None and not isinstance(call.input, dict | str)):
            row.blocks.append(page.fields(arguments or call.input))
    if steps:
        row.blocks.append(Block("steps", Markup(), steps=steps))
    _add_result(call, row, page)

    if call.exit_code and call.outcome in ("ok", "failed"):
        row.status = labels["exit"].format(n=call.exit_code)
    elif call.outcome != "ok":
        row.status = labels["outcome"][call.outcome]
    decision = ""
    if call.approvals:
        row.notes += [Note(approval_text(approval, page), searched=True) for approval in call.approvals]
        decision = labels["decision"][call.approvals[-1].decision] if call.outcome != "refused" else ""
        if not call.failed and any(approval.decision == "refused" for approval in call.approvals):
            row.style += " failed"
    row.facts = figures.joined(row.facts, decision, figures.elapsed(call.started, call.ended))
    if call.child:
        row.link = page.session_link(labels["child"].format(id=call.child), call.child)
    return row


def approval_text(approval: Approval, page: Page) -> str:
    labels, clock = page.labels, page.time_of_day(approval.time)
    by = approval.by and labels["by"].format(who=approval.by)
    return figures.joined(labels["decision"][approval.decision], approval.scope, by, clock, approval.reason)


def _take(arguments: dict[str, Json], name: str) -> str:
    return arguments.pop(name) if name and isinstance(arguments.get(name), str) else ""


def _first_words(arguments: dict[str, Json]) -> str:
    return " · ".join([value[:200] for value in arguments.values() if isinstance(value, str) and value][:3])


def _plain_input(call: ToolCall, row: Row, page: Page, body: str, arguments: dict[str, Json]) -> None:
    if body and body != row.subject:
        row.blocks.append(page.block("command" if call.shape.kind == "shell" else "output", body))


def _written(call: ToolCall, row: Row, page: Page, body: str, arguments: dict[str, Json]) -> None:
    if body:
        row.blocks.append(_file_body(body, call.subject, 1, page))


def _edited(call: ToolCall, row: Row, page: Page, body: str, arguments: dict[str, Json]) -> None:
    old, new = _take(arguments, call.shape.old), _take(arguments, call.shape.new)
    diffs = ([("", diff_runs(old, new))] if old or new else []) + ([("", patch_runs(body))] if body else [])
    _add_diffs(row, page, diffs, call.failed)


def _brief(call: ToolCall, row: Row, page: Page, body: str, arguments: dict[str, Json]) -> None:
    if body:
        row.blocks.append(page.block("text", body, page.labels["brief"]))


_INPUT_VIEWS: dict[str, Callable[[ToolCall, Row, Page, str, dict[str, Json]], None]] = {
    "write": _written,
    "edit": _edited,
    "subagent": _brief,
}


def _restated(call: ToolCall, row: Row, page: Page, body: str, arguments: dict[str, Json]) -> None:
    """The reader has worked out changes or a checklist. The arguments that they came from go into a fold."""
    diffs = [
        (change.path, patch_runs(headless(change.patch)) if change.patch else diff_runs(change.old, change.new))
        for change in call.changes
    ]
    _add_diffs(row, page, diffs, call.failed)
    if call.todos:
        row.todos = [(todo.status, page.labels["todo"][todo.status], todo.text) for todo in call.todos]
        row.facts = f"{sum(todo.status == 'completed' for todo in call.todos)}/{len(call.todos)}"
    if not call.subject:
        under_way = [todo.text for todo in call.todos if todo.status == "in_progress"]
        row.hint = figures.preview(", ".join([change.path for change in call.changes] or under_way))
    given = {call.shape.body: body, **arguments} if body and isinstance(call.input, dict) else arguments
    if not isinstance(call.input, dict):
        given = call.input
    if given:
        row.blocks.append(page.fields(given, page.labels["arguments"]))
        row.blocks[-1].folded = True


def _add_diffs(row: Row, page: Page, diffs: list[tuple[str, list[Run]]], failed: bool) -> None:
    lines = {"added": 0, "removed": 0}
    for path, runs in diffs:
        heading = [("path", f"{path}\n")] if path and path != row.subject else []
        row.blocks.append(page.coloured("diff", heading + runs))
        for style, text in runs:
            if style in lines:
                lines[style] += text.count("\n")
    if any(lines.values()) and not failed:
        row.facts = f"+{lines['added']} −{lines['removed']}"


def _add_result(call: ToolCall, row: Row, page: Page) -> None:
    labels, kind, output = page.labels, call.shape.kind, call.output
    caption = labels["result"] if row.blocks else ""
    if kind == "shell" and call.exit_code is not None:
        caption = figures.joined(labels["output"], labels["exit"].format(n=call.exit_code))
    if not output:
        if not call.files and call.outcome in ("ok", "failed"):
            row.blocks.append(
                Block("empty", Markup(), figures.joined(labels["no_output"], caption.partition(" · ")[2]))
            )
    elif kind == "read" and not call.failed and (call.first_line or _AGENT_NUMBERED.search(output, 0, 600)):
        row.blocks.append(_file_body(output, call.subject, call.first_line, page))
        row.blocks[-1].style += " result"
    elif kind not in ("shell", "read") and (value := structured(output)):
        row.blocks.append(page.fields(value, caption, "fields result"))
    else:
        row.blocks.append(page.block("text result" if kind == "subagent" else "output result", output, caption))
    if call.meta not in (None, {}, [], ""):
        row.blocks.append(page.fields(call.meta, labels["meta"], "fields result"))
        row.blocks[-1].folded = bool(output)
    if call.truncated:
        row.notes.append(Note(labels["truncated"]))
    if call.files:
        row.files = [attachment(file, page) for file in call.files]


def _file_body(text: str, path: str, first_line: int, page: Page) -> Block:
    """Numbered from `first_line`; with 0, the agent has put numbers in the text."""
    if "\r" in text:  # a browser breaks the line at either
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if page.file_bodies.budget:
        block = page.coloured("source", page.file_bodies.runs(text, re.split(r"[./\\]", path)[-1]))
    else:
        block = page.block("source", text)
    lines = text.count("\n") + (not text.endswith("\n"))
    if first_line and lines <= _MOST_NUMBERED and len(text) <= LARGEST_BLOCK:
        block.gutter = _line_numbers(first_line, lines)
    return block


@lru_cache(maxsize=512)
def _line_numbers(first: int, lines: int) -> str:
    return "\n".join(map(str, range(first, first + lines)))
