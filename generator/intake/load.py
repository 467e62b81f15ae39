"""The only way to a session's text: read its whole family, find the secrets, and then mask."""

import pickle
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from tempfile import SpooledTemporaryFile

from ..analysis.history import fullest, hidden_values
from ..analysis.titles import give_title, move_placeholder_title_to_raw
from ..errors import StoreError, describe
from ..model import Session
from ..redact import Redaction
from ..redact.known import KnownSecrets
from ..redact.masker import mask_text
from ..redact.sessions import Scan, find_secrets, mask
from ..release import code_digest
from ..sources.store import Listing, LogEvent
from .families import UNMASKED_RISK, orphans
from .inventory import SessionRef, is_firsthand
from .undecoded import learn_from_undecoded

_BYTES_IN_MEMORY = 16 << 20  # of logs; any further members of a family go to a temporary file


@dataclass(slots=True)
class Loaded:
    """One member of a family, masked."""

    ref: SessionRef
    redaction: Redaction
    secrets: KnownSecrets  # of the whole family
    parentless: bool
    has_relatives: bool
    copies: dict[int, Session] = field(default_factory=dict)  # by position in `ref.copies`; none unless it was wanted
    problems: dict[int, str] = field(default_factory=dict)  # of the copies that could not be read

    @property
    def session(self) -> Session:
        """The copy that holds the most."""
        firsthand = [copy for position, copy in self.copies.items() if is_firsthand(self.ref.copies[position])]
        return fullest(list(self.copies.values()), firsthand)

    def mask_text(self, text: str) -> str:
        return mask_text(text, self.redaction, self.secrets)


def load(family: Sequence[SessionRef], redaction: Redaction, wanted: Collection[str]) -> Iterator[Loaded]:
    """Parses each prepared member once. One whose key is not `wanted` is read only for its secrets and problems."""
    members, size = _members(family, redaction, wanted), 0
    waiting: deque[dict[int, Scan] | None] = deque()
    with SpooledTemporaryFile(1) as overflow:  # no file is made until something is written
        for member in members:
            scans = {at: _scan([copy], redaction, member.secrets) for at, copy in _read_copies(member).items()}
            waiting.append(scans if member.ref.key in wanted else {})
            if waiting[-1] and (size := size + member.ref.size) > _BYTES_IN_MEMORY and member is not members[-1]:
                with suppress(RecursionError):  # data that is nested too deeply to be written stays in memory
                    overflow.write(pickle.dumps(scans, pickle.HIGHEST_PROTOCOL))
                    waiting[-1] = None
            del scans
        overflow.seek(0)
        for member in members:
            kept = waiting.popleft()
            yield _masked(member, pickle.load(overflow) if kept is None else kept)


def load_together(
    family: Sequence[SessionRef], redaction: Redaction, wanted: Collection[str], beside: Sequence[Session]
) -> list[Loaded]:
    """Like `load`, for one page: keeps each wanted member's fullest copy, and numbers masks across them in order.

    `beside` are sessions from no store, such as the sender's notes. They are masked in place, with the same numbers.
    """
    members = {member.ref.key: member for member in _members(family, redaction, wanted)}
    for key, member in members.items():
        copies = member.copies = _read_copies(member)
        best = member.session if copies and key in wanted else None
        member.copies = {at: copies.pop(at) for at in list(copies) if copies[at] is best}
        while copies:
            _scan([copies.popitem()[1]], redaction, member.secrets)
    shown = [copy for key in wanted if key in members for copy in members[key].copies.values()]
    secrets = next((member.secrets for member in members.values()), KnownSecrets())
    _mask(_scan([*shown, *beside], redaction, secrets), secrets)
    return [_masked(member, {}) for member in members.values()]


def _members(family: Sequence[SessionRef], redaction: Redaction, wanted: Collection[str]) -> list[Loaded]:
    """Sorted by size, so that the largest member never has to be written to the temporary file."""
    secrets, parentless = KnownSecrets(), {ref.key for ref in orphans(family)}
    refs = sorted((ref for ref in family if redaction.level != "none" or ref.key in wanted), key=lambda ref: ref.size)
    return [Loaded(ref, redaction, secrets, ref.key in parentless, len(family) > 1) for ref in refs]


def mask_again(sessions: Sequence[Session], redaction: Redaction) -> None:
    """Masks sessions that were edited after loading, recounts their masks and shortens their titles."""
    _mask(_scan(sessions, redaction, KnownSecrets()), None)


def load_events(
    family: Sequence[SessionRef], ref: SessionRef, redaction: Redaction
) -> tuple[Session, list[LogEvent] | None]:
    """A session, and its records in log order with their types masked. None if no copy of it keeps such an order."""
    (member,) = (each for each in load(family, redaction, [ref.key]) if each.ref.key == ref.key)
    if not member.copies:
        raise StoreError(next(iter(member.problems.values())))
    best = member.session
    for position, session in sorted(member.copies.items(), key=lambda pair: pair[1] is not best):
        listing = member.ref.copies[position]
        if (events := listing.store.events(listing)) is not None:
            types = {kind: member.mask_text(kind) for kind in {event.type for event in events}}
            return session, [event._replace(type=types[event.type]) for event in events]
    return best, None


def _read_copies(member: Loaded) -> dict[int, Session]:
    copies = {}
    for position, listing in enumerate(member.ref.copies):
        try:
            copies[position] = session = _read(listing, member.ref.key)
            learn_from_undecoded(session, member.redaction, member.secrets)
            if is_firsthand(listing):
                move_placeholder_title_to_raw(session)
                session.parent_absent = member.parentless and session.kind == "fork"
                session.reader = code_digest("intake", "model", "redact", "sources")
        except Exception as error:  # a failure in one copy must not stop the others
            problem = f"{listing.store.path}: session {listing.head.id or '?'}: {describe(error)}"
            at_risk = member.has_relatives and member.redaction.level != "none" and is_firsthand(listing)
            member.problems[position] = f"{problem}. {UNMASKED_RISK}" if at_risk else problem
    # What a sidecar masks stays masked, even if the line or the relative that named the value is gone.
    for sidecar in (copy for copy in copies.values() if copy.masked):
        for other in (copy for copy in copies.values() if copy is not sidecar and not copy.revision):
            member.secrets.learn_hidden(hidden_values(sidecar, other), member.redaction.level)
    return copies


def _read(listing: Listing, key: str) -> Session:
    session = listing.store.load(listing)
    session.key, session.demo = key, session.demo or listing.head.demo
    time = session.started
    for message in session.messages:
        time = message.time = message.time or time
    return session


def _scan(sessions: Sequence[Session], redaction: Redaction, secrets: KnownSecrets) -> Scan:
    for session in sessions:
        session.title, session.full_title = session.full_title or session.title, ""
    scan = find_secrets(sessions, redaction)
    secrets.update(scan.secrets)
    return scan


def _mask(scan: Scan, secrets: KnownSecrets | None) -> None:
    mask(scan, secrets)
    for session in scan.sessions:
        give_title(session)


def _masked(member: Loaded, scans: dict[int, Scan]) -> Loaded:
    """Returns a new object, so that its sessions are freed as soon as the caller is done with them."""
    copies = member.copies | {at: scan.sessions[0] for at, scan in scans.items()}
    while scans:
        _mask(scans.popitem()[1], member.secrets)
    return replace(member, copies=copies, problems={at: member.mask_text(text) for at, text in member.problems.items()})
