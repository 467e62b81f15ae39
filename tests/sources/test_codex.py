"""What the records of one rollout mean."""

import json

import pytest

from tests.builders.codex import INSTRUCTIONS, Rollout, script_for, text
from tests.builders.pi import iso, save_lines
from tests.builders.script import START
from tests.sources.loaded import load, parts, said
from tracefolio.analysis.history import losses
from tracefolio.analysis.rounds import split_rounds
from tracefolio.analysis.totals import session_totals
from tracefolio.model import File, Injection, Notice, Reasoning, ToolCall, Usage

IMAGE = {"type": "input_image", "image_url": "data:image/png;base64," + "QUJD" * 100}
SHELL_NOTE = (
    "<user_shell_command>\n<command>\nls\n</command>\n<result>\n"
    "Exit code: 2\nDuration: 0.1 seconds\nOutput:\nnone\n\n</result>\n</user_shell_command>"
)
both_dialects = pytest.mark.parametrize("legacy", [False, True])


@pytest.fixture
def log():
    log = Rollout()
    log.begin()
    log.prompt("go")
    return log


def story(legacy):
    log = Rollout(legacy=legacy)
    log.begin()
    log.inject(INSTRUCTIONS, "developer")
    log.inject("<environment_context>here</environment_context>")
    log.inject("Context with no tag, about the cart")
    log.prompt("cart")
    log.think("Hm.")
    call = log.call("exec_command", {"cmd": "make"})
    log.spend()
    if not legacy:
        log.ran("make", "no", 2, id=call)
    log.output(call, "Wall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nno")
    log.prompt("<environment_context> is what I typed")
    log.reply("Done.")
    log.end()
    log.begin()
    if not legacy:
        log.ran("ls", "none\n", 2, source="user_shell")
    log.inject(SHELL_NOTE)
    log.end()
    return log


@both_dialects
def test_what_is_logged_twice_is_shown_and_counted_once(tmp_path, legacy):
    session = load(story(legacy).save(tmp_path))

    totals = session_totals(session)
    assert said(session) == ["cart", "<environment_context> is what I typed", "Done."]
    assert [part.origin for part in parts(session, Injection)] == ["base_instructions", "environment_context", "user"]
    assert [(call.subject, call.exit_code, call.by_user) for call in parts(session, ToolCall)] == [
        ("make", 2, False),
        ("ls", 2, True),
    ]
    assert (totals.prompts, totals.tool_calls, totals.tool_errors, len(parts(session, Reasoning))) == (2, 1, 1, 1)
    assert totals.usage == Usage(input=80, output=20, cache_read=120)


def test_migrating_a_log_to_the_new_dialect_changes_no_content(tmp_path):
    old, new = (load(story(legacy).save(tmp_path)) for legacy in (True, False))

    assert said(old, "entry") == said(new, "entry")
    assert losses(old, new) == losses(new, old) == []


@both_dialects
def test_a_log_cut_after_any_line_is_continued_by_the_whole(tmp_path, legacy):
    records = story(legacy).records
    whole = load(save_lines(tmp_path / "log.jsonl", records))

    for end in range(1, len(records)):
        assert losses(load(save_lines(tmp_path / "log.jsonl", records[:end])), whole) == [], end


def test_a_reply_or_prompt_whose_twin_is_lost_is_still_shown(tmp_path):
    log = Rollout().exchange("one", "1")
    log.records = [record for record in log.records if record["type"] != "response_item"]

    assert said(load(log.save(tmp_path))) == ["one", "1"]


def test_a_prompt_keeps_its_image_and_loses_the_editors_context(tmp_path):
    log = Rollout()
    wrapped = text('<image name=[Image #1] path="/a.png">'), IMAGE, text("</image>")
    log.prompt("# Context from my IDE setup:\nOpen: a.py\n## My request for Codex:\nWhy?\n", *wrapped)

    session = load(log.save(tmp_path))

    assert (said(session), parts(session, Injection)[-1].origin) == (["Why?"], "editor")
    assert parts(session, File) == [File("image/png", "/a.png", IMAGE["image_url"])]


def test_a_failed_command_fails_the_script_that_ran_it(log, tmp_path):
    first, second = log.call("exec", script_for("ls")), log.call("exec", script_for('make "all"'))
    log.ran('make "all"', "boom", 2)
    log.ran("ls", "a.py")
    log.script_output(first, "a.py")
    log.script_output(second, "boom")

    calls = [(call.name, call.subject, call.outcome) for call in parts(load(log.save(tmp_path)), ToolCall)]

    assert calls == [
        ("exec", "ls", "ok"),
        ("exec_command", "ls", "ok"),
        ("exec", 'make "all"', "failed"),
        ("exec_command", 'make "all"', "failed"),
    ]


def test_a_command_logged_turns_later_goes_to_its_own_script(log, tmp_path):
    slow, turn = log.call("exec", "await tools.exec_command({cmd: build()})"), log.turn
    log.output(slow, "Script running with cell ID 1\nOutput:\n")
    log.end()
    log.begin()
    later = log.call("exec", script_for("sleep 9"))
    log.ran("sleep 9", code=1, turn=turn)
    log.script_output(later, "fine")

    scripts = [call for call in parts(load(log.save(tmp_path)), ToolCall) if call.name == "exec"]

    assert [(call.outcome, len(call.steps)) for call in scripts] == [("failed", 1), ("ok", 0)]


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\nno", "failed"),
        ("Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1\n", "ok"),
        ("Chunk ID: 1\nProcess running with session ID 4\nOutput:\nExit code: 1\n", "ok"),
        (json.dumps({"output": "no", "metadata": {"exit_code": 1}}), "failed"),
        ({"content": "no", "success": False}, "failed"),
        ("aborted by user after 1.5s", "interrupted"),
        ("exec command rejected by user", "refused"),
        ("apply_patch verification failed: no such line", "failed"),
    ],
)
def test_failure_is_told_from_an_outputs_header_alone(log, tmp_path, output, outcome):
    log.output(log.call("shell", {"command": ["bash", "-lc", "make"]}), output)

    (call,) = parts(load(log.save(tmp_path)), ToolCall)

    assert (call.subject, call.outcome) == ("make", outcome)


def test_a_patch_gives_one_change_for_each_file(log, tmp_path):
    sections = ["*** Update File: a.py\n@@\n-a\n+b\n", "*** Add File: b.py\n+new\n", "*** Delete File: c.py\n"]
    log.call("apply_patch", f"*** Begin Patch\n{''.join(sections)}*** End Patch")

    (call,) = parts(load(log.save(tmp_path)), ToolCall)

    assert [(change.path, change.patch) for change in call.changes] == list(
        zip(["a.py", "b.py", "c.py"], sections, strict=True)
    )


def test_plans_searches_and_spawns_get_their_views(log, tmp_path):
    log.call("update_plan", {"plan": [{"step": "Test", "status": "in_progress"}]})
    log.item("web_search_call", status="completed", action={"type": "search", "query": "cents"})
    log.output(log.call("spawn_agent", {"message": "Look"}), '{"agent_id":"old-child"}')
    log.completed("SubAgentActivity", id=log.call("spawn_agent", {"message": "Look"}), agent_thread_id="new-child")

    plan, search, old, new = parts(load(log.save(tmp_path)), ToolCall)

    assert (plan.todos[0].status, search.subject, search.outcome) == ("in_progress", "cents", "unrecorded")
    assert (old.child, new.child) == ("old-child", "new-child")


def test_a_failure_gives_one_notice_and_what_is_unknown_stays_in_place(log, tmp_path):
    log.event("error", message="Overloaded")
    log.end(error={"message": "Overloaded"})
    log.event("turn_aborted", reason="interrupted")
    log.event("hologram", colour="blue")
    log.add("response_item", None)
    log.output("nobody", "stray")

    notices = [(notice.kind, notice.text) for notice in parts(load(log.save(tmp_path)), Notice)]

    assert notices == [("error", "Overloaded"), ("abort", ""), ("unknown", ""), ("damaged", ""), ("damaged", "stray")]


def test_an_interruption_stays_in_the_round_that_it_stopped(log, tmp_path):
    log.output(log.call("exec", script_for("sleep 9")), "aborted by user after 1.5s")
    log.inject("<turn_aborted>On purpose</turn_aborted>", "developer")
    log.event("turn_aborted", reason="interrupted")
    log.ran("sleep 9", code=-1)

    session = load(log.exchange("next").save(tmp_path))

    kinds = [[getattr(p, "kind", "") for m in each.messages for p in m.parts] for each in split_rounds(session)]
    assert [each.count("abort") for each in kinds] == [1, 0]
    assert [call.outcome for call in parts(session, ToolCall)] == ["interrupted", "interrupted"]


def test_a_script_that_patches_is_titled_with_the_file(log, tmp_path):
    patch = json.dumps("*** Begin Patch\n*** Add File: src/a b.py\n+new\n*** End Patch")
    log.call("exec", f"await tools.apply_patch({patch})")

    assert parts(load(log.save(tmp_path)), ToolCall)[0].subject == "apply_patch · src/a b.py"


def test_usage_survives_a_total_that_restarts_and_ignores_size_estimates(tmp_path):
    log = Rollout(legacy=True).exchange("one").exchange("two")
    info = log.records[-2]["payload"]["info"]
    log.event("token_count", info=info | {"last_token_usage": {"input_tokens": 9999}})
    log.responses = 0
    log.exchange("resumed")

    assert session_totals(load(log.save(tmp_path))).usage.total == 330


def test_compactions_show_their_summary_once_and_do_not_multiply_an_image(cli):
    log = Rollout()
    log.begin()
    log.prompt("Open: a.py\n## My request for Codex:\nlook", IMAGE)
    kept = log.records[-2]["payload"]
    log.reply("Red.")
    log.end()
    for _ in range(3):
        log.begin()
        log.item("message", role="assistant", content=[{"type": "output_text", "text": "So far"}])
        log.add("compacted", {"message": "A summary follows:\nSo far", "replacement_history": [kept]})
        log.end()

    session = load(log.save(cli.home))

    assert [(words, bool(shadow)) for words, shadow in said(session, "shadowed_by")] == [
        ("look", False),
        ("Red.", True),
    ]
    assert [notice.kind for notice in parts(session, Notice)] == ["compaction"] * 3
    assert cli.build().sidecar_path(log.id).read_text(encoding="utf-8").count(IMAGE["image_url"]) == 1


def test_a_log_from_before_the_envelope_is_read(tmp_path):
    records = [
        {"id": "old", "timestamp": iso(START), "instructions": None},
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": [text("<environment_context></environment_context>")]},
        {"type": "message", "role": "user", "content": [text("<b>hello</b>")]},
        {"type": "local_shell_call", "call_id": "c", "action": {"type": "exec", "command": ["ls", "a b"]}},
        {"type": "function_call_output", "call_id": "c", "output": '{"output":"no","metadata":{"exit_code":1}}'},
    ]

    session = load(save_lines(tmp_path / "any.jsonl", records))

    (call,) = parts(session, ToolCall)
    assert (session.started, said(session, "entry"), parts(session, Notice)) == (START, [("<b>hello</b>", "typed")], [])
    assert (call.subject, call.output, call.outcome) == ("ls 'a b'", "no", "failed")
