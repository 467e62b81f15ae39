"""Messages and parts as 1.x writes them, in its tables, its JSON files and its exports."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ...model import Bookkeeping, File, Injection, Json, Message, Notice, Part, Reasoning, Record, Text, ToolCall
from .. import limits
from ..blocks import text_of
from ..tool_calls import SHELL
from ..transcript import Transcript, damage_parts
from ..values import Damage, as_display, as_list, as_record, as_text, as_time, take_text
from .instructions import injection
from .replies import add_ending, add_spending, error_notice
from .tools import v1_call, v1_file

_EARLY_RELEASE = re.compile(r"0\.|1\.[012]\.")
_REPLY_PARTS = ("step-start", "step-finish", "tool", "reasoning")


@dataclass(slots=True)
class StoredMessage:
    id: str
    info: Record | Damage
    time: int = 0
    parts: list[Record | Damage] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.time = self.time or as_time(as_record(as_record(self.info).get("time")).get("created"))


def in_order(messages: Iterable[StoredMessage]) -> list[StoredMessage]:
    """Sorts by time. Ids encode a time too, but it wraps every 795 days, so they only place undated messages."""
    by_id, time = sorted(messages, key=lambda message: message.id), 0
    for message in by_id:
        time = message.time = message.time or time
    return sorted(by_id, key=lambda message: message.time)


def read_messages(transcript: Transcript, stored: list[StoredMessage]) -> None:
    limits.check_session(0, sum(1 + len(message.parts) for message in stored))
    session = transcript.session
    early = bool(_EARLY_RELEASE.match(session.details.get("version", "")))
    system_prompt: list[Json] = []  # very old releases repeat the whole system prompt on every reply
    previous = prompt = None
    boundary: Notice | None = None
    for item in stored:
        message, info = _add_message(transcript, item, early), as_record(item.info)
        if isinstance(info.get("system"), list) and (system := info.pop("system")) != system_prompt:
            system_prompt = system
            message.parts[:0] = [injection(as_display(text), "system", system=True) for text in as_list(system)]
        if message.role == "user":
            overflowed = boundary and as_record(boundary.extra).get("overflow")
            _classify(message, session.kind == "subagent", prompt if overflowed else None)
            prompt = message if message.entry else prompt
            boundary = next((p for p in message.parts if isinstance(p, Notice) and p.kind == "compaction"), None)
        elif info.get("summary") is True and boundary:
            _move_summary(message, boundary)
        elif previous and _is_shell_command(previous, message, info):
            _make_shell_command(previous, message)
        previous = message


def _add_message(transcript: Transcript, item: StoredMessage, early: bool) -> Message:
    info = as_record(item.info)
    role = info.get("role")
    known = role in ("user", "assistant")
    transcript.log(as_text(role) if known else "message", item.time)
    is_reply = role == "assistant" or (not known and any(as_record(p).get("type") in _REPLY_PARTS for p in item.parts))
    message = Message(item.id, "assistant" if is_reply else "user", item.time, raw=[info] if info else [])
    transcript.add(message)
    message.agent = as_text(info.get("agent") or info.get("mode"))
    model = as_record(info.get("model")) or info
    message.model, message.provider = as_text(model.get("modelID")), as_text(model.get("providerID"))
    if system := take_text(info, "system"):
        message.parts.append(injection(system, "system", system=True))
    if isinstance(item.info, Damage):
        message.parts += damage_parts(item.info)
    elif not known:
        message.parts.append(Notice("damaged", data=role, fact="a message has no known role"))
    for part in item.parts:
        fields = as_record(part)
        times = as_record(fields.get("time") or as_record(fields.get("state")).get("time"))
        transcript.log(as_text(fields.get("type")) or "part", as_time(times.get("start")))
        message.parts += damage_parts(part) if isinstance(part, Damage) else [read_part(part, _PARTS)]
    if is_reply and info:
        add_spending(message, info, early, [p for p in map(as_record, item.parts) if p.get("type") == "step-finish"])
        add_ending(message, info)
    return message


def read_part(part: Record, readers: dict[str, Callable[[Record], Part]]) -> Part:
    kind = as_text(part.get("type"))
    if kind in ("text", "reasoning") and not isinstance(part.get("text", ""), str):
        return Notice(
            "damaged", kind, as_display(part["text"]), fact="a content block has an unexpected shape", extra=part
        )
    if kind == "tool" and not isinstance(part.get("state"), dict):
        return Notice("damaged", data=dict(part), fact="a tool call has no state", extra=part)
    if kind in readers:
        return readers[kind](part)
    return Notice("unknown", kind or "part", data=dict(part), extra=part)


def read_reasoning(part: Record) -> Part:
    return Reasoning(take_text(part, "text"), extra=part)


def _text(part: Record) -> Part:
    if part.get("ignored"):
        return Notice("info", text=as_text(part.get("text")), fact="shown, but not sent to the model", extra=part)
    if not part.get("synthetic"):
        return Text(take_text(part, "text"), extra=part)
    found = injection(take_text(part, "text"), "synthetic")
    del part["synthetic"]  # the sidecar puts it back
    found.extra = part
    return found


def _retry(part: Record) -> Part:
    error = error_notice(part.get("error"))
    return Notice("retry", error.label, error.text, {"attempt": part.get("attempt")}, extra=part)


_PARTS: dict[str, Callable[[Record], Part]] = {
    "text": _text,
    "reasoning": read_reasoning,
    "tool": v1_call,
    "file": v1_file,
    "subtask": lambda part: Text(as_display(part.get("prompt")), extra=part),
    "compaction": lambda part: Notice("compaction", fact="automatic" if part.get("auto") else "manual", extra=part),
    "retry": _retry,
    **dict.fromkeys(("step-start", "step-finish", "patch", "snapshot", "agent"), lambda part: Bookkeeping(extra=part)),
}


def _classify(message: Message, in_subagent: bool, before_overflow: Message | None) -> None:
    """Sets `entry` on a real prompt, but not on the user messages that OpenCode writes itself."""
    if not any(isinstance(part, (Text, File)) for part in message.parts):
        message.unseen = all(isinstance(part, Notice) and part.kind == "info" for part in message.parts)
    elif before_overflow and typed_text(message) == typed_text(before_overflow):
        message.parts.append(Notice("info", fact="this prompt was repeated after the context overflowed"))
    else:
        message.entry = "brief" if in_subagent else "typed"


def typed_text(message: Message) -> str:
    return text_of(message.parts, "")


def _move_summary(reply: Message, boundary: Notice) -> None:
    """The reply to a compaction request is its summary, not an answer."""
    boundary.text = text_of(reply.parts, "\n\n")
    reply.parts = [_as_bookkeeping(part) if isinstance(part, Text) else part for part in reply.parts]


def _as_bookkeeping(part: Text | Injection, **fields: Json) -> Bookkeeping:
    return Bookkeeping(extra={**as_record(part.extra), "text": part.text, **fields})


def _is_shell_command(marker: Message, reply: Message, info: Record) -> bool:
    """A "!" command is stored as a synthetic line, then a reply of one call that no model made."""
    match reply.parts:
        case [ToolCall() as call] if call.shape is SHELL and not (info.get("finish") or reply.usage):
            return marker.role == "user" and {type(part) for part in marker.parts} == {Injection}
    return False


def _make_shell_command(marker: Message, reply: Message) -> None:
    marker.parts = [
        _as_bookkeeping(part, synthetic=True) if isinstance(part, Injection) and not part.system else part
        for part in marker.parts
    ]
    reply.role, reply.entry = "user", "command"
    for call in reply.parts:
        if isinstance(call, ToolCall):
            call.by_user = True
