"""The pi coding agent: one JSON Lines file for each session, holding a tree of entries."""

from ..store import Reader, Source
from .folders import places, recognise

_PI = Source(
    "pi",
    "pi",
    cannot_record="pi logs neither slash commands nor what extensions change in a request, "
    "and older releases do not log the system prompt.",
)

READER = Reader((_PI,), places, recognise)
