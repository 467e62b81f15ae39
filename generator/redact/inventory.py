"""Every string of a session. Fields are found from the model's annotations, so a new one is covered automatically."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import chain, compress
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
    strings: list[str] = field(default_factory=list)  # each occurrence of a text as a value
    holders: list[Any] = field(default_factory=list)  # for each of those, the record, list or object that holds it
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
        renamed = self.keys.keys() & changes.keys()
        holders = {id(each): each for each in compress(self.holders, map(changes.__contains__, self.strings))}
        used = renamed | {text for holder in holders.values() for text in _replace_in(holder, changes)}
        if renamed:
            for record in self.records:
                if not renamed.isdisjoint(record):
                    _rename_keys(record, changes)
        return {changes[text] for text in used}


def _replace_in(holder: Any, changes: dict[str, str]) -> Iterator[str]:
    """Yields the texts that it replaced."""
    if type(holder) is dict or type(holder) is list:
        for key, value in holder.items() if type(holder) is dict else enumerate(holder):
            if type(value) is str and value in changes:
                holder[key] = changes[value]
                yield value
    else:
        for name in _text_fields(holder.__class__)[0]:
            if type(value := getattr(holder, name)) is str and value in changes:
                setattr(holder, name, changes[value])
                yield value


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
    strings, holders, records, lists = found.strings, found.holders, found.records, found.lists
    stack: list[tuple[Any, Iterator[Any]]] = [(None, iter([session]))]
    while stack:
        holder, values = top = stack.pop()
        for value in values:
            kind = type(value)
            if kind is str:
                strings.append(value)
                holders.append(holder)
                continue
            if kind is dict:
                records.append(value)
                inner = iter(value.values())
            elif kind in _SCALARS:
                continue
            elif kind is list:
                if not value:
                    continue
                lists.append(value)
                inner = iter(value)
            elif kind is Stream:
                found.streams.append(value)
                value = ["".join(value.pieces)]  # a stream is scanned as one text
                inner = iter(value)
            else:
                found.objects.append(value)
                inner = filter(None, _text_fields(value.__class__)[1](value))
            stack += top, (value, inner)
            break
    found.keys = dict.fromkeys(chain.from_iterable(records))
    found.texts = dict.fromkeys(chain(strings, found.keys))
    return found
