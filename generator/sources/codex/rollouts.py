"""What the name and the first line of a thread's file say about it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ...errors import StoreError
from ...model import Record, Session
from .. import jsonl
from ..blocks import content_parts, text_of
from ..store import files_under
from ..values import Damage, as_int, as_record, as_text, as_time

SESSION_FOLDERS = ("sessions", "archived_sessions")
_SUFFIXES = (".jsonl", ".jsonl.zst")
_OPENING_RECORDS = 10
_DIRECTORY = re.compile(r"(?:<cwd>|Current working directory: )([^<\r\n]*)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(slots=True)
class Rollout:
    path: Path
    id: str  # the thread's id, except in a file that a rewind started
    head: Session
    base: str = ""  # id of the rollout whose first records come before these
    base_end: int = 0  # the ordinal at which those end


def is_rollout_name(name: str) -> bool:
    return name.startswith("rollout-") and name.endswith(_SUFFIXES)


def logs_under(folder: Path) -> Iterator[Path]:
    return files_under(folder, lambda name: name.endswith(_SUFFIXES))


def ids_in_name(path: Path) -> list[str]:
    """The thread's id and, after a rewind, the rollout's."""
    return _UUID.findall(path.name)


def payload_of(record: Record) -> Record:
    return as_record(record.get("payload"))


def header_of(record: Record) -> Record | None:
    if record.get("type") == "session_meta":
        return payload_of(record)
    is_bare = "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()
    return record if is_bare else None


def _starts_damaged(path: Path) -> bool:
    with path.open("rb") as file:
        return isinstance(next(jsonl.parsed(jsonl.lines(file)), None), Damage)


def _directory_in_context(path: Path) -> str:
    """The oldest logs name the working folder only in the `<environment_context>` message."""
    for record in islice(jsonl.peek_records(path), _OPENING_RECORDS):
        text = text_of(content_parts((payload_of(record) or record).get("content")))
        if text.startswith("<environment_context>") and (found := _DIRECTORY.search(text)):
            return found[1]
    return ""


def read_rollout(path: Path) -> Rollout | None:
    """None if the file is empty or is some other log."""
    first, named = next(jsonl.peek_records(path), {}), ids_in_name(path)
    header = header_of(first)
    if header and named and header.get("id") != named[0] and _starts_damaged(path):
        header = None  # the fork's own header is damaged, and this one was copied from its parent
    if header is None and not (is_rollout_name(path.name) and path.stat().st_size):
        return None
    header = header or {}
    thread = as_text(header.get("id")) or next(iter(named), "")
    if not thread:
        raise StoreError("neither the log's first line nor its name says which thread it holds")
    started = as_time(header.get("timestamp")) or as_time(first.get("timestamp"))
    head = Session(thread, "codex", started, directory=as_text(header.get("cwd")) or _directory_in_context(path))
    source, forked_from = as_record(header.get("source")), as_text(header.get("forked_from_id"))
    if "subagent" in source:
        spawner = as_record(as_record(source["subagent"]).get("thread_spawn")).get("parent_thread_id")
        parent = as_text(spawner) or as_text(header.get("parent_thread_id")) or forked_from
        head.kind, head.parent = "subagent", parent or None
    elif forked_from:
        head.kind, head.parent = "fork", forked_from
    base = as_record(header.get("history_base"))
    base_end = as_int(base.get("end_ordinal_exclusive")) or 0
    return Rollout(path, named[-1] if len(named) > 1 else thread, head, as_text(base.get("thread_id")), base_end)
