"""oh-my-pi and OpenClaw, which keep pi's entries."""

import hashlib
from base64 import b64decode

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
