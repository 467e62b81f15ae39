"""The daily metrics files, read once and shared out among the sessions."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import StoreError, describe
from .. import jsonl
from ..store import files_under
from ..values import as_text, parse_json

_SESSION_ID = re.compile(rb'"session_id"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")')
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


def read_metrics(database: Path) -> tuple[dict[str, Lines], list[str]]:
    """The lines of each session, unparsed, and what kept any file from being read."""
    found: dict[str, Lines] = defaultdict(Lines)
    problems = []
    for path in metrics_files(database):
        try:
            for batch in _batches(path):
                for quoted, lines in batch.items():
                    held, text = found[as_text(parse_json(quoted))], b"\n".join(lines)
                    held.batches.append(zlib.compress(text, 1))
                    held.size += len(text) + 1
        except (OSError, StoreError) as error:
            problems.append(f"{path.name}: {describe(error)}")
    return dict(found), problems


def _batches(path: Path) -> Iterator[dict[bytes, list[bytes]]]:
    batch: dict[bytes, list[bytes]] = defaultdict(list)
    size = 0
    with path.open("rb") as file:
        for line in jsonl.lines(file):
            if isinstance(line, bytes):
                for quoted in set(_SESSION_ID.findall(line)):
                    batch[quoted].append(line)
                size += len(line)
            if size > _BATCH_BYTES:
                yield batch
                batch, size = defaultdict(list), 0
    yield batch
