"""One profile's database as a store, with the metrics and workspaces beside it."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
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
from ..values import Damage, as_display, as_text, as_time
from . import tables, workspace
from .conversation import read_events
from .event import may_have_pieces
from .heads import copied_rows, is_unattended, session_head
from .metrics import MetricsLines, metrics_files, read_metrics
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
    rows: tables.SessionRows | None = None
    parent_rows: tables.SessionRows | None = None  # of a fork
    problems: list[Damage] = field(default_factory=list)
    metrics: MetricsLines = field(default_factory=MetricsLines)  # filled in by `prepare`


class _MetricsCache:
    """Reads the metrics files at most twice, however often `prepare` is called."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._is_first_call = True

    def of(self, session_ids: list[str]) -> tuple[dict[str, MetricsLines], list[Damage]]:
        """A search for a few sessions is far quicker than reading the lines of all."""
        only_these, self._is_first_call = self._is_first_call and len(session_ids) <= _FEW, False
        return read_metrics(self._database, session_ids) if only_these else self._of_all

    @cached_property
    def _of_all(self) -> tuple[dict[str, MetricsLines], list[Damage]]:
        return read_metrics(self._database)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return _MetricsCache, (self._database,)  # a worker process gets an empty one


@dataclass
class ProfileStore(RecordStore):
    manifest: Path | None = None

    def __post_init__(self) -> None:
        self._metrics = _MetricsCache(self.path)

    def listings(self) -> Iterator[Listing | StoreError]:
        self._metrics = _MetricsCache(self.path)
        rows: dict[str, Record] = {}
        folders: dict[str, Record] = {}
        surveys: dict[str, tables.Survey] = {}
        problems = [cut] if (cut := sqlite.truncation(self.path)) else []
        with sqlite.snapshot(self.path) as db:
            for table, found in (("sessions", rows), ("session_folders", folders)):
                try:
                    found.update(tables.rows_with_id(db, table))
                except sqlite3.DatabaseError as error:
                    problems.append(f"{table}: {error}")
            for table in _READERS:
                try:
                    surveys[table] = tables.survey(db, table)
                except (sqlite3.DatabaseError, StoreError) as error:
                    problems.append(f"{table}: {error}")
            problems += (f"{table}: {survey.damage}" for table, survey in surveys.items() if survey.damage)
            located = {name: at for survey in reversed(surveys.values()) for name, at in survey.sessions.items()}
            undated = (name for name in located if not as_time(rows.get(name, {}).get("created_at")))
            first_times = {name: tables.first_time(db, located[name]) for name in undated}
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
            yield Listing(self, head, _locate(head, QuickLocator(row, children.get(session_id, {})), surveys))

    def prepare(self, listings: list[Listing]) -> None:
        if not listings:
            return
        metrics, problems = self._metrics.of([listing.head.id for listing in listings])
        with sqlite.snapshot(self.path) as db:
            for listing in listings:
                at: QuickLocator = listing.locator
                at.metrics = metrics.get(listing.head.id, MetricsLines())
                at.problems = [problem for problem in problems if problem not in at.problems] + at.problems
                listing.size, stamp = tables.measure(db, at.rows) if at.rows else (0, "")
                files = [(entry.size, entry.modified, len(entry.name)) for entry in self._workspace(listing)]
                facts = (stamp, at.metrics.size, files, at.problems, list(at.children), self.label, _row_stamp(listing))
                listing.fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]

    def _workspace(self, listing: Listing) -> list[workspace.WorkspaceEntry]:
        return list(workspace.entries(self.path.parent, listing.head.id))

    def transcribe(self, listing: Listing) -> Transcript:
        at: QuickLocator = listing.locator
        limits.check_session(listing.size, at.rows.count if at.rows else 0)
        transcript = Transcript(listing.head)
        session = transcript.session
        session.raw += [dict(at.row)] if at.row else []
        entry: Entry = "brief" if is_unattended(listing.head, at.row) else "typed"
        if at.rows:
            with sqlite.snapshot(self.path) as db:
                rows = tables.read_rows(db, at.rows)
                parents = tables.read_rows(db, at.parent_rows.first(len(rows))) if at.parent_rows else []
            copied = copied_rows(session, rows, parents) if session.kind == "fork" else 0
            _READERS[at.rows.table](transcript, rows, entry, copied)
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
            for name in sorted(os.listdir(self.path.parent)):  # noqa: PTH208 (Path is slow for thousands)
                yield from (entry.path for entry in workspace.entries(self.path.parent, name))

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        with sqlite.snapshot(self.path) as db:
            return [listing for listing in listings if self._may_hold(db, listing, prefilter)]

    def _may_hold(self, db: sqlite3.Connection, listing: Listing, prefilter: Prefilter) -> bool:
        at: QuickLocator = listing.locator
        if at.problems or listing.size > limits.SESSION_BYTES:
            return True
        try:
            rows = tables.undecoded_text(db, at.rows) if at.rows else b""
            files = self._workspace(listing)
            texts = [entry.path.read_bytes() for entry in files if entry.is_read and entry.size <= workspace.TEXT_BYTES]
        except (OSError, StoreError):
            return True  # loading reports the error
        if rows is None or (at.rows and may_have_pieces(rows, tables.event_types(db, at.rows))):
            return True
        facts = (*at.row.values(), *listing.head.details.values(), *(entry.name for entry in files))
        texts += [rows, b"\n".join(at.metrics)]
        return prefilter.found_in_text("\n".join(map(str, facts))) or any(map(prefilter.found_in, texts))

    def schema(self) -> Mapping[str, Iterable[str]]:
        return store_schema(self.path)


def _locate(head: Session, at: QuickLocator, surveys: dict[str, tables.Survey]) -> QuickLocator:
    for table, survey in surveys.items():
        if survey.damage:
            at.problems.append(Damage("the database is damaged, so rows of a table are missing", survey.damage, table))
        if rows := survey.sessions.get(head.id):
            at.rows = rows
            at.parent_rows = survey.sessions.get(head.parent or "") if head.kind == "fork" and rows.rowids else None
            break
    return at


def _row_stamp(listing: Listing) -> tuple[list[object], int]:
    """Times, counts and lengths. The one-byte checksum detects a rename, but cannot confirm a guessed secret."""
    row = listing.locator.row
    sizes = [len(value) if isinstance(value, str) else value for value in row.values()]
    return sizes, zlib.crc32(ascii((row, listing.head.details)).encode()) & 0xFF


def _add_objective(session: Session, objective: str) -> None:
    """Adds a task's objective, unless it is already the first message. Quick may or may not log it as one."""
    first = next((message for message in session.messages if message.role == "user"), None)
    if objective and first is None:
        brief = Message("objective", "user", session.started, [Text(objective)], "brief", running=not session.messages)
        session.messages.insert(0, brief)
    elif objective and first and Text(objective) not in first.parts:
        session.details["objective"] = objective
