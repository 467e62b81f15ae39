"""The state of a session while its log is being read."""

from ...model import Entry, Message, Notice, Part, Role, Session, ToolCall
from ..blocks import text_of
from ..log_transcript import LogTranscript
from ..values import drop_held
from .heads import ClaudeLocator
from .relatives import facts_of_parent
from .rewinds import Rewinds

_ACCEPTED_PLAN = "Implement the following plan:\n"


class ClaudeState(LogTranscript):
    def __init__(self, head: Session, locator: ClaudeLocator) -> None:
        super().__init__(head)
        self.locator = locator
        self.parent = facts_of_parent(locator)  # empty unless this is a subagent
        self.rewinds = Rewinds()
        self.replies: dict[str, Message] = {}  # of this turn, by the API's message id
        self.has_replied = False  # whether the session has a reply of its own yet
        self.command: Message | None = None  # the latest, while it may still get output or turn out to be a prompt
        self.compaction: Notice | None = None  # waiting for its summary
        self.reminders: set[str] = set()
        self.uuid = ""  # of the record being read

    def arranged(self) -> list[Message]:
        return self.rewinds.arrange(self.messages)

    def say(self, role: Role, parts: list[Part], entry: Entry = "") -> Message:
        message = self.add(Message(self.uuid, role, self.time, parts, entry))
        drop_held(self.record, uuid=message.id)
        return message

    def add_aside(self, role: Role, parts: list[Part]) -> None:
        self.rewinds.aside(self.uuid, self.record, len(self.messages))
        if parts:
            self.say(role, parts).unseen = isinstance(parts[0], Notice)

    def add_input(self, parts: list[Part], entry: Entry, mid_turn: bool = False) -> None:
        # Accepting a plan may clear the context. The prompt then has no parent, but nothing was taken back.
        may_rewind = not mid_turn and entry != "brief" and not text_of(parts).startswith(_ACCEPTED_PLAN)
        self.rewinds.open_turn(self.record, len(self.messages), may_rewind)
        message = self.say("user", parts, entry)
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

    def inherit_so_far(self) -> None:
        """Everything that was read up to here is a copy of the parent's conversation."""
        for message in reversed(self.messages):
            if message.inherited:
                break
            message.inherited = True
