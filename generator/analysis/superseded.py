"""Keeping the old values of fields that may change without a rewrite, such as a title or a running total."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import NamedTuple

from ..model import Json, Message, Record, Session, Stream, ToolCall
from .evidence import DERIVED, attachment_text, changed_messages, is_damaged, unsettled_messages
from .masked_text import MASK, pair_by_masks, plain_masks

_FROM_THE_STORE = ("directory", "group", "parent", "details", "cost", "files", "raw")
_NOT_KEPT = {*DERIVED, "kind", "fact"}  # set by a reader, not read from the store
_BASE64_KEYS = ("data", "url", "base64", "blob")
_FLAGS = ("True", "False", "0")
_LONGEST_CONTEXT = 64
_GENERATED_ID = re.compile("record-[0-9]+")  # the id that `Transcript.add` gives a message that has none


class Leaf(NamedTuple):
    """A string, a key or a number anywhere in a session."""

    text: str
    key: str
    time: int
    is_number: bool = False

    @property
    def identity(self) -> str:
        return f"{self.time}\0{self.key}\0{self.text}" if self.is_number else plain_masks(self.text)

    @property
    def places(self) -> tuple[Hashable, ...]:
        return (self.key, self.time), self.time, self.key


class _Fields(dict[str, Json]):
    """A model object as a dict. Its keys are field names, so `leaves` skips them."""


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
    values = ((field.name, getattr(item, field.name)) for field in fields(item) if field.name not in _NOT_KEPT)
    plain = _Fields((name, _plain(value)) for name, value in values if value)
    if type(item) is ToolCall and item.outcome != "unfinished":
        # The status includes the call's id. Otherwise another call with the same status would hide a change.
        status = (item.call_id or item.name, item.outcome, item.exit_code, *(each.decision for each in item.approvals))
        plain["status"] = " ".join(str(each) for each in status if each not in (None, "pending")) + "."
    return plain


def leaves(records: Iterable[Record]) -> Iterator[Leaf]:
    for record in records:
        time = record.get("time", 0)
        pending: list[tuple[str, Json]] = list(reversed(record.items()))
        while pending:
            key, node = pending.pop()
            if isinstance(node, dict) and "same_as" in node:
                continue  # a reference to a value that is compared at its own position
            if isinstance(node, dict):
                yield from (Leaf(name, "", time) for name in node if type(node) is dict)
                pending += reversed(node.items())
            elif type(node) is list:
                pending += [(key, each) for each in reversed(node)]
            elif node is not None:
                yield _leaf(key, node, time)


def _leaf(key: str, value: Json, time: int = 0) -> Leaf:
    if type(value) is not str:
        return Leaf(str(value), key, time, is_number=True)
    return Leaf(attachment_text(value) if key in _BASE64_KEYS else value, key, time)


def keep_superseded(earlier: Session, later: Session, exact: bool, masked_alike: bool) -> None:
    """Adds to `later.superseded` every value of `earlier` that `later` lacks.

    Without `exact`, the copies are in different formats, so keys are not compared.
    """
    old_messages, new_messages = changed_messages(earlier, later)
    unsettled = unsettled_messages(earlier, later)
    # A half-written record was read as damaged. It is not kept, since it may hold half a secret that no rule finds.
    old_messages = [message for message in old_messages if not (id(message) in unsettled and is_damaged(message))]
    old = as_records(earlier, old_messages)
    if not later.superseded:
        later.superseded = list(earlier.superseded)
    elif later.superseded != earlier.superseded:
        old += earlier.superseded
    values = [leaf for leaf in leaves(old) if exact or leaf.key or not leaf.text.isidentifier()]
    new = list(leaves(as_records(later, new_messages)))
    lost = _lacking(values, new, exact and masked_alike)
    if not exact:
        lost -= _moved_numbers(values, new)
    if lost:
        texts = (leaf for leaf in leaves(as_records(later, later.messages)) if not leaf.is_number)
        lost -= {leaf.identity for leaf in (*texts, *leaves(later.superseded))}
        later.superseded += [kept for record in old if (kept := _pruned("", record, record.get("time", 0), lost))]


def _moved_numbers(old: list[Leaf], new: list[Leaf]) -> set[str]:
    """The numbers that another format has elsewhere in the same message, and the flags that it leaves out.

    A number whose key has gained another value was edited, not moved.
    """
    before, after = (Counter(leaf for leaf in side if leaf.is_number) for side in (old, new))
    edited = {(leaf.time, leaf.key) for leaf in after - before}
    present = {(leaf.time, leaf.text) for leaf in after}
    unedited = (leaf for leaf in before if (leaf.time, leaf.key) not in edited)
    return {leaf.identity for leaf in unedited if (leaf.time, leaf.text) in present or leaf.text in _FLAGS}


def _lacking(old: list[Leaf], new: list[Leaf], one_way: bool) -> set[str]:
    """The old values that are gone. A text that is only masked differently, or has only grown, is not gone."""
    before, after = Counter(leaf.identity for leaf in old), Counter(leaf.identity for leaf in new)
    # One copy of a text is enough. Equal numbers may mean different things, so each must remain.
    missing = [leaf for leaf in old if after[leaf.identity] < (before[leaf.identity] if leaf.is_number else 1)]
    missing = [leaf for leaf in missing if not _GENERATED_ID.fullmatch(leaf.text)]
    added = [leaf for leaf in new if leaf.identity not in before]
    grown = sorted(leaf.identity for leaf in added if leaf.time)

    def has_grown(leaf: Leaf) -> bool:
        at = bisect_left(grown, leaf.identity)
        return not leaf.is_number and bool(leaf.time) and at < len(grown) and grown[at].startswith(leaf.identity)

    only_remasked = {missing[position].identity for position in pair_by_masks(missing, added, one_way)}
    return {leaf.identity for leaf in missing if not has_grown(leaf)} - only_remasked - {"", MASK}


def _pruned(key: str, node: Json, time: int, lost: set[str]) -> Json:
    """A copy of `node` with only the lost values, or None if it has none. A kept text is removed from `lost`.

    Keys and short sibling values are kept too, so that stricter redaction can later tell that a value is a password.
    """
    if not isinstance(node, (dict, list)):
        return node if node is not None and _take(_leaf(key, node, time), lost) else None
    kept, found = {}, False
    for place, child in node.items() if isinstance(node, dict) else enumerate(node):
        name = place if type(place) is str else key
        inner = _pruned(name, child, time, lost)
        is_short = (type(child) is str and 0 < len(child) <= _LONGEST_CONTEXT) or (place == "time" and not key)
        if inner is not None or (key and type(node) is dict and _take(Leaf(name, "", 0), lost)):
            kept[place], found = child if is_short else inner, True
        elif is_short:
            kept[place] = child
    return None if not found else kept if isinstance(node, dict) else list(kept.values())


def _take(leaf: Leaf, lost: set[str]) -> bool:
    if (found := leaf.identity in lost) and not leaf.is_number:
        lost.remove(leaf.identity)
    return found
