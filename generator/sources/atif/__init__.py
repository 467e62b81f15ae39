"""ATIF, the Agent Trajectory Interchange Format: one JSON document for each run, as Harbor writes it."""

from ..store import Reader, Source
from .documents import recognise

_ATIF = Source(
    "atif",
    "ATIF",
    cannot_record="A trajectory holds only what its converter kept, often without injected context and errors.",
)

READER = Reader((_ATIF,), list, recognise)
