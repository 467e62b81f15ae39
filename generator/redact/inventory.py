"""Every string of a session. Fields are found from the model's annotations, so a new one is covered automatically."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, Literal, get_args, get_origin, get_type_hints

from msgspec import Struct, field

from ..model import File, Json, Record, SenderNote, Session, Sharing, Stream, ToolShape

# These fields are set by Tracefolio and not by the store. Masking them would break the code that reads them.
_LEFT_ALONE: set[tuple[type, str]] = {(Session, "key"), (Session, "source"), (Session, "masked"), (Session, "reader")}
_LEFT_ALONE |= {(Sharing, "verdicts"), (SenderNote, "place")}
_SCALARS = frozenset({int, float, bool, type(None)})


def _may_hold_text(hint: object) -> bool:
    if get_origin(hint) is Literal or hint is ToolShape or hint in _SCALARS:
        return False
    if isinstance(hint, type) and is_dataclass(hint):
        return any(inner not in _SCALARS for inner in _hints(hint).values())
    return any(map(_may_hold_text, get_args(hint))) if get_args(hint) else True


_hints = cache(get_type_hints)


@cache
def _text_fields(kind: type) -> tuple[tuple[str, ...], Callable[[object], tuple[object, ...]]]:
    # Text that the page shows comes before raw records, so that labels are numbered in reading order.
    declared = sorted((field.name for field in fields(kind)), key=lambda name: name == "extra")
    names = tuple(name for name in declared if (kind, name) not in _LEFT_ALONE and _may_hold_text(_hints(kind)[name]))
    if len(names) > 1:
        return names, attrgetter(*names)
    return names, lambda item: tuple(getattr(item, name) for name in names)


class SessionTexts(Struct):
    texts: dict[str, None] = field(default_factory=dict)  # distinct, in order of first appearance
    keys: dict[str, None] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    lists: list[list[Json]] = field(default_factory=list)
    objects: list[Any] = field(default_factory=list)
    streams: list[Stream] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [item for item in self.objects if type(item) is File]

    def records_with(self, key: str) -> list[Record]:
        return [record for record in self.records if key in record] if key in self.keys else []

    def replace(self, changes: dict[str, str]) -> set[str]:
        """Returns the new texts that were put in."""
        used = self.keys.keys() & changes.keys()
        renamed = frozenset(used)
        for record in self.records:
            for key, value in record.items():
                if type(value) is str and value in changes:
                    record[key] = changes[value]
                    used.add(value)
        for items in self.lists:
            for index, value in enumerate(items):
                if type(value) is str and value in changes:
                    items[index] = changes[value]
                    used.add(value)
        for item in self.objects:
            for name in _text_fields(item.__class__)[0]:
                if type(value := getattr(item, name)) is str and value in changes:
                    setattr(item, name, changes[value])
                    used.add(value)
        if renamed:
            for record in self.records:
                if not renamed.isdisjoint(record):
                    _rename_keys(record, changes)
        return {changes[text] for text in used}


def _rename_keys(record: Record, changes: dict[str, str]) -> None:
    entries = list(record.items())
    record.clear()
    copies: dict[str, int] = {}
    for key, value in entries:
        name = wanted = changes.get(key, key)
        while name in record:  # two spellings of one value get one label
            copies[wanted] = copies.get(wanted, 1) + 1
            name = f"{wanted} ({copies[wanted]})"
        record[name] = value


def take_inventory(session: Session) -> SessionTexts:
    found = SessionTexts()
    texts, records, lists = found.texts, found.records, found.lists
    stack: list[Iterator[Any]] = []
    current: Iterator[Any] = iter([session])
    while True:
        for value in current:
            kind = type(value)
            if kind is str:
                texts[value] = None
                continue
            if kind in _SCALARS:
                continue
            if kind is dict:
                records.append(value)
                value = value.values()
            elif kind is list:
                lists.append(value)
            elif kind is Stream:
                found.streams.append(value)
                value = ["".join(value.pieces)]
            else:
                found.objects.append(value)
                value = _text_fields(value.__class__)[1](value)
            stack.append(current)
            current = filter(None, value)
            break
        else:
            if not stack:
                break
            current = stack.pop()
    found.keys = dict.fromkeys(chain.from_iterable(records))
    texts.update(found.keys)
    return found
