"""Families: a session with its subagents and forks. They pass text to each other, so they share their secrets."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..model import Session
from ..redact import Redaction
from .inventory import SessionRef, format_of, is_firsthand

SessionName = tuple[str, str]
UNMASKED_RISK = "A secret that only it names is not masked in its parent, subagents or forks"


def name_of(head: Session, session_id: str | None = None) -> SessionName:
    """The format and id by which relatives refer to a session. Different sessions can have the same name."""
    return format_of(head.source), head.id if session_id is None else session_id


def families(refs: Iterable[SessionRef]) -> dict[str, list[SessionRef]]:
    """For each session's key, its family. The members of a family share one list."""
    linked: defaultdict[SessionName, list[SessionName]] = defaultdict(list)
    named: defaultdict[SessionName, list[SessionRef]] = defaultdict(list)
    for ref in refs:
        head = ref.head
        named[name := name_of(head)].append(ref)
        if head.parent:
            linked[name].append(name_of(head, head.parent))
            linked[name_of(head, head.parent)].append(name)
    found = {}
    for first in list(named):
        pending, members = [first], []
        while pending:
            name = pending.pop()
            for ref in named.pop(name, ()):
                members.append(ref)
                found[ref.key] = members
            pending += linked.pop(name, ())
    return found


def subagents_of(roots: Iterable[SessionRef], refs: Iterable[SessionRef]) -> list[SessionRef]:
    """All the subagents below some sessions, at any depth, oldest first."""
    children: defaultdict[SessionName, list[SessionRef]] = defaultdict(list)
    for ref in refs:
        if ref.head.kind == "subagent":
            children[name_of(ref.head, ref.head.parent or "")].append(ref)
    pending = list(roots)
    root_keys = {root.key for root in pending}
    found = []
    while pending:
        below = children.pop(name_of(pending.pop().head), [])
        found += below
        pending += below
    return sorted((ref for ref in found if ref.key not in root_keys), key=lambda ref: ref.head.started)


def orphans(family: Sequence[SessionRef]) -> list[SessionRef]:
    """The subagents and forks whose parent is not in the family."""
    ids = {ref.head.id for ref in family}
    return [ref for ref in family if ref.head.kind in ("subagent", "fork") and ref.head.parent not in ids]


def at_risk(family: Sequence[SessionRef]) -> list[SessionRef]:
    """If a member is in no store, the members in which a secret that only it names stays unmasked.

    A session that comes from sidecars alone is left out, since it was masked when they were written.
    """
    is_whole = all(ref.copies for ref in family) and not orphans(family)
    return [] if is_whole else [ref for ref in family if any(map(is_firsthand, ref.copies))]


def missing_a_relative(
    refs: Sequence[SessionRef], known: Iterable[SessionRef], redaction: Redaction
) -> list[SessionRef]:
    """The refs that are `at_risk`, since their family has a member that is not `known`."""
    family_of = families(known)
    checked = {id(family_of[ref.key]): family_of[ref.key] for ref in refs if redaction.level != "none"}
    keys = {member.key for family in checked.values() for member in at_risk(family)}
    return [ref for ref in refs if ref.key in keys]


def missing_relative_warnings(refs: list[SessionRef]) -> list[str]:
    """The warning for sessions that have a relative in no store, if there are any."""
    if not refs:
        return []
    others = f" and {len(refs) - 1:,} more" if len(refs) > 1 else ""
    return [f"a relative of session {refs[0].safe_name}{others} is in no store (see --db). {UNMASKED_RISK}"]
