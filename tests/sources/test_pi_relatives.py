"""oh-my-pi and OpenClaw, which keep pi's entries."""

import hashlib
from base64 import b64decode

import pytest

from tests.builders import oh_my_pi, openclaw
from tests.builders.pi import Log, save_lines, tool_call
from tests.builders.script import START
from tests.sources.loaded import load, load_all, parts, said, strings_lost
from tracefolio.model import File, Injection, Notice, ToolCall


def talk(session_id, prompt="Count the kettles", started=START):
    log = Log(session_id, started)
    log.exchange(prompt)
    return log


def test_a_session_that_a_site_holds_as_pis_gains_no_twin(cli):
    log = talk("s")
    as_pi = save_lines(cli.folder / "copy.jsonl", [log.header, *log.entries])
    before = cli.build(as_pi).entry("s")
    oh_my_pi.save(log, cli.home)

    (after,) = cli.build().entries

    assert (before["source"], after["source"]) == ("pi", "oh-my-pi")
    assert (after["key"], after["revisions"]) == (before["key"], [])


def test_in_a_folder_shared_with_pi_each_log_keeps_its_agents_name(cli):
    own = talk("own").save(cli.home)
    oh_my_pi.save(talk("theirs"), cli.folder).rename(own.with_name("theirs.jsonl"))

    assert {(entry["id"], entry["source"]) for entry in cli.json("list")} == {("own", "pi"), ("theirs", "oh-my-pi")}
    assert [entry["id"] for entry in cli.json("list", "--source", "oh-my-pi")] == ["theirs"]


def test_oh_my_pis_own_entries_subagents_and_images_are_read(tmp_path):
    image = b"\x89PNG not much of one"
    digest = hashlib.sha256(image).hexdigest()
    log = Log("main")
    log.prompt("Look", {"type": "image", "mimeType": "image/png", "data": f"blob:sha256:{digest}"})
    log.message("fileMention", files=[{"path": "a.py", "content": "x = 1"}])
    log.message("pythonExecution", code="1 / 0", output="ZeroDivisionError", exitCode=1)
    log.add("model_usage", purpose="title", model="tiny", usage={"input": 5})
    log.add("mode_change", mode="plan")
    log.add("credential_pin", provider="mock", hash="ab")
    log.add("reset_boundary")
    log.exchange("Afresh")
    path = oh_my_pi.save(log, tmp_path, "Named")
    oh_my_pi.save(talk("child"), tmp_path, name=f"{path.stem}/Scout.jsonl")
    (tmp_path / ".omp/agent/blobs").mkdir()
    (tmp_path / ".omp/agent/blobs" / digest).write_bytes(image)

    main, child = (load_all(tmp_path)[name] for name in ("main", "child"))

    assert (main.title, child.kind, child.parent) == ("Named", "subagent", "main")
    assert [b64decode(file.data) for file in parts(main, File)] == [image]
    assert [notice.heading for notice in parts(main, Notice)] == ["usage: title", "mode: plan", "context cleared"]
    assert [(call.name, call.outcome) for call in parts(main, ToolCall)] == [("python", "failed")]
    assert [text for text, replaced in said(main, "shadowed_by") if replaced] == ["Look"]
    assert not strings_lost(log.entries, main)


def test_openclaw_reads_exit_codes_compressed_rows_and_dated_prompts(tmp_path):
    log = Log("s")
    log.message("user", content="[Wed 2026-02-18 11:21 GMT+1] List it")
    log.reply(tool_call("a", "exec", command="ls missing"), tool_call("b", "exec", command="seq 999"))
    log.result("a", "exec", "No such file", details={"exitCode": 2})
    log.result("b", "exec", "row\n" * 999, details={"exitCode": 0})
    openclaw.save(log, tmp_path, name="Stock")

    session = load(tmp_path)

    assert (session.source, session.title, said(session)) == ("openclaw", "Stock", ["List it"])
    assert [injection.origin for injection in parts(session, Injection)] == ["timestamp"]
    assert [(c.outcome, c.exit_code, len(c.output)) for c in parts(session, ToolCall)] == [
        ("failed", 2, 12),
        ("ok", None, 3996),
    ]
    assert not strings_lost(log.entries, session)


def as_file(folder, log, name="s.jsonl"):
    return save_lines(folder / name, [log.header, *log.entries])


@pytest.mark.parametrize(
    ("tool", "arguments", "details", "outcome"),
    [
        ("read", {"path": "a"}, {"status": "error", "error": "ENOENT"}, "failed"),
        ("web_search", {}, {"error": "no_key"}, "failed"),
        ("process", {"action": "poll"}, {"status": "completed", "exitCode": 1}, "failed"),
        ("process", {"action": "poll"}, {"status": "running"}, "ok"),
        ("process", {"action": "kill"}, {"status": "failed"}, "ok"),
        ("web_fetch", {}, {"status": 200, "error": None}, "ok"),
    ],
)
def test_any_tool_of_openclaws_can_fail_in_its_details(tmp_path, tool, arguments, details, outcome):
    log = Log("s")
    log.reply(tool_call("a", tool, **arguments))
    log.result("a", tool, "Words", details=details)

    assert [call.outcome for call in parts(load(as_file(tmp_path, log)), ToolCall)] == [outcome]


def test_what_openclaw_puts_around_a_chat_message_is_not_what_was_typed(tmp_path):
    log, about = Log("s"), 'Sender (untrusted metadata):\n```json\n{\n  "name": "a"\n}\n```\n\n'
    log.prompt(f"System: [2026-02-18 11:21:05 GMT+8] A message came\n\n{about * 2}[System: No access]\n在吗")
    log.prompt("[Bootstrap pending]\nRead the notes.\n\n[Wed 2026-02-18 11:21 GMT+1] Wake up")
    log.prompt("[OpenClaw heartbeat poll]")
    log.prompt("[Wed 2026-02-18 11:21 GMT+1] [Subagent Context] You help.\n\n[Subagent Task]: Count")
    log.prompt("System: is it down?")

    session = load(as_file(tmp_path, log))

    assert said(session) == ["在吗", "Wake up", "Count", "System: is it down?"]
    assert [message.entry == "typed" for message in session.messages] == [True, True, False, False, True]
    assert not strings_lost(log.entries, session)


def test_a_request_of_openclaws_that_timed_out_is_an_error_and_an_abort_shows_once(tmp_path):
    log = talk("s")
    for error in ("No answer in 120s", "aborted"):
        log.add("custom", customType="openclaw:prompt-error", data={"error": error})
    log.reply(stopReason="aborted")

    notices = parts(load(as_file(tmp_path, log)), Notice)

    assert [(notice.kind, notice.text) for notice in notices] == [("error", "No answer in 120s"), ("abort", "")]


def test_logs_that_were_joined_into_one_file_do_not_pass_for_one_session(tmp_path):
    lines = [line for log in (talk("a"), talk("b", started=START + 60_000)) for line in (log.header, *log.entries)]

    session = load(save_lines(tmp_path / "both.jsonl", lines))

    assert [(notice.fact, notice.label) for notice in parts(session, Notice)] == [("a record of another session", "b")]


@pytest.mark.parametrize("place", ["sessions", "agents/main/sessions"])
def test_openclaws_older_logs_are_known_outside_its_home(tmp_path, place):
    for name in ("now.jsonl", "was.jsonl.reset.2026"):
        log = Log(name[:3])
        log.add("custom", customType="model-snapshot", data={})
        log.exchange("Hello")
        as_file(tmp_path / place, log, name)
    if place == "sessions":
        (tmp_path / "sessions/sessions.json").write_text("{}")

    assert {name: each.source for name, each in load_all(tmp_path).items()} == {"now": "openclaw", "was": "openclaw"}
    assert load(tmp_path / place / "now.jsonl").source == "openclaw"


def test_openclaws_leaf_and_side_entries_choose_the_conversation(tmp_path):
    log = Log("s")
    log.prompt("false start")
    log.add("leaf", targetId=None)
    kept = log.prompt("kept")
    undone = log.prompt("undone")
    log.add("leaf", targetId=kept, appendParentId=undone)
    log.leaf = undone
    for words in ("next", "aside", "last", "aside at the end"):
        log.prompt(words)
        log.entries[-1] |= {"appendMode": "side"} if "aside" in words else {}

    session = load(as_file(tmp_path, log))

    assert [text for text, branch in said(session, "branch") if not branch] == ["kept", "next", "last"]


@pytest.mark.parametrize("keeps", [False, True])
def test_openclaws_reset_takes_what_it_does_not_keep_out_of_the_context(tmp_path, keeps):
    log = Log("s")
    log.prompt("old")
    recent = log.prompt("recent")
    log.add("reset", reason="daily", **{"firstKeptEntryId": recent} if keeps else {})
    log.prompt("new")

    session = load(as_file(tmp_path, log))

    assert [text for text, by in said(session, "shadowed_by") if not by] == ["recent"] * keeps + ["new"]


def test_openclaw_gives_reset_and_older_sessions_but_no_deleted_ones_copies_or_logins(cli):
    openclaw.save(talk("now"), cli.home)
    openclaw.save(talk("helper", started=START + 5000), cli.home, "agent:main:subagent:1", "agent:main:main")
    openclaw.archive(talk("was-reset"), cli.home, "reset")
    openclaw.archive(talk("was-deleted"), cli.home, "deleted")
    for name in ("old.jsonl", "older.jsonl.reset.2026", "gone.jsonl.deleted.2026", "copy.checkpoint.1.jsonl"):
        log = talk(name.partition(".")[0])
        save_lines(cli.home / ".clawdbot/agents/main/sessions" / name, [log.header, *log.entries])

    site = cli.build()

    assert {(entry["id"], entry["source"], entry["parent"]) for entry in site.entries} == {
        *((name, "openclaw", None) for name in ("now", "was-reset", "old", "older")),
        ("helper", "openclaw", "now"),
    }
    assert not any(openclaw.LOGIN.encode() in data for data in site.files().values())
    assert "auth_profile_store" not in cli("sources", "--schema").stdout
