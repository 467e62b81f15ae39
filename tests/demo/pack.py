"""Runs the demo's writers and packs what they write as text. As a module, it updates `generator/demo/`."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from . import claude_code, dsh, opencode, quick

SHIPPED = Path(__file__).parents[2] / "generator" / "demo"
WRITERS = {
    "claude_code.txt": claude_code.write,
    "dsh.txt": dsh.write,
    "opencode.txt": opencode.write,
    "quick.txt": quick.write,
}


def packed(write):
    with TemporaryDirectory() as folder:
        home = Path(folder)
        write(home)
        paths = {path.relative_to(home).as_posix(): path for path in home.rglob("*") if path.is_file()}
        contents = (f"==> {name} <==\n{_content(paths[name])}" for name in sorted(paths))
        return "Written by `make demo-stores`. Edit tests/demo/ instead.\n" + "".join(contents)


def _content(path):
    if path.suffix == ".db":
        return "".join(f"{statement};\n" for statement in _statements(path))
    text = path.read_text(encoding="utf-8")
    assert text.endswith("\n"), f"{path.name} must end with a line break"
    return text


def _statements(path):
    """Not `iterdump`, whose spelling of numbers depends on the version of SQLite."""
    with closing(sqlite3.connect(path)) as db:
        for kind, name, sql in db.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall():
            yield sql
            # OpenCode's `event` table only repeats its messages and parts.
            if kind == "table" and name != "event":
                for row in db.execute(f"SELECT * FROM {name} ORDER BY rowid"):
                    yield f"INSERT INTO {name} VALUES ({','.join(map(_literal, row))})"


def _literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


if __name__ == "__main__":
    for name, write in WRITERS.items():
        (SHIPPED / name).write_bytes(packed(write).encode())
