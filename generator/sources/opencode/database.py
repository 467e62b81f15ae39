"""An `opencode.db` as a store."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...errors import StoreError
from ...model import Json
from .. import limits, sqlite
from ..forks import infer_parents
from ..prefilter import Prefilter
from ..store import Listing
from ..transcript import RecordStore, Transcript
from ..values import as_display, as_record, as_text, parse_record
from . import history
from .blobs import attach_blobs
from .heads import HEAD_COLUMNS, head_from_row, project_folder
from .rows import JSON_COLUMNS, read_rows
from .tables import CONTENT, SESSIONS, Tables

_SCHEMA_SAMPLE = 5000


class DatabaseStore(RecordStore):
    def listings(self) -> Iterator[Listing | StoreError]:
        found: dict[str, Listing] = {}
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            if sqlite.table_names(db) and not any("id" in tables.columns(table) for table in SESSIONS):
                raise StoreError("the database has no table of sessions with an id column")
            for table in SESSIONS:
                for row in tables.select(table, HEAD_COLUMNS):
                    head = head_from_row(self.source, row)
                    if not head.directory and "id" in tables.columns("project"):
                        projects = tables.select("project", ["worktree"], "WHERE id = ?", row.get("project_id"))
                        head.directory = project_folder(next(projects, {}))
                    if head.id and head.id not in found:
                        found[head.id] = Listing(self, head, row["id"])
            firsts = tables.first_times()
            heads = ((listing.head, firsts.get(listing.locator, 0)) for listing in found.values())
            infer_parents(heads, lambda session_id: tables.message_times(found[session_id].locator))
        yield from found.values()
        damage = "; ".join(f"{each.reason}: {each.label}" for each in tables.damage())
        if problem := sqlite.truncation(self.path) or damage:
            yield StoreError(f"{self.path}: {problem}")

    def prepare(self, listings: list[Listing]) -> None:
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            for listing in listings:
                measures = [tables.measure(table, listing.locator) for table in (*SESSIONS, *CONTENT)]
                own = [row for table in SESSIONS for row in tables.of_session(table, listing.locator, JSON_COLUMNS)]
                counts, listing.size, times = map(sum, zip(*measures, strict=True))
                head_size = len(repr((listing.head, own)))
                numbers = counts, listing.size, times, head_size, len(tables.columns("session_v2"))
                listing.fingerprint = "-".join(f"{number:x}" for number in numbers)

    def transcribe(self, listing: Listing) -> Transcript:
        limits.check_session(listing.size)
        transcript = Transcript(listing.head)
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            own = read_rows(transcript, tables, listing.locator)
            attach_blobs(transcript.session, tables, self.path.parent / "blobs")
        for damage in tables.damage():
            transcript.damaged(damage)
        return history.mark_messages(transcript, own)

    def files(self) -> Iterable[Path]:
        return sqlite.database_files(self.path)

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            return [listing for listing in listings if _may_hold(tables, listing.locator, prefilter)]

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        with sqlite.snapshot(self.path) as db:
            tables = Tables(db)
            columns = {table: tables.columns(table) for table in (*SESSIONS, *CONTENT, "blob") if tables.columns(table)}
            for table in ("message", "part", "session_message"):
                for row in tables.select(table, ("type", "data"), f"ORDER BY rowid DESC LIMIT {_SCHEMA_SAMPLE}"):
                    data = as_record(parse_record(row.get("data")))
                    keys[f"{table}: {as_text(row.get('type') or data.get('type') or data.get('role'))}"].update(data)
        return {**columns, **keys}


def _may_hold(tables: Tables, key: Json, prefilter: Prefilter) -> bool:
    rows = (row for table, column in CONTENT.items() for row in tables.of_session(table, key, [column]))
    try:
        return any(prefilter.found_in_text(as_display(cell)) for row in rows for cell in row.values())
    except sqlite3.DataError:
        return True  # loading it will say what is wrong
