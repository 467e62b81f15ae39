"""What older and newer releases of Codex write."""

import json

import pytest

from tests.builders.codex import Rollout, text, thread_id
from tests.builders.pi import iso, save_lines
from tests.builders.script import START
from tests.sources.loaded import load, parts, said, strings_lost
from tracefolio.model import Injection, Notice, ToolCall

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"
APPLIED = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})


@pytest.fixture
def log():
    log = Rollout()
    log.begin()
    log.prompt("go")
    return log


@pytest.mark.parametrize(
    ("command", "output", "kind", "outcome", "files"),
    [
        (["bash", "-lc", f"apply_patch << 'PATCH'\n{PATCH}\nPATCH"], APPLIED, "edit", "ok", 2),
        (["bash", "-lc", f"cd src && applypatch <<EOF\n{PATCH}\nEOF\n"], "error: no such lines", "edit", "failed", 2),
        (["apply_patch", PATCH], "error: Invalid patch", "edit", "failed", 2),
        (f"apply_patch <<'EOF'\n{PATCH}\nEOF", "Failed to find expected lines in a.py", "edit", "failed", 2),
        (f"apply_patch <<'EOF'\n{PATCH}\nEOF\nmake", "Exit code: 2\nOutput:\nno", "shell", "failed", 2),
        (["bash", "-lc", f"cat > notes <<EOF\n{PATCH}\nEOF"], APPLIED, "shell", "ok", 0),
    ],
)
def test_a_patch_run_through_the_shell_is_an_edit_and_can_fail(tmp_path, log, command, output, kind, outcome, files):
    log.output(log.call("shell", {"command": command}), output)

    (call,) = parts(load(log.save(tmp_path)), ToolCall)

    assert (call.shape.kind, call.outcome, len(call.changes)) == (kind, outcome, files)


def test_a_log_without_envelopes_has_a_folder_and_no_made_up_times(tmp_path):
    def message(words):
        return {"type": "message", "role": "user", "content": [text(words)]}

    header = {"id": thread_id(START), "timestamp": iso(START), "instructions": None}
    records = [header, message("<environment_context>\n  <cwd>/srv/shop</cwd>\n</environment_context>"), message("go")]

    session = load(save_lines(tmp_path / "rollout-old.jsonl", records))

    assert (session.directory, said(session, "untimed")) == ("/srv/shop", [("go", True)])


def test_a_goal_opens_a_round_unless_the_model_sets_it_during_a_turn(tmp_path):
    log = Rollout()
    log.event("thread_goal_updated", goal={"objective": "Count every kettle", "status": "active"})
    log.begin()
    log.item("function_call_output", name="goal_objective", output="Count every kettle")
    log.event("thread_goal_updated", goal={"objective": "Count every kettle", "status": "active", "tokensUsed": 9})
    log.event("thread_goal_updated", goal={"objective": "Count the lids", "status": "active"})

    session = load(log.save(tmp_path))

    assert said(session, "entry") == [("Count every kettle", "brief")]
    assert parts(session, Injection)[-1].origin == "goal_objective"
    assert [(notice.fact, notice.text) for notice in parts(session, Notice)] == [("goal", "Count the lids")]


def test_a_plan_and_a_review_are_shown_once_as_what_they_are(tmp_path, log):
    log.completed("Plan", text="1. Count\n")
    log.completed("AgentMessage", content=[{"type": "Text", "text": "Here.\n"}])
    log.item("message", role="assistant", content=[text("Here.\n<proposed_plan>\n1. Count\n</proposed_plan>")])
    log.end()
    log.completed("EnteredReviewMode", user_facing_hint="current changes")
    log.completed("ExitedReviewMode", review_output={"overall_explanation": "Fine."})

    session = load(log.save(tmp_path))

    assert said(session) == ["go", "Here.", "1. Count"]
    assert [notice.heading for notice in parts(session, Notice)] == [
        *("proposed plan", "review started: current changes", "review ended")
    ]
    assert not strings_lost(log.records, session)


def test_extensions_and_subagent_activity_join_their_calls(tmp_path, log):
    script = log.call("exec", "text(await tools.web__run({}))")
    log.completed("Extension", query="boiling")
    log.records[-1]["payload"]["item"]["kind"] = "web.search"
    log.script_output(script, "100 C")
    spawn = log.call("spawn_agent", {"task_name": "shelf"})
    log.event("sub_agent_activity", event_id=spawn, agent_thread_id="child")
    for quiet in ("hook_completed", "guardian_assessment", "collab_waiting_end", "terminal_interaction"):
        log.event(quiet)

    session = load(log.save(tmp_path))

    assert [(call.name, call.subject, call.child) for call in parts(session, ToolCall)] == [
        *(("exec", "web__run", ""), ("web_search", "boiling", ""), ("spawn_agent", "shelf", "child"))
    ]
    assert not parts(session, Notice)
