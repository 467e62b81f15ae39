"""Telling whether one copy of a session continues another, or has lost something that the other holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model import (
    MASK_LABEL,
    Content,
    File,
    Injection,
    Loss,
    Message,
    Notice,
    Reasoning,
    Session,
    Text,
    ToolCall,
    nested_parts,
)
from .content import scalars
from .rounds import split_rounds

_MASK = "\0masked\0"
_SAME_TIME = 60_000  # ms; an upgrade may date a prompt by another of its records
_KINDS_WITH_SPACES = {"password", "secret", "custom", "phone", "user", "private-key", "cookie"}


class Piece(NamedTuple):
    """A piece of content, in terms that survive an app's format upgrade: no ids or positions."""

    what: Content
    text: str
    round: int
    finished: bool
    settled: bool  # its place in the conversation will not change as that grows
    masks: tuple[str, ...]  # the kind of each
    typed_at: int  # 0 unless it is a person's prompt


def pieces(session: Session) -> list[Piece]:
    found = []
    for round_ in split_rounds(session):
        for message in round_.messages:
            settled = not (message.branch or message.undelivered)
            typed_at = message.time if message.entry == "typed" else 0
            for what, text in _contents(message):
                masks = tuple([kind for kind, _ in MASK_LABEL.findall(text)])
                text = MASK_LABEL.sub(_MASK, text)
                found.append(Piece(what, text, round_.number, not message.running, settled, masks, typed_at))
    return [piece for piece in found if piece.text]


def _contents(message: Message) -> Iterator[tuple[Content, str]]:
    for part in message.parts:
        match part:
            case Text():
                yield "reply" if message.role == "assistant" else "prompt", part.text
            case Reasoning():
                yield "reasoning", part.text
            case Injection():
                yield "injection", part.text
            case Notice(kind="error"):
                yield "reply", "\0error"
            case ToolCall() if part.outcome != "unfinished":
                yield "call", "\n".join([part.name, *scalars(part.input), part.output])
                if part.failed:  # apart, since a background command can be found to have failed later
                    yield "call", f"\0failed {part.name}"
    for part in nested_parts(message.parts):
        if isinstance(part, File) and (part.base64 or part.withheld):
            yield "attachment", f"\0file {part.name}"
    if message.cost is not None:  # until it is priced, a reply may name only a tier
        yield "reply", f"\0model {message.model}"


def losses(earlier: Sequence[Piece], later: Sequence[Piece]) -> list[Loss]:
    """The finished content of `earlier` that `later` lacks. A difference in masking is no loss."""
    lost, added, _ = _differences(earlier, later)
    replaced = Counter((piece.round, piece.what) for piece in added)
    found = []
    for piece in lost:
        replaced[piece.round, piece.what] -= 1
        found.append(Loss(piece.round, piece.what, "changed" if replaced[piece.round, piece.what] >= 0 else "gone"))
    return found or [Loss(piece.round, piece.what, "changed") for piece in _moved(earlier, later)]


def uncovered(earlier: Sequence[Piece], later: Sequence[Piece]) -> list[tuple[str, str]]:
    """The values that `later` shows where `earlier` has a mask, each after the mask's kind."""
    _, _, twins = _differences(earlier, later)
    filled = (pair for old, new in twins for pair in zip(old.masks, _fillings(old, new.text) or (), strict=False))
    return [(kind, value) for kind, value in filled if value != _MASK]


def hidden_values(masked: Session, other: Session) -> list[tuple[str, str]]:
    return uncovered(pieces(masked), pieces(other))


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


def _moved(earlier: Sequence[Piece], later: Sequence[Piece]) -> list[Piece]:
    """Prompts and replies that have changed places, or times. One that occurs twice has no place to tell by."""

    def said_once(content: Sequence[Piece]) -> dict[str, Piece]:
        counts = Counter(piece.text for piece in content)
        words = (piece for piece in content if piece.what in ("prompt", "reply") and "\0" not in piece.text)
        return {piece.text: piece for piece in words if piece.settled and piece.finished and counts[piece.text] == 1}

    before, after = said_once(earlier), said_once(later)
    orders = zip(filter(after.__contains__, before), filter(before.__contains__, after), strict=True)
    return [before[old] for old, new in orders if old != new or _redated(before[old], after[old])]


def _redated(earlier: Piece, later: Piece) -> bool:
    return bool(earlier.typed_at and later.typed_at) and abs(earlier.typed_at - later.typed_at) > _SAME_TIME


def _alike(one: Piece, other: Piece) -> bool:
    return one.what == other.what and bool(_fillings(one, other.text) or _fillings(other, one.text))


def _fillings(masked: Piece, text: str) -> list[str] | None:
    """The value in place of each mask, if that is all that tells `text` from the masked piece."""
    if _MASK not in masked.text:
        return None
    first, *middle, last = masked.text.split(_MASK)
    if not text.startswith(first):
        return None
    position, fillings = len(first), []
    for literal in middle:
        if (found := text.find(literal, position + 1)) < 0:
            return None
        fillings.append(text[position:found])
        position = found + len(literal)
    fillings.append(text[position : len(text) - len(last)])
    wide = not _KINDS_WITH_SPACES.isdisjoint(masked.masks)
    fits = text.endswith(last, position) and all(_is_one_value(value, wide) for value in fillings)
    return fillings if fits else None


def _is_one_value(text: str, may_have_spaces: bool) -> bool:
    return text == _MASK or (_MASK not in text and (len(text.split()) == 1 or (may_have_spaces and bool(text))))


def fullest(copies: Sequence[Session], firsthand: Sequence[Session] = ()) -> Session:
    """The copy that continues the others; of two that have diverged, the one that was active last.

    Between equals, one that is `firsthand` from its agent's store wins over a sidecar, and else the earlier.
    """
    best, *others = [copy for copy in copies if not copy.revision] or copies
    held = pieces(best) if others else []

    def richness(copy: Session, content: list[Piece]) -> tuple[bool, int, int, bool]:
        return not copy.excerpt, len(content), sum(copy.events.values()), any(copy is each for each in firsthand)

    for other in others:
        offered = pieces(other)
        lacks, adds = bool(losses(held, offered)), bool(losses(offered, held))
        if lacks and adds:
            wins = (not other.excerpt, _last_active(other)) > (not best.excerpt, _last_active(best))
        else:
            wins = adds or (not lacks and richness(other, offered) > richness(best, held))
        if wins:
            best, held = other, offered
    return best


def _last_active(session: Session) -> int:
    return max((message.time for message in session.messages), default=0)
