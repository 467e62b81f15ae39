"""What two sequences have in common."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

# Indel finds the longest common subsequence, but needs a bit of memory for each pair of items. Above _MOST_PAIRS,
# Levenshtein is used, whose time grows with the edits. Above _MOST_EDITS, the sequences count as wholly different.
_MOST_PAIRS, _MOST_EDITS = 200_000_000, 20_000


class DiffRange(NamedTuple):
    same: bool
    a: slice
    b: slice


def diff_ranges(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[DiffRange]:
    """Splits both sequences into ranges that are alternately equal and different."""
    from rapidfuzz.distance import Indel, Levenshtein  # slow to import, and many sessions have nothing to diff

    numbers: dict[Hashable, int] = {}  # rapidfuzz treats items with equal hashes as equal
    left, right = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (a, b))
    if len(a) * len(b) <= _MOST_PAIRS:
        steps = Indel.opcodes(left, right)
    elif (edits := Levenshtein.distance(left, right, score_cutoff=_MOST_EDITS)) <= _MOST_EDITS:
        steps = Levenshtein.opcodes(left, right, score_hint=edits)
    else:
        return [DiffRange(False, slice(0, len(a)), slice(0, len(b)))]
    ranges: list[DiffRange] = []
    for tag, a_start, a_end, b_start, b_end in steps.as_list():
        if tag != "equal" and ranges and not ranges[-1].same:
            last = ranges.pop()
            a_start, b_start = last.a.start, last.b.start
        ranges.append(DiffRange(tag == "equal", slice(a_start, a_end), slice(b_start, b_end)))
    return ranges
