"""Where a query occurs in a session."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..model import Message, Part, Text, ToolCall
from .query import Query

_BEFORE, _AFTER = 24, 48
_TEXT_KINDS = {"typed": "prompt", "brief": "prompt", "command": "command"}


class PageText(Struct):
    text: str
    what: str  # the kind of content, in one word
    anchor: str = ""  # empty above the first round
    round: int | None = None
    message_id: str | None = None


class Hit(Struct):
    """The first occurrence in one round, or outside all rounds."""

    within: PageText
    snippet: str
    count: int  # of all occurrences in that round


def holds(text: str, wanted: str) -> bool:
    return not wanted.strip() or Query.phrase(wanted).matches([text])


def occurrences(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    return Query.phrase(wanted).spans(text)


def hits_in(texts: Sequence[PageText], query: Query) -> list[Hit]:
    query = query.for_hits([each.text for each in texts])
    by_round: dict[int | None, Hit] = {}
    for each in texts:
        if spans := list(query.spans(each.text)):
            if each.round not in by_round:
                by_round[each.round] = Hit(each, _snippet(each.text, *spans[0]), 0)
            by_round[each.round].count += len(spans)
    return list(by_round.values())


def content_kind(message: Message, part: Part) -> str:
    """The kind of content, such as "prompt", "reply" or "tool"."""
    if isinstance(part, Text):
        return "reply" if message.role == "assistant" else _TEXT_KINDS.get(message.entry, "text")
    return "tool" if isinstance(part, ToolCall) else type(part).__name__.lower()


def _snippet(text: str, start: int, end: int) -> str:
    words = re.sub(r"\s+", " ", text[max(0, start - _BEFORE) : end + _AFTER]).strip()
    return "…" * (start > _BEFORE) + words + "…" * (end + _AFTER < len(text))
