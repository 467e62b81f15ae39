"""Working out which families a build has to touch, without reading any."""

import hashlib
import os
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..checksums import digest
from ..errors import SiteError
from ..intake.families import families, orphans, subagents_of, untaught
from ..intake.inventory import Inventory, SessionRef, is_firsthand, prepare
from ..sources.received import origin_of
from .archive import INDEX_FILE, Archive, SessionState, is_site, read_archive
from .identity import recognise_sessions, tombstone, with_aliases


@dataclass(slots=True)
class Job:
    """One member of a family that changed."""

    ref: SessionRef  # its copies in the stores, if any
    chosen: bool  # else those copies only teach their secrets
    stores: list[str]  # the key of each copy's store
    fingerprints: dict[str, str]  # by store
    troubled: set[str]  # keys of the stores that could not be read in full
    state: SessionState | None = None  # None if the site does not have the session
    sums: dict[str, str] = field(default_factory=dict)  # of the session's files in the site
    owner: str = ""
    removed: bool = False
    gone: bool = False
    intact: bool = False  # its pages and search terms are all there, made with the present settings
    size: int = 0


@dataclass(slots=True)
class Plan:
    families: list[list[Job]] = field(default_factory=list)
    places: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    idle: bool = False


@cache
def path_key(path: Path) -> str:
    """A site on a share is fed by several machines, and must not name their folders."""
    return hashlib.sha256(os.fsencode(f"{socket.gethostname()}\0{origin_of(path).resolve()}")).hexdigest()[:12]


def plan_build(
    archive: Archive, inventory: Inventory, chosen: list[SessionRef], settings_hash: str, force: bool, owner: str
) -> Plan:
    merged = _merge_removals(archive, inventory)
    recognised = recognise_sessions(archive, inventory) or merged
    planner = _Planner(archive, inventory, chosen, "" if force else settings_hash, owner)
    plan = Plan(planner.changed_families(), _places(archive, inventory))
    plan.warnings = untaught([job.ref for jobs in plan.families for job in _missing_a_relative(jobs)])
    current = archive.settings_hash == settings_hash and (archive.root / INDEX_FILE).exists() and not force
    plan.idle = current and not plan.families and not recognised and plan.places == archive.places
    return plan


def _merge_removals(archive: Archive, inventory: Inventory) -> bool:
    """Takes over what the sites among the stores have removed. Returns whether any of it was new."""
    before = len(archive.removed)
    for store in (store for store in inventory.stores if is_site(store.path) and not archive.demo):
        with suppress(SiteError):  # reading its sessions will say what is wrong
            stones = read_archive(store.path).removed
            archive.removed = {archive.aliases.get(key, key): stone for key, stone in stones.items()} | archive.removed
    if doomed := [archive.ref(key) for key in archive.states.keys() & archive.removed.keys()]:
        for ref in subagents_of(doomed, map(archive.ref, archive.states)):
            archive.removed[ref.key] = tombstone(archive.ref(ref.key, with_sidecar=True))
    return len(archive.removed) > before


class _Planner:
    def __init__(
        self, archive: Archive, inventory: Inventory, chosen: list[SessionRef], settings_hash: str, owner: str
    ) -> None:
        self._archive, self._inventory, self._settings_hash, self._owner = archive, inventory, settings_hash, owner
        self._listed = with_aliases(inventory.refs, archive.aliases)
        self._chosen = {k: ref for k, ref in with_aliases(chosen, archive.aliases).items() if k not in archive.removed}
        self._on_disk = archive.files_in("sessions") | archive.files_in("search")
        self._troubled = {path_key(store.path) for store in inventory.troubled}
        self._searched = _searched_stores(archive, inventory) - self._troubled
        whole = (each for each in archive.segments if self._on_disk.issuperset(each.files.values()))
        self._searchable = {key for segment in whole for key in segment.keys}
        self._left_out: dict[str, SessionRef] = {}

    def changed_families(self) -> list[list[Job]]:
        published = self._chosen | {k: s for k, s in self._archive.states.items() if k not in self._archive.removed}
        if len(self._chosen) == len(self._listed) and not any(self._has_changed(key, "") for key in published):
            return []  # the usual rebuild, which need not work out the families
        unlisted = [self._archive.ref(key) for key in self._archive.states if key not in self._listed]
        family_of = families([*self._listed.values(), *unlisted])
        touched = list({id(family_of[key]): family_of[key] for key in published}.values())
        left_out = [ref for family in touched for ref in family if ref.key not in self._chosen]
        self._left_out = {ref.key: ref for ref in prepare(self._inventory, left_out)}
        changed = []
        for family in touched:
            # A relative that the build leaves out may come to name a secret, so a change in it counts too.
            stamps = sorted(copy.fingerprint for ref in family if ref.key not in self._chosen for copy in ref.copies)
            relatives = digest(ascii(stamps).encode())[:16] if stamps else ""
            if any(self._has_changed(ref.key, relatives) for ref in family if ref.key in published):
                changed.append([self._job(ref, relatives) for ref in family])
        return changed

    def _fingerprints(self, key: str, relatives: str) -> dict[str, str]:
        stamps = {"relatives": relatives} if relatives and key in self._chosen else {}
        for copy in self._chosen[key].copies if key in self._chosen else ():
            store = path_key(copy.store.path)
            stamps[store] = stamps.get(store, "") + copy.fingerprint
            stamps |= {f"{store} owner": self._owner} if self._owner else {}
        return stamps

    def _has_changed(self, key: str, relatives: str) -> bool:
        state, ref = self._archive.states.get(key), self._chosen.get(key)
        if not state or not self._fingerprints(key, relatives).items() <= state.copies.items():
            return True
        came_back = ref is not None and self._archive.entries[key]["gone"] and not ref.head.gone
        return came_back or self._has_left(key) or not self._is_intact(key, state)

    def _is_intact(self, key: str, state: SessionState) -> bool:
        complete = key in self._searchable and self._on_disk.issuperset(state.all_files)
        return complete and state.settings_hash == self._settings_hash != ""

    def _has_left(self, key: str) -> bool:
        searched = self._archive.states[key].origin in self._searched
        return searched and key not in self._listed and not self._archive.entries[key]["gone"]

    def _job(self, member: SessionRef, relatives: str) -> Job:
        key, ready = member.key, self._chosen.get(member.key) or self._left_out.get(member.key)
        ref = SessionRef(key, member.head, sorted(ready.copies if ready else (), key=is_firsthand, reverse=True))
        stores = [path_key(copy.store.path) for copy in ref.copies]
        job = Job(ref, key in self._chosen, stores, self._fingerprints(key, relatives), self._troubled, size=ref.size)
        job.owner, job.removed = self._owner, key in self._archive.removed
        if not job.removed and (state := self._archive.states.get(key)):
            job.state, job.gone, job.intact = state, self._has_left(key), self._is_intact(key, state)
            job.sums = {name: self._archive.sums.get(name, "") for name in state.all_files if name in self._on_disk}
            job.sums |= {name: self._archive.sums.get(name, "") for name in state.files("jsonl").values()}
            job.size += sum((self._archive.root / name).stat().st_size for name in job.sums if name in self._on_disk)
        return job


def _missing_a_relative(family: list[Job]) -> Iterable[Job]:
    """The members that are published from an agent's own store, though one of their relatives is in no store."""
    present = [job.ref for job in family if job.ref.copies]
    if len(present) == len(family) and not orphans(present):
        return ()
    return (job for job in family if job.chosen and any(map(is_firsthand, job.ref.copies)))


def _places(archive: Archive, inventory: Inventory) -> dict[str, list[str]]:
    places = dict(archive.places)
    for search in inventory.searches:
        if search.stores:
            place = path_key(search.place.path)
            places[place] = sorted({*places.get(place, ()), *(path_key(store.path) for store in search.stores)})
    return places


def _searched_stores(archive: Archive, inventory: Inventory) -> set[str]:
    """The stores that were found, and those that have vanished from a place that was searched."""
    searched = {path_key(store.path) for store in inventory.stores}
    for search in inventory.searches:
        if not search.errors:
            searched.update(archive.places.get(path_key(search.place.path), ()))
    return searched
