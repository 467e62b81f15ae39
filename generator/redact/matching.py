"""The building blocks of rules. All matching is on UTF-8 bytes, and nothing is compiled before it is needed."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import re2

# What may stand before a word although it ends in a letter or digit: an escape, or a colour code.
_WRAPPING = r"\\[nrt]|\\u[0-9a-fA-F]{4}|%(?:25)?[0-9a-fA-F]{2}|\[[0-9;]{0,20}[mK]"
WORD_START = rf"(?:^|[^A-Za-z0-9]|{_WRAPPING})"
# What a file viewer, a diff or an indent puts before a line's own text.
LINE_PREFIX = r"(?: *\d+(?:\t|→|: ?))?[-+]?[ \t]*"
_LINES_AHEAD = 300  # bytes that a pattern of several lines may run on past the block with its clue
_LONGEST_LEAD = 24  # the most bytes that WORD_START can match


class Find(NamedTuple):
    start: int
    end: int
    kind: str
    value: bytes = b""  # what the label stands for, where that is not simply the text of the span


MatchReader = Callable[[bytes, int, int], Iterable[Find]]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def word_set(words: str) -> frozenset[bytes]:
    return frozenset(words.encode().split())


def re2_options(*, by_line: bool = False, unicode: bool = False) -> Any:
    options = re2.Options()
    options.max_mem = 256 << 20
    options.log_errors = False
    options.never_nl = by_line
    if not unicode:
        options.encoding = re2.Options.Encoding.LATIN1
    return options


@dataclass
class Rule:
    """RE2 finds `pattern`; `read` gets the whole text and the span of the pattern's group, if it has one.

    `clues` are short patterns joined by "|", one of which every match holds, in any case. The pattern is tried only
    where a clue is. A reader that finds nothing must look only a bounded way, which keeps the scan linear.
    """

    clues: str
    pattern: str
    read: MatchReader
    one_line: bool = True

    @cached_property
    def _regex(self) -> Any:
        return re2.compile(f"(?m){self.pattern}".encode(), re2_options(by_line=self.one_line))

    @cached_property
    def _group(self) -> int:
        return int(self._regex.groups > 0)

    def finds(self, batch: "Batch", stretches: list[list[int]]) -> Iterator[tuple[int, Find]]:
        """Each find in these spans of the batch, with the index of its text."""
        data, group = batch.joined, self._group
        read_up_to = 0
        for position, end in stretches:
            if not self.one_line:
                end = data.find(b"\n", end + _LINES_AHEAD) + 1 or len(data)
            while position < end:
                for match in self._regex.finditer(data, position, end):
                    start, position = match.span(group)
                    if start >= read_up_to:
                        index, base = batch.locate(start)
                        if position > (text_end := base + len(batch.texts[index])):  # it ran into the next text
                            position = text_end + 1
                            break
                        for find in self.read(batch.texts[index], start - base, position - base):
                            read_up_to = base + find.end
                            yield index, find
                    # The text that the pattern matched after its group may also start the next match.
                    position = max(position, read_up_to - _LONGEST_LEAD)
                    if position != match.end():
                        break
                else:
                    break


def as_kind(kind: str, test: Callable[[bytes], object] = bool) -> MatchReader:
    """The reader for a pattern whose group is the value itself."""
    return lambda data, start, end: [Find(start, end, kind)] if test(data[start:end]) else []


class LazyRegex:
    """A lazily compiled `re` pattern, for the text around a hit.

    `re` is cheaper to call than RE2, and has lookaround.
    """

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def regex(self) -> re.Pattern[bytes]:
        return re.compile(self.source.encode())

    @cached_property
    def match(self) -> Callable[..., re.Match[bytes] | None]:
        return self.regex.match

    @cached_property
    def fullmatch(self) -> Callable[..., re.Match[bytes] | None]:
        return self.regex.fullmatch

    @cached_property
    def search(self) -> Callable[..., re.Match[bytes] | None]:
        return self.regex.search

    def before(self, data: bytes, position: int, reach: int = 40) -> re.Match[bytes] | None:
        """For a pattern that ends in `\\Z`: its match in the text just before the position."""
        return self.search(data, max(0, position - reach), position)


class LazyWords:
    """Many words joined by "|", to be found in any case. Python's engine is slow at this, so RE2 does it."""

    def __init__(self, words: str) -> None:
        self._words = words

    @cached_property
    def _regex(self) -> Any:
        return re2.compile(f"(?i){self._words}".encode(), re2_options())

    def search(self, *arguments: bytes | int) -> Any:
        return self._regex.search(*arguments)

    def finditer(self, data: bytes) -> Any:
        return self._regex.finditer(data)


_AFTER_WRAPPING = LazyRegex(rf"(?:{_WRAPPING})\Z")


def starts_word(data: bytes, position: int) -> bool:
    return not data[position - 1 : position].isalnum() or bool(_AFTER_WRAPPING.before(data, position, _LONGEST_LEAD))


def line_around(data: bytes, start: int, end: int) -> tuple[int, int]:
    line_end = data.find(b"\n", end)
    return data.rfind(b"\n", 0, start) + 1, len(data) if line_end < 0 else line_end


class Batch:
    """Many texts, joined by line breaks so that one call searches them all."""

    def __init__(self, texts: list[bytes]) -> None:
        self.texts = texts
        self.joined = b"\n".join(texts)

    @cached_property
    def has_labels(self) -> bool:
        return b"[masked-" in self.joined

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate([len(text) + 1 for text in self.texts], initial=0))

    def locate(self, position: int) -> tuple[int, int]:
        """The index of the text that holds a position, and where that text starts."""
        index = bisect_right(self._starts, position) - 1
        return index, self._starts[index]

    def blocks(self, size: int) -> Iterator[tuple[int, int]]:
        """Spans of whole lines."""
        start, total = 0, len(self.joined)
        while start < total:
            end = self.joined.find(b"\n", start + size) + 1 or total
            yield start, end
            start = end
