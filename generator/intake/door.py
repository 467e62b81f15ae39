"""The one door out: sessions are read and redacted in one step, so no view can see unredacted text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ..analysis.history import fullest
from ..analysis.rounds import message_text
from ..errors import StoreError, TracefolioError, describe
from ..model import MASK_LABEL, Session
from ..redact import Redaction, Redactor, may_hold_learnt_secret
from ..sources.store import Listing
from .shelf import Item, is_firsthand, session_key

_TITLE_CHARACTERS = 120
UNASKED = "A secret that only it names is not masked in its parent or subagents"


class Door:
    """Everything that passes through one door shares one table of masked values and their labels."""

    def __init__(self, redaction: Redaction, known: "Door | None" = None) -> None:
        """`known` holds the secrets of the relatives of what will pass."""
        self._redactor: Redactor = Redactor(redaction, known._redactor if known else None)

    @property
    def has_secrets(self) -> bool:
        return self._redactor.has_secrets

    def read(self, listings: Sequence[Listing]) -> list[Session]:
        """One session for each prepared listing."""
        return self.redact([_load(listing) for listing in listings])

    def read_items(
        self, items: Sequence[Item], optional: Sequence[Item] = (), on_error: Callable[[str], None] = lambda _: None
    ) -> list[Session]:
        """One session for each prepared item, then for each optional one that can be read."""
        sessions = [_load_fullest(item) for item in items]
        for item in optional:
            try:
                sessions.append(_load_fullest(item))
            except StoreError as error:
                on_error(str(error))
        return self.redact(sessions)

    def learn(self, masked: Iterable[tuple[str, str]]) -> None:
        self._redactor.learn(masked)

    def learn_from(self, other: "Door") -> None:
        self._redactor.learn_from(other._redactor)

    def consult(self, relatives: Iterable[Item]) -> list[str]:
        """Reads prepared items, one at a time, only to learn their secrets. Returns what went wrong."""
        redaction, errors = self._redactor.redaction, []
        for listing in (copy for item in relatives for copy in item.copies) if redaction.level != "none" else ():
            other = Door(redaction)
            try:
                other.read([listing])
            except StoreError as error:
                errors.append(f"{error}. {UNASKED}")
            self.learn_from(other)
        return errors

    def text(self, text: str) -> str:
        return self._redactor.text(text)

    def redact(self, sessions: list[Session]) -> list[Session]:
        """Also for sessions that have passed before: it masks what was learnt since, and counts the masks anew."""
        for session in sessions:
            session.title, session.full_title = session.full_title or session.title, ""
        self._redactor.sessions(sessions)
        for session in sessions:
            _cut_title(session)
        return sessions


def read_head(item: Item, redaction: Redaction) -> Session:
    """The session without its messages, which are read only if they could show that its title holds a secret."""
    listing = next(copy for copy in item.copies if copy.head is item.head)
    title = listing.head.full_title or listing.store.title(listing)
    if not title or (redaction.level != "none" and may_hold_learnt_secret(title)):
        try:
            if not listing.fingerprint:
                listing.store.prepare([listing])
            return replace(Door(redaction).read([listing])[0], messages=[])
        except TracefolioError:
            title = ""
    head = replace(listing.head, title=title, full_title="", details=dict(listing.head.details), key=item.key)
    return Door(redaction).redact([head])[0]


def _load_fullest(item: Item) -> Session:
    copies = [_load(copy) for copy in item.copies]
    return fullest(copies, [session for session, copy in zip(copies, item.copies, strict=True) if is_firsthand(copy)])


def _load(listing: Listing) -> Session:
    try:
        session = listing.store.load(listing)
    except Exception as error:  # whatever a reader runs into, it costs this session alone
        raise StoreError(f"{listing.store.path}: session {listing.head.id or '?'}: {describe(error)}") from error
    session.key, session.demo = session_key(listing.head), session.demo or listing.head.demo
    time = session.started
    for message in session.messages:
        time = message.time = message.time or time
    openers = (message_text(m) for m in session.messages if m.entry in ("typed", "brief") and not m.inherited)
    session.title = session.title.strip() or next(filter(str.strip, openers), session.id)
    return session


def _cut_title(session: Session) -> None:
    """Only after redaction: half a secret matches no pattern."""
    whole = session.title or session.id
    session.title = " ".join(whole.split())
    if len(session.title) > _TITLE_CHARACTERS:
        labels = MASK_LABEL.finditer(session.title, 0, 2 * _TITLE_CHARACTERS)
        end = next(
            (label.start() for label in labels if label.start() < _TITLE_CHARACTERS < label.end()), _TITLE_CHARACTERS
        )
        session.title, session.full_title = session.title[:end].rstrip() + "…", whole
