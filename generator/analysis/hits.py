"""Where a text occurs in a session. The text is plain characters, in any case."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from ..model import Message, Part, Session, Text, ToolCall
from .content import message_texts
from .rounds import split_rounds

_BEFORE, _AFTER = 24, 48
_TEXT_PLACES = {"typed": "prompt", "brief": "prompt", "command": "command"}


@dataclass(slots=True)
class Hit:
    """The first occurrence in one round, or outside all rounds."""

    round: int | None
    message_id: str | None
    place: str
    snippet: str
    count: int  # of all occurrences in that round


def holds(text: str, wanted: str) -> bool:
    return wanted.casefold() in text.casefold()


def occurrences(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    folded = text.casefold()
    spans = (found.span() for found in re.finditer(re.escape(wanted.casefold()), folded) if wanted)
    if len(folded) == len(text):
        yield from spans
        return
    # Some characters grow as they are folded: ß becomes ss.
    ends = list(accumulate(len(character.casefold()) for character in text))
    done = 0
    for start, end in spans:
        start, done = max(done, bisect_right(ends, start)), bisect_left(ends, end) + 1
        yield start, done


def hits_in(session: Session, wanted: str) -> list[Hit]:
    hits = []
    for round_ in split_rounds(session):
        texts = ((m.id, place_of(m, part), text) for m in round_.messages for part, text in message_texts(m))
        hits += _first_hit(round_.number, texts, wanted)
    # A title is often the first prompt over again.
    titles = [] if hits else [(None, "title", session.full_title or session.title)]
    files = [(None, "file", file.name) for file in session.files]
    return _first_hit(None, iter(titles + files), wanted) + hits


def place_of(message: Message, part: Part) -> str:
    """What kind of content this is, in one word."""
    if isinstance(part, Text):
        return "reply" if message.role == "assistant" else _TEXT_PLACES.get(message.entry, "text")
    return "tool" if isinstance(part, ToolCall) else type(part).__name__.lower()


def _first_hit(number: int | None, texts: Iterator[tuple[str | None, str, str]], wanted: str) -> list[Hit]:
    hit = None
    for message_id, place, text in texts:
        if count := text.casefold().count(wanted.casefold()):
            hit = hit or Hit(number, message_id, place, _snippet(text, wanted), 0)
            hit.count += count
    return [hit] if hit else []


def _snippet(text: str, wanted: str) -> str:
    start, end = next(occurrences(text, wanted))
    before = re.sub(r"\s+", " ", text[max(0, start - _BEFORE) : start]).lstrip()
    after = re.sub(r"\s+", " ", text[end : end + _AFTER]).rstrip()
    return "…" * (start > _BEFORE) + before + text[start:end] + after + "…" * (end + _AFTER < len(text))
