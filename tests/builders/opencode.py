"""OpenCode's stores in every generation. The 1.19 database writer is the demo's."""

import json
import sqlite3
from contextlib import closing, contextmanager

from tests.builders.script import START
from tests.demo import opencode_format as oc

TIMES = "time_created integer, time_updated integer"
V2_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session_v2 (id text PRIMARY KEY, parent_id text, fork_session_id text, directory text,
    title text, version text, revert text, {TIMES});
CREATE TABLE IF NOT EXISTS session_message (id text PRIMARY KEY, session_id text, type text, seq integer, {TIMES},
    data text);
CREATE TABLE IF NOT EXISTS session_part (message_id text, session_id text, ordinal integer, type text, data text);
CREATE TABLE IF NOT EXISTS session_inbox (id text, session_id text, type text, payload text, enqueued_seq integer,
    time_created integer);
CREATE TABLE IF NOT EXISTS instruction_entry (session_id text, key text, value text, removed integer, {TIMES});
CREATE TABLE IF NOT EXISTS blob (hash text PRIMARY KEY, mime text, bytes integer, data blob);
CREATE TABLE IF NOT EXISTS kv (key text PRIMARY KEY, value text, {TIMES});
"""


def write(home, scripts):
    return oc.save(home / ".local" / "share" / "opencode" / "opencode.db", map(recorded, scripts))


def recorded(script):
    run = oc.Recording(script.id, script.title, script.directory, script.started, script.model)
    for turn in script.turns:
        run.user(turn.prompt, **({"system": turn.injection} if turn.injection else {}))
        thoughts = [oc.reasoning(turn.reasoning)] if turn.reasoning else []
        if turn.calls:
            run.reply(*thoughts, *map(_call, turn.calls))
        run.reply(*([] if turn.calls else thoughts), turn.reply)
    return run


def _call(call):
    if call.kind == "shell":
        return oc.bash(call.subject, call.output, int(call.failed))
    part = {
        "read": lambda: oc.read(call.subject, call.output),
        "write": lambda: oc.write_file(call.subject, call.new),
        "edit": lambda: oc.edit(call.subject, call.old, call.new),
        "search": lambda: oc.grep(call.subject, call.output),
        "other": lambda: oc.tool(call.subject, {"query": call.new}, call.output),
    }[call.kind]()
    if call.failed:
        return oc.failed(part["tool"], part["state"]["input"], call.output or "The call failed")
    if call.output and call.kind != "read":
        part["state"]["output"] = call.output
    return part


def recording(session_id, title="A session", **fields):
    return oc.Recording(session_id, title, "/srv/shop", fields.pop("started", START), **fields)


@contextmanager
def editing(path):
    with closing(sqlite3.connect(path)) as db, db:
        yield db


def export(run):
    """What `opencode export` prints in 1.x."""
    info = {"id": run.id, "projectID": "global", "directory": run.directory, "title": run.title, "version": run.version}
    info |= {"time": {"created": run.started, "updated": run.now}, "parentID": run.parent, "revert": run.revert}
    messages = [
        {
            "info": message["info"] | {"sessionID": run.id},
            "parts": [part | {"sessionID": run.id, "messageID": message["info"]["id"]} for part in message["parts"]],
        }
        for message in run.messages
    ]
    return {"info": {key: value for key, value in info.items() if value}, "messages": messages}


def save_tree(storage, runs):
    """The JSON files of 1.1."""
    for document in map(export, runs):
        files = [("session", "global", document["info"])]
        for message in document["messages"]:
            files.append(("message", document["info"]["id"], message["info"]))
            files += [("part", message["info"]["id"], part) for part in message["parts"]]
        for kind, owner, record in files:
            (storage / kind / owner).mkdir(parents=True, exist_ok=True)
            (storage / kind / owner / f"{record['id']}.json").write_text(json.dumps(record, indent=2))
    return storage


def row(kind, **data):
    """A 2.x message. `save_v2` gives it an id and a time if it has none."""
    return {"type": kind, **data}


def answer(*content, **fields):
    content = [{"type": "text", "text": item} if isinstance(item, str) else item for item in content]
    model = {"id": "model-2", "providerID": "acme"}
    return row("assistant", **{"agent": "build", "model": model, "content": content, "finish": "stop", **fields})


def call_v2(name, arguments, *content, **state):
    content = [{"type": "text", "text": item} if isinstance(item, str) else item for item in content]
    state = {"status": "completed", "input": arguments, "content": content, **state}
    return {"type": "tool", "id": "call_1", "name": name, "state": state}


def save_v2(path, session_id, rows, **columns):
    """Ids count down, since only `seq` gives the order."""
    with editing(path) as db:
        db.executescript(V2_SCHEMA)
        own = {"id": session_id, "directory": "/srv/shop", "title": "A session", "version": "2.2.5"}
        oc.insert(db, "session_v2", own | {"time_created": START, "time_updated": START} | columns)
        for seq, record in reversed(list(enumerate(rows))):
            data = {"time": {"created": START + 1000 * (seq + 1)}} | record
            keys = {"id": data.pop("id", f"msg_{999 - seq}{session_id}"), "type": data.pop("type"), "seq": 3 * seq}
            times = dict.fromkeys(("time_created", "time_updated"), data["time"]["created"])
            oc.insert(db, "session_message", {"session_id": session_id, **keys, **times, "data": oc.as_cell(data)})
    return path


def migrated(run):
    """The rows that 2.x makes of a 1.x session, with what its copy loses."""
    rows = []
    for message in run.messages:
        info, parts = message["info"], message["parts"]
        shared = {"id": info["id"], "time": info["time"]}
        if info["role"] == "assistant":
            content = [_migrated_part(part) for part in parts if part["type"] in ("text", "reasoning", "tool")]
            rows.append(answer(*content, **shared))
            continue
        texts = [part for part in parts if part["type"] == "text" and not part.get("ignored")]
        rows.append(row("user", text="\n\n".join(p["text"] for p in texts if not p.get("synthetic")), **shared))
        if added := "\n\n".join(part["text"] for part in texts if part.get("synthetic")):
            rows.append(row("synthetic", text=added, time=info["time"]))
    return rows


def _migrated_part(part):
    if part["type"] != "tool":
        return {"type": part["type"], "text": part["text"]}
    state = part["state"]
    if state["status"] == "error":
        return call_v2(part["tool"], state["input"], status="error", error={"message": state["error"]})
    return call_v2(part["tool"], state["input"], state["output"], metadata=state["metadata"])


def upgrade(path, run, rows):
    save_v2(path, run.id, rows, title=run.title, version=run.version, time_created=run.started)
    with editing(path) as db:
        done = {"key": "migration.v1-v2", "value": '{"phase":"completed"}'}
        oc.insert(db, "kv", done | dict.fromkeys(("time_created", "time_updated"), run.now + 1000))
    return path
