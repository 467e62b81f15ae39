"""What the model is given, and what is taken away again: messages, the system prompt, tools and compactions."""

import json

from ...model import Injection, Json, Message, Notice, Part, Record
from ..blocks import split_text
from ..values import as_count, as_display, as_record, as_text
from .checks import surface_faults
from .chunks import Chunks
from .event import DshEvent
from .inputs import Inbox, input_message, origin_of
from .replies import Replies, usage_of
from .surface import Surface, SurfaceEntry
from .tools import Calls, call_id_of, result_of
from .transcript import DshTranscript

_WITHDRAWN = {"system-prompt": "no system prompt from here on", "tool-catalogue": "no tools from here on"}


class ModelContext:
    def __init__(self, transcript: DshTranscript, calls: Calls, replies: Replies, inbox: Inbox) -> None:
        self._transcript, self._calls, self._replies, self._inbox = transcript, calls, replies, inbox
        self.version = 0
        self._surface = Surface()
        self._last_sent: dict[str, tuple[Json, Message]] = {}  # the prompt and tools of the last request header
        self._summary: Message | None = None  # waits for the message that gives it to the model

    def add(self, event: DshEvent, chunks: Chunks) -> list[int]:
        """Takes a message event. Returns the seqs that it shadows."""
        head = self._surface.first
        entry, shadowed = self._surface.apply(event)
        for fault in surface_faults(event, shadowed, head, self.version):
            self._transcript.warn(fault, event.label)
        match event.type:
            case "assistant/message":
                entry.message = self._replies.reply(event, chunks)
            case "user/message":
                entry.message = self._input(event)
            case "tool/result":
                self._result(entry)
            case _:
                entry.message = self._instruction(event, shadowed)
        if entry.message and shadowed:
            _shadow(shadowed, entry.message)
        return [old.event.seq for old in shadowed]

    def _input(self, event: DshEvent) -> Message:
        self._inbox.deliver(event.message)
        message = input_message(self._transcript, event.message, event.time)
        if event.replaces:
            if message.entry:  # a rewritten prompt must not start a new round
                text, rest = split_text(message.parts)
                message.entry, message.parts = "", [Injection(text, "replacement"), *rest]
            if (summary := self._summary) and origin_of(event.source) == "compact-checkpoint":
                self._summary, summary.unseen = None, False
                summary.parts += message.parts
                return summary
        return self._transcript.add(message)

    def _result(self, entry: SurfaceEntry) -> None:
        event = entry.event
        if not event.replaces:
            entry.call = self._calls.answer(event)
            return
        text, rest = split_text(self._transcript.parts(result_of(event).get("content")))
        call = self._transcript.calls.by_id.get(call_id_of(event))
        notice = Notice("info", call.name if call else "", text, fact="a result was shortened")
        entry.message = self._add(event, [notice, *rest])

    def _instruction(self, event: DshEvent, shadowed: list[SurfaceEntry]) -> Message | None:
        text, parts = split_text(self._transcript.parts(event.message.get("content")))
        if text:
            system = event.type == "system/message"
            parts.insert(0, Injection(text, "system-prompt" if system else origin_of(event.source), system=system))
        replaced = [old.message for old in shadowed if old.message]
        if len(replaced) == len(shadowed) == 1 and replaced[0].parts == parts:
            return replaced[0]
        return self._add(event, parts) if parts or any(old.message or old.call for old in shadowed) else None

    def _add(self, event: DshEvent, parts: list[Part]) -> Message:
        return self._transcript.add(Message(as_text(event.message.get("id")), "system", event.time, parts))

    def request_header(self, event: DshEvent) -> None:
        """Every header repeats the model, system prompt and tools. Only what has changed is shown."""
        header = as_record(event.data.get("header"))
        before, config = self._replies.config, as_record(header.get("config"))
        self._replies.config = config
        if before and _route(before) != _route(config):
            self._transcript.event_notice(event, "model", "", f"{_route(before)} → {_route(config)}")
        system, tools = header.get("system"), header.get("tools")
        self._show_if_changed(event, system, Injection(as_display(system), "system-prompt", system=True))
        if tools != self._last_sent.get("tool-catalogue", (None,))[0]:  # formatting the tools is slow
            self._show_if_changed(event, tools, _catalogue(tools))

    def _show_if_changed(self, event: DshEvent, value: Json, part: Injection) -> None:
        known, previous = self._last_sent.get(part.origin, (None, None))
        if (known or None) == (value or None):
            return
        shown: Part = part if value else Notice("setting", fact=_WITHDRAWN[part.origin])
        message = self._transcript.add(Message("", "system", event.time, [shown], unseen=not value))
        self._last_sent[part.origin] = value, message
        if previous and not previous.unseen:
            previous.shadowed_by = message.id

    def summarise(self, event: DshEvent) -> None:
        text, rest = split_text(self._transcript.parts(event.data.get("summary")))
        label = f"{as_count(event.data.get('shadowedTokenCount')):,}"
        message = self._summary = self._transcript.event_notice(
            event, "compaction", "tokens replaced by a summary", label, text
        )
        message.parts += rest
        message.provider, message.model = event.text("provider"), event.text("model")
        message.usage = usage_of(event.data.get("usage"))


def _shadow(shadowed: list[SurfaceEntry], by: Message) -> None:
    """Marks the entries as replaced. A call gets its own mark only if the reply that holds it was not replaced."""
    hidden: set[int] = set()
    for old in shadowed:
        if old.message and old.message is not by:
            old.message.shadowed_by = by.id
            hidden.update(map(id, old.message.parts))
        if old.call and id(old.call) not in hidden:
            old.call.shadowed_by = by.id


def _route(config: Record) -> str:
    return "/".join(filter(None, (as_text(config.get("provider")), as_text(config.get("model")))))


def _catalogue(tools: Json) -> Injection:
    if not isinstance(tools, list):
        return Injection(as_display(tools), "tool-catalogue")
    entries = []
    for tool in tools:
        fields = dict(as_record(tool)) or {"tool": tool}
        name, description = as_display(fields.pop("name", "")), as_display(fields.pop("description", ""))
        rest = (f"{key}: {json.dumps(fields[key], ensure_ascii=False)}" for key in sorted(fields))
        entries.append("\n".join([f"## {name}", description, *rest]))
    names = ", ".join(as_text(as_record(tool).get("name")) for tool in tools)
    return Injection("\n\n".join(entries), "tool-catalogue", f"{len(tools)}: {names}")
