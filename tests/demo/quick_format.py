"""Writes sessions as Amazon Quick Desktop is believed to store them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tracefolio.model import Json, Record

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, title TEXT, created_at REAL, updated_at REAL, message_count INTEGER, event_count INTEGER,
    agent_mode TEXT, session_type TEXT, parent_session_id TEXT, fork_source_session_id TEXT, task_objective TEXT,
    task_status TEXT, workspace_path TEXT, selected_agent_id TEXT, last_opened_at REAL, folder_id TEXT,
    pinned INTEGER, archived INTEGER, deleted_at REAL
);
CREATE TABLE IF NOT EXISTS session_events (id TEXT UNIQUE, session_id TEXT, type TEXT, timestamp REAL, data TEXT);
CREATE TABLE IF NOT EXISTS session_messages (session_id TEXT, role TEXT, content TEXT, timestamp REAL, tool_names TEXT);
CREATE TABLE IF NOT EXISTS session_folders (id TEXT PRIMARY KEY, name TEXT);
"""


@dataclass
class Use:
    """A tool call with its result."""

    tool: str
    arguments: Record
    result: Json = ""
    failed: bool = False
    approved_by: str = ""


class Recording:
    """One session, written as it goes. Times are Unix seconds; `columns` go to its row in `sessions`."""

    def __init__(self, session_id: str, title: str | None, started: float, **columns: Json) -> None:
        self.id = session_id
        self.now = started
        self.model = "claude-sonnet-4-6"
        self.row = {"title": title, "created_at": started, "agent_mode": "balanced", "session_type": "main"} | columns
        self.events: list[tuple[str, float, Json]] = []
        self.messages: list[tuple[str, str, float, str | None]] = []
        self.metrics: list[Record] = []
        self.files: dict[str, bytes] = {}  # by their paths in the workspace
        self._context = 9_000

    def event(self, event_type: str, after: float = 0.1, /, **data: Json) -> None:
        self.now = round(self.now + after, 3)
        self.events.append((event_type, self.now, data))

    def metric(self, **values: Json) -> None:
        numbers = [{"Name": name} for name, value in values.items() if not isinstance(value, str)]
        declared = {"Namespace": "Quick", "Dimensions": [[]], "Metrics": numbers}
        envelope = {"Timestamp": round(self.now * 1000), "CloudWatchMetrics": [declared]}
        self.metrics.append({"_aws": envelope, **values, "session_id": self.id})

    def user(self, text: str, attached: dict[str, bytes] | None = None) -> None:
        uploads = {f"attached_files/{name}": content for name, content in (attached or {}).items()}
        self.files |= uploads
        items = [{"name": path.partition("/")[2], "path": path} for path in uploads]
        self.event("message_user", 25 if self.events else 0.2, content=text, attachments=items)
        self.messages.append(("user", text, self.now, None))

    def step(self, reply: str, *uses: Use, thinking: str = "") -> None:
        """One request to the model, followed by the results of the calls that it made."""
        self.event("message_assistant_start", 0.3)
        started = self.now
        if thinking:
            self.event("message_assistant_thinking", 1.4, full_content=thinking)
        calls = {f"tooluse_{len(self.events)}_{number}": use for number, use in enumerate(uses)}
        for call_id, use in calls.items():
            self.event("tool_start", tool_use_id=call_id, tool_name=use.tool)
            self.event("tool_arguments", tool_use_id=call_id, arguments=use.arguments)
        self._complete(reply, started, 30 * len(uses) + len(reply + thinking) // 3 + 1)
        self.messages.append(("assistant", reply, self.now, json.dumps([use.tool for use in uses]) if uses else None))
        for call_id, use in calls.items():
            self._result(call_id, use)

    def _complete(self, reply: str, started: float, written: int) -> None:
        fresh = 90 + 7 * len(self.events)
        usage = {"input_tokens": fresh, "output_tokens": written, "cache_read_tokens": self._context}
        usage |= {"cache_write_tokens": 400}
        tier = {"model": self.row["agent_mode"]}
        self.event("message_assistant_complete", 1.2, full_content=reply, token_usage=usage | tier)
        cost = round((3 * fresh + 15 * written + 0.3 * self._context) / 1e6, 6)
        latency = round((self.now - started) * 1000)
        self.metric(Model=self.model, InputTokens=fresh, OutputTokens=written, CostUSD=cost, RequestLatency=latency)
        self._context += 400

    def _result(self, call_id: str, use: Use) -> None:
        if use.approved_by:
            self.event("tool_approval", 8, tool_use_id=call_id, scope="ALLOW_ONCE", approved_by=use.approved_by)
        outcome = {"tool_use_id": call_id, "tool_name": use.tool, "result": use.result}
        outcome["status"] = "error" if use.failed else "success"
        self.event("tool_result", 0.9, **outcome)
        self.event("tool_result_projection", 0, **outcome, content=[{"text": _text(use.result)}])
        connector, separator, _ = use.tool.partition("__")
        self.metric(ToolName=use.tool, Integration=connector if separator else "builtin", ToolCallCount=1)


def task(session_id: str, title: str, started: float, objective: str, **columns: Json) -> Recording:
    """A scheduled run, or with `parent_session_id` a sub-task."""
    columns = {"session_type": "task", "task_objective": objective, "task_status": "completed"} | columns
    recording = Recording(session_id, title, started, **columns)
    recording.user(objective)
    return recording


def write_manifest(root: Path, *profiles: str) -> None:
    """The first profile is the one last active."""
    entries = [{"id": name, "data_path": f"profiles/{name}", "provider": name.partition("-")[0]} for name in profiles]
    root.mkdir(parents=True, exist_ok=True)
    (root / "profiles.json").write_bytes(_line({"version": 1, "last_active": profiles[0], "entries": entries}))


def write_profile(base: Path, recordings: Iterable[Recording]) -> Path:
    """Save sessions in a profile's folder, in place of any with the same ids. Returns the database."""
    database = base / "sessions" / "sessions.db"
    database.parent.mkdir(parents=True, exist_ok=True)
    days: dict[str, list[bytes]] = defaultdict(list)
    replaced = set()
    with closing(sqlite3.connect(database)) as db, db:
        db.executescript(_SCHEMA)
        for recording in recordings:
            if db.execute("DELETE FROM sessions WHERE id = ?", (recording.id,)).rowcount:
                replaced.add(recording.id)
                db.execute("DELETE FROM session_events WHERE session_id = ?", (recording.id,))
                db.execute("DELETE FROM session_messages WHERE session_id = ?", (recording.id,))
            _insert(db, recording)
            for line in recording.metrics:
                day = datetime.fromtimestamp(line["_aws"]["Timestamp"] / 1000, UTC)
                days[f"metrics-{day:%Y-%m-%d}.jsonl"].append(_line(line))
            for name, content in recording.files.items():
                path = database.parent / recording.id / "workspace" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    _write_metrics(base / "metrics", days, replaced)
    return database


def _insert(db: sqlite3.Connection, recording: Recording) -> None:
    counts = {"message_count": len(recording.messages), "event_count": len(recording.events)}
    row = {"id": recording.id, "updated_at": recording.now} | counts | recording.row
    values = [_cell(value) for value in row.values()]
    db.execute(f"INSERT INTO sessions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)
    events = (
        (f"{recording.id}:{number}", recording.id, event_type, time, _cell(_text(data)))
        for number, (event_type, time, data) in enumerate(recording.events)
    )
    db.executemany("INSERT INTO session_events VALUES (?, ?, ?, ?, ?)", events)
    messages = ((recording.id, *map(_cell, message)) for message in recording.messages)
    db.executemany("INSERT INTO session_messages VALUES (?, ?, ?, ?, ?)", messages)


def _write_metrics(folder: Path, days: dict[str, list[bytes]], replaced: set[str]) -> None:
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir() if replaced else ():
        lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(line for line in lines if json.loads(line).get("session_id") not in replaced))
    for name, lines in days.items():
        with (folder / name).open("ab") as file:
            file.writelines(lines)


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _cell(value: Json) -> Json:
    """SQLite refuses a lone surrogate, so it is written as its JSON escape."""
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value


def _line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"
