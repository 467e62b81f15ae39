"""OpenCode, DeepWorks, which embeds it, and Kilo, which keeps its format."""

from ..store import Reader, Source
from .places import places, recognise

_CANNOT_RECORD = "OpenCode's own system prompt, AGENTS.md and text that plugins add to a request are not stored."
_ENVIRONMENTS = "Each DeepWorks environment (prod, dev, test) has a store of its own."

READER = Reader(
    sources=(
        Source("opencode", "OpenCode", _CANNOT_RECORD),
        Source("deepworks", "DeepWorks", _CANNOT_RECORD, when_missing=_ENVIRONMENTS),
        Source("kilo", "Kilo", _CANNOT_RECORD.replace("OpenCode", "Kilo")),
    ),
    places=places,
    recognise=recognise,
)
