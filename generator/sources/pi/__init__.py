"""The pi coding agent, and oh-my-pi and OpenClaw, which are built on it. A session is a tree of entries."""

from ..store import Reader, Source
from .folders import places, recognise

_PI = Source(
    "pi",
    "pi",
    cannot_record="pi logs neither slash commands nor what extensions change in a request, "
    "and older releases do not log the system prompt.",
)

_OH_MY_PI = Source("oh-my-pi", "oh-my-pi", cannot_record="oh-my-pi logs the system prompt only for subagents.")
_OPENCLAW = Source("openclaw", "OpenClaw", cannot_record="OpenClaw's transcripts do not hold the system prompt.")

READER = Reader((_PI, _OH_MY_PI, _OPENCLAW), places, recognise)
