"""One event, whose key names are unconfirmed. It records which keys were read, so that the rest can be shown."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from ...model import Json, Record
from ..values import Damage, as_display, as_record, as_time, parse_json, take_text

TEXT_KEYS = ("full_content", "content", "text")
_PIECE_WORDS = frozenset(("delta", "chunk"))
_CALL_ID_KEYS = ("tool_use_id", "tool_call_id", "tool_id", "call_id", "toolUseId", "toolCallId")
_BOOKKEEPING = frozenset(
    ("_response_message_id", "message_id", "thread_id", "root_group_id", "server_sequence_number", "session_id")
)
_EMPTY: tuple[Json, ...] = (None, "", [], {})


@lru_cache(maxsize=256)
def words_of(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))


@dataclass(slots=True)
class QuickEvent:
    type: str
    time: int
    payload: Json  # a Damage if it is not JSON
    row: Record  # for the sidecar: its `data` is the payload, less whatever has been moved out
    understood: set[str] = field(default_factory=set)

    @property
    def data(self) -> Record:
        return as_record(self.payload)

    @property
    def words(self) -> frozenset[str]:
        return words_of(self.type)

    @property
    def call_id(self) -> str:
        return self.name(*_CALL_ID_KEYS)

    @property
    def is_piece(self) -> bool:
        """Whether it holds a few characters of streamed text."""
        keys = ("delta", *TEXT_KEYS) if self.words & _PIECE_WORDS else ("delta",)
        return any(isinstance(self.data.get(key), str) for key in keys)

    def get(self, *keys: str) -> Json:
        """The first of these keys' values that is not empty."""
        data = self.data
        for key in keys:
            if (value := data.get(key)) not in _EMPTY:
                self.understood.add(key)
                return value
        return None

    def name(self, *keys: str) -> str:
        return as_display(self.get(*keys))

    def take(self, *keys: str) -> str:
        """Like `name`, for long text: it is moved out, with any copy of it under another of the keys."""
        text = self.name(*keys)
        for key in keys:
            if text and self.data.get(key) == text:
                del self.data[key]
        return text

    def take_unfamiliar(self) -> Record:
        data = self.data
        keys = [key for key in data if key not in self.understood and key not in _BOOKKEEPING]
        return {key: data.pop(key) for key in keys if data[key] not in _EMPTY}


def may_have_pieces(rows: bytes, types: list[str]) -> bool:
    """Whether any of these unparsed rows could be a piece of streamed text. A word may be split between two pieces."""
    return b'"delta"' in rows or any(words_of(name) & _PIECE_WORDS for name in types)


def event_from(row: Record) -> QuickEvent:
    text = take_text(row, "data")
    payload = parse_json(text.removeprefix("\ufeff")) if text.strip() else row.get("data")
    if not isinstance(payload, Damage):
        row["data"] = payload
    return QuickEvent(as_display(row.get("type")) or "event", as_time(row.get("timestamp")), payload, row)
