"""Tool calls, with their results, approvals and inner calls."""

import re
from collections import defaultdict, deque

from ...model import Approval, Change, Json, Message, Notice, Record, ToolCall, ToolShape
from ..tool_calls import SHELL, set_result, todo_list
from ..values import as_display, as_list, as_record, as_text, unpacked
from .event import DshEvent, Seqs
from .transcript import DshTranscript

_READ = ToolShape("read", "file_path")
_SEARCH = ToolShape("search", "pattern")
_SUBAGENT = ToolShape("subagent", "description", "prompt")
_SHAPES = {
    "bash": SHELL,
    "pwsh": SHELL,
    "read": _READ,
    "read_image": _READ,
    "write": ToolShape("write", "file_path", "content"),
    "edit": ToolShape("edit", "file_path", old="old_string", new="new_string"),
    "grep": _SEARCH,
    "glob": _SEARCH,
    "web_search": ToolShape("search", "query"),
    "todo_write": ToolShape("todo"),
    "subagent": _SUBAGENT,
    "subagent_fork": _SUBAGENT,
    "run_code": ToolShape("other", "description", "code"),
}
# DSH itself writes these results, for calls that were ended by a cancellation or a crash.
_CUT_SHORT = ("ABORTED", "ABORTED_BEFORE_DISPATCH", "TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED")
_EXIT_CODE = re.compile(r"\[exit code: (-?[0-9]{1,10})\]\s*\Z")
_SPILLED = re.compile(r"dsh-(?:spill|subprocess)-")
_STARTED_CHILD = re.compile(r"started subagent (\S+)")
_DEEPEST_STEP = 8


def _new_call(name: Json, call_id: str, arguments: Json) -> ToolCall:
    call = ToolCall(as_display(name) or "?", call_id, unpacked(arguments))
    call.shape = _SHAPES.get(call.name, call.shape)
    if call.shape.kind == "todo":
        call.todos = todo_list(as_record(call.input).get("todos"))
    return call


def result_of(event: DshEvent) -> Record:
    """The record with `content` and `isError`: a block of the message up to format 3, and later the message."""
    blocks = map(as_record, as_list(event.message.get("content")))
    return next((block for block in blocks if block.get("type") == "tool-result"), event.message)


def call_id_of(event: DshEvent) -> str:
    return as_text(event.source.get("callId") or result_of(event).get("toolCallId") or event.data.get("callId"))


class Calls:
    """A reply announces a call, `tool/call` starts it, and its result may cite that. Ids can be empty or repeat."""

    def __init__(self, transcript: DshTranscript) -> None:
        self._transcript = transcript
        self._latest = transcript.calls.by_id
        self._announced: list[ToolCall] = []  # in this step, like the next two
        self._unstarted: dict[str, deque[tuple[ToolCall, Json]]] = defaultdict(deque)  # with the arguments as written
        self._started: dict[int, ToolCall] = {}
        self._depths: dict[str, int] = {}
        self._approvals: dict[str, Approval] = {}

    def running(self) -> list[ToolCall]:
        return [call for call in self._started.values() if call.outcome == "unfinished"]

    def announce(self, block: Record, message: Message) -> ToolCall:
        call = _new_call(block.get("name"), as_text(block.get("id")), block.get("arguments"))
        self._unstarted[call.call_id].append((call, block.get("arguments")))
        self._announced.append(call)
        return self._transcript.calls.open(call, message.id)

    def start(self, event: DshEvent) -> None:
        data, call_id = event.data, event.text("callId")
        if not self._unstarted[call_id]:
            self._transcript.warn("a call is in no reply", call_id)
            message = self._transcript.add(Message("", "assistant", event.time, unseen=True))
            message.parts.append(self.announce(data | {"id": call_id}, message))
        call, arguments = self._unstarted[call_id].popleft()
        self._latest[call_id] = self._started[event.seq] = call
        call.started = event.time
        if (as_display(data.get("name")) or "?", data.get("arguments")) != (call.name, arguments):
            fact = "a call ran with another name or other arguments than the model gave"
            call.steps.append(
                Notice("damaged", call_id, "", {key: data.get(key) for key in ("name", "arguments")}, fact)
            )

    def answer(self, event: DshEvent) -> ToolCall | None:
        """None if no call is waiting for this result."""
        sources = (self._started.get(first) for first, _ in Seqs(event.record.get("sourceEventSeqs")).spans)
        cited = next(filter(None, sources), None)
        call_id = call_id_of(event) or (cited.call_id if cited else "")
        return self._transcript.calls.answer(call_id, lambda call: self._finish(call, event, result_of(event)), cited)

    def _finish(self, call: ToolCall, event: DshEvent, result: Record) -> None:
        set_result(call, self._transcript.parts(result.get("content")))
        call.ended, call.outcome = event.time, "ok"
        call.truncated = bool(_SPILLED.search(call.output))
        if call.shape.kind == "shell" and (code := _EXIT_CODE.search(call.output[-200:])):
            call.exit_code = int(code[1])
        if as_record(event.data.get("error")).get("code") in _CUT_SHORT:
            call.outcome = "interrupted"
        elif result.get("isError"):
            call.outcome = "refused" if call.approvals and call.approvals[-1].decision == "refused" else "failed"
        elif call.exit_code:
            call.outcome = "failed"
        if call.name.startswith("subagent") and (child := _STARTED_CHILD.match(call.output)):
            call.child = child[1]
        _take_meta(call, event.data)

    def end_step(self) -> None:
        for call_id in dict.fromkeys(call.call_id for call in self._announced if call.outcome == "unfinished"):
            self._transcript.warn("a call had no result when its step ended", call_id)
        for pending in (self._announced, self._unstarted, self._started):
            pending.clear()

    def dispatch(self, event: DshEvent) -> None:
        """A call that a `run_code` program made."""
        call_id, parent_id = event.text("subCallId"), event.text("parentCallId")
        call = self._latest.get(call_id)
        if call is None or call.outcome != "unfinished" or event.type.endswith("start"):
            call = _new_call(event.data.get("name"), call_id, event.data.get("arguments"))
            call.started = event.time
            if parent_id not in self._latest or self._depths.get(parent_id, 0) >= _DEEPEST_STEP:
                parent_id = event.text("rootCallId")
            depth = self._depths.get(parent_id, 0) + 1
            if depth <= _DEEPEST_STEP and (parent := self._latest.get(parent_id)):
                parent.steps.append(call)
            else:
                self._transcript.warn("a call was made by a program that is not in the log", call_id)
                self._transcript.add(Message("", "assistant", event.time, [call], unseen=True))
            self._latest[call_id], self._depths[call_id] = call, depth
        if not event.type.endswith("start"):
            self._finish(call, event, event.data)

    def ask(self, event: DshEvent) -> None:
        approval = self._approvals[event.text("id")] = Approval("pending", reason=event.text("reason"), time=event.time)
        if call := self._latest.get(event.text("callId")) if "callId" in event.data else None:
            call.approvals.append(approval)
        else:
            approval.scope = event.text("toolName")
            self._transcript.add(Message("", "system", event.time, [approval], unseen=True))

    def decide(self, event: DshEvent) -> None:
        if event.text("id") not in self._approvals:
            self.ask(event)
        approval, outcome = self._approvals.pop(event.text("id")), event.text("outcome")
        approval.decision, approval.time = "allowed" if outcome.startswith("allowed") else "refused", event.time
        manner = "" if outcome == "rejected" else outcome.removeprefix("allowed").lstrip("-")
        approval.scope = ", ".join(filter(None, (approval.scope, manner)))

    def settle_job(self, event: DshEvent) -> None:
        """Every shell call is a job. Its end is shown only if it ran on after the call had returned."""
        call = self._latest.get(as_text(as_record(event.data.get("toolCall")).get("callId")))
        label, detail = f"{event.text('label')} ({event.text('status')})", as_display(event.data.get("detail"))
        if call is None:
            self._transcript.event_notice(event, "info", "job ended", label, detail)
        elif call.outcome != "unfinished":
            call.steps.append(Notice("info", label, detail, fact="job ended"))

    def write_todos(self, event: DshEvent) -> None:
        if not any(call.shape.kind == "todo" for call in self.running()):
            self._transcript.event_notice(event, "info", "todo list", data=event.data.pop("todos", None))


def _take_meta(call: ToolCall, data: Record) -> None:
    call.meta = data.pop("meta", None)
    meta = as_record(call.meta)
    if call.shape.kind == "read" and "lines" in meta:
        data["meta"] = {"lines": meta.pop("lines")}  # the output repeats these lines
    if call.shape.kind != "edit":
        call.changes = [
            Change(as_text(diff.get("path")), old=as_text(diff.get("oldText")), new=as_text(diff.get("newText")))
            for diff in map(as_record, as_list(meta.get("diffs")))
        ]
    if error := data.pop("error", None):
        call.meta = {"error": error} if call.meta is None else {"error": error, "meta": call.meta}
