"""Prompts and injected context. Only a message's source tells them apart, never its text."""

from dataclasses import dataclass

from ...model import Injection, Message, Notice, Part, Record
from ..blocks import split_text
from ..values import as_display, as_list, as_record, as_text
from .event import DshEvent
from .transcript import DshTranscript

# Up to format 3 most origins were plugins, some under other names.
_RENAMED = {
    "compact": "compact-checkpoint",
    "@deepseek-ai/dsh-system-prompt": "runtime-context",
    "tools-code-mode": "ptc-mode",
    "tools-ptc": "ptc-mode",
}


def origin_of(source: Record) -> str:
    kind = as_text(source.get("kind"))
    name = as_text(source.get("plugin")) or kind if kind == "plugin" else kind.removeprefix("plugin:")
    return _RENAMED.get(name, name)


def _label(source: Record) -> str:
    names = (
        as_text(as_record(item).get(key))
        for field, key in (("changes", "path"), ("sections", "name"))
        for item in as_list(source.get(field))
    )
    return as_text(source.get("summary")) or ", ".join(filter(None, names)) or as_text(source.get("senderSessionId"))


def input_message(transcript: DshTranscript, written: Record, time: int) -> Message:
    source = as_record(written.get("source"))
    message = Message(as_text(written.get("id")), "user", time, transcript.parts(written.get("content")))
    if source.get("kind") == "user":
        from_parent = transcript.session.kind == "subagent" and "rpcId" not in source
        message.entry = "brief" if from_parent else "typed"
    else:
        text, rest = split_text(message.parts)
        message.parts = [Injection(text, origin_of(source), _label(source)), *rest]
    return message


@dataclass(slots=True)
class _Queued:
    written: Record
    seq: int
    time: int
    position: int = 0  # among the session's messages


class Inbox:
    """The queue of inputs. It is the only record of an input that was cancelled or whose turn failed."""

    def __init__(self, transcript: DshTranscript) -> None:
        self._transcript = transcript
        self._queued: dict[tuple[str, str], _Queued] = {}
        self._unplaced: list[_Queued] = []

    def splice(self, event: DshEvent, in_turn: bool) -> None:
        for written in map(as_record, as_list(event.data.get("inserted"))):
            if (identity := _identity(written)) not in self._queued:
                self._queued[identity] = _Queued(written, event.seq, event.time)
                self._unplaced.append(self._queued[identity])
            self._queued[identity].written = written
        if not in_turn:
            self.place()

    def deliver(self, written: Record) -> None:
        self._queued.pop(_identity(written), None)

    def place(self) -> None:
        """What was typed during a turn is shown after it, since the turn's replies do not answer it."""
        for queued in self._unplaced:
            queued.position = len(self._transcript.session.messages)
        self._unplaced.clear()

    def undelivered(self, inherited_events: int) -> list[tuple[int, Message]]:
        """The inputs that are still queued, each with its position among the other messages."""
        self.place()
        found = []
        for queued in self._queued.values():
            message = input_message(self._transcript, queued.written, queued.time)
            self._transcript.name(message, f"queued-{queued.seq}")
            message.unseen, message.undelivered = True, bool(message.entry)
            message.inherited = queued.seq < inherited_events
            message.parts = list(map(_unsent, message.parts))
            found.append((queued.position, message))
        return sorted(found, key=lambda pair: pair[0])


def _unsent(part: Part) -> Part:
    if isinstance(part, Injection):
        return Notice("info", part.origin, part.text, fact="queued but not delivered")
    return part


def _identity(written: Record) -> tuple[str, str]:
    """A prompt is matched by id, since its text can be edited. Injected context gets a new id, so by its text."""
    if as_record(written.get("source")).get("kind") == "user" and as_text(written.get("id")):
        return written["id"], ""
    return "", "".join(as_display(as_record(block).get("text")) for block in as_list(written.get("content")))
