"""The sessions that the stores hold, before any is read."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import StoreError, describe
from ..model import Session
from ..sources.registry import reader_of
from ..sources.sidecars import SidecarStore
from ..sources.store import Listing, Store
from .discovery import Search, discover

_KEY = re.compile("[0-9a-f]{20}")


@dataclass(slots=True)
class Item:
    """One session, with a listing for each copy of it."""

    key: str
    copies: list[Listing]

    @property
    def head(self) -> Session:
        return next((copy for copy in self.copies if not copy.head.revision), self.copies[0]).head

    @property
    def size(self) -> int:
        return sum(copy.size for copy in self.copies)


@dataclass(slots=True)
class Shelf:
    searches: list[Search]
    items: list[Item] = field(default_factory=list)  # newest first
    errors: list[str] = field(default_factory=list)
    troubled: list[Store] = field(default_factory=list)  # stores that could not be listed in full

    @property
    def stores(self) -> list[Store]:
        return [store for search in self.searches for store in search.stores]


def family(source: str) -> str:
    """Sources that share a format share their session ids."""
    reader = reader_of(source)
    return reader.sources[0].name if reader else source


def session_key(head: Session) -> str:
    if _KEY.fullmatch(head.key):  # a sidecar's, whose id may since have been masked
        return head.key
    identity = f"{family(head.source)}\0{head.id}\0{head.started}"
    return hashlib.sha256(identity.encode("utf-8", "surrogatepass")).hexdigest()[:20]


def is_firsthand(listing: Listing) -> bool:
    """From an agent's own store, as opposed to a sidecar, which was redacted when it was written."""
    return not isinstance(listing.store, SidecarStore)


def open_shelf(paths: Iterable[Path], env: str | None = None, skip: Path | None = None) -> Shelf:
    shelf = Shelf(discover(paths, env, skip))
    shelf.errors = [error for search in shelf.searches for error in (*search.errors, search.emptiness) if error]
    items: dict[str, Item] = {}
    for store in shelf.stores:
        errors = []
        try:
            for listing in store.listings():
                if isinstance(listing, StoreError):
                    errors.append(str(listing))
                else:
                    key = session_key(listing.head)
                    items.setdefault(key, Item(key, [])).copies.append(listing)
        except Exception as error:  # one store never stops the others
            errors.append(f"{store.path}: {describe(error)}")
        if errors:
            shelf.errors += errors
            shelf.troubled.append(store)
    shelf.items = sorted(items.values(), key=lambda item: (item.head.started, item.head.id), reverse=True)
    return shelf


def by_store(items: Iterable[Item]) -> list[tuple[Store, list[Listing]]]:
    groups: dict[int, tuple[Store, list[Listing]]] = {}
    for item in items:
        for copy in item.copies:
            groups.setdefault(id(copy.store), (copy.store, []))[1].append(copy)
    return list(groups.values())


def prepare(shelf: Shelf, items: list[Item]) -> list[Item]:
    """The items, ready to be read, less the copies in a store that fails now."""
    failed = set()
    for store, listings in by_store(items):
        try:
            store.prepare([listing for listing in listings if not listing.fingerprint])
        except Exception as error:  # one store never stops the others
            shelf.errors.append(f"{store.path}: {describe(error)}")
            failed.add(id(store))
    ready = (Item(item.key, [copy for copy in item.copies if id(copy.store) not in failed]) for item in items)
    return [item for item in ready if item.copies]


def subagents_of(roots: Iterable[Item], items: Iterable[Item]) -> list[Item]:
    """All the subagents below some sessions, at any depth, oldest first."""
    children: dict[tuple[str, str | None], list[Item]] = {}
    for item in items:
        if item.head.kind == "subagent":
            children.setdefault((family(item.head.source), item.head.parent), []).append(item)
    pending = list(roots)
    root_keys = {root.key for root in pending}
    found = []
    while pending:
        head = pending.pop().head
        below = children.pop((family(head.source), head.id), [])
        found += below
        pending += below
    return sorted((item for item in found if item.key not in root_keys), key=lambda item: item.head.started)
