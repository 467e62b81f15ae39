"""Working out which sessions a build has to touch, without reading any."""

import hashlib
import os
import socket
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..intake.shelf import Item, Shelf, is_firsthand, subagents_of
from ..sources.sidecars import sidecar_listing
from .archive import INDEX_FILE, Archive, Kept
from .job import LEFT_ALONE, Job, lost_sidecar
from .relatives import Relatives
from .settings import Settings
from .task import Task


@dataclass(slots=True)
class Plan:
    tasks: list[Task] = field(default_factory=list)
    copies: dict[str, dict[str, str]] = field(default_factory=dict)  # each job's fingerprints, by store
    places: dict[str, list[str]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    idle: bool = False

    @property
    def due(self) -> int:
        """How many sessions will be made in any case."""
        return sum(job.due for task in self.tasks for job in task.jobs)


@cache
def path_key(path: Path) -> str:
    """A site on a share is fed by several machines, and must not name their folders."""
    return hashlib.sha256(os.fsencode(f"{socket.gethostname()}\0{path.resolve()}")).hexdigest()[:12]


def plan_build(archive: Archive, shelf: Shelf, chosen: list[Item], settings: Settings, force: bool) -> Plan:
    planner = _Planner(archive, shelf, chosen, settings, force)
    plan = planner.plan
    due = dict.fromkeys(filter(planner.is_due, planner.items | archive.kept))
    names = {key: planner.relatives.lineage_name(key) for key in due}
    tasks = [planner.lineage_task(name, due) for name in dict.fromkeys(names.values()) if name]
    tasks += [Task([job]) for key, name in names.items() if not name and (job := planner.job(key, due=True))]
    plan.tasks = [task for task in tasks if any(job.due for job in task.jobs)]
    current = archive.look == settings.look and (archive.root / INDEX_FILE).exists() and not force
    plan.idle = current and not plan.tasks and plan.places == archive.places
    return plan


class _Planner:
    def __init__(self, archive: Archive, shelf: Shelf, chosen: list[Item], settings: Settings, force: bool) -> None:
        self.plan = Plan(places=_places(archive, shelf))
        self._archive, self._look, self._force = archive, settings.look, force
        removed = set(archive.removed)
        removed.update(item.key for item in subagents_of((i for i in shelf.items if i.key in removed), shelf.items))
        self.items = {item.key: item for item in chosen if item.key not in removed}
        self._listed = {item.key for item in shelf.items}
        self._on_disk = archive.files_in("sessions") | archive.files_in("search")
        self._troubled = {path_key(store.path) for store in shelf.troubled}
        self._searched = _searched_stores(archive, shelf) - self._troubled
        broken = (
            segment for segment in archive.segments if any(name not in self._on_disk for _, name in segment.shards)
        )
        self._unsearchable = {key for segment in broken for key in segment.keys}
        self.relatives = Relatives(archive, shelf, self.items)

    def _fingerprints(self, key: str) -> dict[str, str]:
        """By store. Relatives that the build leaves out count too, since they may come to name a secret."""
        prints: dict[str, str] = {}
        for copy in self.items[key].copies if key in self.items else ():
            store = path_key(copy.store.path)
            prints[store] = prints.get(store, "") + copy.fingerprint
        if prints and (outside := self.relatives.outside_fingerprint(key)):
            prints["relatives"] = outside
        return prints

    def is_due(self, key: str) -> bool:
        kept, item = self._archive.kept.get(key), self.items.get(key)
        if not kept:
            return True
        came_back = item is not None and self._archive.entries[key]["gone"] and not item.head.gone
        changed = not self._fingerprints(key).items() <= kept.copies.items()
        outdated = self._force or kept.look != self._look or key in self._unsearchable
        incomplete = not self._on_disk.issuperset(kept.all_files)
        return self._has_left(key) or came_back or changed or outdated or incomplete

    def _has_left(self, key: str) -> bool:
        searched = self._archive.kept[key].origin in self._searched
        return searched and key not in self._listed and not self._archive.entries[key]["gone"]

    def lineage_task(self, name: str, due: Container[str]) -> Task:
        members = self.relatives.members[name]
        published = (key for key in members if key in self.items or key in self._archive.kept)
        jobs = [job for key in published if (job := self.job(key, key in due))]
        had_secrets = any(self._archive.kept[key].has_secrets for key in members if key in self._archive.kept)
        return Task(jobs, is_lineage=True, had_secrets=had_secrets, outsiders=self.relatives.outsiders[name])

    def job(self, key: str, due: bool) -> Job | None:
        archive, item = self._archive, self.items.get(key)
        job = Job(key, troubled=self._troubled, due=due)
        if item:
            copies = sorted(item.copies, key=is_firsthand, reverse=True)
            job.fresh = [(path_key(copy.store.path), copy) for copy in copies]
            job.size += item.size
        if kept := archive.kept.get(key):
            job.gone = self._has_left(key)
            if lost := _add_archived(job, kept, archive, self._on_disk, self._force):
                problem = lost_sidecar(lost) if item else f"{lost} is missing; restore it, or `remove` the session"
                self.plan.errors.append(f"{problem}. {LEFT_ALONE}")
                return None
        self.plan.copies[key] = self._fingerprints(key)
        return job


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
