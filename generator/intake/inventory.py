"""The sessions that the stores hold, before any is read."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ..errors import StoreError, describe
from ..model import Session
from ..sources.discovery import SearchedPlace, discover, listings_of
from ..sources.registry import reader_of
from ..sources.sidecars import SidecarStore
from ..sources.store import Listing, Skipped, Store

_GENERATED_ID = re.compile(r"(?:agent-|session-)?[0-9a-f-]+|ses_\w+")
_KEY = re.compile("[0-9a-f]{20}")


@dataclass(slots=True)
class SessionRef:
    """One session, with a listing for each copy of it."""

    key: str
    head: Session  # without its messages, and not redacted
    copies: list[Listing]

    @property
    def safe_name(self) -> str:
        """A name to print without reading the session. An id that a person chose may hold a user name or a secret."""
        return self.head.id if _GENERATED_ID.fullmatch(self.head.id) else self.key

    @property
    def size(self) -> int:
        return sum(copy.size for copy in self.copies)


@dataclass(slots=True)
class Inventory:
    searches: list[SearchedPlace]
    refs: list[SessionRef] = field(default_factory=list)  # newest first
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about files that were skipped on purpose
    damaged: list[Store] = field(default_factory=list)  # stores that could not be listed in full
    abridged: list[Store] = field(default_factory=list)  # stores of which only the changed files were listed

    @property
    def stores(self) -> list[Store]:
        return [store for search in self.searches for store in search.stores]


@cache
def format_of(source: str) -> str:
    """The name of a source's format. Sources that share a format share their session ids."""
    reader = reader_of(source)
    return reader.sources[0].name if reader else source


def session_key(head: Session) -> str:
    if _KEY.fullmatch(head.key):  # a sidecar has its key already, and its id may be masked
        return head.key
    identity = f"{format_of(head.source)}\0{head.id}\0{head.started}"
    return hashlib.sha256(identity.encode("utf-8", "surrogatepass")).hexdigest()[:20]


def is_firsthand(listing: Listing) -> bool:
    """Whether the listing is from an agent's own store, and not from a sidecar, which is already redacted."""
    return not isinstance(listing.store, SidecarStore)


def open_inventory(paths: Iterable[Path], env: str | None = None) -> Inventory:
    inventory = Inventory(discover(paths, env))
    list_sessions(inventory)
    return inventory


def list_sessions(inventory: Inventory, only: Mapping[int, list[Listing]] | None = None) -> None:
    """Fills the inventory again. For a store whose `id` is in `only`, those listings are used in place of its own."""
    inventory.errors = [
        error for search in inventory.searches for error in (*search.errors, search.no_store_error) if error
    ]
    inventory.warnings = [warning for search in inventory.searches for warning in search.warnings()]
    inventory.damaged, inventory.abridged = [], [store for store in inventory.stores if only and id(store) in only]
    refs: dict[str, SessionRef] = {}
    for store in inventory.stores:
        errors = []
        try:
            for listing in only[id(store)] if only and id(store) in only else listings_of(store):
                if isinstance(listing, Skipped):
                    if not _is_read_elsewhere(listing.path, store, inventory):
                        inventory.warnings.append(str(listing))
                elif isinstance(listing, StoreError):
                    errors.append(str(listing))
                else:
                    key = session_key(listing.head)
                    ref = refs.setdefault(key, SessionRef(key, listing.head, []))
                    ref.copies.append(listing)
                    ref.head = listing.head if ref.head.revision else ref.head
        except Exception as error:  # a failure in one store must not stop the others
            errors.append(f"{store.path}: {describe(error)}")
        if errors:
            inventory.errors += errors
            inventory.damaged.append(store)
    kept = _without_stand_ins(list(refs.values()), inventory)
    inventory.refs = sorted(kept, key=lambda ref: (ref.head.started, ref.head.id), reverse=True)


def _without_stand_ins(refs: list[SessionRef], inventory: Inventory) -> list[SessionRef]:
    """Drops a CI stream or a converted log if the agent's own log of that session is there, since that holds more."""
    stand_ins = [(ref, copy) for ref in refs for copy in ref.copies if copy.stands_in_for]
    if not stand_ins:
        return refs
    own = (copy.head for ref in refs for copy in ref.copies if is_firsthand(copy) and not copy.stands_in_for)
    names = {(format_of(head.source), head.id) for head in own}
    for ref, copy in stand_ins:
        copy.other_files = [each.store.path for each in ref.copies if each.stands_in_for and each is not copy]
        if (format_of(copy.stands_in_for), copy.head.id) in names:
            ref.copies = [each for each in ref.copies if each is not copy]
            ref.head = ref.copies[0].head if ref.copies and ref.head is copy.head else ref.head
            if copy.head.kind == "main":
                inventory.warnings.append(f"skipped {copy.store.path}: the agent's own log of that session is read")
    return [ref for ref in refs if ref.copies]


def _is_read_elsewhere(path: Path, store: Store, inventory: Inventory) -> bool:
    others = (other.path.resolve() for other in inventory.stores if other is not store)
    return any(map(path.resolve().is_relative_to, others))


def by_store(refs: Iterable[SessionRef]) -> list[tuple[Store, list[Listing]]]:
    groups: dict[int, tuple[Store, list[Listing]]] = {}
    for ref in refs:
        for copy in ref.copies:
            groups.setdefault(id(copy.store), (copy.store, []))[1].append(copy)
    return list(groups.values())


def prepare(inventory: Inventory, refs: list[SessionRef]) -> list[SessionRef]:
    """Makes the refs ready to load. Copies in a store that fails are left out, and the error is recorded."""
    failed = set()
    for store, listings in by_store(refs):
        try:
            store.prepare([listing for listing in listings if not listing.fingerprint])
        except Exception as error:  # a failure in one store must not stop the others
            inventory.errors.append(f"{store.path}: {describe(error)}")
            failed.add(id(store))
    ready = (replace(ref, copies=[copy for copy in ref.copies if id(copy.store) not in failed]) for ref in refs)
    return [ref for ref in ready if ref.copies]
