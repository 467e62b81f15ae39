"""The state of a session while its log is being read."""

from dataclasses import dataclass, field
from pathlib import Path

from ...model import Entry, Message, Notice, Part, Record, Role, ToolCall
from ..transcript import Transcript
from .rewinds import Rewinds


@dataclass(slots=True)
class Thread:
    transcript: Transcript
    log: Path
    rewinds: Rewinds = field(default_factory=Rewinds)
    calls: dict[str, tuple[ToolCall, Message]] = field(default_factory=dict)
    replies: dict[str, Message] = field(default_factory=dict)  # of this turn, by the API's message id
    command: Message | None = None  # the latest, while it may still get output or turn out to be a prompt
    compaction: Notice | None = None  # waiting for its summary
    preserved: dict[str, set[str]] = field(default_factory=dict)  # by each compaction's message id
    reminders: set[str] = field(default_factory=set)
    system_prompt: str = ""
    # Of the record being read:
    uuid: str = ""
    time: int = 0

    @property
    def position(self) -> int:
        return len(self.transcript.session.messages)

    def add(self, role: Role, parts: list[Part], record: Record, entry: Entry = "") -> Message:
        return self.transcript.add(Message(self.uuid, role, self.time, parts, entry, raw=[record]))

    def add_aside(self, role: Role, parts: list[Part], record: Record) -> None:
        self.rewinds.aside(self.uuid, record, self.position)
        if parts:
            self.add(role, parts, record).unseen = isinstance(parts[0], Notice)
        else:
            self.transcript.keep(record)

    def add_input(self, parts: list[Part], record: Record, entry: Entry, mid_turn: bool = False) -> None:
        self.rewinds.open_turn(record, self.position, may_rewind=not mid_turn and entry != "brief")
        message = self.add("user", parts, record, entry)
        self.command = message if entry == "command" else None
        if entry != "command":
            self.rewinds.work()
        if not mid_turn:
            self.replies.clear()

    def command_reached_model(self) -> None:
        """A custom slash command is a prompt, and differs from a built-in one only in what follows it."""
        if self.command and not isinstance(self.command.parts[-1], ToolCall):
            self.command.entry = "typed"
            self.rewinds.work()
        self.command = None
