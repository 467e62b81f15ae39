"""Comparing texts that may have been masked differently."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import Protocol

from ..model import MASK_LABEL

MASK = "\0masked\0"
_KINDS_WITH_SPACES = {"password", "secret", "custom", "phone", "user", "name", "private-key", "cookie", "card", "iban"}
_KINDS_WITH_LINES = {"secret", "custom", "private-key"}
_CANDIDATES = 40  # tried for each text, which keeps the pairing linear
_SHORTEST_CONTEXT = 4


class Placed(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def places(self) -> Sequence[Hashable]:
        """Keys for the text's position, from the most exact to the least."""


def plain_masks(text: str) -> str:
    """Replaces every mask label with `MASK`, since each copy of a session numbers its labels differently."""
    return MASK_LABEL.sub(MASK, text) if "[masked-" in text else text


def same_but_for_masks(one: str, other: str) -> bool:
    """Whether the texts are equal, if a label in either may stand for any one value."""
    return _masked_values(one, other) is not None


def values_behind_labels(masked: str, other: str) -> list[tuple[str, str]]:
    """The kind and the value of each label whose value the other text shows."""
    return [(kind, value) for kind, value in _masked_values(masked, other) or () if MASK not in value]


def pair_by_masks(these: Sequence[Placed], those: Sequence[Placed], one_way: bool = False) -> dict[int, int]:
    """Pairs texts that differ only in masking, as positions in `these` and `those`. A pair must share a place.

    With `one_way`, only labels in `these` may stand for a value, and that value may not contain a label.
    """
    pairs: dict[int, int] = {}
    alike = _is_masked_form if one_way else same_but_for_masks
    if not any("[masked-" in each.text for each in (*these, *those)):
        return pairs
    ours, theirs = ([plain_masks(each.text).split(MASK) for each in side] for side in (these, those))
    for level in range(len(these[0].places) if these else 0):
        taken = set(pairs.values())
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for position, each in enumerate(those):
            if position not in taken:
                waiting[each.places[level]].append(position)
        for position, each in enumerate(these):
            candidates = waiting[each.places[level]] if position not in pairs else []
            for found in islice(candidates, _CANDIDATES):
                if _may_pair(ours[position], theirs[found], level) and alike(each.text, those[found].text):
                    pairs[position] = found
                    candidates.remove(found)
                    break
    return pairs


def _may_pair(one: list[str], other: list[str], level: int) -> bool:
    """A quick test of the text around the labels.

    A text that is mostly a label pairs only in exactly the same place.
    """
    return (
        (one[0].startswith(other[0]) or other[0].startswith(one[0]))
        and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))
        and (level == 0 or min(sum(map(len, one)), sum(map(len, other))) >= _SHORTEST_CONTEXT)
    )


def _is_masked_form(masked: str, other: str) -> bool:
    found = _match_labels(masked, other)
    return found is not None and not any(MASK in value for _, value in found)


def _masked_values(one: str, other: str, separators: str = "\n ") -> list[tuple[str, str]] | None:
    """What `other` has in place of the labels of `one`, or None if the texts differ in more than masking."""
    if one == other:
        return []
    if (found := _match_labels(one, other)) is not None:
        return found
    if _match_labels(other, one) is not None:
        return []
    # Each text may mask a value that the other shows, so they are compared line by line, then word by word.
    if not separators or one.count(separators[0]) != other.count(separators[0]):
        return None
    found = []
    for a, b in zip(one.split(separators[0]), other.split(separators[0]), strict=True):
        if (inner := _masked_values(a, b, separators[1:])) is None:
            return None
        found += inner
    return found


def _match_labels(masked: str, text: str) -> list[tuple[str, str]] | None:
    first, *rest = MASK_LABEL.split(masked)
    text = plain_masks(text)
    if not rest or not text.startswith(first):
        return None
    kinds, literals = rest[::3], rest[2::3]
    values = list(_between(text, len(first), literals))
    if len(values) < len(kinds) or not all(map(_is_one_value, kinds, values)):
        return None
    return [(kind, value) for kind, value in zip(kinds, values, strict=True) if value != MASK]


def _between(text: str, position: int, literals: list[str]) -> Iterator[str]:
    for literal in literals[:-1]:
        end = position + len(MASK) if text.startswith(MASK, position) else position + 1
        if (found := text.find(literal, end)) < 0:
            return
        yield text[position:found]
        position = found + len(literal)
    if text.endswith(literals[-1], position):
        yield text[position : len(text) - len(literals[-1])]


def _is_one_value(kind: str, text: str) -> bool:
    """Whether one label of this kind could replace the text. A partly masked value may itself contain a mask."""
    if kind in _KINDS_WITH_LINES or len(text.split()) == 1:
        return bool(text)
    return kind in _KINDS_WITH_SPACES and bool(text) and "\n" not in text and MASK not in text
