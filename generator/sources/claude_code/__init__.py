"""Claude Code: one JSON Lines log for each session, under `projects/` in its home."""

from ..store import Reader, Source
from .finding import places, recognise
from .heads import SOURCE

READER = Reader(
    sources=(
        Source(
            SOURCE,
            "Claude Code",
            cannot_record="Older versions of Claude Code log neither the system prompt nor CLAUDE.md, and no version "
            "logs reasoning that the provider withheld.",
            when_missing="Claude Code deletes a log after cleanupPeriodDays, which is 30 by default.",
        ),
    ),
    places=places,
    recognise=recognise,
)
