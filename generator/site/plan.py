"""Working out which sessions a build has to touch, without reading any."""

import hashlib
import os
import socket
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..intake.lineage import Descent, descents, lineages
from ..intake.shelf import Item, Shelf, is_firsthand, prepare, subagents_of
from ..redact import may_teach
from ..sources.sidecars import sidecar_listing
from .archive import INDEX_FILE, Archive, Kept
from .job import LEFT_ALONE, Job, Task, lost_sidecar
from .settings import Settings


@dataclass(slots=True)
class Plan:
    tasks: list[Task] = field(default_factory=list)
    due: int = 0  # sessions that will be made in any case
    copies: dict[str, dict[str, str]] = field(default_factory=dict)  # each job's fingerprints, by store
    places: dict[str, list[str]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    idle: bool = False


@cache
def path_key(path: Path) -> str:
    """A site on a share is fed by several machines, and must not name their folders."""
    return hashlib.sha256(os.fsencode(f"{socket.gethostname()}\0{path.resolve()}")).hexdigest()[:12]


def plan_build(archive: Archive, shelf: Shelf, chosen: list[Item], settings: Settings, force: bool) -> Plan:
    planner = _Planner(archive, shelf, chosen, settings, force)
    plan = planner.plan
    due = dict.fromkeys(filter(planner.is_due, planner.items | archive.kept))
    lineage_of = lineages(_archived_descents(archive) | descents(shelf.items)) if due else {}
    due_lineages = {lineage_of[key][0]: lineage_of[key] for key in due if key in lineage_of}
    tasks = [planner.lineage_task(members, due) for members in due_lineages.values()]
    tasks += [Task([job]) for key in due if key not in lineage_of and (job := planner.job(key, due=True))]
    plan.tasks = [task for task in tasks if task.jobs]
    outsiders = {item.key: item for item in prepare(shelf, [item for task in plan.tasks for item in task.outsiders])}
    for task in plan.tasks:
        task.outsiders = [outsiders[item.key] for item in task.outsiders if item.key in outsiders]
    current = archive.look == settings.look and (archive.root / INDEX_FILE).exists() and not force
    plan.idle = current and not plan.due and plan.places == archive.places
    return plan


class _Planner:
    def __init__(self, archive: Archive, shelf: Shelf, chosen: list[Item], settings: Settings, force: bool) -> None:
        self.plan = Plan(places=_places(archive, shelf))
        self._archive, self._look, self._force = archive, settings.look, force
        removed = set(archive.removed)
        removed.update(item.key for item in subagents_of((i for i in shelf.items if i.key in removed), shelf.items))
        self.items = {item.key: item for item in chosen if item.key not in removed}
        self._listed = {item.key: item for item in shelf.items}
        self._on_disk = archive.files_in("sessions") | archive.files_in("search")
        self._same_redaction = all(
            archive.settings.get(name) == settings.remembered[name] for name in ("redact", "rules")
        )
        self._troubled = {path_key(store.path) for store in shelf.troubled}
        self._searched = _searched_stores(archive, shelf) - self._troubled
        broken = (
            segment for segment in archive.segments if any(name not in self._on_disk for _, name in segment.shards)
        )
        self._unsearchable = {key for segment in broken for key in segment.keys}

    def is_due(self, key: str) -> bool:
        kept, item = self._archive.kept.get(key), self.items.get(key)
        if not kept:
            return True
        came_back = item is not None and self._archive.entries[key]["gone"] and not item.head.gone
        changed = not _fingerprints(item).items() <= kept.copies.items()
        outdated = self._force or kept.look != self._look or key in self._unsearchable
        incomplete = not self._on_disk.issuperset(kept.all_files)
        return self._has_left(key) or came_back or changed or outdated or incomplete

    def _has_left(self, key: str) -> bool:
        searched = self._archive.kept[key].origin in self._searched
        return searched and key not in self._listed and not self._archive.entries[key]["gone"]

    def lineage_task(self, members: list[str], due: Container[str]) -> Task:
        published = (key for key in members if key in self.items or key in self._archive.kept)
        jobs = [job for key in published if (job := self.job(key, key in due))]
        outsiders = [self._listed[key] for key in members if key in self._listed and key not in self.items]
        return Task(jobs, is_lineage=True, outsiders=outsiders)

    def job(self, key: str, due: bool) -> Job | None:
        archive, item = self._archive, self.items.get(key)
        job = Job(key, troubled=self._troubled, same_redaction=self._same_redaction, due=due)
        if item:
            copies = sorted(item.copies, key=is_firsthand, reverse=True)
            job.fresh = [(path_key(copy.store.path), copy) for copy in copies]
            job.size += item.size
        if kept := archive.kept.get(key):
            job.gone, job.teaches = self._has_left(key), may_teach(archive.entries[key]["masked"])
            if lost := _add_archived(job, kept, archive, self._on_disk, self._force):
                problem = lost_sidecar(lost) if item else f"{lost} is missing; restore it, or `remove` the session"
                self.plan.errors.append(f"{problem}. {LEFT_ALONE}")
                return None
        self.plan.copies[key] = _fingerprints(item)
        self.plan.due += due
        return job


def _archived_descents(archive: Archive) -> dict[str, Descent]:
    return {key: Descent(*(entry[name] for name in Descent._fields)) for key, entry in archive.entries.items()}


def _fingerprints(item: Item | None) -> dict[str, str]:
    prints: dict[str, str] = {}
    for copy in item.copies if item else ():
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
