"""The hash chain of builds. Each entry pins the one before it, and the SHA256SUMS that its build left."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from .checksums import digest
from .errors import SiteError
from .model import Record

LEDGER_FILE = "ledger.jsonl"


def next_entry(entries: Sequence[Record], sums: bytes, changes: Mapping[str, Sequence[str]]) -> Record:
    seconds = os.environ.get("SOURCE_DATE_EPOCH", "")
    entry = {
        "build": len(entries) + 1,
        "time": datetime.fromtimestamp(int(seconds) if seconds.isdecimal() else int(time.time()), UTC).isoformat(),
        "previous": entries[-1]["hash"] if entries else None,
        **{change: sorted(keys) for change, keys in changes.items()},
        "sums": digest(sums),
    }
    return entry | {"hash": digest(_line(entry))}


def vouches_for(entries: Sequence[Record], sums: bytes) -> bool:
    """Whether these are the checksums that the last build left."""
    return bool(entries[-1]["sums"] == digest(sums))


def format_ledger(entries: Sequence[Record]) -> bytes:
    return b"".join(_line(entry) + b"\n" for entry in entries)


def parse_ledger(data: bytes) -> list[Record]:
    """Raises SiteError at the first broken link."""
    entries: list[Record] = []
    for number, line in enumerate(data.splitlines(), 1):
        try:
            entry = json.loads(line)
            body = {key: value for key, value in entry.items() if key != "hash"}
            previous = entries[-1]["hash"] if entries else None
            sound = entry["hash"] == digest(_line(body)) and entry["previous"] == previous and "sums" in entry
        except (ValueError, LookupError, AttributeError, RecursionError):
            sound = False
        if not sound:
            raise SiteError(f"broken chain: {LEDGER_FILE}, line {number}")
        entries.append(entry)
    if not entries:
        raise SiteError(f"broken chain: {LEDGER_FILE} is empty or missing")
    return entries


def _line(entry: Record) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode()
