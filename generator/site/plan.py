"""Working out which sessions a build has to touch, without reading any."""

import hashlib
import os
import socket
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..intake.shelf import Item, Shelf, is_firsthand, subagents_of
from ..sources.sidecars import sidecar_listing
from .archive import INDEX_FILE, Archive, Kept
from .job import LEFT_ALONE, Job, lost_sidecar
from .settings import Settings


@dataclass(slots=True)
class Plan:
    jobs: list[Job] = field(default_factory=list)
    copies: dict[str, dict[str, str]] = field(default_factory=dict)  # each job's fingerprints, by store
    places: dict[str, list[str]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    idle: bool = False


@cache
def path_key(path: Path) -> str:
    """A site on a share is fed by several machines, and must not name their folders."""
    return hashlib.sha256(os.fsencode(f"{socket.gethostname()}\0{path.resolve()}")).hexdigest()[:12]


def plan_build(archive: Archive, shelf: Shelf, chosen: list[Item], settings: Settings, force: bool) -> Plan:
    plan = Plan(places=_places(archive, shelf))
    removed = set(archive.removed)
    removed.update(item.key for item in subagents_of((i for i in shelf.items if i.key in removed), shelf.items))
    on_disk = archive.files_in("sessions") | archive.files_in("search")
    items = {item.key: item for item in chosen if item.key not in removed}
    same_redaction = all(archive.settings.get(name) == settings.remembered[name] for name in ("redact", "rules"))
    listed = {item.key for item in shelf.items}
    troubled = {path_key(store.path) for store in shelf.troubled}
    searched = _searched_stores(archive, shelf) - troubled
    unsearchable = {
        key for segment in archive.segments for _, name in segment.shards if name not in on_disk for key in segment.keys
    }

    for key in (*items, *(key for key in archive.kept if key not in items)):
        kept, item = archive.kept.get(key), items.get(key)
        prints = _fingerprints(item) if item else {}
        job = Job(key, troubled=troubled, same_redaction=same_redaction)
        if kept:
            job.gone = key not in listed and kept.origin in searched and not archive.entries[key]["gone"]
            came_back = item is not None and archive.entries[key]["gone"] and not item.head.gone
            changed = not prints.items() <= kept.copies.items()
            outdated = force or kept.look != settings.look or key in unsearchable
            incomplete = not on_disk.issuperset(kept.all_files)
            if not (job.gone or came_back or changed or outdated or incomplete):
                continue
        if item:
            copies = sorted(item.copies, key=is_firsthand, reverse=True)
            job.fresh = [(path_key(copy.store.path), copy) for copy in copies]
            job.size += item.size
        if kept and (lost := _add_archived(job, kept, archive, on_disk, force)):
            problem = lost_sidecar(lost) if item else f"{lost} is missing; restore it, or `remove` the session"
            plan.errors.append(f"{problem}. {LEFT_ALONE}")
            continue
        plan.jobs.append(job)
        plan.copies[key] = prints
    current = archive.look == settings.look and (archive.root / INDEX_FILE).exists() and not force
    plan.idle = current and not plan.jobs and plan.places == archive.places
    return plan


def _fingerprints(item: Item) -> dict[str, str]:
    prints: dict[str, str] = {}
    for copy in item.copies:
        store = path_key(copy.store.path)
        prints[store] = prints.get(store, "") + copy.fingerprint
    return prints


def _add_archived(job: Job, kept: Kept, archive: Archive, on_disk: set[str], force: bool) -> str:
    """Returns the name of a lost sidecar that no store can replace. Its page may be the last copy of something."""
    job.origin, job.named_after = kept.origin, kept.named_after
    for revision, name in kept.files("jsonl").items():
        given_up = force and kept.files("html")[revision] not in on_disk and (revision or job.fresh)
        if name in on_disk:
            job.archived.append(sidecar_listing(archive.root / name, job.key, archive.sums.get(name, "")))
            job.size += (archive.root / name).stat().st_size
        elif not given_up and (revision or not job.fresh):
            return name
        elif not given_up:
            job.missing = name, archive.sums.get(name, "")
    return ""


def _places(archive: Archive, shelf: Shelf) -> dict[str, list[str]]:
    places = dict(archive.places)
    for search in shelf.searches:
        if search.stores:
            place = path_key(search.place.path)
            places[place] = sorted({*places.get(place, ()), *(path_key(store.path) for store in search.stores)})
    return places


def _searched_stores(archive: Archive, shelf: Shelf) -> set[str]:
    """The stores that were found, and those that have vanished from a place that was searched."""
    searched = {path_key(store.path) for store in shelf.stores}
    for search in shelf.searches:
        if not search.errors:
            searched.update(archive.places.get(path_key(search.place.path), ()))
    return searched
