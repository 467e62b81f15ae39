"""Loading many sessions, and keeping only a small result from each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from ..model import Session
from ..redact import Redaction
from .families import families
from .inventory import Inventory, SessionRef, prepare
from .load import Loaded, load, mask_again

T = TypeVar("T")


def examine(
    inventory: Inventory, refs: list[SessionRef], redaction: Redaction, work: Callable[[Loaded], T]
) -> Iterator[tuple[SessionRef, T]]:
    """The result of `work` for each session that can be read, in the order of `refs`. Each family is loaded once."""
    family_of, wanted = families(inventory.refs), {ref.key for ref in refs}
    needed = {member.key: member for ref in refs for member in family_of[ref.key]}
    ready = {ref.key: ref for ref in prepare(inventory, list(needed.values()))}
    results: dict[str, T] = {}
    for ref in refs:
        if ref.key in ready:
            family = [ready.pop(each.key) for each in family_of[ref.key] if each.key in ready]
            for member in load(family, redaction, wanted):
                inventory.errors += member.problems.values()
                if member.copies:
                    results[member.ref.key] = work(member)
        if ref.key in results:
            yield ref, results.pop(ref.key)


def load_heads(inventory: Inventory, refs: list[SessionRef], redaction: Redaction) -> list[Session]:
    """The sessions without their messages. One that cannot be read is still listed, and its problem is a warning."""
    reading = replace(inventory, errors=inventory.warnings)
    heads = {ref.key: head for ref, head in examine(reading, refs, redaction, _head)}
    return [heads.get(ref.key) or unread_head(ref, redaction) for ref in refs]


def unread_head(ref: SessionRef, redaction: Redaction) -> Session:
    """Has no title or folder, since only the messages can show whether those contain a secret."""
    listed = ref.head
    head = Session(listed.id, listed.source, listed.started, kind=listed.kind, parent=listed.parent, key=ref.key)
    mask_again([head], redaction)
    return head


def head_of(session: Session) -> Session:
    return replace(session, messages=[], raw=[], files=[])


def _head(member: Loaded) -> Session:
    return head_of(member.session)
