"""Forks whose store does not name the parent, or does not mark what they copied."""

import copy
import json

import pytest

from tests.builders import quick
from tests.builders.opencode import recording, save_tree
from tests.builders.script import START
from tests.demo import opencode_format as oc
from tests.demo.quick_format import Recording
from tests.sources.loaded import load_all, said

PASSWORD = "Vq7" + "kettle" + "Zx91"
HOUR = 3_600_000


def forked(parent, name, hours):
    run = recording(name, "Renamed", started=START + hours * HOUR)
    for message in copy.deepcopy(parent.messages):
        for record in (message["info"], *message["parts"]):
            record["id"] += name
        run.messages.append(message)
    run.user(f"Asked in {name}")
    run.reply(f"Try {PASSWORD} there")
    return run


@pytest.mark.parametrize("as_files", [False, True])
def test_an_opencode_fork_finds_its_parent_counts_once_and_shares_secrets(cli, as_files):
    parent, stranger = recording("ses_parent"), recording("ses_stranger", started=START + 77)
    for run in (parent, stranger):
        run.user("Count the kettles")
        run.reply("Three")
    first = forked(parent, "ses_first", 1)
    runs = [parent, stranger, first, forked(parent, "ses_sibling", 2), forked(first, "ses_nested", 3)]
    parent.user(f"DB_PASSWORD={PASSWORD}")

    site = cli.build(save_tree(cli.home / "storage", runs) if as_files else oc.save(cli.home / "opencode.db", runs))

    assert {entry["id"]: (entry["kind"], entry["parent"], entry["prompts"]) for entry in site.entries} == {
        "ses_parent": ("main", None, 2),
        "ses_stranger": ("main", None, 1),
        "ses_first": ("fork", "ses_parent", 1),
        "ses_sibling": ("fork", "ses_parent", 1),
        "ses_nested": ("fork", "ses_first", 1),
    }
    assert PASSWORD not in site.page("ses_nested")


def test_a_pi_fork_with_no_link_finds_its_parent(tmp_path):
    def prompt(name, parent, minute):
        entry = {"type": "message", "id": name, "parentId": parent, "timestamp": f"2026-09-16T08:0{minute}:30Z"}
        return entry | {"message": {"role": "user", "content": name, "timestamp": 1_790_000_000}}

    folder = tmp_path / "--srv--"
    folder.mkdir()
    for name, minute, own in (("parent", 0, []), ("fork", 5, [prompt("own", "copied", 6)])):
        header = {"type": "session", "version": 3, "id": name, "timestamp": f"2026-09-16T08:0{minute}:00Z"}
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, [header, prompt("copied", None, 0), *own])))

    fork = load_all(folder)["fork"]

    assert (fork.kind, fork.parent) == ("fork", "parent")
    assert said(fork, "inherited") == [("copied", True), ("own", False)]
    assert all(message.time == 0 or message.time > START // 2 for message in fork.messages)  # seconds are not 1970


def test_a_quick_fork_leaves_out_what_it_copied_with_old_or_new_times(cli):
    forks = []
    for name, copies in (("old", True), ("new", True), ("retyped", False)):
        fork = Recording(name, name, quick.STARTED, fork_source_session_id="parent")
        fork.user("Hello")
        fork.step("Reply in parent" if copies else "Another reply")
        fork.user("Own prompt")
        fork.step("Own reply")
        forks.append(fork)
    database = quick.save(cli.home, [quick.answered("parent"), *forks])
    copied = "SELECT rowid FROM session_events WHERE session_id = '{}' ORDER BY rowid LIMIT 3"
    quick.alter(database, f"UPDATE session_events SET timestamp = 1.7e9 WHERE rowid IN ({copied.format('old')})")
    quick.alter(
        database,
        "UPDATE session_events AS own SET data = (SELECT data FROM session_events WHERE session_id = 'parent' AND "
        f"type = own.type) WHERE rowid IN ({copied.format('new')})",
    )

    site = cli.build()

    assert {e["id"]: e["prompts"] for e in site.entries} == {"parent": 1, "old": 1, "new": 1, "retyped": 2}
    assert max(site.entry(name)["tokens"] for name in ("old", "new")) < site.entry("retyped")["tokens"]
