"""A tool call as a row, with a view for each kind of tool."""

import re
from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup

from ..analysis.findings import Mark
from ..analysis.shown import LARGEST_BLOCK, Edit, approval_text, call_input, has_content, output_text, shows_as_json
from ..model import Approval, Json, ToolCall
from . import figures
from .attachments import attachment
from .line_diff import FILE_NAMES, diff_runs, patch_runs
from .rows import Block, Note, Page, Row, View, fits_on_a_row

FAILURE_MARKS = ("failure", "hidden")
_MOST_NUMBERED = 50_000
_AGENT_NUMBERED = re.compile(r"^ *\d+(?::|→|\t|\|)", re.MULTILINE)


def call_row(call: ToolCall, page: Page, steps: Sequence[View], mark: Mark | None) -> Row:
    labels = page.labels
    row = Row("call", call.name, variety=call.shape.kind, failed=mark in FAILURE_MARKS)
    _add_input(call, row, page)
    if steps:
        row.blocks.append(Block("steps", Markup(), steps=steps))
    _add_result(call, row, page)

    if call.exit_code and call.outcome in ("ok", "failed"):
        row.status = labels["exit"].format(n=call.exit_code)
    elif call.outcome != "ok":
        row.status = labels["outcome"][call.outcome]
    elif mark == "hidden":
        row.status = labels["hidden_failure"]
    decision = ""
    if call.approvals:
        row.notes += [Note(approval_words(each, page), quote=approval_text(each)) for each in call.approvals]
        decision = labels["decision"][call.approvals[-1].decision] if call.outcome != "refused" else ""
    row.facts = figures.joined(row.facts, decision, figures.elapsed(call.started, call.ended))
    if call.child:
        row.link = page.session_link(labels["child"].format(id=call.child), call.child)
    return row


def approval_words(approval: Approval, page: Page) -> str:
    """What goes before `approval_text`."""
    words = figures.joined(page.time_of_day(approval.time), page.labels["decision"][approval.decision])
    if approval.by:
        return f"{words} · {page.labels['by']}"
    return f"{words} · " if approval_text(approval) else words


def _add_input(call: ToolCall, row: Row, page: Page) -> None:
    subject, body, edits, rest = call_input(call)
    style = "command" if call.shape.kind == "shell" else "output"
    if not subject:
        under_way = [todo.text for todo in call.todos if todo.status == "in_progress"]
        paths = [edit.path for edit in edits if edit.path]
        row.hint = figures.preview(call.subject or ", ".join(paths or under_way) or body or _first_words(call.input))
    elif fits_on_a_row(subject):
        row.subject = subject
    else:
        row.hint = figures.preview(subject)
        row.blocks.append(page.block(style, subject))

    if body and call.shape.kind == "write":
        row.blocks.append(_file_body(body, call.subject, 1, page))
    elif body and call.shape.kind == "subagent":
        row.blocks.append(page.block("text", body, page.labels["brief"]))
    elif body:
        row.blocks.append(page.block(style, body))
    if edits:
        _add_diffs(edits, row, page, call.failed)
    if call.todos:
        row.todos = [(todo.status, page.labels["todo"][todo.status], todo.text) for todo in call.todos]
        row.facts = f"{sum(todo.status == 'completed' for todo in call.todos)}/{len(call.todos)}"
    if has_content(rest):
        # Arguments that a diff, a checklist or a command line was worked out from go into a fold.
        restated = bool(
            call.changes or call.todos or (call.shape.kind == "shell" and subject and subject == call.title)
        )
        row.blocks.append(page.fields(rest, page.labels["arguments"] if restated else ""))
        row.blocks[-1].folded = restated


def _first_words(arguments: Json) -> str:
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    return " · ".join([value[:200] for value in values if isinstance(value, str) and value][:3])


def _add_diffs(edits: list[Edit], row: Row, page: Page, failed: bool) -> None:
    added = removed = 0
    for path, patch, old, new in edits:
        runs = patch_runs(patch) if patch else diff_runs(old, new)
        heading = [("path", f"{path}\n")] if path else []
        row.blocks.append(page.coloured("diff", heading + runs))
        for _, text in runs:
            added += text.count("\n") if text.startswith("+") else 0
            removed += text.count("\n") if text.startswith("-") and not FILE_NAMES.fullmatch(text) else 0
    if (added or removed) and not failed:
        row.facts = f"+{added} −{removed}"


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
        row.blocks.append(_file_body(output_text(output), call.subject, call.first_line, page))
        row.blocks[-1].style += " result"
    elif shows_as_json(call):
        row.blocks.append(page.json("fields result", output, caption))
    else:
        row.blocks.append(page.output("text result" if kind == "subagent" else "output result", output, caption))
    if has_content(call.meta):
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
