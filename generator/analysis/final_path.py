"""A run as a comparison sees it: the rounds on the path that it ended on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..model import File, Injection, Message, Notice, Session, Text, ToolCall, nested_parts
from .findings import FAILING_NOTICES
from .rounds import message_text, split_rounds
from .totals import model_calls


@dataclass
class Turn:
    """One round. With no messages, it stands opposite a round that only the other run has."""

    number: int | None = None  # as on the session's page; 0 for each round that a fork inherited
    opener: Message | None = None
    messages: list[Message] = field(default_factory=list)

    @cached_property
    def prompt(self) -> str:
        return message_text(self.opener) if self.opener else ""

    @cached_property
    def attachments(self) -> list[File]:
        return [part for part in self.opener.parts if isinstance(part, File)] if self.opener else []

    @cached_property
    def injections(self) -> list[Injection]:
        parts = (part for message in self.messages for part in nested_parts(message.parts))
        return [part for part in parts if isinstance(part, Injection)]

    @cached_property
    def calls(self) -> list[ToolCall]:
        return [call for message in self.messages for call in model_calls(message)]

    @property
    def commands(self) -> list[str]:
        """The person's own slash and shell commands."""
        parts = (part for message in self.messages if message.entry == "command" for part in message.parts)
        return [p.text if isinstance(p, Text) else p.subject for p in parts if isinstance(p, Text | ToolCall)]

    @property
    def errors(self) -> list[Notice]:
        parts = (part for message in self.messages for part in message.parts)
        return [part for part in parts if isinstance(part, Notice) and part.kind in FAILING_NOTICES]

    @property
    def reply(self) -> str:
        texts = (message_text(message) for message in reversed(self.messages) if message.role == "assistant")
        return next(filter(None, texts), "")


def final_path(session: Session) -> list[Turn]:
    """What a fork inherited is divided into rounds too, so that it lines up with its parent."""
    numbers = {message.id: round_.number for round_ in split_rounds(session) for message in round_.messages}
    path = [replace(m, inherited=False) if m.inherited else m for m in session.messages if not m.branch]
    rounds = split_rounds(replace(session, messages=path))
    return [Turn(numbers[(each.opener or each.messages[0]).id], each.opener, each.messages) for each in rounds]


def used(turns: Iterable[Turn], what: str) -> list[str]:
    """The models, providers or agents behind the replies, in order of first use."""
    replies = (message for turn in turns for message in turn.messages if message.role == "assistant")
    return list(dict.fromkeys(filter(None, (getattr(message, what) for message in replies))))
