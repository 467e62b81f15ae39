"""What two sequences have in common, at a cost that is linear in their length whatever they hold."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

# Sequences up to this long get a longest common subsequence. Longer ones are walked a window at a time.
_WINDOW = 6000


class Stretch(NamedTuple):
    same: bool
    a: slice
    b: slice


def stretches(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Stretch]:
    """Both sequences, cut into stretches that are in turn the same and different."""
    found: list[Stretch] = []
    start_a = start_b = end_a = end_b = 0  # of the common stretch being gathered
    for i, j in (*_common(a, b), (len(a) + 1, len(b) + 1)):
        if i != end_a or j != end_b:
            if end_a > start_a:
                found.append(Stretch(True, slice(start_a, end_a), slice(start_b, end_b)))
            if min(i, len(a)) > end_a or min(j, len(b)) > end_b:
                found.append(Stretch(False, slice(end_a, i), slice(end_b, j)))
            start_a, start_b = i, j
        end_a, end_b = i + 1, j + 1
    return found


def _common(a: Sequence[Hashable], b: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        left, right = a[i : i + _WINDOW], b[j : j + _WINDOW]
        rows = _table(left, right)
        # The far end of a window is matched blind to what follows it, so it is left for the next one.
        spare_a = _WINDOW // 4 if i + _WINDOW < len(a) else 0
        spare_b = _WINDOW // 4 if j + _WINDOW < len(b) else 0
        rest_a, rest_b = len(left), len(right)
        while rest_a > spare_a and rest_b > spare_b:
            if a[i] == b[j]:
                yield i, j
                i, j, rest_a, rest_b = i + 1, j + 1, rest_a - 1, rest_b - 1
            # Where skipping either costs nothing, the longer remainder gives way, so that the two ends meet.
            elif rows[rest_a] >> (rest_b - 1) & 1 and (len(b) - j >= len(a) - i or _needs(rows, rest_a, rest_b)):
                j, rest_b = j + 1, rest_b - 1
            else:
                i, rest_a = i + 1, rest_a - 1


def _table(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[int]:
    """The usual table for the last n of `a`, with each row as one integer (Hyyrö's bit-parallel form).

    Bit m of row n is clear where taking the last m + 1 of `b`, and not the last m, gives one more in common.
    """
    wanted = set(a)
    places: dict[Hashable, int] = {}
    for position, item in enumerate(reversed(b)):
        if item in wanted:
            places[item] = places.get(item, 0) | 1 << position
    rows = [row := (full := (1 << len(b)) - 1)]
    for item in reversed(a):
        if matched := row & places.get(item, 0):
            row = ((row + matched) | (row - matched)) & full
        rows.append(row)
    return rows


def _needs(rows: list[int], rest_a: int, rest_b: int) -> bool:
    """Whether skipping the next item of `a` would leave less in common."""
    within = (1 << rest_b) - 1
    return (rows[rest_a] & within).bit_count() < (rows[rest_a - 1] & within).bit_count()
