"""OpenAI's Codex: each thread is one or more JSON Lines files, which it calls rollouts."""

from ..store import Reader, Source
from .folders import places, recognise

_CODEX = Source(
    "codex",
    "Codex",
    cannot_record="Codex logs reasoning only as summaries, and neither retried requests nor what the server adds; "
    "older releases do not log the system prompt.",
)

READER = Reader((_CODEX,), places, recognise)
