"""2.x sessions, and those that it copied from 1.x."""

import base64
import json

import pytest

from tests.builders.opencode import answer, call_v2, editing, migrated, recording, row, save_v2, upgrade
from tests.builders.script import START
from tests.demo import opencode_format as oc

INLINE, ON_DISK = "a" * 64, "b" * 64
ERROR = {"type": "provider.auth", "message": "Bad key", "status": 401}
KNOWLEDGE = "The user explicitly selected it.\nworkspacePath: /kb"


def fill(path):
    files = [{"mime": "image/png", "uri": f"media:{digest}"} for digest in (INLINE, ON_DISK)]
    calls = [
        call_v2("shell", {"command": "make"}, "Oops", "Exited with code 2", metadata={"exit": 2}),
        call_v2("edit", {"path": "a.py"}, "Edited", metadata={"files": [{"file": "a.py", "patch": "@@ -1 +1 @@"}]}),
        call_v2("subagent", {"description": "Look"}, "Done", metadata={"sessionID": "ses_kid"}),
        call_v2("shell", {}, status="error", error={"type": "aborted", "message": "Stopped"}),
        call_v2("shell", '{"comm', status="streaming"),
    ]
    main = [
        row("user", text="Build it", files=files),
        answer(*calls),
        row("system", text=KNOWLEDGE, metadata={"instructionSources": ["api/knowledge"]}),
        row("shell", command="ls", status="exited", exit=0, output={"output": "a.py"}),
        row("model-switched", model={"id": "model-3"}),
        row("compaction", status="completed", reason="auto", summary="So far"),
        answer("Stale", id="msg_split"),
        row("teleport", to="the moon"),
    ]
    save_v2(path, "ses_main", main)
    failures = [
        answer(error=ERROR),
        *[row("idle", outcome="failed", error=ERROR)] * 2,
        row("idle", outcome="interrupted"),
    ]
    save_v2(path, "ses_errors", [row("user", text="Untitled prompt"), *failures], title=None)
    forked = [row("user", id="msg_old_0", text="Copied"), row("user", text="Own"), row("user", id="msg_x", text="Undo")]
    save_v2(path, "ses_fork", forked, fork_session_id="ses_main", revert='{"messageID":"msg_x"}')
    with editing(path) as db:
        db.executemany("INSERT INTO blob VALUES (?, 'image/png', 3, ?)", [(INLINE, b"one"), (ON_DISK, b"")])
        entries = [("host", '"Answer in French"', START), ("knowledge", json.dumps(KNOWLEDGE), START + 2500)]
        db.executemany("INSERT INTO instruction_entry VALUES ('ses_main', ?1, ?2, 0, ?3, ?3)", entries)
        parts = [(2, '{"text":"Second"}'), (1, '{"text":"First"}')]
        db.executemany("INSERT INTO session_part VALUES ('msg_split', 'ses_main', ?, 'text', ?)", parts)
        db.execute("""INSERT INTO session_inbox VALUES ('msg_q', 'ses_main', 'user', '{"text":"Queued"}', 1, 0)""")
    (path.parent / "blobs" / "bb").mkdir(parents=True)
    (path.parent / "blobs" / "bb" / ON_DISK).write_bytes(b"two")
    return path


@pytest.fixture(scope="module")
def site(module_cli):
    return module_cli.build(fill(module_cli.folder / "opencode.db"), "--redact", "none")


def test_calls_have_their_outcome_diff_and_subagent(site):
    calls = site.parts("ses_main", "tool")
    assert [call["facts"]["outcome"] for call in calls] == ["failed", "ok", "ok", "interrupted", "unfinished", "ok"]
    assert calls[0]["state"]["output"] == "Oops\nExited with code 2"
    assert calls[1]["facts"]["changes"] == [{"path": "a.py", "patch": "@@ -1 +1 @@"}]
    assert calls[2]["facts"]["child"] == "ses_kid"
    assert site.entry("ses_main")["tool_calls"] == 5


def test_each_instruction_is_shown_once_even_if_it_was_set_before_the_first_prompt(site):
    lines = site.sidecar("ses_main")
    assert lines[0]["system"] == "Answer in French"
    assert [line["system_facts"].get("selected") for line in lines if line["system"]] == [None, ["/kb"]]


def test_images_come_from_the_blob_table_or_its_folder(site):
    assert [base64.b64decode(file["data"]) for file in site.parts("ses_main", "file")] == [b"one", b"two"]


def test_part_rows_replace_a_replys_content(site):
    (line,) = [line for line in site.sidecar("ses_main") if line["mid"] == "msg_split"]
    assert [part["text"] for part in line["parts"]] == ["First", "Second"]


def test_switches_compactions_and_unknown_rows_are_shown_in_place(site):
    found = [
        (part["facts"]["kind"], part["facts"].get("label") or part["facts"]["fact"])
        for part in site.parts("ses_main", "notice")
    ]
    assert found == [("model", "model-3"), ("compaction", "automatic"), ("unknown", "teleport")]


def test_a_queued_prompt_is_marked_undelivered(site):
    last = site.sidecar("ses_main")[-1]
    assert (last["parts"][0]["text"], last["undelivered"]) == ("Queued", True)


def test_a_failure_that_is_logged_twice_is_shown_once(site):
    assert [part["facts"]["kind"] for part in site.parts("ses_errors", "notice")] == ["error", "error", "abort"]
    assert site.entry("ses_errors")["title"] == "Untitled prompt"


def test_a_fork_names_its_original_and_can_be_reverted(site):
    entry = site.entry("ses_fork")
    assert (entry["kind"], entry["parent"], entry["prompts"]) == ("fork", "ses_main", 2)
    assert [line.get("branch", 0) for line in site.sidecar("ses_fork")] == [0, 0, 1]


def old_session():
    run = recording("ses_old")
    run.user("First", oc.synthetic("Read a.py"), oc.synthetic("x = 1"), system=KNOWLEDGE)
    run.reply(oc.reasoning("Hmm"), oc.bash("ls", "a.py"), oc.failed("read", {"filePath": "b"}, "Not found"), "One")
    run.user({"type": "text", "text": "A notice", "ignored": True})
    run.user("Second")
    run.reply("Two")
    return run


def texts(site):
    lines = site.sidecar("ses_old")
    return [(part["text"], line.get("branch", 0)) for line in lines for part in line["parts"] if "text" in part]


def test_an_upgrade_loses_nothing_and_is_no_rewrite_of_history(cli):
    run = old_session()
    path = oc.save(cli.folder / "opencode.db", [run, recording("ses_left_behind")])
    before = cli.build(path).sidecar("ses_old")
    upgrade(path, run, [*migrated(run), row("user", text="Third", time={"created": run.now + 9000})])
    site = cli.build(path)
    *same, added = site.sidecar("ses_old")
    assert [(line["system"], line["parts"]) for line in same] == [(line["system"], line["parts"]) for line in before]
    assert added["parts"][0]["text"] == "Third"
    assert not site.entry("ses_old")["revisions"]
    assert "1.x tables only" in site.sidecar("ses_left_behind")[0]["session"]["details"]["found in"]


def test_old_messages_that_a_revert_deleted_after_the_upgrade_are_a_branch(cli):
    run = old_session()
    rows = [*migrated(run)[:-2], row("user", text="Instead", time={"created": run.now + 9000})]
    site = cli.build(upgrade(oc.save(cli.folder / "opencode.db", [run]), run, rows))
    assert texts(site)[-4:] == [("A notice", 0), ("Second", 1), ("Two", 1), ("Instead", 0)]


def test_turns_that_the_old_program_adds_after_the_upgrade_are_kept(cli):
    run = old_session()
    path = upgrade(oc.save(cli.folder / "opencode.db", [run]), run, migrated(run))
    run.user("Back in 1.x")
    assert texts(cli.build(oc.save(path, [run])))[-2:] == [("Two", 0), ("Back in 1.x", 0)]


def test_a_copy_that_has_changed_rules_and_still_gets_its_injection_back(cli):
    run = old_session()
    rows = migrated(run)
    rows[0]["text"] = "Reworded"
    first = cli.build(upgrade(oc.save(cli.folder / "opencode.db", [run]), run, rows)).sidecar("ses_old")[0]
    assert (first["system"], first["parts"][0]["text"]) == (KNOWLEDGE, "Reworded")
    assert "First" in json.dumps(first["raw"])
