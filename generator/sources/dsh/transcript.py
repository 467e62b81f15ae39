"""The session while it is being read."""

from heapq import merge
from operator import itemgetter

from ...model import Json, Message, Notice, NoticeKind, Part, Reasoning, Session, Text
from ..transcript import Transcript
from ..values import Damage, as_display, as_record, as_text
from .attachments import Attachments
from .event import DshEvent
from .layout import DshLog

_WORDS: dict[str, type[Text | Reasoning]] = {"text": Text, "reasoning": Reasoning}
_TOOL_CHANGES = {"tool-addition": "tool added", "tool-removal": "tool removed"}


class DshTranscript(Transcript):
    TURN_STARTS = frozenset({"turn/start"})

    def __init__(self, head: Session, log: DshLog) -> None:
        super().__init__(head)
        self.warnings: list[Damage] = []  # broken rules, which are shown after the event that broke them
        self.undelivered: list[tuple[int, Message]] = []  # each with its position among the other messages
        self._attachments = Attachments(log, self.warnings.append)

    def arranged(self) -> list[Message]:
        return [message for _, message in merge(self.undelivered, enumerate(self.messages), key=itemgetter(0))]

    def event_notice(
        self, event: DshEvent, kind: NoticeKind, fact: str, label: str = "", text: str = "", data: Json = None
    ) -> Message:
        return self.notice(kind, label, text, data, event.time, fact)

    def warn(self, fact: str, label: str = "") -> None:
        self.warnings.append(Damage(fact, label=label))

    def show_warnings(self) -> None:
        for damage in self.warnings:
            self.damaged(damage)
        self.warnings.clear()

    def blocks(self, content: Json) -> list[Json]:
        if isinstance(content, list):
            return content
        self.warn("a message's content is not a list of blocks")
        return [] if content is None else [{"type": "text", "text": as_display(content)}]

    def part(self, block: Json) -> Part | None:
        """Converts any block except a tool call. None if it has nothing to show."""
        fields = as_record(block)
        kind = as_text(fields.get("type"))
        if kind in _WORDS and isinstance(fields.get("text"), str):
            return _WORDS[kind](fields["text"]) if fields["text"] else None
        if kind in ("image", "file"):
            return self._attachments.file(as_record(fields.get("attachment")))
        if kind in _TOOL_CHANGES:
            return Notice("setting", as_display(fields.get("toolName")), fact=_TOOL_CHANGES[kind])
        if kind in _WORDS or not kind:
            return Notice("damaged", text=as_display(block), fact="a content block has an unexpected shape")
        return Notice("unknown", kind, data=dict(fields))

    def parts(self, content: Json) -> list[Part]:
        return [part for block in self.blocks(content) if (part := self.part(block))]
