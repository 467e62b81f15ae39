"""File sizes and times, which let a rebuild skip listing the logs that have not changed."""

import os
from contextlib import suppress
from pathlib import Path

from ..checksums import digest
from ..errors import StoreError
from ..intake.families import orphans
from ..intake.inventory import Inventory
from ..sources.store import SAME_START, Listing
from .archive import Archive, Stamps
from .plan import NEXT_COPY, Plan, path_key


def store_stamps(inventory: Inventory, before: Stamps, owner: str) -> tuple[Stamps, dict[int, list[Listing]]]:
    """Each store's file stamps, and for the stores that need no full listing, the listings of what has changed."""
    stamps, changed = {}, {}
    for store in inventory.stores:
        with suppress(OSError, StoreError):  # listing the store will say what is wrong
            key, files = path_key(store.path), store.stamps()
            # A site must not name anyone's files. With another owner, every file counts as changed.
            paths = {digest(os.fsencode(owner + path))[:12]: path for path in files}
            now = stamps[key] = {name: files[path] for name, path in paths.items()}
            if (old := before.get(key)) and old.keys() <= now.keys():
                new = [Path(paths[name]) for name, stamp in now.items() if old.get(name) != stamp]
                if (listings := store.listings_of_files(new) if new else []) is not None:
                    changed[id(store)] = listings
    return stamps, changed


def needs_all_listings(plan: Plan, archive: Archive, inventory: Inventory) -> bool:
    """Whether a session that was planned from a partial listing may have a copy or a relative that was left out."""
    jobs = [job for family in plan.families for job in family]
    if not jobs:
        return False
    unlisted = {path_key(store.path) for store in inventory.abridged}
    starts = {job.ref.head.started // SAME_START + step for job in jobs for step in (-1, 0, 1)}
    others = (archive.entries[key] for key in archive.entries.keys() - {ref.key for ref in inventory.refs})
    copies = ((job, *copy) for job in jobs if job.state for copy in job.state.copies.items())
    return (
        bool(archive.removed or orphans([job.ref for job in jobs]))
        or any(not job.chosen or any(copy.stands_in_for for copy in job.ref.copies) for job in jobs)
        or any(store in unlisted and (store not in job.stores or NEXT_COPY in stamp) for job, store, stamp in copies)
        or any(entry["started_ms"] // SAME_START in starts or "[masked-" in entry["id"] for entry in others)
    )
