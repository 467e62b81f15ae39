import json
import os

import pytest

from tests.builders.everyone import BUILDERS
from tests.builders.pi import save_lines
from tests.builders.script import Script
from tests.builders.streams import STREAMS, USAGE, Claude, item, part
from tests.sources.loaded import load, load_all, parts, said
from tests.test_every_source import SESSION, turns
from tracefolio.analysis.totals import session_totals
from tracefolio.model import Notice, ToolCall

STARTED = {"type": "thread.started", "thread_id": SESSION}


def read(folder, lines):
    return load(save_lines(folder / "run.txt", lines))


def notices(session):
    return [(notice.kind, notice.text) for notice in parts(session, Notice)]


def test_claudes_true_output_count_comes_from_its_results(tmp_path):
    stream = Claude()
    for cost in (0.25, 0.75):
        stream.reply("One", "Two")
        stream.add("result", subtype="success", result="Two", usage=USAGE | {"output_tokens": 50}, total_cost_usd=cost)

    session = read(tmp_path, stream.lines)

    totals = session_totals(session)
    assert (said(session), totals.usage.total, totals.cost) == (["One", "Two"] * 2, 720, 0.75)


def test_each_bad_ending_of_claudes_is_one_error(tmp_path):
    stream = Claude()
    stream.add("result", subtype="error_max_turns", is_error=True, errors=["Too many turns"])
    stream.add("assistant", message={"model": "<synthetic>", "content": "API Error: 400"}, is_api_error_message=True)
    stream.add("result", subtype="success", is_error=True, result="API Error: 400")

    assert notices(read(tmp_path, stream.lines)) == [("error", "Too many turns"), ("error", "API Error: 400")]


def test_claudes_subagent_is_a_session_with_its_brief_and_a_refusal_counts_once(tmp_path):
    stream = Claude()
    stream.call("ab", "Agent", prompt="Go")
    stream.under = "ab"
    stream.call("c", "Bash", command="push")
    stream.add("system", subtype="permission_denied", tool_use_id="c")
    stream.answer("c", "Needs approval", True, tool_result_meta=[{"id": "c", "non_execution_kind": "user-rejected"}])

    sessions = load_all(save_lines(tmp_path / "run.jsonl", stream.lines))

    child = sessions["agent-ba"]
    assert [call.child for call in parts(sessions["s1"], ToolCall)] == [child.id]
    assert (child.parent, said(child, "entry"), notices(child)) == ("s1", [("Go", "brief")], [])
    assert [call.outcome for call in parts(child, ToolCall)] == ["refused"]


def test_a_secret_that_partial_messages_split_is_masked_even_if_the_job_is_killed(cli):
    stream, pieces = Claude(), ["key gh" + "p_Zq8Lm2Zq8", "Lm2" + "Zq8Lm2" * 4]
    stream.add("stream_event", event={"type": "message_start", "message": {"id": "m"}})
    for piece in pieces:
        stream.add("stream_event", event={"index": 0, "delta": {"type": "text_delta", "text": piece}})

    site = cli.build(save_lines(cli.folder / "run.jsonl", stream.lines))

    assert [name for name, data in site.files().items() if b"Zq8" in data] == []
    assert site.parts("s1", "text")[0]["text"].startswith("key [masked-")


def test_the_actions_indented_array_is_read_like_the_lines(cli):
    stream = Claude()
    stream.reply("你好")
    (cli.folder / "claude-execution-output.json").write_text(json.dumps(stream.lines, indent=2))

    lines = cli.build(save_lines(cli.folder / "run.jsonl", stream.lines), out="lines")

    assert cli.build("claude-execution-output.json").page("s1") == lines.page("s1")


def test_codexs_resumed_run_restarts_its_items_and_carries_its_total_on(tmp_path):
    lines = []
    for runs in (1, 2):
        lines += [STARTED, item("completed", "item_0", "agent_message", text=f"run {runs}")]
        lines += [item(event, "item_1", "todo_list", items=[]) for event in ("started", "updated", "completed")]
        lines += [{"type": "turn.completed", "usage": {"input_tokens": 100 * runs, "cached_input_tokens": 60 * runs}}]

    session = read(tmp_path, lines)

    totals = session_totals(session)
    assert (said(session), totals.tool_calls, totals.usage.total, totals.usage.input) == (
        ["run 1", "run 2"],
        4,
        200,
        80,
    )
    assert session.started == int(SESSION[:13].replace("-", ""), 16)


def test_codexs_failed_turn_with_standard_error_among_its_lines(tmp_path):
    running = item("started", "item_0", "command_execution", command="/bin/bash -lc 'make all'", status="in_progress")
    errors = [{"type": "error", "message": text} for text in ("Reconnecting... 1/2", "Overloaded")]
    lines = [
        "Reading input...",
        "ERROR x",
        STARTED,
        running,
        *errors,
        {"type": "turn.failed", "error": errors[1]},
        '{"ty',
    ]

    session = read(tmp_path, lines)

    assert [kind for kind, _ in notices(session)] == ["info", "retry", "error", "damaged"]
    assert notices(session)[0] == ("info", "Reading input...\nERROR x")
    assert [(call.subject, call.outcome) for call in parts(session, ToolCall)] == [("make all", "unfinished")]


def test_opencode_2s_exit_code_is_found_and_appended_runs_are_two_sessions(tmp_path):
    state = {"status": "completed", "input": {"command": "make"}, "metadata": {"metadata": {"exit": 2}}}
    lines = [
        part("tool_use", partID="p", id="c1", tool="shell", state=state),
        part("text", session_id="ses_2", text="Hi"),
    ]

    sessions = load_all(save_lines(tmp_path / "run.jsonl", lines))

    assert [(call.call_id, call.outcome) for call in parts(sessions["ses_1"], ToolCall)] == [("c1", "failed")]
    assert (said(sessions["ses_1"]), said(sessions["ses_2"])) == ([], ["Hi"])


@pytest.mark.parametrize("source", ["claude-code", "codex", "opencode"])
def test_a_stream_and_the_agents_own_log_are_one_session(cli, source):
    script = Script(SESSION, "Title", turns())
    cli.build(STREAMS[f"{source} stream"].write(cli.home, [script]), out="earlier")
    BUILDERS[source].write(cli.home, [script])

    assert [(entry["title"], entry["revisions"]) for entry in cli.build(cli.home).entries] == [("Title", [])]
    assert [entry["title"] for entry in cli.build(cli.home, out="earlier").entries] == ["Title"]


def codex_run(number, ending="turn.completed"):
    usage = {"usage": {"input_tokens": 100 * number}} if ending == "turn.completed" else {"message": "Overloaded"}
    reply = item("completed", "item_0", "agent_message", text=f"run {number}")
    return [STARTED, {"type": "turn.started"}, reply, {"type": ending, **usage}]


def replies(site):
    return [each["text"] for each in site.parts(SESSION, "text")], site.entry(SESSION)["revisions"]


@pytest.mark.parametrize("ending", ["turn.completed", "turn.failed"])
def test_a_codex_thread_that_is_resumed_into_other_files_only_grows(cli, ending):
    os.utime(save_lines(cli.folder / "ci/run.jsonl", codex_run(1, ending)), (1, 1))
    cli.build("ci")
    save_lines(cli.folder / "ci/a.jsonl", codex_run(3))
    save_lines(cli.folder / "ci/b.jsonl", codex_run(2))
    save_lines(cli.folder / "ci/copy-of-b.jsonl", codex_run(2))

    assert replies(cli.build("ci")) == (["run 1", "run 2", "run 3"], [])
    (cli.folder / "ci/run.jsonl").unlink()
    assert replies(cli.build("ci")) == (["run 1", "run 2", "run 3"], [])


def test_an_edited_copy_of_a_codex_stream_is_a_revision_and_not_another_run(cli):
    log = save_lines(cli.folder / "ci/run.jsonl", codex_run(1))
    cli.build("ci")
    log.with_name("edited.jsonl").write_bytes(log.read_bytes().replace(b"run 1", b"other"))

    texts, revisions = replies(cli.build("ci"))

    assert (texts, len(revisions)) == (["run 1"], 1)


@pytest.mark.parametrize("cut", [0, 1, 20])
def test_a_codex_run_that_is_appended_to_a_half_written_line_replaces_nothing(cli, cut):
    log = save_lines(cli.folder / "run.jsonl", codex_run(1))
    os.truncate(log, log.stat().st_size - cut)
    cli.build(log)
    log.write_bytes(log.read_bytes() + save_lines(cli.folder / "resumed.jsonl", codex_run(2)).read_bytes())

    assert replies(cli.build(log)) == (["run 1", "run 2"], [])
