"""Choosing sessions: by filter, by name, and by the text that they hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.content import session_texts
from ..analysis.hits import holds
from ..errors import StoreError, TracefolioError, describe
from ..model import Session
from ..redact import Redaction
from ..sources.needle import Needle
from .door import Door
from .lineage import descents, lineage_name, lineages
from .shelf import Item, Shelf, by_store, prepare, subagents_of


@dataclass(frozen=True, slots=True)
class Filters:
    directory: str = ""
    sources: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    grep: str = ""
    sessions: tuple[str, ...] = ()
    limit: int = 0


def find(items: list[Item], name: str) -> Item:
    """By id, by a unique prefix of one, by key, or "latest"."""
    if name == "latest" and items:
        return next((item for item in items if item.head.kind in ("main", "fork")), items[0])
    matches = [item for item in items if name in (item.head.id, item.key)]
    matches = matches or [item for item in items if name and item.head.id.startswith(name)]
    if not matches:
        raise TracefolioError(f"no session {name}; `tracefolio list` shows the ids")
    if len(matches) > 1:
        ids = [item.head.id for item in matches]
        shown = ids if len(set(ids)) == len(ids) else [f"{item.key} ({item.head.source})" for item in matches]
        more = ", ..." if len(shown) > 5 else ""
        raise TracefolioError(f"{name} could be any of {len(shown)} sessions: {', '.join(shown[:5])}{more}")
    return matches[0]


def only_session(shelf: Shelf, path: str) -> Item:
    """The session of a log that was named by its path. Its subagents may be listed with it."""
    ids = {item.head.id for item in shelf.items}
    tops = [item for item in shelf.items if item.head.kind != "subagent" or item.head.parent not in ids]
    if len(tops) != 1:
        cause = f"holds {len(tops)} sessions; give it as --db, and name one" if tops else "holds no session"
        raise TracefolioError(shelf.errors[0] if shelf.errors and not tops else f"{path} {cause}")
    return tops[0]


def select(shelf: Shelf, filters: Filters, redaction: Redaction) -> list[Item]:
    """Newest first. Sessions are read only for the text filter. What cannot be found or read goes to `shelf.errors`."""
    items = _named(shelf, filters.sessions) if filters.sessions else shelf.items
    items = [item for item in items if _passes(item.head, filters)]
    if filters.grep:
        holding = []
        for item, _ in sessions_holding(shelf, items, filters.grep, redaction):
            holding.append(item)
            if len(holding) == filters.limit:
                break
        return holding
    return items[: filters.limit or None]


def sessions_holding(
    shelf: Shelf, items: list[Item], text: str, redaction: Redaction
) -> Iterator[tuple[Item, Session]]:
    """The sessions whose redacted content holds the text, in any case, read one at a time."""
    by_key, lineage_of = {item.key: item for item in shelf.items}, lineages(descents(shelf.items))
    known: dict[str, Door] = {}  # the secrets of each lineage, by its name
    for item in _candidates(shelf, prepare(shelf, items), text):
        name = lineage_name(lineage_of, item.key)
        if name and name not in known:
            known[name] = Door(redaction)
            shelf.errors += known[name].consult(prepare(shelf, [by_key[key] for key in lineage_of[name]]))
        try:
            (session,) = Door(redaction, known.get(name)).read_items([item])
        except StoreError as error:
            shelf.errors.append(str(error))
            continue
        if any(holds(content, text) for content in session_texts(session)):
            yield item, session


def _candidates(shelf: Shelf, items: list[Item], text: str) -> list[Item]:
    if holds(text, "masked"):  # labels are not in the store
        return items
    needle = Needle(text)
    possible: set[int] = set()
    for store, listings in by_store(items):
        try:
            possible.update(map(id, store.may_hold(listings, needle)))
        except (OSError, StoreError) as error:
            shelf.errors.append(f"{store.path}: {describe(error)}")
    return [item for item in items if holds(item.head.title, text) or not possible.isdisjoint(map(id, item.copies))]


def _named(shelf: Shelf, names: tuple[str, ...]) -> list[Item]:
    found = []
    for name in names:
        try:
            found.append(find(shelf.items, name))
        except TracefolioError as error:
            shelf.errors.append(str(error))
    keys = {item.key for item in (*found, *subagents_of(found, shelf.items))}
    return [item for item in shelf.items if item.key in keys]


def _passes(head: Session, filters: Filters) -> bool:
    return (
        _comparable(filters.directory) in _comparable(head.directory + "/")
        and (not filters.sources or head.source in filters.sources)
        and (filters.since is None or head.started >= filters.since)
        and (filters.until is None or head.started <= filters.until)
    )


def _comparable(path: str) -> str:
    return path.replace("\\", "/").casefold()
