"""Finding what has changed among thousands of logs, without opening the others."""

import os
from pathlib import Path

from .. import jsonl
from ..store import Listing
from ..values import as_time
from .heads import in_chain, is_caveat

_LONGEST_LEAD = 2000  # ms from a session's start to its first message


def stamps_under(root: Path) -> dict[str, str]:
    """As `Store.stamps`, but without a path object for each file."""
    stamps, folders = {}, [str(root)]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.is_dir(follow_symlinks=False):
                folders += [entry.path] if entry.name != "memory" else []
            elif (status := entry.stat()).st_size:
                stamps[entry.path] = f"{status.st_size:x}-{status.st_mtime_ns:x}"
    return stamps


def stands_alone(listing: Listing) -> bool:
    """Whether no other log can add to this listing, unless it is one that starts at the same time."""
    head, at = listing.head, listing.locator
    if not head.id or head.kind != "main" or at.compacted or at.untitled_era or at.summaries:
        return False
    # An unmarked fork opens with its parent's first message, but may have later bookkeeping before that.
    first = next((each for each in jsonl.peek_records(at.log) if in_chain(each) and not is_caveat(each)), {})
    return abs(as_time(first.get("timestamp")) - head.started) <= _LONGEST_LEAD
