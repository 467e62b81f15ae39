"""Terminal escape sequences: colours become classes, and the rest, which only moves a cursor, is dropped."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..analysis.shown import ESCAPE
from .spans import StyledText

_ATTRIBUTES = {1: "bold", 2: "faint", 3: "italic", 4: "underline"}
_ATTRIBUTES_OFF = {22: {"bold", "faint"}, 23: {"italic"}, 24: {"underline"}}


class _Pen(NamedTuple):
    foreground: str = ""
    background: str = ""
    attributes: frozenset[str] = frozenset()


def ansi_runs(text: str) -> Iterator[StyledText]:
    pen, style, position = _Pen(), "", 0
    for match in ESCAPE.finditer(text):
        yield style, text[position : match.start()]
        position = match.end()
        if match[1] is not None:
            pen, style = _changed(pen, match[1])
    yield style, text[position:]


@lru_cache(maxsize=1024)
def _changed(pen: _Pen, parameters: str) -> tuple[_Pen, str]:
    foreground, background, attributes = pen
    codes = (int(code or 0) for code in re.split("::|[;:]", parameters))
    for code in codes:
        if code == 0:
            foreground, background, attributes = _Pen()
        elif code in _ATTRIBUTES or code in _ATTRIBUTES_OFF:
            attributes = attributes - _ATTRIBUTES_OFF[code] if code > 4 else attributes | {_ATTRIBUTES[code]}
        elif code // 10 in (3, 9):
            foreground = _colour("fg", code % 10, codes)
        elif code // 10 in (4, 10):
            background = _colour("bg", code % 10, codes)
    style = " ".join(filter(None, (foreground, background, *sorted(attributes))))
    return _Pen(foreground, background, attributes), style


def _colour(layer: str, digit: int, following: Iterator[int]) -> str:
    """One of the theme's eight colours, since the page's policy allows no inline styles."""
    if digit != 8:
        return f"{layer}{digit}" if digit < 8 else ""
    if next(following, 0) == 2:
        channels = [next(following, 0) for _ in range(3)]
    elif (index := next(following, 0)) < 16:
        return f"{layer}{index % 8}"
    elif index < 232:
        channels = [(index - 16) // step % 6 * 51 for step in (36, 6, 1)]
    else:
        channels = [(index - 232) * 11] * 3
    low, high = min(channels), max(channels)
    if high - low < 40:
        return f"{layer}{7 if high > 150 else 0}"
    return f"{layer}{sum(1 << bit for bit, value in enumerate(channels) if value * 2 > low + high)}"
