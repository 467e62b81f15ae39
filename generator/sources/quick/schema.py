"""A store's names without its values, for users who can tell us how a real store differs."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...model import Json
from .. import jsonl, sqlite
from ..values import as_display, as_list, as_record, parse_record
from .metrics import metrics_files
from .tables import EVENTS


def store_schema(database: Path) -> dict[str, list[str]]:
    keys: dict[str, set[str]] = defaultdict(set)
    with sqlite.snapshot(database) as db:
        tables = {table: _columns(db, table) for table in sorted(sqlite.table_names(db))}
        if {"type", "data"} <= set(tables.get(EVENTS, ())):
            for event_type, data in db.execute(f"SELECT CAST(type AS TEXT), data FROM {EVENTS}"):
                keys[f"event {as_display(event_type)}"].update(_key_names(parse_record(data)))
    for path in metrics_files(database):
        for line in jsonl.peek_records(path):
            keys["metrics"].update(line)
    return {f"table {name}": columns for name, columns in tables.items()} | {
        name: sorted(keys[name]) for name in sorted(keys)
    }


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    try:
        return sqlite.column_names(db, table)
    except sqlite3.OperationalError:  # a virtual table whose module is Quick's own
        return []


def _key_names(payload: Json) -> Iterator[str]:
    """Leaves out the keys inside arguments and results, since those can be a user's data."""
    data = as_record(payload)
    yield from data
    yield from (f"token_usage.{key}" for key in as_record(data.get("token_usage")))
    yield from (f"attachments[].{key}" for item in as_list(data.get("attachments")) for key in as_record(item))
