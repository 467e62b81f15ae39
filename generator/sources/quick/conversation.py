"""A session's events as messages: one for each user message, and one for each step of the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from ...model import (
    Approval,
    Entry,
    File,
    Message,
    ModelCall,
    Notice,
    Part,
    Reasoning,
    Record,
    Stream,
    Text,
    ToolCall,
    Usage,
)
from ..transcript import Transcript
from ..values import Damage, as_count, as_display, as_list, as_record, as_text, take_text
from . import tools
from .approvals import approval_from, request_key
from .event import TEXT_KEYS, QuickEvent, event_from

_THINKING_WORDS = frozenset(("thinking", "reasoning"))
_ABORT_WORDS = frozenset(("abort", "aborted", "cancelled", "canceled", "interrupted"))
_WRITE_WORDS = frozenset(("write", "written", "save", "saved", "stored", "created", "updated", "added"))
_TOKEN_KEYS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_tokens",
    "cache_write": "cache_write_tokens",
}


def read_events(transcript: Transcript, rows: Sequence[Record | Damage], entry: Entry, copied: int) -> None:
    """The first `copied` rows came from the session that this one was forked from."""
    events = [row if isinstance(row, Damage) else event_from(row) for row in rows]
    called = {event.call_id for event in events if isinstance(event, QuickEvent) and event.type in tools.CALL_TYPES}
    conversation = _QuickConversation(transcript, entry, called - {""})
    for position, event in enumerate(events):
        transcript.inherited = position < copied
        if isinstance(event, Damage):
            transcript.damaged_record(event)
        else:
            conversation.read(event)
    transcript.inherited = False
    conversation.finish()


class _QuickConversation:
    def __init__(self, transcript: Transcript, entry: Entry, called: set[str]) -> None:
        self._transcript = transcript
        self._entry = entry
        self._called = called  # known beforehand, since an approval may come before its call
        self._calls: dict[str, tuple[ToolCall, Message]] = {}
        self._requests: dict[str, Approval] = {}
        self._step: Message | None = None
        self._has_result = False  # one of the step's calls has returned
        self._streams: list[Stream] = []  # of the current step
        self._unfinished: dict[str, Stream] = {}  # unfinished streams, by kind or call id
        self._failure: Notice | None = None  # of the current step

    def read(self, event: QuickEvent) -> None:
        self._transcript.log(event.type, event.time)
        if isinstance(event.payload, Damage):
            message = self._transcript.damaged(replace(event.payload, label=event.type))
            message.time = event.time
        elif event.payload is not None and not isinstance(event.payload, dict):
            message = self._place(event, Notice("unknown", event.type, data=event.row.pop("data")))
        else:
            message = self._HANDLERS.get(event.type, _QuickConversation._by_words)(self, event)
            if rest := event.take_unfamiliar():
                message.parts.append(Notice("unknown", event.type, data=rest))
        message.raw.append(event.row)

    def finish(self) -> None:
        if step := self._open_step:
            step.running = True
        self._end_step()

    def _by_words(self, event: QuickEvent) -> Message:
        words = event.words
        if approval := approval_from(event):
            return self._approval(event, approval)
        if event.is_piece:
            return self._piece(event)
        if event.call_id and not words & {"approval", "permission"}:
            return self._call_event(event)
        if words & (tools.FAILURE_WORDS | _ABORT_WORDS):
            return self._fail(event)
        if words & _THINKING_WORDS:
            return self._think(event)
        event.understood.clear()
        if "memory" in words and words & _WRITE_WORDS:
            return self._place(event, tools.memory_notice(event.take_unfamiliar()))
        return self._place(event, Notice("unknown", event.type, data=event.take_unfamiliar() or None))

    @property
    def _open_step(self) -> Message | None:
        return self._step if self._step and self._step.call is None else None

    def _add(self, event: QuickEvent, message: Message) -> Message:
        message.id = as_display(event.row.get("id"))
        return self._transcript.add(message)

    def _place(self, event: QuickEvent, part: Part) -> Message:
        message = self._open_step or self._add(event, Message("", "system", event.time, unseen=True))
        message.parts.append(part)
        return message

    def _user(self, event: QuickEvent) -> Message:
        self._end_step()
        self._failure = None
        text = event.take("content", "full_content")
        attached = as_list(event.data.get("attachments"))
        if attached:
            event.understood.add("attachments")
        parts: list[Part] = [Text(text)] if text else []
        parts += (_attachment(item if isinstance(item, dict) else {"name": item}) for item in attached)
        return self._add(event, Message("", "user", event.time, parts, entry=self._entry))

    def _begin(self, event: QuickEvent) -> Message:
        self._end_step()
        self._failure, self._has_result = None, False
        self._step = self._add(event, Message("", "assistant", event.time))
        return self._step

    def _end_step(self) -> None:
        """Text that came only in pieces is still shown."""
        if step := self._step:
            for kind, part in (("text", Text), ("reasoning", Reasoning)):
                if stream := self._unfinished.get(kind):
                    step.parts.insert(0 if part is Reasoning else _text_position(step), part("".join(stream.pieces)))
            if self._streams:
                step.call = step.call or ModelCall()
                step.call.streams = self._streams
        self._step, self._streams, self._unfinished = None, [], {}

    def _complete(self, event: QuickEvent) -> Message:
        step = self._open_step or self._begin(event)
        step.ended, step.call = event.time, ModelCall()
        if text := event.take(*TEXT_KEYS):
            step.parts.insert(len(step.parts) if self._has_result else _text_position(step), Text(text))
            self._unfinished.pop("text", None)
        self._has_result = False
        if tokens := as_record(event.data.get("token_usage")):
            event.understood.add("token_usage")
            if any(key in tokens for key in _TOKEN_KEYS.values()):
                step.usage = Usage(**{name: as_count(tokens.get(key)) for name, key in _TOKEN_KEYS.items()})
            if tier := as_text(tokens.get("model")):
                step.model = step.call.parameters["tier"] = tier
            if others := {key: tokens[key] for key in tokens if key != "model" and key not in _TOKEN_KEYS.values()}:
                step.parts.append(Notice("unknown", event.type, data={"token_usage": others}))
            if (
                all(tokens.get(key) == 0 for key in ("input_tokens", "output_tokens"))
                and step.usage == Usage()
                and not self._failure
            ):
                self._failure = Notice("abort")
                step.parts.append(self._failure)
        return step

    def _think(self, event: QuickEvent) -> Message:
        step = self._open_step or self._begin(event)
        if text := event.take(*TEXT_KEYS, "thinking"):
            step.parts.append(Reasoning(text))
            self._unfinished.pop("reasoning", None)
        return step

    def _piece(self, event: QuickEvent) -> Message:
        step = self._open_step or self._begin(event)
        kind: Literal["text", "reasoning", "arguments"] = "reasoning" if event.words & _THINKING_WORDS else "text"
        key = event.call_id or kind
        if key not in self._unfinished:
            self._unfinished[key] = Stream("arguments" if event.call_id else kind)
            self._streams.append(self._unfinished[key])
        self._unfinished[key].pieces.append(event.take("delta", *TEXT_KEYS))
        self._unfinished[key].offsets.append(max(event.time - step.time, 0))
        return step

    def _call(self, event: QuickEvent) -> tuple[ToolCall, Message]:
        call_id = event.call_id
        if call_id not in self._calls:
            # A call may be logged after its step's completion. Once a result has followed, it starts a new step.
            step = self._open_step or (None if self._has_result else self._step) or self._begin(event)
            call = ToolCall("", call_id, started=event.time)
            step.parts.append(call)
            self._calls[call_id] = call, step
        return self._calls[call_id]

    def _call_event(self, event: QuickEvent) -> Message:
        call, step = self._call(event)
        tools.merge(call, event)
        self._has_result |= step is self._step and call.outcome != "unfinished"
        rest = event.take_unfamiliar()
        if rest or event.type not in tools.CALL_TYPES:
            call.steps.append(Notice("unknown", event.type, data=rest or None))
        return step

    def _approval(self, event: QuickEvent, approval: Approval) -> Message:
        key = request_key(event)
        request = None
        if approval.decision == "pending":
            self._requests[key] = approval
        elif key in self._requests:
            request = self._requests.pop(key)
        elif not key and len(self._requests) == 1:
            request = self._requests.popitem()[1]
        if request:
            request.decision, request.time, request.by = approval.decision, approval.time, approval.by
            request.scope, request.reason = approval.scope or request.scope, approval.reason or request.reason

        on_call = event.call_id in self._called or event.call_id in self._calls
        if not on_call:
            event.understood.difference_update(name for name, value in event.data.items() if value == event.call_id)
        rest = event.take_unfamiliar()
        about: list[Part] = [Notice("info", event.type, data=rest)] if rest else []
        if on_call:
            call, message = self._call(event)
            call.approvals += [] if request else [approval]
            call.steps += about
            return message
        message = self._transcript.session.messages[-1] if request else self._place(event, approval)
        message.parts += about
        return message

    def _fail(self, event: QuickEvent) -> Message:
        kind: Literal["error", "abort"] = "abort" if event.words & _ABORT_WORDS else "error"
        text, code = event.take("message", "error", "reason", *TEXT_KEYS), event.name("code")
        rest = event.take_unfamiliar()
        earlier = self._failure
        if earlier and (not text or earlier.text in ("", text)) and not (rest and earlier.data):  # the same failure
            earlier.kind = "error" if "error" in (kind, earlier.kind) else kind
            earlier.label, earlier.text = earlier.label or code or event.type, earlier.text or text
            earlier.data = earlier.data or rest or None
            return self._transcript.session.messages[-1]
        self._failure = Notice(kind, code or event.type, text, rest or None)
        return self._place(event, self._failure)

    _HANDLERS: ClassVar[dict[str, Callable[["_QuickConversation", QuickEvent], Message]]] = {
        "message_user": _user,
        "message_assistant_start": _begin,
        "message_assistant_complete": _complete,
    }


def _text_position(step: Message) -> int:
    """A reply is logged after the calls that it announces."""
    return next((position for position, part in enumerate(step.parts) if isinstance(part, ToolCall)), len(step.parts))


def _attachment(item: Record) -> File:
    """Bytes that an item holds are moved into the file, where the rules for documents apply to them."""
    name = next((as_display(item[key]) for key in ("name", "filename", "file_name", "path") if item.get(key)), "")
    mime = next((as_text(item[key]) for key in ("mime_type", "mimeType", "media_type") if item.get(key)), "")
    data = take_text(item, "data") or take_text(item, "base64")
    if data.startswith("data:"):
        return File(mime, name, url=data)
    return File(mime, name, url=take_text(item, "url"), data=data)
