"""One profile's database as a store, with the metrics and workspaces beside it."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...errors import StoreError
from ...model import Entry, Message, Record, Session, Text
from .. import limits, sqlite
from ..prefilter import Prefilter
from ..store import Listing
from ..transcript import RecordStore, Transcript
from ..values import Damage, as_display, as_text
from . import tables, workspace
from .conversation import read_events
from .event import may_be_piece
from .heads import copied_rows, is_unattended, session_head
from .metrics import Lines, metrics_files, read_metrics
from .schema import store_schema
from .spending import join_metrics
from .summaries import read_summaries
from .tools import complete_calls

_READERS = {tables.EVENTS: read_events, tables.MESSAGES: read_summaries}  # the first that has the session is used
_FEW = 40


@dataclass(slots=True)
class QuickLocator:
    row: Record
    children: dict[str, str]  # each sub-task's objective, by its id
    # Filled in by `prepare`.
    table: str = ""
    rowids: Sequence[int] = ()
    parent_rowids: Sequence[int] = ()  # of a fork
    metrics: Lines = field(default_factory=Lines)
    problems: list[Damage] = field(default_factory=list)


class _Passes:
    """What takes a pass over the whole store, for all sessions or `only` some. Each is made once."""

    def __init__(self, database: Path, only: Sequence[str] = ()) -> None:
        self._database, self._only = database, only
        self._surveys: dict[str, tables.Survey] = {}

    def survey(self, db: sqlite3.Connection, table: str) -> tables.Survey:
        if table not in self._surveys:
            self._surveys[table] = tables.survey(db, table, self._only)
        return self._surveys[table]

    @cached_property
    def metrics(self) -> tuple[dict[str, Lines], list[Damage]]:
        return read_metrics(self._database, self._only)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return _Passes, (self._database,)  # a worker needs none of it


@dataclass
class ProfileStore(RecordStore):
    manifest: Path | None = None

    def __post_init__(self) -> None:
        self._passes = _Passes(self.path)
        self._has_prepared = False

    def listings(self) -> Iterator[Listing | StoreError]:
        self._passes = _Passes(self.path)
        rows: dict[str, Record] = {}
        folders: dict[str, Record] = {}
        first_times: dict[str, int] = {}
        problems = [cut] if (cut := sqlite.truncation(self.path)) else []
        with sqlite.snapshot(self.path) as db:
            for table, found in (("sessions", rows), ("session_folders", folders)):
                try:
                    found.update(tables.rows_with_id(db, table))
                except sqlite3.DatabaseError as error:
                    problems.append(f"{table}: {error}")
            dated = [session_id for session_id, row in rows.items() if tables.seconds(row.get("created_at"))]
            for table in _READERS:
                try:
                    first_times = tables.first_times(db, table, dated) | first_times
                except (sqlite3.DatabaseError, StoreError) as error:
                    problems.append(f"{table}: {error}")
                    with suppress(sqlite3.DatabaseError):
                        first_times = tables.salvaged_first_times(db, self._passes.survey(db, table)) | first_times
        yield from (StoreError(f"{self.path}: {problem}") for problem in problems)

        rows = {session_id: {} for session_id in first_times} | rows
        rows = {session_id: row for session_id, row in rows.items() if row.get("deleted_at") is None}
        children: dict[str, dict[str, str]] = {}
        for session_id, row in rows.items():
            if starter := as_display(row.get("parent_session_id")):
                children.setdefault(starter, {})[session_id] = as_text(row.get("task_objective"))
        for session_id, row in rows.items():
            folder = as_display(folders.get(str(row.get("folder_id")), {}).get("name"))
            head = session_head(session_id, row, first_times.get(session_id, 0), self.label, folder)
            yield Listing(self, head, QuickLocator(row, children.get(session_id, {})))

    def prepare(self, listings: list[Listing]) -> None:
        if not listings:
            return
        # A pass for a few sessions is far quicker. Where more calls follow, one pass for all serves them.
        few = [name for listing in listings[: _FEW + 1] for name in (listing.head.id, listing.head.parent) if name]
        is_few = len(listings) <= _FEW and not self._has_prepared and all(map(str.isascii, few))
        passes, self._has_prepared = _Passes(self.path, few) if is_few else self._passes, True
        metrics, problems = passes.metrics
        with sqlite.snapshot(self.path) as db:
            for listing in listings:
                at: QuickLocator = listing.locator
                at.metrics, at.problems = metrics.get(listing.head.id, Lines()), list(problems)
                listing.size, stamp = _locate(passes, db, listing.head, at)
                files = [(entry.size, entry.modified, len(entry.name)) for entry in self._workspace(listing)]
                facts = (stamp, at.metrics.size, files, at.problems, list(at.children), self.label, _row_stamp(listing))
                listing.fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]

    def _workspace(self, listing: Listing) -> list[workspace.WorkspaceEntry]:
        return list(workspace.entries(self.path.parent, listing.head.id))

    def transcribe(self, listing: Listing) -> Transcript:
        at: QuickLocator = listing.locator
        limits.check_session(listing.size, len(at.rowids))
        transcript = Transcript(listing.head)
        session = transcript.session
        session.raw += [dict(at.row)] if at.row else []
        entry: Entry = "brief" if is_unattended(listing.head, at.row) else "typed"
        if at.table:
            with sqlite.snapshot(self.path) as db:
                rows = tables.session_rows(db, at.table, session.id, at.rowids)
                parents = (
                    tables.session_rows(db, at.table, session.parent or "", at.parent_rowids)
                    if at.parent_rowids
                    else []
                )
            copied = copied_rows(session, rows, parents) if session.kind == "fork" else 0
            _READERS[at.table](transcript, rows, entry, copied)
        _add_objective(session, as_text(at.row.get("task_objective")))
        complete_calls(session.messages, at.children)
        join_metrics(transcript, at.metrics)
        workspace.add_workspace(transcript, self._workspace(listing))
        for problem in at.problems:
            transcript.damaged(problem)
        return transcript

    def files(self) -> Iterator[Path]:
        yield from sqlite.database_files(self.path)
        yield from [self.manifest] if self.manifest else []
        yield from metrics_files(self.path)
        with suppress(OSError):
            for name in sorted(os.listdir(self.path.parent)):  # noqa: PTH208 (thousands)
                yield from (entry.path for entry in workspace.entries(self.path.parent, name))

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        with sqlite.snapshot(self.path) as db:
            return [listing for listing in listings if self._may_hold(db, listing, prefilter)]

    def _may_hold(self, db: sqlite3.Connection, listing: Listing, prefilter: Prefilter) -> bool:
        at: QuickLocator = listing.locator
        if at.problems or listing.size > limits.SESSION_BYTES:
            return True
        try:
            rows = tables.session_rows(db, at.table, listing.head.id, at.rowids) if at.table else []
            files = self._workspace(listing)
            texts = [entry.path.read_bytes() for entry in files if entry.is_read and entry.size <= workspace.TEXT_BYTES]
        except (OSError, StoreError):
            return True  # loading it will say what is wrong
        for row in (at.row, listing.head.details, {entry.name: entry.name for entry in files}, *rows):
            if isinstance(row, Damage) or may_be_piece(row):
                return True
            if prefilter.found_in_text("\n".join(map(str, row.values()))):
                return True
        return any(map(prefilter.found_in, (*texts, b"\n".join(at.metrics))))

    def schema(self) -> Mapping[str, Iterable[str]]:
        return store_schema(self.path)


def _locate(passes: _Passes, db: sqlite3.Connection, head: Session, at: QuickLocator) -> tuple[int, str]:
    for table in _READERS:
        survey = passes.survey(db, table)
        if survey.damage:
            at.problems.append(Damage("the database is damaged, so rows of a table are missing", survey.damage, table))
        if head.id in survey.rowids:
            at.table, at.rowids = table, survey.rowids[head.id]
            at.parent_rowids = survey.rowids.get(head.parent or "", ())[: len(at.rowids)] if head.kind == "fork" else ()
            return tables.measure(db, table, head.id, at.rowids)
    return 0, ""


def _row_stamp(listing: Listing) -> tuple[list[object], int]:
    """Times, counts and lengths. One byte of checksum notices a rename, and is too little to confirm a guess."""
    row = listing.locator.row
    sizes = [len(value) if isinstance(value, str) else value for value in row.values()]
    return sizes, zlib.crc32(ascii((row, listing.head.details)).encode()) & 0xFF


def _add_objective(session: Session, objective: str) -> None:
    """Whether a task's objective is also logged as its first message is unconfirmed."""
    first = next((message for message in session.messages if message.role == "user"), None)
    if objective and first is None:
        brief = Message("objective", "user", session.started, [Text(objective)], "brief", running=not session.messages)
        session.messages.insert(0, brief)
    elif objective and first and Text(objective) not in first.parts:
        session.details["objective"] = objective
