"""The only way to a session's text: read its whole family, find the secrets, and then mask."""

import pickle
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

from ..analysis.history import fullest, hidden_values
from ..analysis.titles import is_real_title, title_of
from ..errors import StoreError, describe
from ..model import MASK_LABEL, Session
from ..redact import Redaction, may_hold_learnt_secret
from ..redact.known import KnownSecrets
from ..redact.masker import mask_text
from ..redact.sessions import Scan, find_secrets, mask
from ..release import code_digest
from ..sources.store import Listing, LogEvent
from .families import families, orphans
from .inventory import Inventory, SessionRef, is_firsthand, prepare
from .undecoded import learn_from_undecoded

_TITLE_CHARACTERS = 120
_NO_TYPO = 30  # characters; a shorter prompt is a title only if it led to work
_BYTES_IN_MEMORY = 16 << 20  # of logs; the rest of a family waits in a temporary file


@dataclass(slots=True)
class Loaded:
    """One member of a family, masked."""

    ref: SessionRef
    redaction: Redaction
    secrets: KnownSecrets  # of the whole family
    copies: dict[int, Session] = field(default_factory=dict)  # by position in `ref.copies`; none unless it was wanted
    problems: dict[int, str] = field(default_factory=dict)  # of the copies that could not be read

    @property
    def session(self) -> Session:
        """The copy that holds the most."""
        firsthand = [copy for position, copy in self.copies.items() if is_firsthand(self.ref.copies[position])]
        return fullest(list(self.copies.values()), firsthand)

    def mask_text(self, text: str) -> str:
        return mask_text(text, self.redaction, self.secrets)


def load(
    family: Sequence[SessionRef],
    redaction: Redaction,
    wanted: Collection[str],
    one_page: bool = False,
    beside: Sequence[Session] = (),
) -> Iterator[Loaded]:
    """Each prepared member, parsed once. Those whose keys are not `wanted` give only their secrets and problems.

    With `one_page`, the wanted members share one table of labels, numbered in the order of `wanted`.
    So do the sessions `beside` them, which come from no store and are masked in place.
    """
    secrets = KnownSecrets()
    members = [Loaded(ref, redaction, secrets) for ref in family if redaction.level != "none" or ref.key in wanted]
    # The largest member comes last, so it never has to be written to the temporary file.
    members.sort(key=lambda member: member.ref.size)
    parentless = {ref.key for ref in orphans(family)}
    waiting: list[dict[int, Scan] | None] = []
    with ExitStack() as stack:
        overflow, size = None, 0
        for member in members:
            copies = _read_copies(member, member.ref.key in parentless)
            if one_page and copies and member.ref.key in wanted:
                member.copies = copies
                best = member.session
                member.copies = {
                    position: copies.pop(position) for position in list(copies) if copies[position] is best
                }
            scans = {position: _scan([copy], redaction, secrets) for position, copy in copies.items()}
            waiting.append(scans if member.ref.key in wanted and not one_page else {})
            if waiting[-1] and (size := size + member.ref.size) > _BYTES_IN_MEMORY and member is not members[-1]:
                overflow = overflow or stack.enter_context(TemporaryFile())
                with suppress(RecursionError):  # data that is nested too deeply to be written stays in memory
                    overflow.write(pickle.dumps(scans, pickle.HIGHEST_PROTOCOL))
                    waiting[-1] = None
            del copies, scans
        if one_page:
            by_key = {member.ref.key: member.copies.values() for member in members}
            copies_wanted = [copy for key in wanted for copy in by_key.get(key, ())]
            _mask(_scan([*copies_wanted, *beside], redaction, secrets), secrets)
        if overflow:
            overflow.seek(0)
        waiting.reverse()
        for member in members:
            yield _finished(member, waiting.pop(), overflow)


def mask_again(sessions: Sequence[Session], redaction: Redaction) -> None:
    """For loaded sessions that were edited since: counts their masks and cuts their titles anew."""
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


def load_heads(inventory: Inventory, refs: list[SessionRef], redaction: Redaction) -> list[Session]:
    """The sessions without their messages. A family is read only if it could show that a title holds a secret."""
    heads = {}
    for ref in refs:
        listing = next((copy for copy in ref.copies if copy.head is ref.head), ref.copies[0])
        title = listing.head.full_title or _listed_title(listing)
        heads[ref.key] = replace(listing.head, title=title, full_title="", details=dict(ref.head.details), key=ref.key)
    unsure = {key for key, head in heads.items() if _needs_messages(head, redaction)}
    family_of = families(inventory.refs) if unsure else {}
    for key in unsure:
        heads[key].title = ""  # a title that cannot be checked is not shown
    for head in heads.values():
        mask_again([head], redaction)
    needed = {id(family_of[key]): family_of[key] for key in unsure}.values()
    ready = {ref.key: ref for ref in prepare(replace(inventory, errors=[]), list(chain.from_iterable(needed)))}
    for family in needed:
        for member in load([ready[ref.key] for ref in family if ref.key in ready], redaction, unsure):
            if member.copies:
                heads[member.ref.key] = replace(member.session, messages=[], raw=[], files=[])
    return list(heads.values())


def _listed_title(listing: Listing) -> str:
    """The title that loading would give, if the start of the log is enough to tell."""
    if is_real_title(title := listing.store.title(listing)):
        return title
    with suppress(OSError, StoreError):  # loading it will say what is wrong
        first = next(filter(is_real_title, listing.store.first_prompts(listing, 1) or ()), "")
        return first if len(first) >= _NO_TYPO else ""
    return ""


def _needs_messages(head: Session, redaction: Redaction) -> bool:
    """What a parent hands on may hold a passphrase, which looks like any other words."""
    may_leak = head.kind in ("subagent", "fork") or may_hold_learnt_secret(head.title)
    return not is_real_title(head.title) or (redaction.level != "none" and may_leak)


def _read_copies(member: Loaded, parentless: bool) -> dict[int, Session]:
    copies = {}
    for position, listing in enumerate(member.ref.copies):
        try:
            copies[position] = session = _read(listing, member.ref.key)
            learn_from_undecoded(session, member.redaction, member.secrets)
            if is_firsthand(listing):
                _set_aside_empty_title(session)
                session.parent_absent = parentless and session.kind == "fork"
                session.reader = code_digest("intake", "model", "redact", "sources")
        except Exception as error:  # whatever a reader runs into, it costs this copy alone
            member.problems[position] = f"{listing.store.path}: session {listing.head.id or '?'}: {describe(error)}"
    # What a sidecar masks stays masked, even if the line or the relative that named the value is gone.
    for sidecar in (copy for copy in copies.values() if copy.masked):
        for other in (copy for copy in copies.values() if copy is not sidecar and not copy.revision):
            member.secrets.learn_hidden(hidden_values(sidecar, other), member.redaction.level)
    return copies


def _set_aside_empty_title(session: Session) -> None:
    """A greeting or a placeholder says nothing, so the first request will be the title, if there is one."""
    if session.title and (session.title == session.id or not is_real_title(session.title)):
        title, session.title = session.title, ""
        if title_of(session) == session.id:
            session.title = title
        else:
            session.raw.append({"title": title})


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
        _give_title(session)


def _finished(member: Loaded, scans: dict[int, Scan] | None, overflow: IO[bytes] | None) -> Loaded:
    """A new object, so that its sessions are freed as soon as the caller is done with them."""
    if scans is None and overflow:
        scans = pickle.load(overflow)
    copies = dict(member.copies)
    for position, scan in (scans or {}).items():
        _mask(scan, member.secrets)
        (copies[position],) = scan.sessions
    problems = {position: member.mask_text(problem) for position, problem in member.problems.items()}
    return replace(member, copies=copies, problems=problems)


def _give_title(session: Session) -> None:
    """A title is cut only after masking, since half of a secret matches no rule."""
    whole = session.title if session.title.strip() else title_of(session)
    session.title = " ".join(whole.split())
    if len(session.title) > _TITLE_CHARACTERS:
        labels = MASK_LABEL.finditer(session.title, 0, 2 * _TITLE_CHARACTERS)
        end = next(
            (label.start() for label in labels if label.start() < _TITLE_CHARACTERS < label.end()), _TITLE_CHARACTERS
        )
        session.title, session.full_title = session.title[:end].rstrip() + "…", whole
