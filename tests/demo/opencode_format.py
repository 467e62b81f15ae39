"""Writing sessions as OpenCode 1.19 stores them."""

import difflib
import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tracefolio.model import Json, Record

_TIMES = "time_created integer NOT NULL, time_updated integer NOT NULL"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS project (id text PRIMARY KEY, worktree text NOT NULL, vcs text, name text, {_TIMES});
CREATE TABLE IF NOT EXISTS session (
    id text PRIMARY KEY, project_id text NOT NULL, workspace_id text, parent_id text, slug text NOT NULL,
    directory text NOT NULL, path text, title text NOT NULL, version text NOT NULL, share_url text,
    summary_additions integer, summary_deletions integer, summary_files integer, summary_diffs text, metadata text,
    cost real DEFAULT 0, tokens_input integer DEFAULT 0, tokens_output integer DEFAULT 0,
    tokens_reasoning integer DEFAULT 0, tokens_cache_read integer DEFAULT 0, tokens_cache_write integer DEFAULT 0,
    revert text, permission text, agent text, model text, {_TIMES}, time_compacting integer, time_archived integer);
CREATE TABLE IF NOT EXISTS message (id text PRIMARY KEY, session_id text NOT NULL, {_TIMES}, data text NOT NULL);
CREATE TABLE IF NOT EXISTS part (
    id text PRIMARY KEY, message_id text NOT NULL, session_id text NOT NULL, {_TIMES}, data text NOT NULL);
CREATE TABLE IF NOT EXISTS event (id text PRIMARY KEY, aggregate_id text, seq integer, type text, data text);
CREATE INDEX IF NOT EXISTS message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS part_message_id_id_idx ON part (message_id, id);
CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);
CREATE INDEX IF NOT EXISTS event_aggregate_seq_idx ON event (aggregate_id, seq);
"""
_DOLLARS_PER_TOKEN = {"input": 3e-6, "output": 15e-6, "reasoning": 15e-6}


@dataclass
class Recording:
    """A session, written a message at a time on a clock of its own. Messages are `{info, parts}`, as in an export."""

    id: str
    title: str
    directory: str
    started: int
    model: str = "claude-sonnet-4-5"
    provider: str = "anthropic"
    agent: str = "build"
    parent: str | None = None
    revert: Record | None = None
    version: str = "1.19.5"
    messages: list[Record] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.now = self.started
        self._tag = hashlib.sha256(self.id.encode("utf-8", "replace")).hexdigest()[:14]
        self._ids = self._cached = 0
        self._fresh = 7400  # the system prompt and the tools
        self._prompt = ""

    def user(self, *parts: str | Record, pause: int = 40_000, **fields: Json) -> str:
        self.now += pause if self.messages else 60
        info = {"role": "user", "time": {"created": self.now}, "agent": self.agent, "summary": {"diffs": []}}
        info |= {"model": {"providerID": self.provider, "modelID": self.model}, **fields}
        self._prompt = self._add(info, list(map(_part, parts)))
        self._fresh += sum(len(part) for part in parts if isinstance(part, str)) // 3
        return self._prompt

    def reply(self, *parts: str | Record, **fields: Json) -> str:
        """One model call. A field given as None is left out."""
        created, body = self.now + 30, list(map(_part, parts))
        self.now += 900
        for part in body:
            timed = part.get("state", part)
            start, self.now = self.now, self.now + part.pop("takes", 250 + 6 * len(part.get("text", "")))
            timed["time"] = {"start": start, "end": self.now}
            if part["type"] == "tool":
                part["callID"] = f"call_{self._tag[:6]}{start % 10**8:08}"
        finish = "tool-calls" if any(part["type"] == "tool" for part in body) else "stop"
        spent = self._spend(body)
        info = {"role": "assistant", "parentID": self._prompt, "time": {"created": created, "completed": self.now}}
        info |= {"modelID": self.model, "providerID": self.provider, "mode": self.agent, "agent": self.agent}
        info |= {"path": {"cwd": self.directory, "root": self.directory}, **spent, "finish": finish, **fields}
        steps = [{"type": "step-start"}, *body, {"type": "step-finish", "reason": finish, **spent}] if body else []
        return self._add({key: value for key, value in info.items() if value is not None}, steps)

    def fail(self, name: str, message: str, *parts: str | Record, **data: Json) -> str:
        return self.reply(*parts, finish=None, error={"name": name, "data": {"message": message, **data}})

    def shell(self, command: str, output: str) -> None:
        """A person's "!" command."""
        self.user(synthetic("The following tool was executed by the user"))
        self.reply(finish=None)
        call = tool("bash", {"command": command}, output, {"output": output})
        del call["takes"]
        call["state"]["time"] = {"start": self.now - 80, "end": self.now}
        self.messages[-1]["parts"] = [call | {"id": self._id("prt"), "callID": self._id("call")}]

    def compact(self, summary: str, **fields: Json) -> None:
        self.user({"type": "compaction", "auto": True, **fields}, pause=200)
        self.reply(summary, summary=True, agent="compaction", mode="compaction")
        self._cached, self._fresh = 7400, len(summary) // 3

    def _spend(self, body: list[Record]) -> Record:
        def size(kind: str, key: str) -> int:
            return sum(len(str(part.get("state", part).get(key, ""))) for part in body if part["type"] == kind) // 3

        counts = {"input": self._fresh, "output": size("text", "text") + size("tool", "input")}
        counts["reasoning"], cached = size("reasoning", "text"), self._cached
        if body:
            self._cached, self._fresh = cached + self._fresh, counts["output"] + size("tool", "output")
        else:
            counts, cached = dict.fromkeys(counts, 0), 0
        cost = sum(counts[key] * price for key, price in _DOLLARS_PER_TOKEN.items()) + cached * 3e-7
        tokens = {"total": sum(counts.values()) + cached, **counts, "cache": {"read": cached, "write": 0}}
        return {"cost": round(cost, 7), "tokens": tokens}

    def _add(self, info: Record, parts: list[Record]) -> str:
        name = self._id("msg")
        self.messages.append({"info": {"id": name, **info}, "parts": [{"id": self._id("prt"), **p} for p in parts]})
        return name

    def _id(self, prefix: str) -> str:
        self._ids += 1
        return f"{prefix}_{(self.now * 4096 + self._ids) % (1 << 48):012x}{self._tag}"


def _part(part: str | Record) -> Record:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return part | ({"state": dict(part["state"])} if "state" in part else {})


def reasoning(text: str) -> Record:
    return {"type": "reasoning", "text": text}


def synthetic(text: str) -> Record:
    return {"type": "text", "text": text, "synthetic": True}


def tool(name: str, arguments: Json, output: str, metadata: Record | None = None, takes: int = 40) -> Record:
    state = {"status": "completed", "input": arguments, "output": output, "title": ""}
    return {"type": "tool", "tool": name, "takes": takes, "state": state | {"metadata": metadata or {}}}


def failed(name: str, arguments: Json, error: str) -> Record:
    return {"type": "tool", "tool": name, "takes": 12, "state": {"status": "error", "input": arguments, "error": error}}


def bash(command: str, output: str, exit_code: int | None = 0, takes: int = 300) -> Record:
    return tool("bash", {"command": command}, output, {"output": output, "exit": exit_code, "truncated": False}, takes)


def read(path: str, text: str) -> Record:
    lines = text.removesuffix("\n").split("\n")
    numbered = "".join(f"{number}: {line}\n" for number, line in enumerate(lines, 1))
    body = f"<content>\n{numbered}\n(End of file - total {len(lines)} lines)\n</content>"
    metadata = {"preview": "\n".join(lines[:20]), "truncated": False}
    return tool("read", {"filePath": path}, f"<path>{path}</path>\n<type>file</type>\n{body}", metadata)


def edit(path: str, old: str, new: str, before: str = "") -> Record:
    """`before` is the whole file, from which the diff takes its context."""
    before = before or old
    lines = difflib.unified_diff(before.splitlines(), before.replace(old, new).splitlines(), path, path, lineterm="")
    diff = f"Index: {path}\n{'=' * 67}\n" + "".join(f"{line}\n" for line in lines)
    arguments = {"filePath": path, "oldString": old, "newString": new}
    return tool("edit", arguments, "Edit applied successfully.", {"diagnostics": {}, "diff": diff})


def write_file(path: str, content: str) -> Record:
    return tool("write", {"filePath": path, "content": content}, "Wrote file successfully.", {"filepath": path})


def grep(pattern: str, output: str) -> Record:
    return tool("grep", {"pattern": pattern}, output, {"truncated": False})


def todos(*items: tuple[str, str]) -> Record:
    listed = [{"content": content, "status": status, "priority": "high"} for content, status in items]
    return tool("todowrite", {"todos": listed}, json.dumps(listed, indent=2, ensure_ascii=False), {"todos": listed})


def task(description: str, child: Recording) -> Record:
    """The call that ran a finished subagent."""
    brief, result = child.messages[0]["parts"][0]["text"], child.messages[-1]["parts"][-2]["text"]
    arguments = {"description": description, "prompt": brief, "subagent_type": child.agent}
    output = f'<task id="{child.id}" state="completed">\n<task_result>\n{result}\n</task_result>\n</task>'
    return tool("task", arguments, output, {"sessionId": child.id}, takes=child.now - child.started + 200)


def as_cell(value: Json) -> str:
    """As JavaScript writes JSON: only a lone surrogate is escaped."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace").decode()


def insert(db: sqlite3.Connection, table: str, row: Record) -> None:
    cells = [cell.encode("utf-8", "replace").decode() if isinstance(cell, str) else cell for cell in row.values()]
    db.execute(f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", cells)


def save(path: Path, recordings: Iterable[Recording]) -> Path:
    """Add sessions to a database, in place of any with the same ids."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(_SCHEMA)
        with db:
            for recording in recordings:
                _save_session(db, recording)
                _save_messages(db, recording)
    return path


def _save_session(db: sqlite3.Connection, session: Recording) -> None:
    project = hashlib.sha256(session.directory.encode("utf-8", "replace")).hexdigest()[:40]
    times = {"time_created": session.started, "time_updated": session.now}
    insert(db, "project", {"id": project, "worktree": session.directory, "vcs": "git", **times})
    row = {name: getattr(session, name) for name in ("id", "title", "directory", "version", "agent")}
    row |= {"project_id": project, "parent_id": session.parent, "slug": "quiet-harbor", **times}
    row["model"] = as_cell({"id": session.model, "providerID": session.provider})
    row["revert"] = session.revert and as_cell(session.revert)
    row["cost"] = round(sum(message["info"].get("cost", 0) for message in session.messages), 7)
    insert(db, "session", row)


def _save_messages(db: sqlite3.Connection, session: Recording) -> None:
    for table, column in (("message", "session_id"), ("part", "session_id"), ("event", "aggregate_id")):
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (session.id,))
    count = 0
    for message in session.messages:
        info = message["info"]
        time = info["time"]
        shared = {"session_id": session.id, "time_created": time["created"], "time_updated": max(time.values())}
        for record in (info, *message["parts"]):
            table, owner = ("message", {}) if record is info else ("part", {"message_id": info["id"]})
            data = as_cell({key: value for key, value in record.items() if key != "id"})
            insert(db, table, {"id": record["id"], **owner, **shared, "data": data})
            count += 1
            event = {"id": f"evt_{record['id']}", "aggregate_id": session.id, "seq": count, "type": f"{table}.updated"}
            insert(db, "event", event | {"data": f'{{"{table}":{data}}}'})
