"""The site's index: the sessions as data for its script, and as a plain list for when scripts are off."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from ..analysis.prices import price_table
from ..analysis.projects import path_identity, project_of
from ..model import Record
from .theme import Theme

# What js/index-data.js reads of each entry. One that an earlier release made lacks some.
_COLUMNS = (
    *("key", "title", "page", "source", "kind", "group", "directory", "owner", "models", "started", "started_ms"),
    *("active_days", "rounds", "failures", "unresolved", "tokens", "cost", "estimated_cost", "unpriced"),
    *("gone", "revisions"),
)
_LOOSEST_FIRST = ("none", "secrets", "all")


class PlainRow(NamedTuple):
    address: str
    title: str
    depth: int
    facts: str
    revisions: Sequence[Record]


def render_index(
    theme: Theme, entries: Sequence[Record], parents: Mapping[str, str], segments: Sequence[Record], demo: bool
) -> bytes:
    """`entries` come newest first. `parents` gives, by key, the key of each session's parent that is in the site."""
    position = {entry["key"]: number for number, entry in enumerate(entries)}
    under = {
        position[key]: position[parent]
        for key, parent in parents.items()
        if entries[position[key]]["kind"] == "subagent" and not _in_a_loop(key, parents)
    }
    columns: Record = {name: [entry.get(name) for entry in entries] for name in _COLUMNS}
    projects = _projects(columns["directory"])
    data = {
        "columns": columns | {"parent": list(map(under.get, range(len(entries))))},
        "projects": projects,
        "segments": [each["files"] | {"rows": [position.get(key) for key in each["keys"]]} for each in segments],
        "labels": theme.labels["index"] | theme.labels["common"] | {"facts": theme.labels["facts"]["notice"]},
    }
    rows = theme.fragment("index-rows.html", rows=_plain_rows(entries, under, theme.labels["common"]["source"]))
    return theme.render(
        "index.html",
        slots=[rows, [_script_data(data)]],
        demo=demo,
        redaction=min({entry.get("redaction", "all") for entry in entries}, key=_LOOSEST_FIRST.index, default="all"),
        documents=any(entry.get("documents") for entry in entries),
        sources=[source for source, _ in Counter[str](columns["source"]).most_common()],
        projects=sorted(map(_name_first, set(projects.values()) - {""}), key=lambda each: (each[0].casefold(), each)),
        models=sorted({model for entry in entries for model in entry["models"]}),
        owners=sorted(filter(None, set(columns["owner"]))),
        price_date=price_table().date,
    )


def _projects(directories: list[str]) -> dict[str, str]:
    """The project of each folder. Of a project's spellings, the first in order names it."""
    spelt = {directory: project_of(directory) for directory in sorted(set(directories))}
    names = {path_identity(project): project for project in sorted(spelt.values(), reverse=True)}
    return {directory: names[path_identity(project)] for directory, project in spelt.items()}


def _name_first(project: str) -> tuple[str, str]:
    """A list cuts off the end of a long option, and the end of a path is what names the project."""
    holder, _, name = project.rpartition("/")
    return f"{name} · {holder}" if holder and name else project, project


def _in_a_loop(key: str, parents: Mapping[str, str]) -> bool:
    seen = set()
    while key in parents and key not in seen:
        seen.add(key)
        key = parents[key]
    return key in seen


def _plain_rows(entries: Sequence[Record], under: Mapping[int, int], sources: Record) -> Iterator[PlainRow]:
    children: dict[int, list[int]] = {}
    for child in sorted(under):
        children.setdefault(under[child], []).append(child)
    pending = [(number, 0) for number in reversed(range(len(entries))) if number not in under]
    while pending:
        number, depth = pending.pop()
        entry = entries[number]
        started = entry["started"][:16].replace("T", " ") if entry["started_ms"] else ""
        facts = (started, sources.get(entry["source"], entry["source"]), entry.get("owner"), entry["directory"])
        address = entry["page"].replace("%", "%25").replace("#", "%23").replace(" ", "%20")  # quote() is slower
        yield PlainRow(address, entry["title"], depth, " · ".join(filter(None, facts)), entry["revisions"])
        pending += [(child, depth + 1) for child in children.get(number, ())]


def _script_data(data: Record) -> bytes:
    try:
        encoded = msgspec.json.encode(data)
    except UnicodeEncodeError:  # half of a surrogate pair
        encoded = json.dumps(data).encode()
    return encoded.replace(b"<", rb"\u003c")
