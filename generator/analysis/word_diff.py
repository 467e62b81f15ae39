"""Two texts, word by word. Chinese and Japanese have no spaces, so there each character is a word."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..model import MASK_LABEL
from .subsequence import diff_ranges

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(rf"\[masked-[a-z-]+[0-9]+\]|[^\W{_UNSPACED}]+|.", re.DOTALL)
_TERM = re.compile(rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]")
_SENTENCE = re.compile(r"[^\n。.]*[\n。.]|[^\n。.]+")
_LONG = 4000  # characters, above which whole sentences are matched first
_FEW_TERMS = 10


class DiffSegment(NamedTuple):
    same: bool
    a: str
    b: str


def unnumbered(text: str) -> str:
    """Removes the numbers from labels, so that texts that were masked separately can be compared."""
    return MASK_LABEL.sub(r"[masked-\1]", text)


def word_diff(a: str, b: str, premasked: bool = False) -> list[DiffSegment]:
    """Joining the segments' `a` texts gives `a`, and joining their `b` texts gives `b`."""
    if a == b or not (a and b):
        return [DiffSegment(a == b, a, b)] if a or b else []
    coarse = [DiffSegment(False, a, b)]
    if len(a) + len(b) > _LONG:
        coarse = list(_segments(_SENTENCE, a, b, premasked))
    fine: list[DiffSegment] = []
    for segment in coarse:
        whole = segment.same or _are_unrelated(segment.a, segment.b)
        fine += [segment] if whole else _segments(_WORD, segment.a, segment.b, premasked)
    return _tidied(fine)


def _are_unrelated(a: str, b: str) -> bool:
    """Unrelated texts are shown as one change. Marking each "the" that they share is slow and hard to read."""
    one, other = sorted((set(_TERM.findall(a)), set(_TERM.findall(b))), key=len)
    return not (a and b) or (len(one) > _FEW_TERMS and len(one & other) < 0.4 * len(one))


def _segments(unit: re.Pattern[str], one: str, other: str, premasked: bool) -> Iterator[DiffSegment]:
    a, b = unit.findall(one), unit.findall(other)
    keys = [[unnumbered(word) if "[masked-" in word else word for word in side] for side in (a, b) if premasked]
    for each in diff_ranges(*keys or (a, b)):
        yield DiffSegment(each.same, "".join(a[each.a]), "".join(b[each.b]))


def _tidied(segments: list[DiffSegment]) -> list[DiffSegment]:
    """Joins two changes that only one shared character separates, since that match is chance."""
    groups: list[tuple[bool, list[DiffSegment]]] = []
    for position, segment in enumerate(segments):
        between = 0 < position < len(segments) - 1 and not (segments[position - 1].same or segments[position + 1].same)
        same = segment.same and not (between and len(segment.a) == 1)
        if not groups or groups[-1][0] != same:
            groups.append((same, []))
        groups[-1][1].append(segment)
    return [DiffSegment(same, "".join(s.a for s in group), "".join(s.b for s in group)) for same, group in groups]
