"""Finding Quick's databases, and reading them when they are odd, damaged or changing."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import quick
from tests.builders.quick import PROFILE, Use, alter, answered, chat, write_manifest, write_profile
from tracefolio.sources.probe import Probe
from tracefolio.sources.quick import READER

ACTIVE = PROFILE, "yes"


def ids(cli, *arguments, **options):
    return sorted(entry["id"] for entry in cli.json("list", "--limit", "0", *arguments, **options))


def profiles(site):
    details = {entry["id"]: site.sidecar(entry["id"])[0]["session"]["details"] for entry in site.entries}
    return {name: (found["profile"], found.get("last active profile")) for name, found in details.items()}


def prepared(database):
    (store,) = READER.recognise(Probe(database))
    listings = list(store.listings())
    store.prepare(listings)
    return {listing.head.id: listing for listing in listings}


def test_every_profile_and_the_legacy_store_are_read_and_named(cli):
    root = cli.home / ".quickwork"
    quick.save(cli.home, [answered("current")])
    write_manifest(root, PROFILE, "folder-is-gone")
    write_profile(root / "profiles" / "unlisted", [answered("other")])
    write_profile(root, [answered("old")])
    assert profiles(cli.build()) == {"current": ACTIVE, "other": ("unlisted", None), "old": ("legacy", None)}


@pytest.mark.parametrize("levels_up", [0, 1, 2, 3, 5])
def test_any_path_on_the_way_to_a_database_finds_its_profile_and_metrics(cli, levels_up):
    database = quick.save(cli.folder / "a copy #1 100%", [answered("one")])
    site = cli.build([database, *database.parents][levels_up])
    assert profiles(site) == {"one": ACTIVE}
    assert site.sidecar("one")[1]["cost"] > 0


@pytest.mark.parametrize("manifest", [b"{torn", b'{"entries": [7, {"id": "x", "data_path": "a\\u0000"}]}'])
def test_a_broken_manifest_hides_no_profile(cli, manifest):
    quick.save(cli.home, [answered("one")])
    (cli.home / ".quickwork" / "profiles.json").write_bytes(manifest)
    assert ids(cli) == ["one"]


def test_a_profile_kept_elsewhere_is_followed_only_from_this_machines_own_root(cli):
    root = cli.folder / "moved"
    write_profile(root, [answered("inside")])
    write_profile(cli.folder / "elsewhere", [answered("outside")])
    entries = [{"id": "far", "data_path": str(cli.folder / "elsewhere")}]
    (root / "profiles.json").write_text(json.dumps({"entries": entries}), encoding="utf-8-sig")
    assert ids(cli, env={"QUICKWORK_HOME": str(root)}) == ["inside", "outside"]
    assert ids(cli, "--from", root) == ["inside"]


def test_an_unreadable_database_stops_no_other(cli):
    quick.save(cli.home, [answered("one")])
    broken = write_profile(cli.home / ".quickwork", [answered("lost")])
    broken.write_bytes(b"not a database" * 100)
    done = cli("list", "--json", status=1)
    assert json.loads(done.stdout)["id"] == "one"
    assert "not a SQLite database" in done.stderr


def test_a_missing_store_is_explained_by_the_cloud(cli):
    assert "cloud" in cli("sources").stderr


def test_sessions_without_a_row_or_events_are_kept_and_deleted_ones_are_not(cli):
    database = quick.save(cli.home, [answered("rowless"), answered("empty"), answered("deleted", deleted_at=1.0)])
    alter(
        database,
        """DELETE FROM sessions WHERE id = 'rowless';
        DELETE FROM session_events WHERE session_id = 'empty';
        DELETE FROM session_messages WHERE session_id = 'empty'""",
    )
    site = cli.build()
    assert {entry["id"]: entry["prompts"] for entry in site.entries} == {"rowless": 1, "empty": 0}
    assert site.entry("rowless")["started"].startswith("2026-09-16T08:38")
    assert not any(b"Reply in deleted" in content for content in site.files().values())


@pytest.mark.parametrize(
    "change",
    [
        "DROP TABLE sessions",
        "DROP TABLE session_messages; DROP TABLE session_folders",
        "DROP TABLE session_events",
        "CREATE TABLE s AS SELECT id FROM sessions; DROP TABLE sessions; ALTER TABLE s RENAME TO sessions",
        "ALTER TABLE session_events DROP COLUMN timestamp",
        "UPDATE sessions SET created_at = 'soon', title = x'ff00', updated_at = 9e999",
        "UPDATE session_events SET data = CAST(data AS BLOB), id = NULL",
        """CREATE TABLE e (id PRIMARY KEY, session_id, type, timestamp, data) WITHOUT ROWID;
        INSERT INTO e SELECT * FROM session_events;
        DROP TABLE session_events; ALTER TABLE e RENAME TO session_events""",
        """PRAGMA writable_schema = ON;
        INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING vec0(e float[8])')""",
    ],
)
def test_the_conversation_is_read_once_from_a_database_of_another_shape(cli, change):
    alter(quick.save(cli.home, [answered("one")]), change)
    assert [part["text"] for part in cli.build().parts("one", "text")] == ["Hello", "Reply in one"]


def test_tool_names_are_read_in_every_known_encoding_where_there_are_no_events(cli):
    old = chat("old")
    encodings = ['["a", "b"]', '[{"name": "c"}, {"tool_name": "d"}, {"toolName": "e"}]', "f, g", "[]", None]
    old.events, old.messages = [], [("assistant", "", old.now, names) for names in encodings]
    old.messages.append(("tool", "What a tool returned", old.now, None))
    quick.save(cli.home, [old])
    site = cli.build()
    assert [call["tool"] for call in site.parts("old", "tool")] == list("abcdefg")
    assert "What a tool returned" in site.page("old")


def test_what_is_only_in_the_write_ahead_log_is_read(cli):
    with closing(sqlite3.connect(quick.save(cli.home, [answered("early")]))) as app:
        app.execute("SELECT * FROM sessions").fetchall()  # an open connection keeps the log from being folded in
        quick.save(cli.home, [answered("late")])
        assert ids(cli) == ["early", "late"]


def test_the_events_on_both_sides_of_a_destroyed_page_are_kept(cli):
    long = chat("long", "The first prompt")
    for number in range(200):
        long.event("message_user", content=f"Prompt {number} " + "x" * 500)
    database = quick.save(cli.home, [long, answered("rowless")])
    alter(database, "DELETE FROM sessions WHERE id = 'rowless'")
    content = bytearray(database.read_bytes())
    page = content.index(b"Prompt 100 ") // 4096 * 4096
    content[page : page + 4096] = bytes(4096)
    database.write_bytes(content)
    site = cli.build(status=1)
    assert 190 < site.entry("long")["prompts"] < 201
    assert all(text in site.page("long") for text in ("The first prompt", "Prompt 199", "rows of a table are missing"))
    assert "Reply in rowless" in site.page("rowless")


def test_what_remains_of_a_truncated_database_is_kept(cli):
    database = quick.save(cli.home, [answered(f"s{number}", prompt="x" * 1500) for number in range(40)])
    database.write_bytes(database.read_bytes()[: 4096 * 30])
    assert "Reply in s0" in cli.build(status=1).page("s0")


def test_a_torn_metrics_line_costs_nothing_else(cli):
    quick.save(cli.home, [answered("one")])
    (path,) = cli.home.rglob("metrics-*.jsonl")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n") + b'{"Model": "x"}\n{"_aws": {"Ti')
    assert cli.build().sidecar("one")[1]["model"] == "claude-sonnet-4-6"


def test_schema_prints_names_and_no_values(cli):
    private = chat("private-id", "private prompt", title="private title")
    private.step("private reply", Use("private_tool", {"private_key": "private value"}, {"private@example.com": 1}))
    private.event("new_kind", new_key="private")
    quick.save(cli.home, [private])
    printed = cli("sources", "--schema").stdout.replace(str(cli.home.resolve()), "")
    names = ("session_events", "task_objective", "new_kind", "new_key", "token_usage.input_tokens", "CostUSD")
    assert all(name in printed for name in names)
    assert "private" not in printed


@pytest.mark.parametrize(
    "change",
    [
        lambda s: s.user("More"),
        lambda s: s.events[0][2].update(content="Edited in place"),
        lambda s: s.row.update(title="eno"),
        lambda s: s.metric(Model="late", CostUSD=1),
        lambda s: s.files.update({"artifacts/new.md": b"new"}),
    ],
    ids=["events", "edit", "title", "metrics", "workspace"],
)
def test_a_fingerprint_follows_its_own_session_alone(tmp_path, change):
    one, two = answered("one"), answered("two")
    before = prepared(quick.save(tmp_path, [one, two]))
    change(one)
    after = prepared(quick.save(tmp_path, [one, two]))
    assert [name for name in before if before[name].fingerprint != after[name].fingerprint] == ["one"]


@pytest.mark.parametrize("index", ["", "CREATE INDEX by_session ON session_events (session_id, timestamp DESC)"])
def test_interleaved_rows_are_read_in_the_order_of_writing_with_or_without_an_index(tmp_path, index):
    database = quick.save(tmp_path, [answered("one"), answered("two")])
    alter(database, f"UPDATE session_events SET rowid = rowid + 100 WHERE type != 'message_user'; {index}")
    for name, listing in prepared(database).items():
        texts = [message.parts[0].text for message in listing.store.load(listing).messages]
        assert texts == ["Hello", f"Reply in {name}"]


def test_rows_that_moved_since_the_listing_are_found_again(tmp_path):
    database = quick.save(tmp_path, [answered("one"), answered("two")])
    listing = prepared(database)["two"]
    alter(database, "DELETE FROM session_events WHERE session_id = 'one'; UPDATE session_events SET rowid = rowid - 2")
    assert [message.parts[0].text for message in listing.store.load(listing).messages] == ["Hello", "Reply in two"]


def test_the_work_of_reading_all_sessions_grows_linearly_without_an_index(tmp_path, monkeypatch):
    steps = []
    connect = sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(1), 10)
        return db

    def work(count):
        database = quick.save(tmp_path / str(count), [answered(f"s{number}") for number in range(count)])
        steps.clear()
        for listing in prepared(database).values():
            listing.store.prepare([listing])
            listing.store.load(listing)
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    assert 0 < work(300) <= 11 * work(30)


TYPES = """message_user message_assistant_start message_assistant_complete tool_start tool_arguments tool_result
tool_result_projection tool_approval permission_request permission_denied thinking_delta thinking_complete turn_failed
turn_aborted memory_saved other"""
KEYS = """content full_content text delta attachments token_usage input_tokens model tool_use_id tool_id tool_name
arguments params result status error isError scope approved reason message code name data url other"""
keys = st.sampled_from(KEYS.split())
values = st.recursive(
    st.sampled_from([None, True, False, 0, -1, 1e30, "", "error", "a", "b", "\ud800\0\u2028"]) | st.uuids().map(str),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=4,
)
payloads = st.builds(
    dict.__or__, st.sampled_from([{}, {"tool_use_id": "a"}]), st.dictionaries(keys, values, max_size=5)
)


def strings(value):
    if isinstance(value, dict | list):
        return {text for item in (value.values() if isinstance(value, dict) else value) for text in strings(item)}
    return {value} if isinstance(value, str) and value else set()


@given(st.lists(st.tuples(st.sampled_from(TYPES.split()), payloads), min_size=5, max_size=25))
def test_no_string_is_lost_whatever_the_events_hold(tmp_path_factory, events):
    recording = chat("any")
    recording.events += [(event_type, recording.now, data) for event_type, data in events]
    listing = prepared(quick.save(tmp_path_factory.mktemp("any"), [recording]))["any"]
    session = listing.store.load(listing)
    assert strings([data for _, data in events]) <= strings(asdict(session))
    assert len({message.id for message in session.messages}) == len(session.messages)
