"""ATIF, the Agent Trajectory Interchange Format: one JSON document for each run, which Harbor writes for many agents."""

from ..store import Reader, Source
from .documents import recognise

_ATIF = Source(
    "atif",
    "ATIF",
    cannot_record="A trajectory holds only what its converter kept, which often leaves out injected context and errors.",
)

READER = Reader((_ATIF,), list, recognise)
