"""Two rounds laid side by side: which part stands opposite which, and how their words differ."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal, NamedTuple

from ..analysis.compare import Comparison, Masking, Pair
from ..analysis.final_path import Turn
from ..analysis.hits import place_of
from ..analysis.subsequence import stretches
from ..analysis.word_diff import Segment, word_diff
from ..model import File, Injection, Part, ToolCall, nested_parts
from .ansi import without_escapes
from .figures import preview
from .part_text import is_failure, is_shown, part_text

Side = Literal["a", "b"]
SIDES: tuple[Side, Side] = ("a", "b")

_SIGNS = {" ": "·", "\t": "→", "\n": "↵\n", "\r": "<CR>"}
# Outer spaces, runs of them, and whatever else is neither plain ASCII nor a letter.
_DOUBTFUL = re.compile(r"\A | \Z|(?<= ) | (?=[ \n])|[^ -~\w]|[\u115f\u1160\u3164]")
_UNSEEN = {"Cc", "Cf", "Zs", "Zl", "Zp", "Mn", "Cs", "Lo"}


@dataclass(slots=True)
class Cell:
    place: str  # prompt, injection, reasoning, reply, tool, ...
    part: Part
    detail: str
    body: str
    parting: bool = False  # the call at which the two runs part

    @property
    def call(self) -> ToolCall | None:
        return self.part if isinstance(self.part, ToolCall) else None

    @property
    def subject(self) -> str:
        return preview(self.call.subject) if self.call else ""

    @property
    def failed(self) -> bool:
        return is_failure(self.part)


class Piece(NamedTuple):
    kind: Literal["same", "changed", "folded"]
    text: str


@dataclass
class Row:
    a: Cell | None
    b: Cell | None
    place: str
    same: bool
    premasked: bool

    @property
    def is_input(self) -> bool:
        return self.place in ("prompt", "injection", "attachment")

    def cell(self, side: Side) -> Cell | None:
        return self.a if side == "a" else self.b

    @cached_property
    def segments(self) -> list[Segment]:
        a, b = (cell.body if cell else "" for cell in (self.a, self.b))
        return [Segment(True, a, b)] if self.same or not (self.a and self.b) else word_diff(a, b, self.premasked)

    def pieces(self, side: Side, context: int = 160) -> Iterator[Piece]:
        """One side's text. Of a long stretch that both have, only the ends that touch a change stay unfolded."""
        for position, segment in enumerate(self.segments):
            text = getattr(segment, side)
            head, tail = context * (position > 0), context * (position < len(self.segments) - 1)
            if not segment.same:
                yield Piece("changed", revealed(text) if self.is_input else text)
            elif (head or tail) and len(text) > head + tail + context:
                yield Piece("same", text[:head])
                yield Piece("folded", text[head : len(text) - tail])
                yield Piece("same", text[len(text) - tail :])
            else:
                yield Piece("same", text)


def revealed(text: str) -> str:
    """With a sign in place of each character that would not be seen."""

    def sign(found: re.Match[str]) -> str:
        unseen = unicodedata.category(found[0]) in _UNSEEN
        return _SIGNS.get(found[0], f"<U+{ord(found[0]):04X}>" if unseen else found[0])

    return _DOUBTFUL.sub(sign, text)


def rows_of(comparison: Comparison, pair: Pair, sections: Mapping[str, str]) -> list[Row]:
    """The inputs first, since agents log them in different orders, and then what happened."""
    masking = comparison.masking

    def identity(cell: Cell) -> Hashable:
        if cell.call:
            return cell.place, comparison.tool(cell.call)
        by_content = cell.place in ("injection", "attachment")
        return (cell.place, masking.key(_content(cell, masking))) if by_content else id(cell)

    def row(a: Cell | None, b: Cell | None) -> Row:
        same = bool(a and b and masking.same(_content(a, masking), _content(b, masking)))
        return Row(a, b, next(cell.place for cell in (a, b) if cell), same, masking.earlier)

    sides = zip(_cells(pair, pair.a, sections), _cells(pair, pair.b, sections), strict=True)
    return [row(*cells) for a, b in sides for cells in _opposite(a, b, [identity, lambda cell: cell.place])]


def _content(cell: Cell, masking: Masking) -> str:
    if isinstance(cell.part, File):
        return masking.attachment(cell.part)
    return cell.body if isinstance(cell.part, Injection | ToolCall) else cell.detail + cell.body


def _cells(pair: Pair, turn: Turn, sections: Mapping[str, str]) -> tuple[list[Cell], list[Cell]]:
    inputs = [Cell("prompt", turn.opener.parts[0], "", turn.prompt)] if turn.opener and turn.prompt else []
    inputs += [Cell("attachment", file, *part_text(file)) for file in turn.attachments]
    inputs += [Cell("injection", part, *part_text(part)) for part in turn.injections]
    parting = pair.parting_call(turn)
    events = []
    for message in turn.messages:
        for part in filter(is_shown, message.parts):
            place = "command" if isinstance(part, ToolCall) and part.by_user else place_of(message, part)
            if place not in ("prompt", "injection") and not (message is turn.opener and place == "file"):
                detail, body = part_text(part, sections)
                inner = (part_text(p, sections) for p in list(nested_parts([part]))[1:] if not isinstance(p, Injection))
                body += "".join(f"\n--- {each.detail}\n{each.body}" for each in inner)
                events.append(Cell(place, part, detail, without_escapes(body), part is parting))
    return inputs, events


def _opposite(
    a: list[Cell], b: list[Cell], keys: list[Callable[[Cell], Hashable]]
) -> Iterator[tuple[Cell | None, Cell | None]]:
    """Cells with the same first key face each other; between those, cells with the same second key."""
    if not (keys and a and b):
        yield from (*zip_longest(a, ()), *zip_longest((), b))
        return
    for stretch in stretches(list(map(keys[0], a)), list(map(keys[0], b))):
        left, right = a[stretch.a], b[stretch.b]
        yield from zip(left, right, strict=True) if stretch.same else _opposite(left, right, keys[1:])
