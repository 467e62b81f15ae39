"""Working out which families a build has to touch, without reading any."""

import os
import socket
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..checksums import digest
from ..intake.families import at_risk, families, missing_relative_warnings
from ..intake.inventory import Inventory, SessionRef, is_firsthand, prepare
from ..sources.received import origin_of
from ..sources.store import Listing, file_stamp
from .archive import INDEX_FILE, Archive, SessionState
from .identity import recognise_sessions, with_aliases

NEXT_COPY = "|"  # divides the fingerprints of a session that one store has more than once


@dataclass(slots=True)
class Job:
    """One member of a family that changed."""

    ref: SessionRef  # its copies in the stores, if any
    chosen: bool  # if false, its copies are read only to find secrets for its relatives
    stores: list[str]  # the key of each copy's store
    fingerprints: dict[str, str]  # by store
    size: int
    removed: bool
    state: SessionState | None = None  # None if the site does not have the session
    sidecars: dict[int, str] = field(default_factory=dict)  # their recorded digests, by revision
    gone: bool = False
    intact: bool = False  # its pages and search text are all there, made with the present settings


@dataclass(slots=True)
class Plan:
    families: list[list[Job]]
    warnings: list[str]
    idle: bool


@cache
def path_key(path: Path) -> str:
    """A digest of the host and the path, since several machines may build into one site, which must not name paths."""
    return digest(os.fsencode(f"{socket.gethostname()}\0{origin_of(path).resolve()}"))[:12]


def _store_key(copy: Listing) -> str:
    return path_key(copy.store.host or copy.store.path)


def plan_build(
    archive: Archive, inventory: Inventory, chosen: list[SessionRef], settings_hash: str | None, owner: str
) -> Plan:
    """Without a `settings_hash`, every session is made again."""
    recognise_sessions(archive, inventory)
    listed = with_aliases(inventory.refs, archive.aliases)
    ready = {key: ref for key, ref in with_aliases(chosen, archive.aliases).items() if key not in archive.removed}
    states = {key: state for key, state in archive.states.items() if key not in archive.removed}
    searched, outdated = _searched_stores(archive, inventory), _outdated(archive, settings_hash)
    marked = {key for key in states if archive.entries[key]["gone"]}
    left = {key for key, state in states.items() if state.origin in searched} - listed.keys() - marked
    came_back = {key for key in marked & ready.keys() if not ready[key].head.gone}
    due = left | came_back | (outdated & states.keys())

    # A session that is unrelated to any that is listed or due cannot change.
    ids = {ref.head.id for ref in listed.values()} | {archive.entries[key]["id"] for key in due}
    ids |= {ref.head.parent or "" for ref in listed.values()} | {e["parent"] for e in archive.entries.values()}
    unlisted = [key for key, e in archive.entries.items() if (e["parent"] or e["id"] in ids) and key not in listed]
    family_of = families([*listed.values(), *map(archive.ref, unlisted)])
    candidates = {id(family_of[key]): family_of[key] for key in sorted({*ready, *due})}.values()
    left_out = [ref for family in candidates for ref in family if ref.key not in ready]
    prepared = ready | {ref.key: ref for ref in prepare(inventory, left_out)}

    def job_of(member: SessionRef, fingerprints: dict[str, str]) -> Job:
        key = member.key
        copies = sorted(prepared[key].copies if key in prepared else (), key=is_firsthand, reverse=True)
        ref, stores = SessionRef(key, member.head, copies), list(map(_store_key, copies))
        job = Job(ref, key in ready, stores, fingerprints, ref.size, key in archive.removed)
        if state := states.get(key):
            job.state, job.gone, job.intact = state, key in left, key not in outdated
            job.sidecars = {number: archive.sums.get(name, "") for number, name in state.files("jsonl").items()}
            job.size += file_stamp(archive.root / name for name in state.all_files)[1]
        return job

    changed = []
    for family in candidates:
        # A relative that the build leaves out may later log a password, so a change in it counts too.
        relatives = sorted(copy.fingerprint for ref in family if ref.key not in ready for copy in ref.copies)
        now = {ref.key: _fingerprints(ready[ref.key], relatives, owner) for ref in family if ref.key in ready}
        differs = any(key not in states or not each.items() <= states[key].copies.items() for key, each in now.items())
        if differs or any(ref.key in due for ref in family):
            changed.append([job_of(ref, now.get(ref.key, {})) for ref in family])
    is_current = archive.settings_hash == settings_hash and (archive.root / INDEX_FILE).exists()
    exposed = (ref for jobs in changed for ref in at_risk([job.ref for job in jobs]))
    warnings = missing_relative_warnings([ref for ref in exposed if ref.key in ready])
    return Plan(changed, warnings, idle=is_current and not changed and not archive.unsaved)


def _fingerprints(ref: SessionRef, relatives: list[str], owner: str) -> dict[str, str]:
    found = {"relatives": digest(ascii(relatives).encode())[:16]} if relatives else {}
    for copy in ref.copies:
        store = _store_key(copy)
        found[store] = found[store] + NEXT_COPY + copy.fingerprint if store in found else copy.fingerprint
        found |= {f"{store} owner": owner} if owner else {}
    return found


def _outdated(archive: Archive, settings_hash: str | None) -> set[str]:
    """The sessions that were made with other settings, or lack a file or their search text."""
    missing = archive.sums.keys() - archive.files_in("sessions") - archive.files_in("search")
    searchable = {key for each in archive.segments if missing.isdisjoint(each.files.values()) for key in each.keys}
    lacks_files = any(name.startswith("sessions/") for name in missing)
    return {
        key
        for key, state in archive.states.items()
        if state.settings_hash != settings_hash
        or key not in searchable
        or (lacks_files and not missing.isdisjoint(state.all_files))
    }


def _searched_stores(archive: Archive, inventory: Inventory) -> set[str]:
    """The stores that were listed in full, or have vanished from a place. The archive notes each place's stores."""
    searched = set()
    for search in inventory.searches:
        place, found = path_key(search.place.path), {path_key(store.path) for store in search.stores}
        known = archive.places.get(place, [])
        searched |= found if search.errors else {*found, *known}
        if not found.issubset(known):
            archive.places[place], archive.unsaved = sorted({*found, *known}), True
    return searched - {path_key(store.path) for store in inventory.damaged + inventory.abridged}
