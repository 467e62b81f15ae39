"""OpenClaw keeps pi's entries in a database for each agent, and before 2026.8 in files.

The database also holds credentials and memory, so only its three tables of transcripts are read.
"""

import io
import re
import sqlite3
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from ...errors import StoreError
from ...model import Record, Session
from .. import jsonl, limits, sqlite
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..prefilter import Prefilter
from ..probe import Probe
from ..store import Listing, Store, StorePlace, file_inside, home_folder
from ..values import Damage, as_count, as_text, as_time
from .headers import header_in
from .logs import PiStore

SOURCE = "openclaw"
_HOME_NAME = re.compile(r"\.(?:openclaw(?:-.+)?|clawdbot|moltbot|kimi_openclaw|qclaw)")
_LOG_NAME = re.compile(r"(?!.*\.(?:checkpoint|trajectory)\.).+\.jsonl(?:\.reset\..+)?")  # not copies or deleted ones
_EVENTS, _WINDOWS, _ARCHIVES = "transcript_events", "session_windows", "session_transcript_archives"


def _usual_home() -> Path:
    return home_folder("OPENCLAW_STATE_DIR", str(home_folder("OPENCLAW_HOME") / ".openclaw"))


def places() -> Iterator[StorePlace]:
    others = (path for path in sorted(home_folder("OPENCLAW_HOME").glob(".*")) if _HOME_NAME.fullmatch(path.name))
    return (StorePlace(SOURCE, path) for path in (_usual_home(), *others))


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if not probe.is_folder:
        return [OpenClawDatabase(SOURCE, path)] if {_EVENTS, _WINDOWS} <= probe.tables else None
    is_marked = (path / "sessions.json").is_file() or path.absolute().parent.parent.name == "agents"
    if path.name == "sessions" and is_marked and any(map(_is_log, _logs_in(path))):
        return [OpenClawLogs(SOURCE, path)]
    is_home = (path / "openclaw.json").is_file() and (path / "agents").is_dir()
    if not (is_home or _HOME_NAME.fullmatch(path.name) or path == _usual_home()):
        return None
    stores: list[Store] = []
    for agent in sorted(path.glob("agents/*")):
        if (database := agent / "agent" / "openclaw-agent.sqlite").is_file():
            stores.append(OpenClawDatabase(SOURCE, database, agent.name))
        if (agent / "sessions").is_dir():
            stores.append(OpenClawLogs(SOURCE, agent / "sessions", agent.name))
    return stores


def _logs_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if _LOG_NAME.fullmatch(path.name) and file_inside(folder, path)]


def _is_log(path: Path) -> bool:
    return header_in(jsonl.peek_records(path), path) is not None


class OpenClawLogs(PiStore):
    def logs(self) -> Iterable[Path]:
        return _logs_in(self.path)


class OpenClawDatabase(TranscribedStore):
    """A locator is a session's id and, for one that was reset, the generation of its archive."""

    def listings(self) -> Iterator[Listing | StoreError]:
        with sqlite.snapshot(self.path) as db:
            windows = list(sqlite.plain_rows(db.execute(f"SELECT * FROM {_WINDOWS} ORDER BY created_at")))
            counts = "total(coalesce(length(event_json), 4096)), count(*), max(created_at)"  # 4096: a compressed row
            sizes = f"SELECT session_id, {counts} FROM {_EVENTS} GROUP BY session_id"
            stamps = {(row[0], None): tuple(row) for row in db.execute(sizes)}
            if _ARCHIVES in sqlite.table_names(db):
                resets = f"SELECT session_id, generation, length(archive_blob) FROM {_ARCHIVES} WHERE reason = 'reset'"
                stamps |= {(row[0], row[1]): tuple(row) for row in db.execute(resets)}
            by_id = {window["session_id"]: window for window in windows}
            for locator, stamp in stamps.items():
                window = by_id.get(locator[0], {})
                with closing(_records(db, *locator)) as records:
                    head = _head(str(locator[0]), window, next((r for r in records if isinstance(r, dict)), {}))
                if spawner := window.get("spawned_by"):
                    head.kind, head.parent = "subagent", _session_at(windows, spawner, window["created_at"])
                changes = (*stamp[1:], window.get("transcript_updated_at"), len(head.title))
                yield Listing(self, head, locator, "-".join(map(str, changes)), as_count(stamp[1]))

    def prepare(self, listings: list[Listing]) -> None:
        """Does nothing, since `listings` has already set the fingerprints and sizes."""

    def files(self) -> Iterable[Path]:
        return sqlite.database_files(self.path)

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        return listings  # large entries are compressed one by one, so a search costs as much as loading

    def schema(self) -> Mapping[str, Iterable[str]]:
        with sqlite.snapshot(self.path) as db:
            tables = sorted(sqlite.table_names(db) & {_EVENTS, _WINDOWS, _ARCHIVES})
            return {table: [column["name"] for column in db.execute(f"PRAGMA table_info({table})")] for table in tables}

    def transcript(self, listing: Listing) -> LogTranscript:
        from .entries import PiTranscript  # imported late, since listing does not need it

        return PiTranscript(listing.head)

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterator[Record | Damage]:
        with sqlite.snapshot(self.path) as db:
            yield from _records(db, *listing.locator)


def _head(session_id: str, window: Record, header: Record) -> Session:
    started = as_time(header.get("timestamp")) or as_time(window.get("created_at"))
    head = Session(
        session_id, SOURCE, started, as_text(window.get("display_name")), directory=as_text(header.get("cwd"))
    )
    if channel := as_text(window.get("channel")):
        head.details["channel"] = channel
    return head


def _session_at(windows: list[Record], key: str, time: int) -> str | None:
    """The id of the session that was current for this key at `time`. One key has several sessions over time."""
    earlier = [
        window["session_id"] for window in windows if window["session_key"] == key and window["created_at"] <= time
    ]
    return earlier[-1] if earlier else None


def _records(db: sqlite3.Connection, session_id: str, generation: str | None) -> Generator[Record | Damage, None, None]:
    if generation is not None:
        query = f"SELECT archive_blob FROM {_ARCHIVES} WHERE session_id = ? AND generation = ?"
        rows = db.execute(query, (session_id, generation))
    else:
        columns = {column["name"] for column in db.execute(f"PRAGMA table_info({_EVENTS})")}
        cell = "coalesce(event_json, event_zstd)" if "event_zstd" in columns else "event_json"
        query = f"SELECT CAST({cell} AS BLOB) FROM {_EVENTS} WHERE session_id = ? ORDER BY seq"
        rows = db.execute(query, (session_id,))
    size = 0
    for count, (data,) in enumerate(rows):
        for line in jsonl.lines(io.BytesIO(data or b"")):
            size += len(line) if isinstance(line, bytes) else 0
            limits.check_session(size, count)
            yield from jsonl.parsed([line])
