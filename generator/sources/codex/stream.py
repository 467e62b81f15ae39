"""What `codex exec --json` prints."""

import shlex
from dataclasses import astuple
from pathlib import Path
from typing import ClassVar

from ...model import Change, Message, Part, Reasoning, Record, Session, Text, Todo, ToolCall, ToolShape, Usage
from ..blocks import take_parts
from ..log_transcript import Handlers, LogTranscript
from ..tool_calls import SHELL, set_result
from ..values import as_display, as_int, as_list, as_record, as_text, take_display, take_text
from .tools import command_line, item_outcome
from .usage import usage_of

_TEXTS: dict[str, type[Text | Reasoning]] = {"agent_message": Text, "assistant_message": Text, "reasoning": Reasoning}


class CodexStream(LogTranscript):
    def __init__(self, head: Session, path: Path) -> None:
        super().__init__(head)
        self.items: dict[str, Message] = {}  # of this run; a resumed one numbers them from the start again
        self.total = Usage()
        self.last_error = ""

    def _start(self, record: Record) -> None:
        """A resumed run's first line is lost if it was appended to a half-written one, so its second counts too."""
        self.items, self.last_error = {}, ""

    def _item(self, record: Record) -> None:
        item, done = record["item"], record["type"] == "item.completed"
        kind, item_id = as_text(item.get("type") or item.get("item_type")), as_text(item.get("id"))
        if kind == "error":  # only a warning
            self.notice("info", text=take_display(item, "message"), fact="warning")
        elif kind == "todo_list":
            if not done:  # the end of a turn repeats the list
                self.add(Message("", "assistant", parts=[_plan(item)]))
        elif part := _TEXTS[kind](as_display(item.get("text"))) if kind in _TEXTS else _call(kind, item, done):
            message = self.items.get(item_id) or self.add(Message("", "assistant"))
            message.parts, self.items[item_id] = [part], message
        elif done:
            self.unknown(f"item/{kind}", dict(item))

    def _error(self, record: Record) -> None:
        text = as_display(as_record(record.get("error")).get("message") or record.get("message"))
        if record["type"] == "error" or text != self.last_error:  # a failed turn repeats its last error
            self.notice("retry" if text.startswith("Reconnecting") else "error", text=text)
        self.last_error = text

    def _completed(self, record: Record) -> None:
        """The counts are the thread's running total."""
        total = usage_of(record.get("usage")) or Usage()
        counts = list(zip(astuple(total), astuple(self.total), strict=True))
        is_cumulative = all(now >= before for now, before in counts)
        usage = Usage(*(now - before * is_cumulative for now, before in counts))
        self.add(Message("", "system", usage=usage, unseen=True))
        self.total = total

    HANDLERS: ClassVar[Handlers] = {
        **dict.fromkeys(("thread.started", "turn.started"), _start),
        **dict.fromkeys(("item.started", "item.updated", "item.completed"), _item),
        **dict.fromkeys(("error", "turn.failed"), _error),
        "turn.completed": _completed,
    }


def _plan(item: Record) -> ToolCall:
    steps = map(as_record, as_list(item.get("items")))
    todos = [Todo(as_text(step.get("text")), "completed" if step.get("completed") else "pending") for step in steps]
    arguments = {"items": item.pop("items", None)}
    return ToolCall("update_plan", "", arguments, outcome="ok", shape=ToolShape("todo"), todos=todos)


def _call(kind: str, item: Record, done: bool) -> Part | None:
    """Each event has the whole item. The last one's content is moved out of it."""
    item = item if done else dict(item)
    if kind == "command_execution":
        call = ToolCall("shell", input={"command": _unwrapped(as_text(item.get("command")))}, shape=SHELL)
        call.output, call.exit_code = take_text(item, "aggregated_output"), as_int(item.get("exit_code"))
    elif kind == "file_change":
        changes = [Change(as_text(as_record(change).get("path"))) for change in as_list(item.get("changes"))]
        arguments = {"changes": item.pop("changes", None)}
        call = ToolCall("apply_patch", input=arguments, shape=ToolShape("edit"), changes=changes)
    elif kind == "web_search":
        call = ToolCall(kind, input={"query": item.get("query")}, shape=ToolShape("search", "query"))
    elif kind == "mcp_tool_call":
        call = ToolCall(f"{as_text(item.get('server'))}.{as_text(item.get('tool'))}", input=item.pop("arguments", None))
        set_result(call, take_parts(as_record(item.get("result")), "content"))
        call.output = call.output or as_display(as_record(item.get("error")).get("message"))
    elif kind == "collab_tool_call":
        call = ToolCall(as_text(item.get("tool")), input={"prompt": item["prompt"]} if item.get("prompt") else None)
        call.meta = item.pop("agents_states") if item.get("agents_states") else None
        if call.name == "spawn_agent":
            call.shape = ToolShape("subagent", body="prompt")
            call.child = as_text(next(iter(as_list(item.get("receiver_thread_ids"))), ""))
    else:
        return None
    is_over = done and item.get("status") != "in_progress"
    call.call_id, call.outcome = as_text(item.get("id")), item_outcome(item) if is_over else "unfinished"
    return call


def _unwrapped(command: str) -> str:
    """The script in `/bin/bash -lc '...'`."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return words[-1] if len(words) > 2 and command_line(words) == words[-1] else command


TRANSCRIPT = CodexStream
