"""Telling whether a text quotes something that was left out.

Agents feed a conversation back to the model in reminders, notifications and summaries, so a later round can hold
the words of an earlier one.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass

from ..model import File, Part, Reasoning, Text, ToolCall

_HEAD = 12  # bytes; a shorter line is too common to be a quotation
_COMPARED = 60  # bytes of a line, since a quotation may be cut short
_LONE_TAG = re.compile(rb"</?[\w-]+>")
_ALWAYS = 0  # a time before all others


def strings_in(value: object) -> Iterator[str]:
    """The strings in JSON data or in an object of the model, without the keys."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending += reversed(item.values())
        elif isinstance(item, list | tuple):
            pending += reversed(item)
        elif is_dataclass(item):
            pending += [getattr(item, each.name) for each in reversed(fields(item))]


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
    return {line[:_COMPARED] for line in lines if len(line) >= _HEAD and not _LONE_TAG.fullmatch(line)}


class LeftOutLines:
    def __init__(self) -> None:
        self._by_head: dict[bytes, dict[bytes, int]] = {}  # each line with the first time that it was said

    def add(self, lines: Iterable[bytes], time: int = _ALWAYS) -> None:
        for line in lines:
            times = self._by_head.setdefault(line[:_HEAD], {})
            times[line] = min(time, times.get(line, time))

    def quoted_by(self, value: object, time: int = 0) -> bool:
        """A text cannot quote what was said after `time`, where that is known."""
        data = "\n".join(strings_in(value)).encode("utf-8", "surrogatepass")
        for start in range(len(data) - _HEAD + 1 if self._by_head else 0):
            times = self._by_head.get(data[start : start + _HEAD])
            if times and any(data.startswith(line, start) and not 0 < time < said for line, said in times.items()):
                return True
        return False
