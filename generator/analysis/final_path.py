"""A run as a comparison sees it: the rounds on the path that it ended on, and on each branch that it abandoned."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model import Message, Session, ToolCall
from .compared_parts import ComparedPart, compared_parts
from .rounds import split_rounds


@dataclass(slots=True)
class ComparedRound:
    """One round of a run. An empty one is the placeholder for a round that only the other run has."""

    number: int | None = None  # as on the session's page; 0 for each round that a fork inherited
    prompt: str = ""
    messages: list[Message] = field(default_factory=list)
    parts: list[ComparedPart] = field(default_factory=list)

    @property
    def calls(self) -> list[ToolCall]:
        return [each.call for each in self.parts if each.call]


def final_path(session: Session) -> list[ComparedRound]:
    """What a fork inherited is divided into rounds too, so that it lines up with its parent."""
    return _rounds(session, [message for message in session.messages if not message.branch], _numbers(session))


def abandoned_branches(session: Session) -> list[tuple[str, list[ComparedRound]]]:
    """The rounds of each branch, with the id of the final path's last message before it."""
    branches: dict[int, tuple[str, list[Message]]] = {}
    last, numbers = "", _numbers(session)
    for message in session.messages:
        if message.branch:
            branches.setdefault(message.branch, (last, []))[1].append(message)
        else:
            last = message.id
    return [(after, _rounds(session, messages, numbers)) for after, messages in branches.values()]


def _numbers(session: Session) -> dict[str, int]:
    return {message.id: round_.number for round_ in split_rounds(session) for message in round_.messages}


def _rounds(session: Session, messages: list[Message], numbers: dict[str, int]) -> list[ComparedRound]:
    path = [replace(message, inherited=False) for message in messages]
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
    copies = {message.id: message for message in fork.messages if message.inherited}
    shared = parent.messages[: max((n for n, m in enumerate(parent.messages, 1) if m.id in copies), default=0)]
    if not any(message.id not in copies and message.shadowed_by in copies for message in shared):
        return replace(fork, parent_absent=False)
    ids, inherited = {message.id for message in shared}, []
    rest = [message for message in fork.messages if message.id not in ids]
    for message in shared:
        if message.id in copies or message.shadowed_by in copies or message.branch or message.unseen:
            inherited.append(replace(copies.get(message.id, message), inherited=True))
        elif restated := next((m for m in rest if m.inherited and m.parts == message.parts), None):
            rest.remove(restated)  # such as the system prompt, which a compaction leaves in place
            inherited.append(restated)
    return replace(fork, messages=inherited + rest, parent_absent=False)


def used(rounds: Iterable[ComparedRound], what: str) -> list[str]:
    """The models, providers or agents behind the replies, in order of first use."""
    replies = (message for round_ in rounds for message in round_.messages if message.role == "assistant")
    return list(dict.fromkeys(filter(None, (getattr(message, what) for message in replies))))
