"""Deciding which copy of a session is current, and which others must be kept beside it."""

from dataclasses import dataclass

from ..analysis.history import Piece, fullest, losses, pieces
from ..model import Revision, Session


@dataclass(slots=True)
class Copy:
    session: Session
    store: str
    firsthand: bool = False  # from the agent's own store, and not from a sidecar
    whole: bool = True  # its store could be read in full


def reconcile(fresh: list[Copy], archived: list[Session], origin: str) -> tuple[Copy, list[Session]]:
    """The current copy and the revisions. `archived` is the site's current state, if it has one, and its revisions."""
    former = next((session for session in archived if not session.revision), None)
    offers = sorted((copy for copy in fresh if not copy.session.revision), key=lambda copy: copy.store != origin)
    if former:
        for copy in offers:
            _carry_over(former, copy.session)
    # Only its own store can take content from a session. A shorter copy elsewhere is older, or damaged.
    if former and not any(copy.store == origin and copy.whole for copy in offers):
        offers.insert(0, Copy(former, origin))
    offers = offers or fresh[:1] or [Copy(archived[0], origin)]
    best = fullest([copy.session for copy in offers], [copy.session for copy in offers if copy.firsthand])
    current = next(copy for copy in offers if copy.session is best)

    revisions = {session.revision: session for session in archived if session.revision and session is not best}
    others = [session for session in (former, *(copy.session for copy in fresh)) if session and session is not best]
    best.revision, best.revisions = 0, []
    if not others and not revisions:
        return current, []

    held = pieces(best)
    contents = {number: pieces(session) for number, session in revisions.items()}
    for other in others:
        offered = pieces(other)
        if losses(offered, held) and (number := _place_for(offered, contents, may_extend=other is not former)):
            revisions[number], contents[number] = other, offered
    for number, session in sorted(revisions.items()):
        session.revision, session.revisions, session.gone = number, [], False
        if lost := losses(contents[number], held):  # else the store has it all again
            best.revisions.append(Revision(number, lost))
    return current, [revisions[kept.number] for kept in best.revisions]


def _carry_over(former: Session, session: Session) -> None:
    """Workspace files and prices are kept beside a conversation, and can be cleaned up while that stays."""
    present = {(file.folder, file.name) for file in session.files}
    session.files += [file for file in former.files if (file.folder, file.name) not in present]
    priced = {message.id: message for message in former.messages if message.cost is not None}
    for message in session.messages:
        if message.cost is None and (known := priced.get(message.id)):
            message.cost, message.model, message.call = known.cost, known.model, message.call or known.call
    if session.cost is None:
        session.cost = former.cost


def _place_for(offered: list[Piece], contents: dict[int, list[Piece]], may_extend: bool) -> int | None:
    """The revision number for some content, or None if a revision holds it already."""
    if any(not losses(offered, content) for content in contents.values()):
        return None
    # A diverged copy that goes on growing stays one revision.
    continued = (number for number, content in contents.items() if may_extend and not losses(content, offered))
    return next(continued, max(contents, default=0) + 1)
