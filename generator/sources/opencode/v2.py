"""Messages as 2.x writes them, in its tables and its exports."""

from collections.abc import Callable

from ...model import Json, Message, Notice, Outcome, Part, Record, Text
from ..tool_calls import user_command
from ..transcript import Transcript
from ..values import as_display, as_int, as_record, as_text, as_time, take_display, take_text
from .instructions import injection
from .replies import add_ending, add_spending, error_notice
from .tools import v2_call, v2_file
from .v1 import read_part, read_reasoning

_CONTENT: dict[str, Callable[[Record], Part]] = {
    "text": lambda part: Text(take_text(part, "text"), extra=part),
    "reasoning": read_reasoning,
    "tool": v2_call,
}
_SHELL_OUTCOMES: dict[str, Outcome] = {"running": "unfinished", "timeout": "interrupted", "killed": "interrupted"}


class MessageLog:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._run_failed = False  # true once a message of this run has shown its error

    def read(self, record: Record) -> None:
        kind = as_text(record.get("type"))
        time = as_time(as_record(record.get("time")).get("created"))
        self._transcript.log(kind or "message", time)
        message = Message(as_text(record.get("id")), "system", time, raw=[record])
        if kind == "idle":
            self._end_run(message, record)
        elif kind in _MESSAGES:
            _MESSAGES[kind](message, record)
            if message.entry == "typed" and self._transcript.session.kind == "subagent":
                message.entry = "brief"
            self._run_failed = bool(record.get("error")) or (self._run_failed and message.role == "system")
            self._transcript.add(message)
        else:
            notice = Notice("unknown", kind or "message", data=record)
            self._transcript.add(Message(message.id, "system", time, [notice], unseen=True))

    def read_waiting(self, record: Record) -> None:
        """Input that is queued for the model, and that its sender may still withdraw."""
        messages = self._transcript.session.messages
        if record.get("type") not in ("user", "synthetic") or any(m.id == record.get("id") for m in messages):
            self._transcript.session.raw.append(record)
            return
        self.read(record)
        messages[-1].undelivered = messages[-1].unseen = messages[-1].running = True

    def _end_run(self, message: Message, record: Record) -> None:
        outcome = record.get("outcome")
        if outcome in ("failed", "interrupted") and not self._run_failed:
            plain = Notice("error", fact="the run failed") if outcome == "failed" else Notice("abort")
            message.parts, message.unseen = [error_notice(record["error"]) if record.get("error") else plain], True
            self._transcript.add(message)
        else:
            self._transcript.keep(record)
        self._run_failed = False


def _take_parts(record: Record, key: str, read: Callable[[Record], Part]) -> list[Part]:
    items: Json = record.pop(key, None) or []
    return [
        read(item) if isinstance(item, dict) else Notice("damaged", text=as_display(item), fact="not a JSON object")
        for item in (items if isinstance(items, list) else [items])
    ]


def _user(message: Message, record: Record) -> None:
    message.role = "user"
    text = take_display(record, "text")
    message.parts = [*([Text(text)] if text else []), *_take_parts(record, "files", v2_file)]
    message.entry = "typed" if message.parts else ""  # an upgrade leaves an empty row for text that was never sent
    for skill in record["skills"] if isinstance(record.get("skills"), list) else ():
        if text := take_text(as_record(skill), "text"):
            message.parts.append(injection(text, "skill", as_text(skill.get("name"))))


def _add_model(message: Message, record: Record) -> None:
    model = as_record(record.get("model"))
    message.agent = as_text(record.get("agent"))
    message.model, message.provider = as_text(model.get("id")), as_text(model.get("providerID"))
    add_spending(message, record)


def _assistant(message: Message, record: Record) -> None:
    message.role = "assistant"
    message.parts = _take_parts(record, "content", lambda part: read_part(part, _CONTENT))
    _add_model(message, record)
    add_ending(message, record)


def _injected(message: Message, record: Record) -> None:
    kind, metadata = record["type"], as_record(record.get("metadata"))
    origin = as_text(metadata.get("notice") or metadata.get("source")) or kind
    label = as_text(record.get("description") or record.get("name"))
    message.parts = [injection(take_display(record, "text"), origin, label, system=kind == "system")]


def _shell(message: Message, record: Record) -> None:
    output = as_record(record.get("output"))
    text = take_display(output or record, "output")
    call = user_command("shell", record.get("command"), text, as_int(record.get("exit")))
    call.call_id, call.truncated = as_text(record.get("shellID")), output.get("truncated") is True
    call.outcome = _SHELL_OUTCOMES.get(as_text(record.get("status")), call.outcome)
    call.started, call.ended = message.time, as_time(as_record(record.get("time")).get("completed"))
    message.role, message.entry, message.parts = "user", "command", [call]


def _compaction(message: Message, record: Record) -> None:
    reason = as_text(record.get("reason"))
    fact = {"auto": "automatic", "manual": "manual"}.get(reason, "")
    message.parts = [Notice("compaction", "" if fact else reason, take_display(record, "summary"), fact=fact)]
    if record.get("error"):
        message.parts.append(error_notice(record["error"]))
    _add_model(message, record)


def _switch(message: Message, record: Record) -> None:
    what = record["type"].removesuffix("-switched")
    value = record.get(what)
    name = as_display(as_record(value).get("id") or as_record(value).get("directory") or value)
    message.parts = [Notice("model", name) if what == "model" else Notice("setting", name, fact=what)]
    message.unseen = True


_MESSAGES: dict[str, Callable[[Message, Record], None]] = {
    "user": _user,
    "assistant": _assistant,
    "shell": _shell,
    "compaction": _compaction,
    **dict.fromkeys(("system", "synthetic", "skill"), _injected),
    **dict.fromkeys(("agent-switched", "model-switched", "location-switched"), _switch),
}
