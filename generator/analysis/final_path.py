"""A run as a comparison sees it: the rounds on the path that it ended on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model import Message, Session, ToolCall
from .compared_parts import ComparedPart, compared_parts
from .rounds import split_rounds


@dataclass(slots=True)
class ComparedRound:
    """With no messages, it stands opposite a round that only the other run has."""

    number: int | None = None  # as on the session's page; 0 for each round that a fork inherited
    prompt: str = ""
    messages: list[Message] = field(default_factory=list)
    parts: list[ComparedPart] = field(default_factory=list)

    @property
    def calls(self) -> list[ToolCall]:
        return [each.call for each in self.parts if each.call]


def final_path(session: Session) -> list[ComparedRound]:
    """What a fork inherited is divided into rounds too, so that it lines up with its parent."""
    numbers = {message.id: round_.number for round_ in split_rounds(session) for message in round_.messages}
    path = [replace(message, inherited=False) for message in session.messages if not message.branch]
    parts = dict(zip(map(id, path), compared_parts(path), strict=True))
    return [
        ComparedRound(
            numbers[(round_.opener or round_.messages[0]).id],
            round_.prompt,
            round_.messages,
            [part for message in round_.messages for part in parts[id(message)]],
        )
        for round_ in split_rounds(replace(session, messages=path))
    ]


def with_parents_history(fork: Session, parent: Session) -> Session:
    """Claude Code copies into a fork only what followed the last compaction. This puts back what came before it."""
    if fork.parent != parent.id:
        return fork
    fork = replace(fork, parent_absent=False)
    copies = {message.id: message for message in fork.messages if message.inherited}
    if not copies or not copies.keys() <= {message.id for message in parent.messages}:
        return fork
    shared = parent.messages[: max(n for n, message in enumerate(parent.messages, 1) if message.id in copies)]
    if not all(m.id in copies or m.shadowed_by in copies or m.branch or m.unseen or _is_system(m) for m in shared):
        return fork
    inherited = [replace(copies.get(message.id, message), inherited=True) for message in shared]
    return replace(fork, messages=inherited + [message for message in fork.messages if not message.inherited])


def _is_system(message: Message) -> bool:
    """A system prompt is replaced by the next one, not by a compaction."""
    return all(getattr(part, "system", False) for part in message.parts)


def used(rounds: Iterable[ComparedRound], what: str) -> list[str]:
    """The models, providers or agents behind the replies, in order of first use."""
    replies = (message for round_ in rounds for message in round_.messages if message.role == "assistant")
    return list(dict.fromkeys(filter(None, (getattr(message, what) for message in replies))))
