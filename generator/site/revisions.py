"""Deciding which copy of a session is current, and what of the others must be kept beside it."""

from dataclasses import dataclass
from typing import NamedTuple

from ..analysis.evidence import is_damaged
from ..analysis.history import fullest, insertions, losses, same_reading
from ..analysis.superseded import keep_superseded
from ..model import Loss, Revision, Session


@dataclass(slots=True)
class Copy:
    session: Session
    store: str
    firsthand: bool = False  # from the agent's own store, and not from a sidecar
    whole: bool = True  # its store could be read in full


class Reconciled(NamedTuple):
    current: Copy
    revisions: list[Session]
    rewritten: bool  # the site's state, or a copy that it had not seen, has lost evidence


def reconcile(fresh: list[Copy], archived: list[Session], origin: str) -> Reconciled:
    """`archived` is the site's current state, if it has one, and its revisions.

    Every other copy either becomes a revision, or leaves what it alone holds in `superseded` of one that stays.
    """
    former = next((session for session in archived if not session.revision), None)
    current = _current(fresh, archived, former, origin)
    best = current.session
    revisions = {session.revision: session for session in archived if session.revision and session is not best}
    best.revision, best.revisions = 0, []

    restored = [number for number, session in revisions.items() if not _rewrites(session, best)]
    for number in restored:
        _absorb(revisions.pop(number), best)
    rewritten = False
    for other in (former, *(copy.session for copy in fresh)):
        if other is None or other is best:
            continue
        if losses(other, best) or (other is former and not restored and _rewrites(other, best)):
            known = len(revisions)
            _keep_revision(other, revisions, may_extend=other is not former)
            rewritten |= other is former or (bool(former) and len(revisions) > known)
            best.superseded = best.superseded or list(other.superseded)
        elif other is former or other.superseded:
            _absorb(other, best)
    for number, session in sorted(revisions.items()):
        session.revision, session.revisions, session.gone = number, [], False
        best.revisions.append(Revision(number, _rewrites(session, best)))
    return Reconciled(current, [revisions[kept.number] for kept in best.revisions], rewritten)


def _current(fresh: list[Copy], archived: list[Session], former: Session | None, origin: str) -> Copy:
    offers = sorted((copy for copy in fresh if not copy.session.revision), key=lambda copy: copy.store != origin)
    if former:
        for copy in offers:
            _carry_over(former, copy.session)
    # Only its own store can take content from a session. A shorter copy elsewhere is older, or damaged.
    if former and not any(copy.store == origin and copy.whole for copy in offers):
        offers.insert(0, Copy(former, origin))
    offers = offers or fresh[:1] or [Copy(archived[0], origin)]
    best = fullest([copy.session for copy in offers], [copy.session for copy in offers if copy.firsthand])
    return next(copy for copy in offers if copy.session is best)


def _rewrites(earlier: Session, later: Session) -> list[Loss]:
    # What a damaged or cut copy lacked was not inserted since.
    partial = earlier.excerpt or any(map(is_damaged, earlier.messages))
    return losses(earlier, later) or ([] if partial else insertions(earlier, later))


def _absorb(dropped: Session, kept: Session) -> None:
    keep_superseded(dropped, kept, numbers=same_reading(dropped, kept))


def _keep_revision(offered: Session, revisions: dict[int, Session], may_extend: bool) -> None:
    for session in revisions.values():
        if not losses(offered, session):
            return _absorb(offered, session)
    for number, session in revisions.items():
        if may_extend and not losses(session, offered):  # a diverged copy that goes on growing stays one revision
            revisions[number] = offered
            return _absorb(session, offered)
    revisions[max(revisions, default=0) + 1] = offered
    return None


def _carry_over(former: Session, session: Session) -> None:
    """Workspace files and prices are kept beside a conversation, and can be cleaned up while that stays."""
    present = {(file.folder, file.name) for file in session.files}
    session.files += [file for file in former.files if (file.folder, file.name) not in present]
    priced = {message.id: message for message in former.messages if message.cost is not None}
    for message in session.messages:
        if message.cost is None and (known := priced.get(message.id)):
            message.cost, message.model, message.call = known.cost, known.model, message.call or known.call
    session.owner = session.owner or former.owner
    if session.cost is None:
        session.cost = former.cost
