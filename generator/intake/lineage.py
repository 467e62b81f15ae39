"""Which sessions pass text among themselves: one session and all the subagents below it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .shelf import Item, family

_Name = tuple[str, str]


class Descent(NamedTuple):
    source: str
    id: str
    kind: str
    parent: str | None


def descents(items: Iterable[Item]) -> dict[str, Descent]:
    return {item.key: Descent((head := item.head).source, head.id, head.kind, head.parent) for item in items}


def lineages(sessions: Mapping[str, Descent]) -> dict[str, list[str]]:
    """For the key of each subagent and each of their parents, the keys of its lineage, its own included."""
    neighbours: defaultdict[_Name, list[_Name]] = defaultdict(list)
    keys: defaultdict[_Name, list[str]] = defaultdict(list)
    for key, (source, own_id, kind, parent) in sessions.items():
        name = family(source), own_id
        keys[name].append(key)
        if kind == "subagent" and parent:
            neighbours[name].append((name[0], parent))
            neighbours[name[0], parent].append(name)
    found = {}
    while neighbours:
        pending = [next(iter(neighbours))]
        members: list[str] = []
        while pending:
            name = pending.pop()
            members += keys.pop(name, ())
            pending += neighbours.pop(name, ())
        found.update(dict.fromkeys(members, sorted(members)))
    return found


def lineage_name(lineage_of: Mapping[str, list[str]], key: str) -> str:
    """The first key of a session's lineage; empty for a lone session."""
    return lineage_of.get(key, [""])[0]


def relatives_of(item: Item, items: list[Item]) -> list[Item]:
    """Those of `items` that are of the item's lineage. The item itself need not be among them."""
    members = set(lineages(descents([item, *items])).get(item.key, ())) - {item.key}
    return [each for each in items if each.key in members]
