"""The formats that Tracefolio reads. A new one costs its module and a line here."""

from . import claude_code, codex, dsh, opencode, pi, quick, sidecars
from .store import Reader, Source

READERS: tuple[Reader, ...] = (
    opencode.READER,
    quick.READER,
    sidecars.READER,
    dsh.READER,
    claude_code.READER,
    codex.READER,
    pi.READER,
)
SOURCES: dict[str, Source] = {source.name: source for reader in READERS for source in reader.sources}


def reader_of(source: str) -> Reader | None:
    """None for a sidecar's source that this version does not know."""
    return next((reader for reader in READERS if SOURCES.get(source) in reader.sources), None)
