"""Dividing a session into rounds."""

from collections.abc import Iterable

from msgspec import Struct, field

from ..model import Injection, Message, Session, Text


class Round(Struct):
    number: int  # 0 holds the prefix that a fork inherited
    opener: Message | None = None  # the prompt or brief; None where nobody gave one
    messages: list[Message] = field(default_factory=list)

    @property
    def prompt(self) -> str:
        return message_text(self.opener) if self.opener else ""

    @property
    def branch(self) -> int:
        return self.opener.branch if self.opener else 0


def message_text(message: Message) -> str:
    return "\n\n".join([part.text for part in message.parts if isinstance(part, Text)])


def split_rounds(session: Session) -> list[Round]:
    """Divides all the messages into rounds. A prompt or a brief on any branch starts a new round."""
    messages = session.messages
    inherited = (position + 1 for position, message in enumerate(messages) if message.inherited)
    own = 0 if session.parent_absent else max(inherited, default=0)
    rounds = [Round(0, None, messages[:own])] if own else []
    if messages[own:] and messages[own].round:
        return rounds + _numbered_rounds(messages[own:])
    current = Round(session.excerpt.first if session.excerpt else 1)
    for message in messages[own:]:
        if message.entry in ("typed", "brief"):
            if current.opener:
                rounds.append(current)
                current = Round(current.number + 1, None, _take_lead_in(current, message))
            current.opener = message
        current.messages.append(message)
    return [*rounds, current] if current.messages else rounds


def _numbered_rounds(messages: list[Message]) -> list[Round]:
    """For an export with omissions, in which each message records its round number."""
    rounds: list[Round] = []
    for message in messages:
        if not rounds or message.round > rounds[-1].number:
            rounds.append(Round(message.round))
        if message.entry in ("typed", "brief"):
            rounds[-1].opener = rounds[-1].opener or message
        rounds[-1].messages.append(message)
    return rounds


def own_rounds(rounds: Iterable[Round]) -> list[Round]:
    """Without the prefix that a fork inherited."""
    return [round_ for round_ in rounds if round_.number]


def _take_lead_in(previous: Round, opener: Message) -> list[Message]:
    """Removes and returns the injections that end the previous round, if they were logged for the prompt `opener`."""
    messages = previous.messages
    start = len(messages)
    for position in range(len(messages) - 1, -1, -1):
        message = messages[position]
        if message is previous.opener:
            return []  # with no reply in between, it came with the previous prompt
        if message.role == "assistant" or message.entry or message.branch != opener.branch:
            break
        if message.branch != previous.branch or any(isinstance(part, Injection) for part in message.parts):
            start = position
    lead_in = messages[start:]
    del messages[start:]
    return lead_in
