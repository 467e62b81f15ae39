"""Recognising a session whose start time has changed, as when the first lines of its log are deleted.

A key is made from a session's id and start. A new key with a known id is the same session if they share a message.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ..analysis.signatures import SessionsWithOneId, message_digests, opening_times
from ..checksums import digest
from ..errors import SiteError
from ..intake.families import name_of, subagents_of
from ..intake.inventory import Inventory, SessionRef, prepare, session_key
from ..model import RedactionLevel, Session
from ..redact import Redaction
from ..sources.values import as_time
from .archive import Archive, MergedRules, Tombstone, is_site, read_archive


def with_aliases(refs: Iterable[SessionRef], aliases: Mapping[str, str]) -> dict[str, SessionRef]:
    """The refs by their keys in the site. Refs that are aliases of one session are merged."""
    merged: dict[str, SessionRef] = {}
    for ref in refs:
        key = aliases.get(ref.key, ref.key)
        merged[key] = SessionRef(key, ref.head, merged[key].copies + ref.copies if key in merged else ref.copies)
    return merged


def tombstone(ref: SessionRef) -> Tombstone:
    """What a site keeps of a removed session, to recognise it and its subagents. The ref must be prepared."""
    return Tombstone(_name_digest(ref.head), " ".join(sorted(message_digests(copies_of(ref)))))


def recognise_sessions(archive: Archive, inventory: Inventory) -> None:
    """Adds to the archive's aliases and removals."""
    before = dict(archive.aliases), dict(archive.removed), dict(archive.merged_rules)
    _merge_sites(archive, inventory)
    known = archive.states.keys() | archive.aliases.keys() | archive.removed.keys()
    new = [ref for ref in reversed(inventory.refs) if ref.key not in known]
    if key_only := {key for key, removal in archive.removed.items() if removal == Tombstone()}:
        # Release 0.1.0 kept only a removed session's key, and may have made it from another of its first times.
        for ref in prepare(inventory, [ref for ref in inventory.refs if ref.key in key_only or ref.key not in known]):
            starts = map(as_time, opening_times(copies_of(ref, "none")))
            for key in key_only & {ref.key, *(session_key(replace(ref.head, started=start)) for start in starts)}:
                archive.removed[key], archive.aliases[ref.key] = tombstone(ref), key
    if new := [ref for ref in new if ref.key not in archive.aliases]:
        _find_aliases(archive, inventory, new)
        _remove_late_subagents(archive, inventory, [ref for ref in new if ref.key not in archive.aliases])
    archive.unsaved |= before != (archive.aliases, archive.removed, archive.merged_rules)


def _merge_sites(archive: Archive, inventory: Inventory) -> None:
    """Copies the removals and the redaction rules of each site that is being merged into this one."""
    for store in (store for store in inventory.stores if is_site(store.path) and not archive.demo):
        with suppress(SiteError):  # reading its sessions will say what is wrong
            site = read_archive(store.path)
            own = MergedRules(site.settings.get("rule_digests"), sorted(site.entries))
            for name, rules in (site.merged_rules | {site.settings.get("rules") or "": own}).items():
                keys = archive.merged_rules.get(name, rules).keys + rules.keys
                archive.merged_rules |= {name: MergedRules(rules.digests, sorted(set(keys)))} if name else {}
            removals = site.removed
            archive.removed = {
                archive.aliases.get(key, key): removal for key, removal in removals.items()
            } | archive.removed
    if removed := [archive.ref(key) for key in archive.states.keys() & archive.removed.keys()]:
        for ref in subagents_of(removed, map(archive.ref, archive.states)):
            archive.removed[ref.key] = tombstone(archive.ref(ref.key, with_sidecar=True))


def _find_aliases(archive: Archive, inventory: Inventory, new: list[SessionRef]) -> None:
    known: defaultdict[str, SessionsWithOneId] = defaultdict(SessionsWithOneId)
    for key, removal in archive.removed.items():
        known[removal.name].add(key, set(removal.messages.split()))
    ids = {ref.head.id for ref in new}
    kept = [archive.ref(key, with_sidecar=True) for key, entry in archive.entries.items() if entry["id"] in ids]
    # Only a session that shares its id with another is loaded.
    counts = Counter(name_of(ref.head) for ref in (*kept, *new))
    shared = (
        ref for ref in (*kept, *new) if counts[name_of(ref.head)] > 1 or (known and _name_digest(ref.head) in known)
    )
    for ref in prepare(inventory, list(shared)):
        namesakes, digests = known[_name_digest(ref.head)], message_digests(copies_of(ref))
        if ref.key not in archive.entries and (same := namesakes.find(digests)):
            archive.aliases[ref.key] = same
        else:
            namesakes.add(ref.key, digests)


def _remove_late_subagents(archive: Archive, inventory: Inventory, new: list[SessionRef]) -> None:
    if not archive.removed:
        return
    staying = (ref for ref in inventory.refs if archive.aliases.get(ref.key, ref.key) not in archive.removed)
    names = {removal.name for removal in archive.removed.values()} - {_name_digest(ref.head) for ref in staying}
    late = [ref for ref in new if ref.head.kind == "subagent" and _name_digest(ref.head, ref.head.parent) in names]
    for ref in (*late, *subagents_of(late, new)):
        archive.removed[ref.key] = Tombstone(_name_digest(ref.head))


def _name_digest(head: Session, session_id: str | None = None) -> str:
    return digest(ascii(name_of(head, session_id)).encode())[:16]


def copies_of(ref: SessionRef, level: RedactionLevel = "all") -> list[Session]:
    from ..intake.load import load

    return [copy for member in load([ref], Redaction(level), {ref.key}) for copy in member.copies.values()]
