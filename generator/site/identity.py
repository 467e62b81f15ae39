"""Knowing a session again after its start has moved, as when the first lines of its log are deleted.

A key is made from a session's id and start. A new key with a known id is the same session if they share a message.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..analysis.rounds import message_text
from ..checksums import digest
from ..intake.families import name_of, subagents_of
from ..intake.inventory import Inventory, SessionRef, prepare
from ..model import Message, Session, ToolCall
from ..redact import Redaction
from .archive import Archive, Tombstone

_STREAM = "stream"


def with_aliases(refs: Iterable[SessionRef], aliases: Mapping[str, str]) -> dict[str, SessionRef]:
    """By the keys under which the site knows them."""
    merged: dict[str, SessionRef] = {}
    for ref in refs:
        key = aliases.get(ref.key, ref.key)
        merged[key] = SessionRef(key, ref.head, merged[key].copies + ref.copies if key in merged else ref.copies)
    return merged


def tombstone(ref: SessionRef) -> Tombstone:
    """What a site keeps of a removed session, to know it and its subagents by. The ref must be prepared."""
    return Tombstone(_name_digest(ref.head), " ".join(sorted(_message_digests(ref))))


def recognise_sessions(archive: Archive, inventory: Inventory) -> bool:
    """Adds to the archive's aliases and removals, and returns whether there was anything to add."""
    before = dict(archive.aliases), dict(archive.removed)
    for ref in prepare(inventory, [ref for ref in inventory.refs if archive.removed.get(ref.key) == Tombstone()]):
        archive.removed[ref.key] = tombstone(ref)  # format 1 kept only the key
    known = archive.states.keys() | archive.aliases.keys() | archive.removed.keys()
    if new := [ref for ref in reversed(inventory.refs) if ref.key not in known]:
        _find_aliases(archive, inventory, new)
        _remove_late_subagents(archive, inventory, [ref for ref in new if ref.key not in archive.aliases])
    return before != (archive.aliases, archive.removed)


def _find_aliases(archive: Archive, inventory: Inventory, new: list[SessionRef]) -> None:
    ids, removed = {ref.head.id for ref in new}, defaultdict(list)
    for key, stone in archive.removed.items():
        removed[stone.name].append((key, set(stone.messages.split())))
    earlier: defaultdict[tuple[str, str], list[SessionRef]] = defaultdict(list)
    for ref in (archive.ref(key, with_sidecar=True) for key, entry in archive.entries.items() if entry["id"] in ids):
        earlier[name_of(ref.head)].append(ref)
    for ref in new:
        rivals = [(each.key, _message_digests(each)) for each in prepare(inventory, earlier[name_of(ref.head)])]
        rivals += removed.get(_name_digest(ref.head), ()) if removed else ()
        own = set().union(*map(_message_digests, prepare(inventory, [ref]))) if rivals else set()
        if same := next((key for key, messages in rivals if _are_one_session(own, messages)), None):
            archive.aliases[ref.key] = same
        else:
            earlier[name_of(ref.head)].append(ref)


def _are_one_session(these: set[str], those: set[str]) -> bool:
    """A CI stream may have no times in common with the agent's own log, so there the id has to do."""
    return bool((these & those) - {_STREAM}) or _STREAM in these ^ those


def _remove_late_subagents(archive: Archive, inventory: Inventory, new: list[SessionRef]) -> None:
    if not archive.removed:
        return
    staying = (ref for ref in inventory.refs if archive.aliases.get(ref.key, ref.key) not in archive.removed)
    names = {stone.name for stone in archive.removed.values()} - {_name_digest(ref.head) for ref in staying}
    late = [ref for ref in new if ref.head.kind == "subagent" and _name_digest(ref.head, ref.head.parent) in names]
    for ref in (*late, *subagents_of(late, new)):
        archive.removed[ref.key] = Tombstone(_name_digest(ref.head))


def _name_digest(head: Session, session_id: str | None = None) -> str:
    return digest(ascii(name_of(head, session_id)).encode())[:16]


def _message_digests(ref: SessionRef) -> set[str]:
    """Of each message's time and first words."""
    from ..intake.load import load

    copies = [copy for member in load([ref], Redaction(), {ref.key}) for copy in member.copies.values()]
    forms = {copy.details.get("format version", "") for copy in copies} & {_STREAM}
    signs = ((message.time, _opening(message)) for copy in copies for message in copy.messages)
    return forms | {digest(ascii(sign).encode())[:10] for sign in signs if all(sign)}


def _opening(message: Message) -> str:
    """It stops at any mask, since another release may mask more or less."""
    calls = (part.name + part.subject for part in message.parts if isinstance(part, ToolCall))
    return (message_text(message) or next(calls, "")).partition("[masked-")[0][:24]
