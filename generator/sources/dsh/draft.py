"""The session while it is being read."""

from ...model import Json, Message, Notice, NoticeKind, Part, Reasoning, Record, Session, Text
from ..transcript import Transcript
from ..values import Damage, as_display, as_list, as_record, as_text
from .attachments import Attachments
from .event import Event
from .layout import Log

_WORDS: dict[str, type[Text | Reasoning]] = {"text": Text, "reasoning": Reasoning}
_TOOL_CHANGES = {"tool-addition": "Tool added", "tool-removal": "Tool removed"}


class Draft(Transcript):
    def __init__(self, head: Session, log: Log) -> None:
        super().__init__(head)
        self.places: list[tuple[Record, str]] = []  # where `raw` may repeat the text of a part
        self.warnings: list[str] = []
        self._attachments = Attachments(log, self.warnings.append)
        self._ids: set[str] = set()

    def add(self, message: Message) -> Message:
        self.name(message, message.id)
        return super().add(message)

    def name(self, message: Message, wanted: str) -> None:
        message.id = wanted or f"record-{len(self._ids) + 1}"
        while message.id in self._ids:
            message.id += f"~{len(self._ids)}"
        self._ids.add(message.id)

    def tell(self, event: Event, kind: NoticeKind, label: str, text: str = "", data: Json = None) -> Message:
        return self.notice(kind, label, text, data, event.time)

    def warn(self, fault: str) -> None:
        """A broken rule, which is shown after the event that broke it."""
        self.warnings.append(fault)

    def show_warnings(self) -> None:
        for fault in self.warnings:
            self.damaged(Damage(fault))
        self.warnings.clear()

    def blocks(self, content: Json) -> list[Json]:
        """The blocks of a message, whose texts will be left out of `raw` where a part holds them."""
        if not isinstance(content, list):
            self.warn("a message's content is not a list of blocks")
            return [] if content is None else [{"type": "text", "text": as_display(content)}]
        self.watch(content)
        return content

    def watch(self, content: Json) -> None:
        self.places += [(block, "text") for block in as_list(content) if isinstance(block, dict)]

    def part(self, block: Json) -> Part | None:
        """For any block but a call. None if it has nothing to show."""
        fields = as_record(block)
        kind = as_text(fields.get("type"))
        if kind in _WORDS and isinstance(fields.get("text"), str):
            return _WORDS[kind](fields["text"]) if fields["text"] else None
        if kind in ("image", "file"):
            return self._attachments.file(as_record(fields.get("attachment")))
        if kind in _TOOL_CHANGES:
            return Notice("setting", f"{_TOOL_CHANGES[kind]}: {as_display(fields.get('toolName'))}")
        if kind in _WORDS or not kind:
            return Notice("damaged", "a content block has an unexpected shape", as_display(block))
        return Notice("unknown", kind, data=dict(fields))

    def parts(self, content: Json) -> list[Part]:
        return [part for block in self.blocks(content) if (part := self.part(block))]
