"""Gemini CLI: one log for each session, under `tmp/<project>/chats` in its home."""

from ..store import Reader, Source
from .chats import places, recognise

_GEMINI = Source(
    "gemini",
    "Gemini CLI",
    cannot_record="Gemini CLI logs neither its system prompt nor its built-in slash commands.",
    when_missing="Gemini CLI deletes a session after general.sessionRetention, which is 30 days by default.",
)

READER = Reader((_GEMINI,), places, recognise)
