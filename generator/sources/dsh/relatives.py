"""A session's ties to other logs: the subagents that it started, and the prefix that it inherited."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...errors import StoreError
from ...model import Record, Session, ToolCall, ToolShape, nested_parts
from ..values import as_count, as_list, as_record, as_text
from .event import DshEvent
from .header import subagent_label
from .layout import DshLog
from .tools import Calls
from .transcript import DshTranscript


class Children:
    """Matches each subagent to the running call that started it. The log has no field for that."""

    def __init__(self, transcript: DshTranscript, calls: Calls) -> None:
        self._transcript, self._calls = transcript, calls
        self._agents: dict[str, ToolCall] = {}

    def catalogue(self, event: DshEvent) -> None:
        child, label = event.text("childId"), event.text("label")
        free = [call for call in self._calls.running() if not call.child]
        fitting = [call for call in free if label and call.argument("description") == label]
        if calls := fitting or [call for call in free if call.shape.kind == "subagent"]:
            calls[0].child = child
        else:
            self._add_step(event)

    def start_agent(self, event: DshEvent) -> None:
        if step := self._add_step(event):
            step.outcome = "unfinished"
            self._agents[f"{event.text('runId')} {event.data.get('seq')}"] = step

    def end_agent(self, event: DshEvent) -> None:
        if step := self._agents.pop(f"{event.text('runId')} {event.data.get('seq')}", None):
            step.outcome, step.ended = "ok" if event.text("outcome") == "completed" else "failed", event.time
            step.output = event.text("outcome")

    def _add_step(self, event: DshEvent) -> ToolCall | None:
        """Adds the child as a step of the running call, since a workflow or a program can start many in one call."""
        child, running = event.text("childId"), self._calls.running()
        if not running:
            self._transcript.event_notice(event, "info", "subagent", child, event.text("label"))
            return None
        steps = next((call for call in running if call.name == "workflow"), running[0]).steps
        for step in steps:
            if isinstance(step, ToolCall) and step.shape.kind == "subagent" and step.child in (child, ""):
                step.child = child
                return step
        step = ToolCall("subagent", outcome="unrecorded", shape=ToolShape("subagent"), title=event.text("label"))
        step.child, step.started = child, event.time
        steps.append(step)
        return step


def link_by_brief(session: Session, children: list[tuple[DshLog, Session]]) -> None:
    """Matches children to calls by label and prompt. Before format 3, a foreground child's id is not logged."""
    parts = (part for message in session.messages if not message.inherited for part in nested_parts(message.parts))
    calls = [part for part in parts if isinstance(part, ToolCall) and part.shape.kind == "subagent"] if children else []
    linked = {call.child for call in calls}
    waiting: dict[str, list[ToolCall]] = {}
    for call in calls:
        if not call.child:
            waiting.setdefault(call.argument("description"), []).append(call)
    for log, child in sorted(children, key=lambda pair: pair[1].started) if waiting else ():
        if child.id in linked:
            continue
        with suppress(OSError, StoreError):  # the error is reported when the child is loaded
            label, prompts = subagent_label(log), _inputs_of(log)
            fitting = [call for call in waiting.get(label, ()) if not call.child and call.argument("prompt") in prompts]
            timely = [call for call in fitting if call.started <= child.started <= (call.ended or child.started)]
            if call_found := timely or fitting:
                call_found[0].child = child.id
                linked.add(child.id)


def _inputs_of(log: DshLog) -> set[str]:
    prompts: set[str] = set()
    for record in log.peek(b"user/message"):
        blocks = as_list(as_record(record.get("data")).get("content"))
        prompts.update(as_text(as_record(block).get("text")) for block in blocks)
    return prompts


def first_difference(log: DshLog, parent: DshLog, length: int) -> int | None:
    """The first seq at which an inherited prefix is not the parent's. Logs of different formats are not compared."""
    with suppress(OSError, StoreError):
        if next(log.peek(), {}).get("version") == next(parent.peek(), {}).get("version"):
            for own, theirs in zip(_prefix(log, length), _prefix(parent, length), strict=False):
                if own != theirs:
                    return as_count(own.get("seq"))
    return None


def _prefix(log: DshLog, length: int) -> Iterator[Record]:
    """The first records, without chunks and the lists that cite them, since two files may pack those differently."""
    for record in islice(log.peek(), 1, length + 1):
        if as_count(record.get("seq")) >= length:
            return
        if "seq" in record and record.get("type") != "assistant/chunk":
            yield record | {"sourceEventSeqs": None}
