"""The daily metrics files, read once and shared out among the sessions."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import StoreError, describe
from .. import jsonl
from ..store import files_under
from ..values import Damage, as_text, parse_json

_SESSION_ID = re.compile(rb'"session_id"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")')
_PLAIN_ID = re.compile("[A-Za-z0-9_-]+")  # which JSON writes without escapes
_BATCH_BYTES = 8 << 20


@dataclass(slots=True)
class Lines:
    """One session's lines. They are held compressed, since those of all sessions wait in memory for their turn."""

    batches: list[bytes] = field(default_factory=list)
    size: int = 0

    def __iter__(self) -> Iterator[bytes]:
        return (line for batch in self.batches for line in zlib.decompress(batch).split(b"\n"))


def metrics_files(database: Path) -> list[Path]:
    folder = database.parent.parent / "metrics"
    if database.parent.name != "sessions" or folder.resolve() != folder:
        return []
    try:
        return list(files_under(folder, lambda name: name.startswith("metrics-") and name.endswith(".jsonl")))
    except OSError:
        return [folder]  # reading it names the cause


def read_metrics(database: Path, only: Sequence[str] = ()) -> tuple[dict[str, Lines], list[Damage]]:
    """The lines of each session, unparsed, and what kept any file from being read."""
    markers = [name.encode() for name in only] if only and all(map(_PLAIN_ID.fullmatch, only)) else [b""]
    found: dict[str, Lines] = defaultdict(Lines)
    problems = []
    for path in metrics_files(database):
        try:
            for batch in _batches(path, markers):
                for quoted, lines in batch.items():
                    held, text = found[as_text(parse_json(quoted))], b"\n".join(lines)
                    held.batches.append(zlib.compress(text, 1))
                    held.size += len(text) + 1
        except (OSError, StoreError) as error:
            problems.append(Damage("a file cannot be read", describe(error), path.name))
    return dict(found), problems


def _batches(path: Path, markers: list[bytes]) -> Iterator[dict[bytes, list[bytes]]]:
    batch: dict[bytes, list[bytes]] = defaultdict(list)
    size = 0
    with path.open("rb") as file:
        for line in jsonl.lines(file, markers):
            if isinstance(line, bytes):
                for quoted in set(_SESSION_ID.findall(line)):
                    batch[quoted].append(line)
                size += len(line)
            if size > _BATCH_BYTES:
                yield batch
                batch, size = defaultdict(list), 0
    yield batch
