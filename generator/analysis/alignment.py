"""Pairing the rounds of two runs, so that an extra round in one does not shift the rest."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

_CELLS = 400_000  # the score table's size limit; for longer runs only a band around its diagonal is filled
_MARGIN = 50
_PROMPT_CHARACTERS = 200
_BY_CHANCE = 0.5  # unrelated sentences share up to half of their letters

# Scores for pairing two rounds. The prompt weighs most; tools and details separate equal prompts such as "continue".
_ANY_PAIR, _SIMILAR_PROMPT, _SAME_PROMPT, _SAME_TOOLS, _SAME_DETAILS = 1, 60, 100, 10, 5
_Coded = tuple[int, int, int, str]
_BOTH, _ONLY_A, _ONLY_B = range(3)


class RoundTraits(NamedTuple):
    prompt: str
    tools: Hashable
    details: Hashable


def align(a: Sequence[RoundTraits], b: Sequence[RoundTraits]) -> list[tuple[int | None, int | None]]:
    """Pairs of positions in `a` and `b`, with None opposite an extra round. Ties go to the earliest pairing."""
    start = next((n for n, (one, other) in enumerate(zip(a, b, strict=False)) if one != other), min(len(a), len(b)))
    numbers: dict[Hashable, int] = {}
    left, right = ([_coded(traits, numbers) for traits in side[start:]] for side in (a, b))
    pairs: list[tuple[int | None, int | None]] = [(n, n) for n in range(start)]
    i = j = start
    for move in _moves(left, right):
        pairs.append((None if move == _ONLY_B else i, None if move == _ONLY_A else j))
        i, j = i + (move != _ONLY_B), j + (move != _ONLY_A)
    return pairs


def _coded(traits: RoundTraits, numbers: dict[Hashable, int]) -> _Coded:
    """Each trait as a number, which is quick to compare, followed by the start of the prompt."""
    prompt, tools, details = (numbers.setdefault(trait, len(numbers)) for trait in traits)
    return prompt, tools, details, traits.prompt[:_PROMPT_CHARACTERS].casefold()


def _moves(a: list[_Coded], b: list[_Coded]) -> Iterator[int]:
    """The moves of the best-scoring alignment.

    The table is filled backwards, so that the moves can be read forwards.
    """
    margin = max(_MARGIN, _CELLS // (2 * len(a) + 1))
    below, above = max(0, len(a) - len(b)) + margin, max(0, len(b) - len(a)) + margin
    best = [0] * (len(b) + 1)
    choices = []
    for i in range(len(a) - 1, -1, -1):
        prompt, tools, details, start = a[i]
        first, end = max(0, i - below), min(len(b), i + above + 1)
        row = bytearray(end - first)
        diagonal = best[end]
        for j in range(end - 1, first - 1, -1):
            other_prompt, other_tools, other_details, other_start = b[j]
            if prompt == other_prompt:
                score = _SAME_PROMPT
            else:
                likeness = Indel.normalized_similarity(start, other_start, score_cutoff=_BY_CHANCE)
                score = _ANY_PAIR + int(_SIMILAR_PROMPT * likeness)
            score += diagonal + _SAME_TOOLS * (tools == other_tools) + _SAME_DETAILS * (details == other_details)
            diagonal, beside = best[j], best[j + 1]
            if score >= diagonal and score >= beside:
                best[j] = score
            elif diagonal >= beside:
                row[j - first] = _ONLY_A
            else:
                best[j], row[j - first] = beside, _ONLY_B
        choices.append((first, row))

    j = 0
    for first, row in reversed(choices):
        move = _ONLY_B
        while move == _ONLY_B:
            move = _ONLY_B if j < first else row[j - first] if j < first + len(row) else _ONLY_A
            j += move != _ONLY_A
            yield move
    yield from [_ONLY_B] * (len(b) - j)
