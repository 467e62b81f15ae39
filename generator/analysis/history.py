"""Telling whether one copy of a session continues another, or has lost something that the other holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..model import MASK_LABEL, Injection, Loss, Message, Notice, Reasoning, Session, Text, ToolCall
from .content import scalars
from .rounds import split_rounds

What = Literal["prompt", "reply", "reasoning", "injection", "call"]
_MASK = "\0masked\0"


class Piece(NamedTuple):
    """A piece of content, in terms that survive an app's format upgrade: no ids, times or positions."""

    what: What
    text: str
    round: int
    finished: bool


def pieces(session: Session) -> list[Piece]:
    return [
        Piece(what, MASK_LABEL.sub(_MASK, text), round_.number, not message.running)
        for round_ in split_rounds(session)
        for message in round_.messages
        for what, text in _contents(message)
        if text
    ]


def _contents(message: Message) -> Iterator[tuple[What, str]]:
    for part in message.parts:
        match part:
            case Text():
                yield "reply" if message.role == "assistant" else "prompt", part.text
            case Reasoning():
                yield "reasoning", part.text
            case Injection():
                yield "injection", part.text
            case Notice(kind="error"):
                yield "reply", "error"
            case ToolCall() if part.outcome != "unfinished":
                yield "call", "\n".join([part.name, *scalars(part.input), part.output])


def losses(earlier: Sequence[Piece], later: Sequence[Piece]) -> list[Loss]:
    """The finished content of `earlier` that `later` lacks. A difference in masking is no loss."""
    lost, added, _ = _differences(earlier, later)
    replaced = Counter((piece.round, piece.what) for piece in added)
    found = []
    for piece in lost:
        replaced[piece.round, piece.what] -= 1
        found.append(Loss(piece.round, piece.what, "changed" if replaced[piece.round, piece.what] >= 0 else "gone"))
    return found


def uncovered(earlier: Sequence[Piece], later: Sequence[Piece]) -> list[str]:
    """The values that `later` shows where `earlier` has a mask."""
    _, _, twins = _differences(earlier, later)
    return [value for old, new in twins for value in _fillings(old.text, new.text) or () if _MASK not in value]


def _differences(
    earlier: Sequence[Piece], later: Sequence[Piece]
) -> tuple[list[Piece], list[Piece], list[tuple[Piece, Piece]]]:
    """What was lost, what was added in its place, and the pairs that differ in masking alone."""
    missing = [piece for piece in _without(earlier, later) if piece.finished]
    added = _without(later, earlier) if missing else []
    lost, twins = [], []
    for piece in missing:
        twin = next((position for position, other in enumerate(added) if _alike(piece, other)), None)
        if twin is None:
            lost.append(piece)
        else:
            twins.append((piece, added.pop(twin)))
    return lost, added, twins


def _without(these: Sequence[Piece], those: Sequence[Piece]) -> list[Piece]:
    spare = Counter(piece[:2] for piece in those)
    left = []
    for piece in these:
        spare[piece[:2]] -= 1
        if spare[piece[:2]] < 0:
            left.append(piece)
    return left


def _alike(one: Piece, other: Piece) -> bool:
    return one.what == other.what and bool(_fillings(one.text, other.text) or _fillings(other.text, one.text))


def _fillings(masked: str, text: str) -> list[str] | None:
    """What stands in place of each mask, if that is all that tells `text` from `masked`."""
    if _MASK not in masked:
        return None
    first, *middle, last = masked.split(_MASK)
    if not text.startswith(first):
        return None
    position, fillings = len(first), []
    for literal in middle:
        if (found := text.find(literal, position)) < 0:
            return None
        fillings.append(text[position:found])
        position = found + len(literal)
    return [*fillings, text[position : len(text) - len(last)]] if text.endswith(last, position) else None


def fullest(copies: Sequence[Session]) -> Session:
    """The first copy, unless another continues it."""
    best, *others = [copy for copy in copies if not copy.revision] or copies
    held = pieces(best) if others else []
    for other in others:
        offered = pieces(other)
        if not losses(held, offered) and (losses(offered, held) or len(offered) > len(held)):
            best, held = other, offered
    return best
