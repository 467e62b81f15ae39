"""The site's index: every session as a row, with subagents under their parents and scheduled runs under their agent."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..model import Record
from .theme import Theme


@dataclass(slots=True)
class Row:
    entry: Record | None  # None for the heading of an agent's scheduled runs
    group: str = ""
    depth: int = 0
    children: list["Row"] = field(default_factory=list)


def render_index(
    theme: Theme, entries: Sequence[Record], parents: Mapping[str, str], segments: Sequence[Record], demo: bool
) -> bytes:
    """`entries` come newest first. `parents` gives, by key, the key of each session's parent that is in the site."""
    rows = list(_in_order(_tree(entries, parents)))
    position = {row.entry["key"]: number for number, row in enumerate(rows) if row.entry}
    search = [{"rows": [position.get(key, -1) for key in s["keys"]], "shards": s["shards"]} for s in segments]
    return theme.render(
        "index.html",
        rows=rows,
        count=len(entries),
        search=search,
        demo=demo,
        sources=_by_frequency(entry["source"] for entry in entries),
        projects=sorted({entry["directory"] for entry in entries} - {""}),
        models=sorted({model for entry in entries for model in entry["models"]}),
    )


def _by_frequency(values: Iterator[str]) -> list[str]:
    return [value for value, _ in Counter(values).most_common()]


def _tree(entries: Sequence[Record], parents: Mapping[str, str]) -> list[Row]:
    rows = {entry["key"]: Row(entry) for entry in entries}
    tops: list[Row] = []
    groups: dict[tuple[str, str], Row] = {}
    for entry in entries:
        row, parent = rows[entry["key"]], parents.get(entry["key"])
        if entry["kind"] == "subagent" and parent and not _in_a_loop(entry["key"], parents):
            rows[parent].children.insert(0, row)
        elif entry["kind"] == "scheduled":
            if (name := (entry["source"], entry["group"])) not in groups:
                groups[name] = Row(None, entry["group"])
                tops.append(groups[name])
            groups[name].children.append(row)
        else:
            tops.append(row)
    return tops


def _in_a_loop(key: str, parents: Mapping[str, str]) -> bool:
    seen = set()
    while key in parents and key not in seen:
        seen.add(key)
        key = parents[key]
    return key in seen


def _in_order(tops: list[Row]) -> Iterator[Row]:
    pending = tops[::-1]
    while pending:
        row = pending.pop()
        yield row
        for child in reversed(row.children):
            child.depth = row.depth + 1
            pending.append(child)
