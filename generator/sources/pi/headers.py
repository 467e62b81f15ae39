"""The lines that name a session."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...errors import StoreError
from ...model import Record
from .. import jsonl
from ..values import as_text

_FILE_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z_(.+)\.jsonl")


def header_in(records: Iterable[Record], path: Path) -> Record | None:
    """None if the log is not pi's. oh-my-pi puts a title first. A damaged header is rebuilt from the file's name."""
    for record in islice(records, 4 if _FILE_NAME.fullmatch(path.name) else 2):  # the first few may be damaged
        if record.get("type") == "session" and "timestamp" in record and "createdAt" not in record:
            return header_from_name(path.name) | {key: value for key, value in record.items() if as_text(value)}
        if "parentId" in record and "type" in record:
            return header_from_name(path.name) or None
    return None


def source_of(first: list[Record], default: str) -> str:
    """Which agent wrote a log, judged by its first records, since the folder may be shared or the log moved."""
    if first and first[0].get("type") == "title":
        return "oh-my-pi"
    return "openclaw" if any(map(_is_openclaws, first)) else default


def _is_openclaws(record: Record) -> bool:
    if record.get("type") == "session":
        return record.get("version") == 4
    return record.get("customType") == "model-snapshot"


def header_from_name(name: str) -> Record:
    match = _FILE_NAME.fullmatch(name)
    return {"id": match[5], "timestamp": match.expand(r"\1:\2:\3.\4Z")} if match else {}


def session_id(name: str, path: Path | None) -> str:
    """The id of another log, such as a fork's parent: from its header, or from its name if the file is gone."""
    header = None
    with suppress(OSError, StoreError):
        header = path and header_in(jsonl.peek_records(path), path)
    return as_text((header or header_from_name(name)).get("id")) or name.removesuffix(".jsonl")


def title_after(title: str, entry: Record) -> str:
    """The title after this entry. The latest one on any branch is used, and an empty one clears it."""
    key = {"session_info": "name", "title": "title", "title_change": "title"}.get(as_text(entry.get("type")))
    return as_text(entry.get(key)) if key else title
