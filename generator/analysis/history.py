"""Telling whether one copy of a session continues another, or has lost something that the other holds.

Copies that one reader made from one format are compared exactly. Another release or format arranges the same
records differently. Such copies are compared loosely: each word from the store may be anywhere in the other copy,
but statuses and numbers must be unchanged in the same message.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise

from ..model import Content, Loss, Message, Session, Text, ToolCall, nested_parts
from .evidence import Piece, changed_messages, is_cut, pieces, unsettled_messages
from .masked_text import MASK, pair_by_masks, plain_masks, values_behind_labels
from .rounds import message_text, split_rounds
from .signatures import is_stream
from .superseded import as_records, leaves

_SAME_TIME = 60_000  # ms; an agent's upgrade may take a prompt's time from a different record
# The fields whose text comes only from the store, never from a reader.
_VERBATIM_FIELDS = {"text", "input", "output", "bytes"}
_OUTCOME_FIELDS = {"exit_code", "cost", "decision"}
_DIGITS = re.compile("[0-9]+")
_SPEECH = ("prompt", "reply", "reasoning")
# One reader may decode the JSON in a string where another does not, so escapes are not counted as words.
_WORD = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|[nrt])|([\w\0]+)")
# White space and JSON punctuation, which differ between readers.
_LAYOUT = re.compile(r"""\\+(?:u[0-9a-fA-F]{4}|[nrt])|[\s\\"{}\[\]:,]""")


def same_reader_and_format(one: Session, other: Session) -> bool:
    """Whether both copies were read by the same reader version from the same format, and so can be compared exactly."""
    renamed_types = one.events.keys() - other.events.keys() and other.events.keys() - one.events.keys()
    same_format = one.details.get("format version") == other.details.get("format version") and not renamed_types
    return one.reader == other.reader and same_format


def losses(earlier: Session, later: Session, masked_alike: bool = False, strictly: bool = False) -> list[Loss]:
    """The evidence of `earlier` that `later` lacks. A difference in masking is no loss.

    If the copies were `masked_alike`, by the same rules and secrets, a label that only `later` has was typed into the
    store and is a loss. With `strictly`, differences due to another reader or to a log's growth are losses too.
    """
    exact = strictly or same_reader_and_format(earlier, later)
    old, new = map(_pieces, (earlier, later), changed_messages(earlier, later))
    missing, added = _without(old, new), _without(new, old)
    mask_pairs = pair_by_masks(missing, added, one_way=exact and masked_alike)
    paired = set(mask_pairs.values())
    added = [piece for position, piece in enumerate(added) if position not in paired]
    priced = {message.id for message in later.messages if message.cost is not None}
    lost = [
        piece
        for position, piece in enumerate(missing)
        # A running turn may replace what it has written. If nothing replaces it, it is lost.
        if position not in mask_pairs and (piece.final or (piece.message.running and not added))
        # A reply may name only a tier, such as "fast", until its cost record gives the real model.
        if not (piece.field == "model" and piece.message.cost is None and piece.message.id in priced)
    ]
    unsettled = set() if strictly else unsettled_messages(earlier, later)
    sure, unsure = list[Piece](), list[Piece]()
    for piece in lost:
        (sure if exact and piece.final and id(piece.message) not in unsettled else unsure).append(piece)
    # The last reply's cost may still rise.
    sure += _changed_outcomes([p for p in unsure if p.field != "cost" or id(p.message) not in unsettled], added, later)
    unsure = [piece for piece in unsure if piece.field in _VERBATIM_FIELDS]
    finished = [piece for piece in unsure if piece.final and id(piece.message) not in unsettled]
    lost = sure + _with_words_not_in(later, unsure, in_order=True) + _extended(finished, added, earlier)
    lost += _repunctuated(finished, added)
    if is_stream(earlier) and not is_stream(later):  # the agent's own log words its calls and events differently
        lost = [piece for piece in lost if piece.what in ("prompt", "reply")]
    lost.sort(key=lambda piece: piece.round)
    replaced = {(piece.round, piece.what) for piece in added}
    places = dict.fromkeys((piece.round, piece.what) for piece in lost or _moved(earlier, later))
    return [Loss(*place, "changed" if place in replaced or not lost else "gone") for place in places]


def insertions(earlier: Session, later: Session) -> list[Loss]:
    """The prompts, replies and calls that `later` has gained in the middle of what `earlier` holds."""
    if not same_reader_and_format(earlier, later):
        return []
    undone = {message.id for message in later.messages if message.branch}
    old, new = [piece for piece in _steps(earlier) if piece.message.id not in undone], _steps(later)
    added = _without(new, old)
    paired = set(pair_by_masks(_without(old, new), added).values())
    extra = {id(piece) for position, piece in enumerate(added) if position not in paired}
    end = max((position for position, piece in enumerate(new) if id(piece) not in extra), default=0)
    ids = {message.id for message in earlier.messages if message.running or message.branch or message.undelivered}
    found = (piece for piece in new[:end] if id(piece) in extra and piece.message.id not in ids)
    return [Loss(*place, "added") for place in dict.fromkeys((piece.round, piece.what) for piece in found)]


def hidden_values(masked: Session, other: Session) -> list[tuple[str, str]]:
    """The kind and value of each secret that is masked in `masked` but readable in `other`."""
    old, new = (list(leaves(records)) for records in map(as_records, (masked, other), changed_messages(masked, other)))
    unchanged = {(leaf.text, leaf.places[0]) for leaf in old}
    labelled = [leaf for leaf in old if "[masked-" in leaf.text]
    shown = [leaf for leaf in new if (leaf.text, leaf.places[0]) not in unchanged]
    pairs = pair_by_masks(labelled, shown).items()
    values = (found for a, b in pairs for found in values_behind_labels(labelled[a].text, shown[b].text))
    return list(dict.fromkeys(values))


def _pieces(session: Session, messages: Iterable[Message]) -> list[Piece]:
    wanted = set(map(id, messages))
    placed = ((message, round_.number) for round_ in split_rounds(session) for message in round_.messages)
    return [piece for message, number in placed if id(message) in wanted for piece in pieces(message, number)]


def _steps(session: Session) -> list[Piece]:
    """In order, the prompts, replies and calls whose place will not change as the session grows."""
    steps = []
    for round_ in split_rounds(session):
        for message in (each for each in round_.messages if not (each.branch or each.undelivered)):
            is_reply = message.role == "assistant"
            last_text = next((part for part in reversed(message.parts) if type(part) is Text and part.text), None)
            for part in message.parts:
                if part is last_text and not message.running:
                    what: Content = "reply" if is_reply else "prompt"
                    steps.append(Piece(what, "text", message_text(message), round_.number, message, True))
                elif type(part) is ToolCall and is_reply:
                    steps.append(Piece("call", "call_id", part.call_id, round_.number, message, True))
    return steps


def _without(these: Sequence[Piece], those: Sequence[Piece]) -> list[Piece]:
    spare = Counter((piece.what, piece.field, plain_masks(piece.text)) for piece in those)
    left = []
    for piece in these:
        value = piece.what, piece.field, plain_masks(piece.text)
        spare[value] -= 1
        if spare[value] < 0:
            left.append(piece)
    return left


def _changed_outcomes(missing: list[Piece], added: list[Piece], later: Session) -> list[Piece]:
    """Changes that neither another reader nor growth explains.

    These are a failed call that is now ok, another exit code, cost or decision, and other digits in the same text.
    """

    def outline(piece: Piece) -> Hashable:
        return piece.places[0], "" if piece.field in _OUTCOME_FIELDS else _DIGITS.sub("0", plain_masks(piece.text))

    finished = [piece for piece in missing if piece.final]
    replaced = (
        {outline(piece) for piece in added if piece.field in _OUTCOME_FIELDS | _VERBATIM_FIELDS} if finished else ()
    )
    calls = (part for message in later.messages for part in nested_parts(message.parts) if type(part) is ToolCall)
    succeeded = {call.call_id for call in calls if call.outcome == "ok"} if finished else ()
    return [
        p for p in finished if (p.text in succeeded if p.field in ("failed", "refused") else outline(p) in replaced)
    ]


def _extended(missing: list[Piece], added: list[Piece], earlier: Session) -> list[Piece]:
    """The prompts and replies that were replaced by a text with words that occur nowhere in `earlier`."""
    speech = {piece.places[0]: piece for piece in missing if piece.what in _SPEECH and "[masked-" not in piece.text}
    successors = [piece for piece in added if piece.places[0] in speech]
    return [speech[piece.places[0]] for piece in _with_words_not_in(earlier, successors, in_order=False)]


def _repunctuated(missing: list[Piece], added: list[Piece]) -> list[Piece]:
    """The prompts, replies and calls whose words are unchanged but whose punctuation differs."""

    def words(piece: Piece) -> Hashable:
        return piece.places[0], tuple(filter(None, _WORD.findall(piece.text)))

    def punctuation(piece: Piece) -> str:
        return _LAYOUT.sub("", piece.text)

    now = {words(piece): punctuation(piece) for piece in added}
    candidates = (each for each in missing if each.what in _SPEECH or each.field == "input")
    return [each for each in candidates if now.get(words(each), punctuation(each)) != punctuation(each)]


def _with_words_not_in(session: Session, candidates: list[Piece], in_order: bool) -> list[Piece]:
    """The pieces with a word that occurs nowhere in the session.

    With `in_order`, each pair of adjacent words in a prompt or a reply must occur too.
    """
    if not candidates:
        return []
    texts = {leaf.text for leaf in leaves(as_records(session, session.messages))}
    candidates = [piece for piece in candidates if piece.text not in texts]
    lines = list(_lines("\n".join(texts))) if candidates else []
    words = {word for line in lines for word in line}
    ordered = _SPEECH if in_order and any(piece.what in _SPEECH for piece in candidates) else ()
    pairs = {pair for line in lines for pair in pairwise(line)} if ordered else ()

    def has_other_words(piece: Piece) -> bool:
        return piece.field == "bytes" or any(
            any(word not in words and MASK not in word for word in line)
            or (piece.what in ordered and any(p not in pairs and MASK not in p[0] + p[1] for p in pairwise(line)))
            for line in _lines(piece.text)
        )

    return list(filter(has_other_words, candidates))


def _lines(text: str) -> Iterator[list[str]]:
    return (list(filter(None, _WORD.findall(line))) for line in set(plain_masks(text).splitlines()))


def _moved(earlier: Session, later: Session) -> list[Piece]:
    """Prompts and replies whose order or time has changed. Repeated texts are skipped, as they cannot be told apart."""

    def unique_texts(session: Session) -> dict[str, Piece]:
        speech = [piece for piece in _steps(session) if piece.what != "call"]
        counts = Counter(piece.text for piece in speech)
        return {piece.text: piece for piece in speech if counts[piece.text] == 1 and "[masked-" not in piece.text}

    before, after = unique_texts(earlier), unique_texts(later)
    orders = zip(filter(after.__contains__, before), filter(before.__contains__, after), strict=True)
    return [before[old] for old, new in orders if old != new or _redated(before[old].message, after[old].message)]


def _redated(earlier: Message, later: Message) -> bool:
    return earlier.entry == later.entry == "typed" and abs(earlier.time - later.time) > _SAME_TIME


def fullest(copies: Sequence[Session], firsthand: Sequence[Session] = ()) -> Session:
    """The most complete copy. If two have diverged, an uncut one wins, and then the one that was active last.

    Between equal copies, the order is: uncut, more records, `firsthand` from the agent's store, first in `copies`.
    """
    best, *others = [copy for copy in copies if not copy.revision] or copies

    def rank(copy: Session) -> tuple[bool, int, bool]:
        return not is_cut(copy), sum(copy.events.values()), any(copy is each for each in firsthand)

    for other in others:
        lacks, adds = bool(losses(best, other)), bool(losses(other, best))
        if lacks and adds:
            wins = (not is_cut(other), _last_active(other)) > (not is_cut(best), _last_active(best))
        else:
            wins = adds or (not lacks and rank(other) > rank(best))
        if wins:
            best = other
    return best


def _last_active(session: Session) -> int:
    return max((message.time for message in session.messages), default=0)
