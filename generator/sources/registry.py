"""The formats that Tracefolio reads."""

from importlib import import_module

from .store import Reader, Source

# Modules of this package that export a READER, in the order in which they are asked about a file.
_MODULES = (
    "opencode",
    "quick",
    "sidecars",
    "dsh",
    "claude_code",
    "codex",
    "pi",
    "gemini",
    "copilot",
    "streams",
    "atif",
)

READERS: tuple[Reader, ...] = tuple(import_module(f".{name}", __package__).READER for name in _MODULES)
SOURCES: dict[str, Source] = {source.name: source for reader in READERS for source in reader.sources}


def reader_of(source: str) -> Reader | None:
    """None for a sidecar's source that this version does not know."""
    return next((reader for reader in READERS if SOURCES.get(source) in reader.sources), None)
