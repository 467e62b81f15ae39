"""Writes OpenClaw's database of pi's entries."""

import json
import sqlite3
from contextlib import closing

import zstandard

from tests.builders.pi import log_of

LOGIN = "a stored login that is never read"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, created_at INTEGER,
    transcript_updated_at INTEGER, spawned_by TEXT, display_name TEXT);
CREATE TABLE IF NOT EXISTS transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER,
    event_zstd BLOB, PRIMARY KEY (session_id, seq));
CREATE TABLE IF NOT EXISTS session_transcript_archives (session_id TEXT, generation TEXT, reason TEXT,
    archive_blob BLOB);
CREATE TABLE IF NOT EXISTS auth_profile_store (store_json TEXT);
"""
_LARGE = 1000


def _lines(log):
    return [json.dumps(entry) for entry in (log.header | {"version": 4}, *log.entries)]


def _connect(home):
    path = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path)
    db.executescript(_SCHEMA)
    db.execute("INSERT INTO auth_profile_store VALUES (?)", (LOGIN,))
    return closing(db)


def save(log, home, key="agent:main:main", spawned_by=None, name=None):
    session, lines = log.header["id"], _lines(log)
    with _connect(home) as db, db:
        window = session, key, log.started, log.now + sum(map(len, lines)), spawned_by, name
        db.execute("REPLACE INTO session_windows VALUES (?, ?, ?, ?, ?, ?)", window)
        db.execute("DELETE FROM transcript_events WHERE session_id = ?", (session,))
        for seq, line in enumerate(lines):
            plain, packed = (line, None) if len(line) < _LARGE else (None, zstandard.compress(line.encode()))
            db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", (session, seq, plain, log.now, packed))


def archive(log, home, reason):
    with _connect(home) as db, db:
        row = log.header["id"], "g1", reason, zstandard.compress("\n".join(_lines(log)).encode())
        db.execute("INSERT INTO session_transcript_archives VALUES (?, ?, ?, ?)", row)


def write(home, scripts):
    for script in scripts:
        save(log_of(script), home)
    return home / ".openclaw"
