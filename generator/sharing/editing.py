"""Applying the sender's edits, before anything is derived from the session."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..errors import TracefolioError
from ..intake.load import mask_again
from ..model import MASK_LABEL, SenderNote, Session, Sharing
from ..model.relative_records import relative_of
from ..redact import Redaction
from .edits import Edits, parse_rounds
from .excerpt import leave_out
from .images import remove_images
from .places import TOP, PagePlace, anchor_name, numbered, parse_place, places_of


class EditedSessions(NamedTuple):
    sessions: list[Session]
    withheld: list[str]  # the places of injections and notices that may repeat what was left out


def senders_words(edits: Edits) -> Session:
    """The sender's title and notes as a session, so that they are redacted together with the real one."""
    notes = [SenderNote(note.place, _unnumbered(note.text)) for note in edits.notes]
    return Session("", "", title=_unnumbered(edits.title), sharing=Sharing(notes=notes))


def _unnumbered(typed: str) -> str:
    """Turns a pasted "[masked-email-1]" into "[masked-email-0]".

    Otherwise redaction would take number 1 to be in use, and give the real address another number.
    """
    return MASK_LABEL.sub(r"[masked-\1-0]", typed.strip())


def _renumbered(masked: str, typed: str) -> str:
    """Undoes `_unnumbered` after redaction: each label with number 0 is again as the sender typed it."""
    copied = (label[0] for label in MASK_LABEL.finditer(typed))
    return MASK_LABEL.sub(lambda label: next(copied) if label[2] == "0" else label[0], masked)


def apply_edits(sessions: Sequence[Session], edits: Edits, words: Session, redaction: Redaction) -> EditedSessions:
    """Cuts a session and its subagents as `edits` says, and adds the title and notes.

    `words` is the result of `senders_words`, redacted together with `sessions`. `redaction` includes the --mask texts.
    """
    if edits.session not in ("", sessions[0].key):
        raise TracefolioError(f"the edits file was saved for another session than {sessions[0].id}")
    drops = _existing(edits.drop, sessions, "to drop")
    if (0, ()) in drops:
        raise TracefolioError("dropping top would leave nothing to export")
    edited = [replace(each, raw=[item for item in each.raw if relative_of(item) is None]) for each in sessions]
    keeps = _existing(edits.keep, sessions, "to keep")
    withheld: list[PagePlace] = []
    if cuts := bool(edits.rounds or drops or edits.no_images):
        edited, withheld = leave_out(sessions, parse_rounds(edits.rounds) if edits.rounds else (), drops, keeps)
    if edits.no_images:
        remove_images(edited)
    places = _existing([note.place for note in edits.notes], edited, "for a note in what is exported")
    for (number, place), typed, masked in zip(places, edits.notes, _sharing(words).notes, strict=True):
        notes = _sharing(numbered(edited)[number]).notes
        new = SenderNote(anchor_name(0, place), _renumbered(masked.text, typed.text))
        if new.text and new not in notes:
            notes.append(new)
            notes.sort(key=lambda note: note.place != TOP)
    if edits.title.strip():
        edited[0].title, edited[0].full_title = (
            _renumbered(each, edits.title) for each in (words.title, words.full_title)
        )
        _sharing(edited[0]).titled = True
    cuts |= any(relative_of(item) is not None for each in sessions for item in each.raw)
    # Masking again recounts the masks. It also applies a --mask text that holds a label, such as a path copied from
    # `review`, which can match only after the first masking.
    if cuts or words.masked or any(map(MASK_LABEL.search, edits.mask)):
        mask_again(edited, redaction)
    return EditedSessions(edited, [anchor_name(*place) for place in withheld])


def _sharing(session: Session) -> Sharing:
    session.sharing = session.sharing or Sharing()
    return session.sharing


def _existing(names: list[str], sessions: Sequence[Session], purpose: str) -> list[PagePlace]:
    """The parsed places. One that the sessions lack is an error, whose message ends with `purpose`."""
    places = list(map(parse_place, names))
    existing = places_of(sessions) if places else set()
    for place in places:
        if place not in existing:
            raise TracefolioError(f"session {sessions[0].id} has no place {anchor_name(*place)} {purpose}")
    return places
