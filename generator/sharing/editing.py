"""Applying the sender's edits, before anything is derived from the session."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import TracefolioError
from ..intake.load import mask_again
from ..model import SenderNote, Session, Sharing
from ..model.relative_records import relative_of
from ..redact import Redaction
from .edits import Edits, parse_rounds
from .excerpt import leave_out
from .images import remove_images
from .places import PagePlace, anchor_name, numbered, parse_place, places_of


def apply_edits(sessions: Sequence[Session], edits: Edits, redaction: Redaction) -> list[Session]:
    """`sessions` are a session and its subagents, loaded with `redaction`, which has the texts to mask."""
    if edits.session not in ("", sessions[0].key):
        raise TracefolioError(f"the edits file was saved for another session than {sessions[0].id}")
    drops = _existing(edits.drop, sessions, "to drop")
    if (0, ()) in drops:
        raise TracefolioError("dropping top would leave nothing to export")
    edited = [replace(each, raw=[item for item in each.raw if relative_of(item) is None]) for each in sessions]
    if edits.rounds or drops or edits.no_images:
        edited = leave_out(sessions, parse_rounds(edits.rounds) if edits.rounds else (), drops)
    if edits.no_images:
        remove_images(edited)
    places = _existing([note.place for note in edits.notes], edited, "for a note in what is exported")
    for (number, place), note in zip(places, edits.notes, strict=True):
        notes, new = _sharing(numbered(edited)[number]).notes, SenderNote(anchor_name(0, place), note.text.strip())
        if new.text and new not in notes:
            notes.append(new)
    if edits.title.strip():
        edited[0].title, edited[0].full_title = edits.title.strip(), ""
        _sharing(edited[0]).titled = True
    # A text to mask may hold a label, as a path from `review` does, and then matches only now.
    if edits.mask or any(each.sharing for each in edited):
        mask_again(edited, redaction)
    return edited


def _sharing(session: Session) -> Sharing:
    session.sharing = session.sharing or Sharing()
    return session.sharing


def _existing(names: list[str], sessions: Sequence[Session], purpose: str) -> list[PagePlace]:
    places = list(map(parse_place, names))
    existing = places_of(sessions) if places else set()
    for place in places:
        if place not in existing:
            raise TracefolioError(f"session {sessions[0].id} has no place {anchor_name(*place)} {purpose}")
    return places
