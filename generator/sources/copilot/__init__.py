"""GitHub Copilot CLI: one log of events for each session, with its subagents' events among them."""

from ..store import Reader, Source
from .sessions import places, recognise, unlisted_logs

_COPILOT = Source(
    "copilot",
    "Copilot CLI",
    cannot_record="Copilot CLI logs neither the text of an attached file nor its built-in slash commands, "
    "and a rewind deletes what it undoes.",
)

READER = Reader((_COPILOT,), places, recognise, unlisted_logs=unlisted_logs)
