"""Telling whether a text quotes something that was left out.

Agents feed a conversation back to the model in reminders, notifications and summaries, so a later round can hold
the words of an earlier one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ..model import File, Part, Reasoning, Text, ToolCall

_PREFIX_BYTES = 12  # a shorter line is too common to count as a quotation
_COMPARED_BYTES = 60  # only the start of a line is compared, since a quotation may be cut short
_SHORTEST_VALUE = 6
_TO_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_LONE_TAG = re.compile(rb"</?[\w-]+>")
_ALWAYS = 0  # a time before all others


def strings_in(value: object) -> list[str]:
    """The strings in JSON data or in an object of the model, without the keys."""
    found: list[str] = []
    pending: list[Any] = [value]
    while pending:
        kind = type(item := pending.pop())
        if kind is str:
            found.append(item)
        elif not item or kind is int:
            continue
        elif kind is dict:
            pending += item.values()
        elif kind is list or kind is tuple:
            pending += item
        else:
            pending += [getattr(item, name) for name in getattr(item, "__dataclass_fields__", ())]
    return found[::-1]


def said_in(part: Part) -> Iterator[str]:
    """What a person, the model or a tool said in this part, as opposed to what the agent's program added."""
    if isinstance(part, Text | Reasoning):
        yield part.text
    elif isinstance(part, ToolCall):
        yield from strings_in([part.input, part.output, part.changes])
    elif isinstance(part, File):
        yield part.name


def lines_in(texts: Iterable[str]) -> set[bytes]:
    lines = (line.strip() for text in texts for line in text.encode("utf-8", "surrogatepass").split(b"\n"))
    return {line[:_COMPARED_BYTES] for line in lines if len(line) >= _PREFIX_BYTES and not _LONE_TAG.fullmatch(line)}


def fragments_in(texts: Iterable[str]) -> set[bytes]:
    """The pieces to look for in a possible quotation of these texts: their lines, and words such as ids."""
    whole = "\n".join(texts)
    return lines_in([whole]) | _values_in(whole.encode("utf-8", "surrogatepass"))


def _values_in(data: bytes) -> set[bytes]:
    """Words that mix letters and digits, such as ids and order numbers."""
    words = set(data.translate(_TO_WORDS).split())
    return {word for word in words if len(word) >= _SHORTEST_VALUE and not word.isalpha() and not word.isdigit()}


class LeftOutText:
    """The fragments of what was left out, indexed by their first bytes."""

    def __init__(self) -> None:
        self._by_prefix: dict[bytes, dict[bytes, int]] = {}  # each fragment with the first time that it was said

    def add(self, fragments: Iterable[bytes], time: int = _ALWAYS) -> None:
        for fragment in fragments:
            times = self._by_prefix.setdefault(fragment[:_PREFIX_BYTES], {})
            times[fragment] = min(time, times.get(fragment, time))

    def quoted_by(self, value: object, time: int = 0) -> bool:
        """Whether the value quotes a left-out fragment. Fragments said after `time`, if it is known, are ignored."""
        data = "\n".join(strings_in(value)).encode("utf-8", "surrogatepass") if self._by_prefix else b""
        windows = (data[start : start + _PREFIX_BYTES] for start in range(len(data) - _PREFIX_BYTES + 1))
        prefixes = self._by_prefix.keys() & chain(windows, _values_in(data))
        candidates = (each for prefix in prefixes for each in self._by_prefix[prefix].items())
        return any(not 0 < time < said and fragment in data for fragment, said in candidates)
