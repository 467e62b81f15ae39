"""The hash chain of builds. Each entry holds the hashes of the previous entry and of its build's SHA256SUMS.

A build reads only the last entry and appends one, so it takes no longer as the ledger grows.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from .checksums import digest
from .errors import SiteError
from .model import Record

LEDGER_FILE = "ledger.jsonl"
CHANGES = ("added", "changed", "removed", "rewritten", "gone")  # the last two are also in "changed"


def next_entry(last: Record, sums: bytes, changes: Mapping[str, Sequence[str]]) -> Record:
    """`last` is empty for a site's first build."""
    seconds = os.environ.get("SOURCE_DATE_EPOCH", "")
    entry = {
        "build": last.get("build", 0) + 1,
        "time": datetime.fromtimestamp(int(seconds) if seconds.isdecimal() else int(time.time()), UTC).isoformat(),
        "previous": last.get("hash"),
        **{change: sorted(keys) for change, keys in changes.items()},
        "sums": digest(sums),
    }
    return entry | {"hash": digest(entry_line(entry))}


def entry_line(entry: Record) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode()


def last_entry(root: Path) -> tuple[Record, int]:
    """The last entry, and the offset at which it ends. Only `read_chain` checks the earlier entries."""
    tail, start = b"", 0
    with suppress(FileNotFoundError), (root / LEDGER_FILE).open("rb") as file:
        start = file.seek(0, os.SEEK_END)
        while start and b"\n" not in tail:
            start = file.seek(max(0, start - 4096 - len(tail)))
            tail = file.read().rstrip()
    if not (entry := _parsed(tail.rpartition(b"\n")[2])):
        raise SiteError(f"broken chain: {LEDGER_FILE}{', last line' if tail else ' is empty or missing'}")
    return entry, start + len(tail)


def ledger_head(root: Path) -> str:
    """The last entry's hash. Empty if there is no ledger, or that entry is broken."""
    with suppress(SiteError):
        return str(last_entry(root)[0]["hash"])
    return ""


def read_chain(root: Path) -> Iterator[Record]:
    """Every entry. Raises SiteError at the first broken link."""
    previous = None
    with suppress(FileNotFoundError), (root / LEDGER_FILE).open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                if not (entry := _parsed(line)) or entry["previous"] != previous:
                    raise SiteError(f"broken chain: {LEDGER_FILE}, line {number}")
                previous = entry["hash"]
                yield entry
    if previous is None:
        raise SiteError(f"broken chain: {LEDGER_FILE} is empty or missing")


def _parsed(line: bytes) -> Record:
    """The line's entry. Empty if it is malformed or its hash does not match."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        entry = dict(json.loads(line))
        body = {key: value for key, value in entry.items() if key != "hash"}
        if entry["hash"] == digest(entry_line(body)) and entry.keys() >= {"build", "time", "previous", "sums"}:
            return entry
    return {}
