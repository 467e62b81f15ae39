"""Running the built-in rules. RE2 sets read everything, and tell which rules to try on which lines."""

from collections import defaultdict
from functools import cache
from itertools import accumulate
from typing import Any

import re2

from . import assignments, commands, headers, nearby, personal, private_keys, prose, tables, tokens
from .escapes import MAX_LAYERS, Unwrapped
from .matching import Batch, Find, Rule, re2_options
from .names import SECRET_WORD

Finds = defaultdict[int, list[Find]]  # by the index of the text

_BLOCK = 2048
_WRAPPED = "wrapped"


def _whole_text(data: bytes, start: int, end: int) -> list[Find]:
    return [Find(0, len(data), _WRAPPED)]


def _whole_line(data: bytes, start: int, end: int) -> list[Find]:
    line_end = data.find(b"\n", end)
    return [Find(data.rfind(b"\n", 0, start) + 1, len(data) if line_end < 0 else line_end, _WRAPPED)]


# Text that is worth a second look without its escapes. A string that merely ends in "\n" is not.
_WRAPPINGS = [
    Rule(r"\x1b\[.*", _whole_text, r"\x1b\["),
    Rule(
        rf"""(?:{SECRET_WORD}(?:\\+[t"'/]|[ :=]+\\+["']|%[0-9A-Fa-f]|&[a-z#]+[0-9]*;|\\u00|[ :=]+(?:&quot|&\#|%2))"""
        r"|:\\/|%3[aAdD]|%2[fF]|%40|%5[cC]|Bearer%20|\\u00(?:2[27]|3[dD]|40)|\\(?:u001[bB]|x1[bB]|033|e)\["
        r"|(?i:\\u(?:5bc6|53e3|4ee4|79d8|51ed|624b|7535)|[%x]e5.?[%x]af)"
        r"|\\/(?:home|Users)|(?:-[a-zA-Z]|BY|by) ?\\[\"']).*",
        _whole_line,
    ),
    Rule(r"(?i:passw|secret|token|_key|pwd|:5432:|PRIVATE KEY).*(?:\\n|\\\").*", _whole_line, r'\\n[^"\x27\\]|\\",'),
]
_BY_FORM = [rule for kind in (private_keys, tokens, headers, assignments, commands) for rule in kind.RULES]
_BY_CONTEXT = [rule for kind in (prose, tables, nearby) for rule in kind.RULES]


def _clue_set(rules: list[Rule]) -> Any:
    clues = re2.Set.SearchSet(re2_options(by_line=True))
    for rule in rules:
        clues.Add(f"(?m){rule.clue or rule.pattern}".encode())
    clues.Compile()
    return clues


class Scanner:
    def __init__(self, *groups: list[Rule]) -> None:
        """RE2 builds a set's automaton as it reads, and one for all the rules costs more than a second pass."""
        self._rules = [rule for group in groups for rule in group]
        self._sets = list(zip(map(_clue_set, groups), accumulate(map(len, groups), initial=0), strict=False))

    def _selected(self, block: bytes) -> list[int]:
        return sorted([first + number for clues, first in self._sets for number in clues.Match(block) or ()])

    def scan(self, batch: Batch, layer: int = 0) -> Finds:
        finds: Finds = defaultdict(list)
        wrapped: list[tuple[int, Find]] = []
        read_up_to = [0] * len(self._rules)
        joined = batch.joined
        for block_start, block_end in batch.blocks(_BLOCK):
            for number in self._selected(joined[block_start:block_end]):
                if read_up_to[number] >= block_end:
                    continue
                rule = self._rules[number]
                for start, end in rule.spans(joined, block_start, block_end):
                    if start < read_up_to[number]:
                        continue
                    index, base = batch.locate(start)
                    for find in rule.read(batch.texts[index], start - base, end - base):
                        read_up_to[number] = base + find.end
                        if find.kind == _WRAPPED:
                            wrapped.append((index, find))
                        else:
                            finds[index].append(find)
        if wrapped and layer < MAX_LAYERS:
            self._scan_unwrapped(batch, wrapped, layer + 1, finds)
        return finds

    def _scan_unwrapped(self, batch: Batch, wrapped: list[tuple[int, Find]], layer: int, finds: Finds) -> None:
        views = []
        for index, part in wrapped:
            view = Unwrapped(batch.texts[index][part.start : part.end])
            if len(view.text) < part.end - part.start:
                views.append((index, part.start, view))
        for number, inner in self.scan(Batch([view.text for _, _, view in views]), layer).items():
            index, offset, view = views[number]
            for find in inner:
                start, end = view.original_span(find.start, find.end)
                finds[index].append(Find(offset + start, offset + end, find.kind, find.value))


@cache
def scanner_for(level: str) -> Scanner:
    return Scanner(_BY_FORM, [*_BY_CONTEXT, *(personal.RULES if level == "all" else ()), *_WRAPPINGS])
