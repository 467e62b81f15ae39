"""The daily metrics files, read once and divided by session."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

from ...errors import StoreError, describe
from .. import jsonl
from ..store import files_under
from ..values import Damage, as_text, parse_json

_SESSION_ID = re.compile(rb'"session_id"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")')
_PLAIN_ID = re.compile("[A-Za-z0-9_-]+")  # which JSON writes without escapes
_BATCH_BYTES = 8 << 20
_OVERLAP_BYTES = 4096  # an id may lie across two chunks


@dataclass(slots=True)
class MetricsLines:
    """One session's lines. They are held compressed, since a build keeps those of all sessions in memory."""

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
        return [folder]  # reading it fails again, and that error is reported


def read_metrics(database: Path, only: Sequence[str] = ()) -> tuple[dict[str, MetricsLines], list[Damage]]:
    """The lines of each session, unparsed, and what kept any file from being read."""
    ids = [name.encode() for name in only] if all(map(_PLAIN_ID.fullmatch, only)) else []
    found: dict[str, MetricsLines] = defaultdict(MetricsLines)
    problems = []
    for path in metrics_files(database):
        try:
            for batch in _batches(path, ids):
                for quoted, lines in batch.items():
                    held, text = found[as_text(parse_json(quoted))], b"\n".join(lines)
                    held.batches.append(zlib.compress(text, 1))
                    held.size += len(text) + 1
        except (OSError, StoreError) as error:
            problems.append(Damage("a file cannot be read", describe(error), path.name))
    return dict(found), problems


def _names_any(file: IO[bytes], ids: list[bytes]) -> bool:
    """One search for all the ids, which is several times quicker than a search for each."""
    pattern = re.compile(rb'_id"\s*:\s*"(?:%b)"' % b"|".join(ids))
    chunks = chain([b""], (chunk for chunk in jsonl.chunks(file) if isinstance(chunk, bytes)))
    return any(pattern.search(before[-_OVERLAP_BYTES:] + chunk) for before, chunk in pairwise(chunks))


def _batches(path: Path, ids: list[bytes]) -> Iterator[dict[bytes, list[bytes]]]:
    batch: dict[bytes, list[bytes]] = defaultdict(list)
    size = 0
    with path.open("rb") as file:
        if ids and not _names_any(file, ids):
            return
        for line in jsonl.lines(file, ids or [b""]):
            if isinstance(line, bytes):
                for quoted in set(_SESSION_ID.findall(line)):
                    batch[quoted].append(line)
                size += len(line)
            if size > _BATCH_BYTES:
                yield batch
                batch, size = defaultdict(list), 0
    yield batch
