"""Deciding which copy of a session is current, and what of the others must be kept beside it."""

from dataclasses import dataclass
from typing import NamedTuple

from ..model import Loss, Revision, Session
from .evidence import is_cut, is_damaged
from .history import fullest, insertions, losses, same_reader_and_format
from .superseded import keep_superseded


@dataclass(slots=True)
class Copy:
    session: Session
    store: str
    firsthand: bool = False  # read from the agent's own store, and not from a sidecar
    whole: bool = True  # its store could be read in full
    masked_alike: bool = False  # it is firsthand, and the site's copies were masked by the same rules


class Reconciled(NamedTuple):
    current: Copy
    revisions: list[Session]
    rewritten: bool  # the site's state, or a copy that it had not seen, has lost evidence


def reconcile(fresh: list[Copy], archived: list[Session], origin: str) -> Reconciled:
    """`archived` is the site's current state, if it has one, and its revisions.

    Each copy that is not current becomes a revision, or is dropped after its extra values are saved in `superseded`.
    """
    former = next((session for session in archived if not session.revision), None)
    current = _current(fresh, archived, former, origin)
    best = current.session
    revisions = {session.revision: session for session in archived if session.revision and session is not best}
    restored = [number for number, session in revisions.items() if _is_restored(session, current)]
    for number in restored:
        _keep_values_of(revisions.pop(number), best)
    rewritten = False
    for other in (former, *(copy.session for copy in fresh)):
        if other is None or other is best:
            continue
        if other.revision:
            differs = not _is_restored(other, current)
        else:
            # Only the site's own state can show an insertion. Another copy with a gap in its middle is just damaged.
            differs = bool(_rewrites(other, current, may_insert=other is former and not restored))
        if differs:
            known = len(revisions)
            _keep_revision(other, revisions, may_extend=other is not former)
            rewritten |= other is former or (bool(former) and len(revisions) > known and not other.revision)
            best.superseded = best.superseded or list(other.superseded)
        elif other is former or other.superseded:
            _keep_values_of(other, best, current.masked_alike)
    noted = {each.number: each.losses for each in (former or best).revisions}
    best.revision, best.revisions = 0, []
    for number, session in sorted(revisions.items()):
        session.revision, session.revisions, session.gone = number, [], False
        found = _rewrites(session, current) or noted.get(number) or _rewrites(session, current, strictly=True)
        best.revisions.append(Revision(number, found))
    return Reconciled(current, [revisions[kept.number] for kept in best.revisions], rewritten)


def _current(fresh: list[Copy], archived: list[Session], former: Session | None, origin: str) -> Copy:
    candidates = sorted((copy for copy in fresh if not copy.session.revision), key=lambda copy: copy.store != origin)
    if former:
        for copy in candidates:
            _carry_over(former, copy.session)
    # Content counts as deleted only if the session's own store lacks it. Another short copy is older or damaged.
    if former and not any(copy.store == origin and copy.whole for copy in candidates):
        candidates.insert(0, Copy(former, origin))
    candidates = candidates or fresh[:1] or [Copy(archived[0], origin)]
    best = fullest([copy.session for copy in candidates], [copy.session for copy in candidates if copy.firsthand])
    return next(copy for copy in candidates if copy.session is best)


def _rewrites(earlier: Session, later: Copy, strictly: bool = False, may_insert: bool = True) -> list[Loss]:
    if (lost := losses(earlier, later.session, later.masked_alike, strictly)) or not may_insert:
        return lost
    was_whole = not is_cut(earlier) and not any(map(is_damaged, earlier.messages))
    return insertions(earlier, later.session) if was_whole else []


def _is_restored(revision: Session, current: Copy) -> bool:
    """Whether the store has all of a revision again, by an exact comparison."""
    return same_reader_and_format(revision, current.session) and not _rewrites(revision, current, strictly=True)


def _keep_values_of(dropped: Session, kept: Session, masked_alike: bool = False) -> None:
    keep_superseded(dropped, kept, same_reader_and_format(dropped, kept), masked_alike)


def _keep_revision(candidate: Session, revisions: dict[int, Session], may_extend: bool) -> None:
    for session in revisions.values():
        if not losses(candidate, session):
            return _keep_values_of(candidate, session)
    for number, session in revisions.items():
        if may_extend and not losses(session, candidate):  # a diverged copy that goes on growing stays one revision
            revisions[number] = candidate
            return _keep_values_of(session, candidate)
    revisions[max(revisions, default=0) + 1] = candidate
    return None


def _carry_over(former: Session, session: Session) -> None:
    """Copies workspace files, costs and the owner from the former state, since a store may clean up the first two."""
    present = {(file.folder, file.name) for file in session.files}
    session.files += [file for file in former.files if (file.folder, file.name) not in present]
    priced = {message.id: message for message in former.messages if message.cost is not None}
    for message in session.messages:
        if message.cost is None and (known := priced.get(message.id)):
            message.cost, message.model, message.call = known.cost, known.model, message.call or known.call
    session.owner = session.owner or former.owner
    if session.cost is None:
        session.cost = former.cost
