"""Finding OpenCode's stores, reading each kind, and surviving damage."""

import json
import os
import sqlite3
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders.opencode import answer, editing, export, migrated, recording, row, save_tree, save_v2, upgrade
from tests.demo import opencode_format as oc
from tests.demo.opencode_debugging import debugging_sessions
from tests.sources.loaded import load, parts, said
from tests.sources.test_opencode_v2 import fill
from tracefolio import sidecar
from tracefolio.model import Notice
from tracefolio.sources.opencode import READER
from tracefolio.sources.probe import Probe

DATA = "xdg/data/opencode/opencode.db"
PROD = f"com.deepexi.deepworks/deepworks-engine-data/{DATA}"
DEV = f"com.deepexi.deepworks.test.dev/deepworks-dev-data/{DATA}"
TEST = f"com.deepexi.deepworks.test/deepworks-engine-data/{DATA}"


def chat(session_id, *prompts):
    run = recording(session_id)
    for prompt in prompts or ["你好"]:
        run.user(prompt, system="Be brief")
        run.reply(oc.reasoning("Hmm"), oc.bash("ls", "a.py"), f"Answer to {prompt}")
    return run


def listed(cli, *arguments, **options):
    return {entry["id"]: entry["source"] for entry in cli.json("list", *arguments, **options)}


def test_stores_are_found_in_every_usual_place(cli):
    places = {
        "ses_plain": cli.home / ".local/share/opencode/opencode.db",
        "ses_channel": cli.home / ".local/share/opencode/opencode-nightly.db",
        "ses_override": cli.folder / "elsewhere.db",
        "ses_prod": cli.folder / "roaming" / PROD,
        "ses_dev": cli.home / "Library/Application Support" / DEV,
        "ses_test": cli.home / ".config" / TEST,
    }
    for name, path in places.items():
        oc.save(path, [chat(name)])
    env = {"APPDATA": str(cli.folder / "roaming"), "OPENCODE_DB": str(places["ses_override"])}
    assert listed(cli, env=env) == dict(zip(places, ["opencode"] * 3 + ["deepworks"] * 3, strict=True))
    assert listed(cli, "--env", "dev", env=env) == {"ses_dev": "deepworks"}
    assert listed(cli, "--db", places["ses_prod"]) == {"ses_prod": "deepworks"}


def test_credentials_are_never_read(tmp_path, monkeypatch):
    path = fill(oc.save(tmp_path / "opencode" / "opencode.db", [chat("ses_a")]))
    (path.parent / "auth.json").write_text("{}")
    secret_tables = {"account", "control_account", "credential", "session_share"}
    with editing(path) as db:
        for table in secret_tables:
            db.execute(f"CREATE TABLE {table} AS SELECT 'ses_a' AS session_id, 'private' AS data")
    touched, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_authorizer(lambda _, table, *rest: touched.add(table) or sqlite3.SQLITE_OK)
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    (store,) = READER.recognise(Probe(path.parent))  # a folder that is claimed is not searched
    listings = list(store.listings())
    assert touched.isdisjoint({"part", "session_message"})
    store.prepare(listings)
    store.schema()
    assert [store.load(listing).id for listing in listings]
    assert "part" in touched
    assert touched.isdisjoint({*secret_tables, "event"})


def test_files_an_export_and_a_database_give_one_and_the_same_session(cli):
    run = debugging_sessions()[0]
    (cli.folder / "export.json").write_text(json.dumps(export(run)))
    copies = [
        oc.save(cli.folder / "db" / "opencode.db", [run]),
        save_tree(cli.folder / "storage", [run]),
        "export.json",
    ]
    dumps = {cli("dump", run.id, "--db", copy).stdout for copy in copies}
    assert len(dumps) == 1
    assert "37 visits" in dumps.pop()
    (entry,) = cli.build(*copies).entries
    assert not entry["revisions"]


def test_the_database_wins_over_the_files_that_it_imported(cli):
    save_tree(cli.folder / "data" / "storage", [chat("ses_a", "Stale"), chat("ses_skipped")])
    oc.save(cli.folder / "data" / "opencode.db", [chat("ses_a", "Fresh")])
    site = cli.build("data")
    assert {entry["id"]: entry["revisions"] for entry in site.entries} == {"ses_a": [], "ses_skipped": []}
    assert "Answer to Fresh" in site.page("ses_a")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_in_the_files_does_not_lead_outside(cli):
    storage = save_tree(cli.folder / "storage", [chat("ses_a", "Private")])
    for folder in list((storage / "part").iterdir()):
        folder.symlink_to(folder.rename(cli.folder / folder.name))
    assert "Private" not in cli("dump", "ses_a", "--db", storage).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_is_read_as_a_windows_shell_saves_it(cli, encoding):
    text = "Exporting session: ses_a\n" + json.dumps(export(chat("ses_a")), indent=2, ensure_ascii=False)
    (cli.folder / "out.txt").write_text(text, encoding=encoding, newline="\r\n")
    site = cli.build("out.txt")
    assert "Answer to 你好" in site.page("ses_a")
    assert not site.parts("ses_a", "notice")


def test_an_export_that_is_cut_short_keeps_what_is_there(cli):
    text = json.dumps(export(chat("ses_a", "One", "Two")))
    (cli.folder / "cut.json").write_text(text[: text.index("Answer to Two") + 13])
    site = cli.build("cut.json")
    (damage,) = site.parts("ses_a", "notice")
    assert site.entry("ses_a")["prompts"] == 2
    assert damage["facts"]["text"].endswith("Answer to Two")


def test_an_export_is_recognised_when_a_tool_has_put_its_messages_first(cli):
    messages = [row("user", id="msg_2d525225f001abcdefghijklmn", text="Hi " * 3000)]
    (cli.folder / "new.json").write_text(json.dumps({"messages": messages, "info": {"id": "ses_new"}}))
    assert listed(cli, "--db", "new.json") == {"ses_new": "opencode"}


def test_a_2x_export_is_read(cli):
    info = {"id": "ses_new", "time": {"created": 1_790_000_000_000}, "location": {"directory": "/srv/new"}}
    (cli.folder / "new.json").write_text(
        json.dumps({"info": info, "messages": [row("user", text="Hi"), answer("Yes")]})
    )
    entry = cli.build("new.json").entry("ses_new")
    assert (entry["directory"], entry["prompts"], entry["title"]) == ("/srv/new", 1, "Hi")


def test_broken_rows_and_missing_columns_lose_nothing_readable(cli):
    run = chat("ses_a", "One", "Two \ud83d\0")
    path = oc.save(cli.folder / "opencode.db", [run])
    ids = [message["info"]["id"] for message in run.messages]
    with editing(path) as db:
        db.execute('UPDATE message SET data = \'{"role": "assis\' WHERE id = ?', (ids[1],))
        db.execute("DELETE FROM message WHERE id = ?", (ids[3],))
        db.execute("UPDATE part SET data = '[\"torn' WHERE data LIKE '%Hmm%'")
        db.execute("UPDATE part SET data = CAST(data AS BLOB)")
        db.execute("UPDATE session SET title = CAST('标题' AS BLOB), slug = x'ff00', cost = 1e999")
        db.executescript("DROP INDEX part_session_idx; ALTER TABLE part DROP session_id; ALTER TABLE session DROP path")
        db.execute("INSERT INTO message VALUES (?, 'ses_a', ?, 0, 7)", (ids[3], run.now))
    site = cli.build(path)
    assert (site.entry("ses_a")["title"], site.entry("ses_a")["tool_calls"]) == ("标题", 2)
    assert [part["facts"]["text"] for part in site.parts("ses_a", "notice")] == [
        '{"role": "assis',
        '["torn',
        "7",
        '["torn',
    ]
    assert site.parts("ses_a", "text")[-1]["text"] == "Answer to Two \ud83d\0"


def test_parts_whose_message_is_gone_are_still_shown(cli):
    path = oc.save(cli.folder / "opencode.db", [chat("ses_a", "One")])
    with editing(path) as db:
        db.execute("DELETE FROM message WHERE data LIKE '%assistant%'")
    assert "Answer to One" in cli("dump", "ses_a", "--db", path, "--roles", "assistant").stdout


def test_a_truncated_database_is_reported_and_its_intact_sessions_are_built(cli):
    path = oc.save(cli.folder / "opencode.db", [chat("ses_early", "Intact"), chat("ses_late", "x" * 400_000)])
    os.truncate(path, path.stat().st_size // 2)
    assert "truncated" in cli("build", path, "--out", "site", status=1).stderr
    assert "Answer to Intact" in cli("dump", "ses_early", "--db", path, status=None).stdout


def test_a_row_that_is_updated_in_place_is_built_again(cli):
    path = save_v2(oc.save(cli.folder / "opencode.db", [chat("ses_a", "One")]), "ses_b", [answer("Yes")])
    cli.build(path)
    with editing(path) as db:
        db.execute("UPDATE part SET data = replace(data, 'to One', 'to Uno'), time_updated = time_updated + 1")
        db.execute("UPDATE session_message SET data = replace(data, 'Yes', 'Certainly')")
    site = cli.build(path)
    assert "Answer to Uno" in site.page("ses_a")
    assert "Certainly" in site.page("ses_b")


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.fixture(scope="module")
def every_generation(tmp_path_factory):
    run, child = debugging_sessions()
    path = oc.save(tmp_path_factory.mktemp("mutated") / "opencode.db", [run, child])
    return fill(upgrade(path, run, migrated(run))).read_bytes()


@given(random=st.randoms(use_true_random=True))
def test_values_of_the_wrong_type_never_cost_a_session(every_generation, random):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "opencode.db")
        path.write_bytes(every_generation)
        with editing(path) as db:
            for table in ("message", "part", "session_message"):
                for key, data in db.execute(f"SELECT id, data FROM {table}").fetchall():
                    holder, slot = random.choice(list(slots(record := json.loads(data))))
                    holder[slot] = random.choice([None, True, -1, 1e30, "odd", [], [7], {}, {"type": []}, holder[slot]])
                    db.execute(f"UPDATE {table} SET data = ? WHERE id = ?", (json.dumps(record), key))
        (store,) = READER.recognise(Probe(path))
        for session in map(store.load, store.listings()):
            lines = list(sidecar.sidecar_lines(session, None))
            read_back = [sidecar.message_from(json.loads(line), 0) for line in lines]
            assert [len(message.parts) for message in read_back] == [len(message.parts) for message in session.messages]
            assert len({message.id for message in session.messages}) == len(session.messages) > 0


def test_kilo_is_found_under_its_own_name_and_is_no_twin_of_a_copy_read_as_opencode(cli):
    copy = oc.save(cli.folder / "opencode.db", [chat("ses_a")])
    assert [entry["source"] for entry in cli.build(copy).entries] == ["opencode"]
    oc.save(cli.home / ".local" / "share" / "kilo" / "kilo.db", [chat("ses_a"), chat("ses_b")])
    copy.unlink()

    site = cli.build()

    assert sorted(entry["id"] for entry in site.entries) == ["ses_a", "ses_b"]
    assert site.entry("ses_b")["source"] == "kilo"


def test_an_early_session_takes_its_projects_folder_and_the_tokens_of_every_step(tmp_path):
    run = recording("ses_a")
    run.reply("Done", tokens={"input": 30})
    steps = [{"id": f"prt_z{count}", "type": "step-finish", "tokens": {"input": count}} for count in (10, 20, 30)]
    run.messages[0]["parts"] = steps
    database = oc.save(tmp_path / "opencode.db", [run])
    with editing(database) as db:
        db.execute("UPDATE session SET directory = '', project_id = 'p'")
        db.executescript("DROP TABLE IF EXISTS project; CREATE TABLE project AS SELECT 'p' id, '/srv/depot' worktree")
    run.directory = ""
    storage = save_tree(tmp_path / "files" / "storage", [run])
    (storage / "project").mkdir()
    (storage / "project" / "global.json").write_text('{"worktree": "/srv/depot"}')

    for session in map(load, (database, storage)):
        assert (session.directory, session.messages[0].usage.total) == ("/srv/depot", 60)


def test_a_message_of_an_export_that_is_not_utf8_is_withheld_and_the_rest_is_read(tmp_path):
    run = recording("ses_a")
    for prompt in ("之前", "乱码", "之后"):
        run.user(prompt)
    written = json.dumps(export(run), ensure_ascii=False).encode()
    (tmp_path / "export.json").write_bytes(written.replace("乱码".encode(), "乱码".encode("gbk")))

    session = load(tmp_path / "export.json")

    assert said(session) == ["之前", "之后"]
    assert ["not UTF-8" in notice.fact for notice in parts(session, Notice)] == [True]
