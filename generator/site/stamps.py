"""Sparing a rebuild the pass over a large store of which no file has changed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..intake.inventory import Inventory, SessionRef, by_store
from .archive import Archive
from .plan import path_key


def store_stamps(inventory: Inventory, selected: list[SessionRef]) -> dict[str, str]:
    """By store. It is empty for one with sessions that the build leaves out, whose fingerprints may be out of date."""
    counts = {id(store): len(listings) for store, listings in by_store(selected)}
    return {
        path_key(store.path): stamp if counts.get(id(store)) == len(listings) else ""
        for store, listings in by_store(inventory.refs)
        if (stamp := store.stamp())
    }


@contextmanager
def recalled_fingerprints(archive: Archive, selected: list[SessionRef], stamps: dict[str, str]) -> Iterator[None]:
    """Lends the listings of unchanged stores the fingerprints that the site has. They can be planned, but not read."""
    unchanged = {key for key, stamp in stamps.items() if stamp and archive.stamps.get(key) == stamp}
    lent = []
    for ref in selected if unchanged else ():
        keys = [path_key(copy.store.path) for copy in ref.copies]
        state, counts = archive.states.get(ref.key), Counter(keys)
        for copy, key in zip(ref.copies, keys, strict=True):
            if state and key in unchanged and counts[key] == 1 and not copy.fingerprint:
                copy.fingerprint = state.copies.get(key, "")
                lent.append(copy)
    try:
        yield
    finally:
        for copy in lent:
            copy.fingerprint = ""
