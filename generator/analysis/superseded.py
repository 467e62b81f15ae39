"""Keeping the values that a newer copy of a session lacks, where that is no rewrite: a title, an older format's ids."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import NamedTuple

from ..model import Json, Message, Record, Session, Stream
from .evidence import DERIVED, attachment_text
from .masked_text import MASK, pair_by_masks, plain_masks

_FROM_THE_STORE = ("directory", "group", "parent", "details", "files", "raw")
_STILL_COUNTING = ("usage", "ended", "cost")
_BASE64_KEYS = ("data", "url", "base64", "blob")
_LONGEST_CONTEXT = 64


class Leaf(NamedTuple):
    """A string, a key or a number anywhere in a session."""

    text: str
    key: str
    time: int
    is_number: bool = False

    @property
    def identity(self) -> str:
        return f"{self.key}\0{self.text}" if self.is_number else plain_masks(self.text)

    @property
    def places(self) -> tuple[Hashable, ...]:
        return (self.key, self.time), self.time, self.key


def changed_messages(earlier: Session, later: Session) -> tuple[list[Message], list[Message]]:
    """Each copy's messages without those that the other has unchanged, which are most of them."""
    by_id = {message.id: message for message in later.messages}
    same = {id(each) for old in earlier.messages if by_id.get(old.id) == old for each in (old, by_id.pop(old.id))}
    return [m for m in earlier.messages if id(m) not in same], [m for m in later.messages if id(m) not in same]


def as_records(session: Session, messages: Iterable[Message]) -> list[Record]:
    """All that came from the store, as JSON: one record for the session, and one for each of these messages."""
    own = {name: _plain(getattr(session, name)) for name in _FROM_THE_STORE}
    return [{"id": session.id, "title": session.full_title or session.title, **own}, *map(_plain, messages)]


def _plain(item: Json) -> Json:
    if type(item) is Stream:  # its pieces can be masked only as one text
        return "".join(item.pieces)
    if type(item) is list:
        return [_plain(each) for each in item] if item and is_dataclass(item[0]) else item
    if not is_dataclass(item):
        return item
    values = ((field.name, getattr(item, field.name)) for field in fields(item) if field.name not in DERIVED)
    return {name: _plain(value) for name, value in values if value}


def leaves(records: Iterable[Record]) -> Iterator[Leaf]:
    for record in records:
        time = record.get("time", 0)
        pending: list[tuple[str, Json]] = list(reversed(record.items()))
        while pending:
            key, node = pending.pop()
            if type(node) is dict:
                yield from (Leaf(name, "", time) for name in node)
                pending += reversed(node.items())
            elif type(node) is list:
                pending += [(key, each) for each in reversed(node)]
            elif node is not None:
                yield _leaf(key, node, time)


def _leaf(key: str, value: Json, time: int = 0) -> Leaf:
    if type(value) is not str:
        return Leaf(str(value), key, time, is_number=True)
    return Leaf(attachment_text(value) if key in _BASE64_KEYS else value, key, time)


def keep_superseded(earlier: Session, later: Session, numbers: bool) -> None:
    """Adds to `later.superseded` every string of `earlier` that `later` lacks, and with `numbers` every number."""
    old_messages, new_messages = changed_messages(earlier, later)
    old = as_records(earlier, old_messages)
    last_prompt = max((message.time for message in earlier.messages if message.entry), default=0)
    for record in old[1:]:
        if record.get("time", 0) >= last_prompt:
            for name in _STILL_COUNTING:
                record.pop(name, None)
    # The numbers of a session's own record and of a running reply are running totals.
    settled = [record for record, message in zip(old[1:], old_messages, strict=True) if numbers and not message.running]
    if not later.superseded:
        later.superseded = list(earlier.superseded)
    elif later.superseded != earlier.superseded:
        settled += earlier.superseded
        old += earlier.superseded
    values = [*(leaf for leaf in leaves(old) if not leaf.is_number), *(x for x in leaves(settled) if x.is_number)]
    lost = _lacking(values, list(leaves(as_records(later, new_messages))))
    if lost:
        lost -= {leaf.identity for leaf in leaves([*as_records(later, later.messages), *later.superseded])}
    if lost:
        lost -= _field_names(earlier)
        later.superseded += [kept for record in old if (kept := _pruned("", record, lost))]


def _lacking(old: list[Leaf], new: list[Leaf]) -> set[str]:
    """The values that are neither there, nor masked differently, nor the start of a text that has grown."""
    old_values, new_values = {leaf.identity for leaf in old}, {leaf.identity for leaf in new}
    missing = [leaf for leaf in old if leaf.identity not in new_values]
    added = [leaf for leaf in new if leaf.identity not in old_values]
    grown = sorted(leaf.identity for leaf in added if leaf.time)

    def has_grown(leaf: Leaf) -> bool:
        at = bisect_left(grown, leaf.identity)
        return not leaf.is_number and bool(leaf.time) and at < len(grown) and grown[at].startswith(leaf.identity)

    twins = {missing[position].identity for position in pair_by_masks(missing, added)}
    return {leaf.identity for leaf in missing if not has_grown(leaf)} - twins - {"", MASK}


def _field_names(session: Session) -> set[str]:
    from ..model import ModelCall, Usage, nested_parts

    kinds = {type(part) for message in session.messages for part in nested_parts(message.parts)}
    return {field.name for kind in (*kinds, Usage, ModelCall) for field in fields(kind)}


def _pruned(key: str, node: Json, lost: set[str]) -> Json:
    """The branches that lead to a lost value, or None. Each lost value is taken once, and leaves `lost`.

    Keys and short neighbours stay, so that a later, tighter redaction still sees which value is a password.
    """
    if type(node) not in (dict, list):
        return node if node is not None and _take(_leaf(key, node), lost) else None
    kept, found = {}, False
    for place, child in node.items() if type(node) is dict else enumerate(node):
        name = place if type(place) is str else key
        inner = _pruned(name, child, lost)
        if inner is not None or (type(place) is str and _take(Leaf(place, "", 0), lost)):
            kept[place], found = inner, True
        elif (type(child) is str and 0 < len(child) <= _LONGEST_CONTEXT) or (place == "time" and not key):
            kept[place] = child
    return None if not found else kept if type(node) is dict else list(kept.values())


def _take(leaf: Leaf, lost: set[str]) -> bool:
    found = leaf.identity in lost
    lost.discard(leaf.identity)
    return found
