"""Short digests of a session's messages, which identify it without keeping its text."""

from collections.abc import Sequence

from ..checksums import digest
from ..model import Message, Session, ToolCall
from .rounds import message_text

_STREAM, _LOG = "stream", "log"
_OPENING_MESSAGES = 8


def is_stream(session: Session) -> bool:
    """Whether it was read from what an agent prints in CI, and not from its own log."""
    return session.details.get("format version") == _STREAM


def message_digests(copies: Sequence[Session]) -> set[str]:
    """A digest of each message's time and first words."""
    openings = ((message.time, _opening(message)) for copy in copies for message in copy.messages)
    digests = {digest(ascii(opening).encode())[:10] for opening in openings if all(opening)}
    return digests | {_STREAM} if any(map(is_stream, copies)) else digests


class SessionsWithOneId:
    """Sessions that share an id, indexed by their message digests."""

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}

    def add(self, key: str, digests: set[str]) -> None:
        for each in digests if _STREAM in digests else (*digests, _LOG):
            self.keys.setdefault(each, key)

    def find(self, digests: set[str]) -> str | None:
        """The key of the session that shares a message with these digests.

        A CI stream may have no times in common with the agent's own log, so for that pair the id is enough.
        """
        wanted = (*sorted(digests - {_STREAM}), _LOG if _STREAM in digests else _STREAM)
        return next(filter(None, map(self.keys.get, wanted)), None)


def opening_times(copies: Sequence[Session]) -> set[int | str]:
    """The times in a session's first records, as they were written."""
    from .superseded import as_records, leaves

    records = (record for copy in copies for record in as_records(copy, copy.messages[:_OPENING_MESSAGES]))
    found = (leaf.text for leaf in leaves(records) if leaf.key in ("time", "timestamp"))
    return {int(text) if text.isdecimal() else text for text in found}


def _opening(message: Message) -> str:
    """The start of a message's text, up to its first mask, since another release may mask more or less."""
    calls = (part.name + part.subject for part in message.parts if isinstance(part, ToolCall))
    return (message_text(message) or next(calls, "")).partition("[masked-")[0][:24]
