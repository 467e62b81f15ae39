"""Valid stores, damaged at random. The command runs in this process, so that many cases stay quick."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders.everyone import FORMATS
from tests.builders.script import Script
from tests.conftest import Site
from tests.site import edits
from tests.test_every_source import SESSION, turns
from tracefolio.cli import tracefolio

ODD_VALUES = [None, True, -1, 10**30, 1e300, "", "\ud83d\x00", "../..", [], [None], [[1]], {}, {"type": 1}]


def mutated(text, random):
    if random.random() < 0.15:
        return text[: random.randrange(len(text))]
    record = json.loads(text)
    slots, pending = [], [record]
    while pending:
        node = pending.pop()
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            slots.append((node, key))
            pending += [node[key]] if isinstance(node[key], (dict, list)) else []
    if slots:
        node, key = random.choice(slots)
        node[key] = random.choice(ODD_VALUES)
        if random.random() < 0.15:
            del node[key]
    return json.dumps(record)


def damage_log(path, random):
    first, *lines = edits.read_log(path)
    edits.write_log(
        path, [first, *(mutated(line.decode(), random).encode() if random.random() < 0.3 else line for line in lines)]
    )


def damage_database(path, random):
    with closing(sqlite3.connect(path)) as db, db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        for table, column in (pair for pair in edits.RECORD_COLUMNS.items() if pair[0] in tables):
            for rowid, data in db.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                if data and random.random() < 0.3:
                    db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (mutated(data, random), rowid))


def run(home, *arguments):
    result = CliRunner().invoke(tracefolio, list(map(str, arguments)), env={"HOME": str(home)}, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("source", [*FORMATS, "sidecar"])
@settings(max_examples=25)
@given(random=st.randoms(use_true_random=True))
def test_a_damaged_store_still_gives_a_page_and_a_sidecar_that_gives_the_same(source, random):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home = folder / "home"
        FORMATS.get(source, FORMATS["dsh"]).write(home, [Script(SESSION, "Title", turns())])
        if source == "sidecar":
            run(folder, "export", SESSION, "--db", home, "--out", folder / "export")
            home = folder / "export"
        for path in edits.logs(home):
            damage_log(path, random)
        for path in sorted([*home.rglob("*.db"), *home.rglob("*.sqlite")]):
            damage_database(path, random)

        run(folder, "build", home, "--out", folder / "site")
        run(folder, "dump", SESSION, "--db", home)
        site = Site(folder / "site")
        run(folder, "build", site.path, "--out", folder / "again")

        assert Site(folder / "again").page(SESSION) == site.page(SESSION)
