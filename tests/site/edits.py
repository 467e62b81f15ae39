"""Editing one string or one record of a store, whatever its format."""

import json
import sqlite3
from contextlib import closing

import zstandard

RECORD_COLUMNS = dict.fromkeys(("message", "part", "session_message", "session_events"), "data")
RECORD_COLUMNS["transcript_events"] = "event_json"
PACKED = (".zst", ".zstd")


def strings(value):
    pending, found = [value], set()
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            found.add(node)
        elif isinstance(node, (dict, list)):
            pending += node.values() if isinstance(node, dict) else node
    return found


def logs(home):
    return [path for path in sorted(home.rglob("*")) if path.suffix in (".jsonl", *PACKED) or is_trajectory(path)]


def is_trajectory(path):
    return path.name == "trajectory.json"


def read_log(path):
    """A trajectory is given as its head and then its steps."""
    data = path.read_bytes()
    if is_trajectory(path):
        head = json.loads(data)
        steps = head.pop("steps")
        return [json.dumps(record).encode() for record in (head, *steps)]
    if path.suffix in PACKED:
        data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read()
    return data.splitlines()


def write_log(path, lines):
    data = b"".join(line + b"\n" for line in lines)
    if is_trajectory(path):
        head, *steps = map(_value_of, lines)
        data = json.dumps(head | {"steps": steps}).encode()
    path.write_bytes(zstandard.compress(data) if path.suffix in PACKED else data)


def _value_of(line):
    try:
        return json.loads(line)
    except ValueError:
        return line.decode()


def records(home):
    """Each record with its address."""
    found = [((path, None, at), line) for path in logs(home) for at, line in enumerate(read_log(path))]
    for path in sorted([*home.rglob("*.db"), *home.rglob("*.sqlite")]):
        with closing(sqlite3.connect(path)) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            for table in (table for table in RECORD_COLUMNS if table in tables):
                rows = db.execute(f"SELECT rowid, {RECORD_COLUMNS[table]} FROM {table}")
                found += [((path, table, rowid), data) for rowid, data in rows if data]
    return [(address, json.loads(text)) for address, text in found]


def put(address, record):
    """Replaces a record, or deletes it if `record` is None."""
    path, table, at = address
    if table is None:
        lines = read_log(path)
        lines[at : at + 1] = [] if record is None else [json.dumps(record).encode()]
        write_log(path, lines)
        return
    with closing(sqlite3.connect(path)) as db, db:
        if record is None:
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (at,))
        else:
            db.execute(f"UPDATE {table} SET {RECORD_COLUMNS[table]} = ? WHERE rowid = ?", (json.dumps(record), at))


def edit_one(home, random):
    """Changes or deletes one string, or deletes one record. Returns the strings that it took away."""
    address, record = random.choice(records(home))
    slots, pending = [], [record]
    while pending:
        node = pending.pop()
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            slots += [(node, key)] if isinstance(value, str) and value else []
            pending += [value] if isinstance(value, (dict, list)) else []
    way = random.choice(["replace", "shorten", "delete", "delete the record"])
    if way == "delete the record" or not slots:
        put(address, None)
        return strings(record)
    node, key = random.choice(slots)
    original = node[key]
    node[key] = "forged" if way == "replace" else original[1:]
    if way == "delete":
        del node[key]
    put(address, record)
    return {original}
