import json

import pytest

from tests.builders.pi import USAGE, Log, save_lines, text, tool_call
from tests.builders.script import START
from tests.sources.loaded import load, load_all, parts, said
from tracefolio.analysis.history import losses
from tracefolio.analysis.totals import session_totals
from tracefolio.model import File, Injection, Notice, Text, ToolCall

IMAGE = {"type": "image", "data": "QUJD" * 40, "mimeType": "image/png"}


@pytest.fixture
def log():
    log = Log()
    log.add("model_change", provider="mock", modelId="model-1")
    return log


def notices(session):
    return [(notice.kind, notice.label) for notice in parts(session, Notice)]


def test_the_last_entry_of_any_type_decides_which_path_is_active(log, tmp_path):
    fork = log.exchange("one", "1")
    kept = log.exchange("two", "2")
    log.leaf = fork
    log.exchange("three", "3")
    log.leaf = kept
    log.add("session_info", name="Named")

    session = load(log.save(tmp_path))

    assert said(session, "branch") == [("one", 0), ("1", 0), ("three", 1), ("3", 1), ("two", 0), ("2", 0)]
    assert (session.messages[2].forks_from, session.title, session_totals(session).prompts) == (fork, "Named", 3)


def test_a_second_root_abandons_the_first(log, tmp_path):
    log.exchange("one", "1")
    log.leaf = None
    log.prompt("anew")

    assert said(load(log.save(tmp_path)), "branch") == [("one", 1), ("1", 1), ("anew", 0)]


def test_unknown_entries_and_roles_stay_in_the_chain(log, tmp_path):
    log.prompt("one")
    log.add("telemetry", note="new")
    log.message("oracle", content="new")
    log.add("custom", customType="state", data={})
    log.reply("1")

    session = load(log.save(tmp_path))

    assert notices(session) == [("unknown", "telemetry"), ("unknown", "message/oracle")]
    assert not any(message.branch for message in session.messages)


@pytest.mark.parametrize("in_its_place", [['{"type":"message","id'], []])
def test_a_lost_line_is_reported_once_and_abandons_nothing(log, tmp_path, in_its_place):
    log.exchange("one", "1")
    log.exchange("two", "2")
    log.entries[2:3] = in_its_place

    session = load(log.save(tmp_path))

    assert said(session, "branch") == [("one", 0), ("two", 0), ("2", 0)]
    assert [kind for kind, _ in notices(session)] == ["damaged"]


def test_a_damaged_header_is_made_up_for_by_the_files_name(log, tmp_path):
    log.exchange("one", "1")
    log.header = '{"type":"sess'

    session = load(log.save(tmp_path))

    assert (session.id, session.started, said(session, "branch")) == ("s1", START, [("one", 0), ("1", 0)])


def test_a_chain_twenty_thousand_deep_is_built(cli, log):
    for number in range(10_000):
        log.exchange(f"ask {number}", f"answer {number}")
    log.save(cli.home)

    site = cli.build("--redact", "none")

    assert site.entry("s1")["prompts"] == 10_000
    assert "answer 9999" in site.page("s1")


def test_results_tell_how_each_call_went(log, tmp_path):
    edits = [{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": "d"}]
    calls = [tool_call(key, "bash", command=key) for key in ("fails", "stopped", "long", "open")]
    log.reply(*calls, tool_call("e", "edit", path="x.py", edits=edits), tool_call("r", "read", path="p.png"))
    log.result("fails", "bash", "no\n\nCommand exited with code 2", failed=True)
    log.result("stopped", "bash", "Command aborted", failed=True)
    log.result("long", "bash", "tail", details={"truncation": {"truncated": True}})
    log.result("e", "edit", "Replaced")
    log.result("r", "read", "An image", IMAGE)

    fails, stopped, long, unanswered, edit, read = parts(load(log.save(tmp_path)), ToolCall)

    assert [call.outcome for call in (fails, stopped, long, unanswered)] == [
        "failed",
        "interrupted",
        "ok",
        "unfinished",
    ]
    assert (fails.exit_code, long.truncated, read.files[0].data) == (2, True, IMAGE["data"])
    assert [(change.path, change.old, change.new) for change in edit.changes] == [
        ("x.py", "a", "b"),
        ("x.py", "c", "d"),
    ]


def test_a_subagents_messages_are_steps_and_not_counted(log, tmp_path):
    child = Log()
    child.prompt("Task: look")
    child.reply(tool_call("inner", "bash", command="ls"))
    child.result("inner", "bash", "missing", failed=True)
    child.reply("Nothing there.")
    run = {"agent": "scout", "messages": [entry["message"] for entry in child.entries], "usage": {"cost": 0.5}}
    log.reply(tool_call("outer", "subagent", agent="scout", task="look"))
    log.result("outer", "subagent", "Nothing there.", details={"results": [run]})

    session = load(log.save(tmp_path))

    task, inner, answer = parts(session, ToolCall)[0].steps
    assert (task.text, inner.output, inner.outcome, answer.text) == (
        "Task: look",
        "missing",
        "failed",
        "Nothing there.",
    )
    assert (session_totals(session).tool_calls, session_totals(session).tool_errors) == (1, 0)


def test_only_what_was_typed_is_a_prompt(log, tmp_path):
    log.message("system", content="", sections={"rules": "Be brief."})
    log.prompt(
        '<skill name="review" location="/s">\nSteps\n</skill>\n\n<file name="a.txt">\nA\n</file>\nthe cart', IMAGE
    )
    log.message("hookMessage", customType="todo", content="Two left")
    log.message("bashExecution", command="ls", output="a.txt", exitCode=1, excludeFromContext=True)

    session = load(log.save(tmp_path))

    origins = [(part.origin, part.label) for part in parts(session, Injection)]
    assert origins == [("system-prompt", "rules"), ("skill", "review"), ("file", "a.txt"), ("extension", "todo")]
    assert (said(session), len(parts(session, File)), session.messages[-1].unseen) == (["the cart"], 1, True)
    assert (session_totals(session).prompts, session_totals(session).tool_errors) == (1, 0)


def test_a_compaction_shadows_what_lies_before_the_first_kept_entry(log, tmp_path):
    log.exchange("one", "1")
    kept = log.prompt("two")
    summary = log.add("compaction", summary="So far", firstKeptEntryId=kept, usage=USAGE)

    session = load(log.save(tmp_path))

    assert said(session, "shadowed_by") == [("one", summary), ("1", summary), ("two", "")]
    assert parts(session, Notice)[0].text == "So far"


def test_spend_outside_replies_counts(log, tmp_path):
    log.reply(tool_call("c", "ask"))
    log.result("c", "ask", "yes", usage=USAGE)
    log.add("usage", kind="cache_warm", usage=USAGE)
    log.add("branch_summary", summary="Tried floats", usage=USAGE)

    totals = session_totals(load(log.save(tmp_path)))

    assert (totals.usage.total, totals.cost) == (4 * 370, 1.0)


def test_a_retried_failure_is_one_error_that_the_model_never_saw(log, tmp_path):
    failure = log.reply(stopReason="error", errorMessage="500")
    log.add("context_edit", targetId=failure, replacement=None)
    log.reply("Cut", stopReason="length")

    session = load(log.save(tmp_path))

    assert (notices(session), session.messages[0].unseen) == ([("error", ""), ("cutoff", "")], True)


def test_the_last_bookmark_and_the_last_name_win(log, tmp_path):
    first, second = log.prompt("one"), log.prompt("two")
    for target, fields in [(first, {"label": "a"}), (second, {"label": "b"}), (first, {})]:
        log.add("label", targetId=target, **fields)
    log.add("session_info", name="Named")
    log.add("session_info", name="")

    session = load(log.save(tmp_path))

    assert (session.title, notices(session)) == ("", [("info", "b")])


@pytest.mark.parametrize("with_parent", [True, False])
def test_what_a_fork_copied_is_inherited(log, tmp_path, with_parent):
    log.exchange("one", "1")
    fork = log.fork("s2")
    fork.exchange("two", "2")
    fork.save(tmp_path)
    if with_parent:
        log.header["id"] = "not-as-in-the-name"
        log.name = log.name.replace("srv-shop", "other")
        log.save(tmp_path)

    session = load_all(tmp_path)["s2"]

    assert (session.kind, session.parent) == ("fork", "not-as-in-the-name" if with_parent else "s1")
    assert said(session, "inherited") == [("one", True), ("1", True), ("two", False), ("2", False)]
    assert session_totals(session).cost == 0.25


def test_an_extensions_child_log_is_a_subagent(log, tmp_path):
    child = Log("child")
    child.exchange("Look around")
    child.name = log.name.removesuffix(".jsonl") + "/a1/run-0/session.jsonl"
    log.save(tmp_path)

    session = load(child.save(tmp_path))

    assert (session.kind, session.parent, session.messages[0].entry) == ("subagent", "s1", "brief")


def test_version_1_reads_as_a_line_and_its_upgrade_changes_no_content(log, tmp_path):
    log.exchange("one", "1")
    log.exchange("two", "2")
    log.add("compaction", summary="So far", firstKeptEntryIndex=4)
    bare = [{key: value for key, value in entry.items() if key not in ("id", "parentId")} for entry in log.entries]

    old = load(save_lines(tmp_path / "old.jsonl", [log.header | {"version": 1}, *bare]))

    assert [bool(shadow) for _, shadow in said(old, "shadowed_by")] == [True, True, False, False]
    assert losses(old, load(log.save(tmp_path))) == []


def test_a_title_line_may_come_before_the_header(log, tmp_path):
    log.prompt("one")

    session = load(save_lines(tmp_path / "x.jsonl", [{"type": "title", "title": "Mine"}, log.header, *log.entries]))

    assert (session.id, session.title, said(session)) == ("s1", "Mine", ["one"])


def test_content_of_the_wrong_type_is_shown_as_damage(log, tmp_path):
    log.message("user", content={"text": "odd"})
    log.message("assistant", content=[7, text("fine")])
    log.result("nobody", "bash", "stray")

    session = load(log.save(tmp_path))

    assert [notice.text for notice in parts(session, Notice)] == ['{\n  "text": "odd"\n}', "7", "stray"]
    assert parts(session, Text) == [Text("fine")]


@pytest.mark.parametrize("way", ["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "settings.json"])
def test_a_moved_session_folder_is_found(cli, log, way):
    log.prompt("one")
    moved = cli.folder / "moved"
    save_lines(moved / "sessions" / "any name.jsonl", [log.header, *log.entries])
    if way == "settings.json":
        save_lines(cli.home / ".pi/agent/settings.json", [json.dumps({"sessionDir": str(moved)})])

    assert [entry["id"] for entry in cli.json("list", env={way: str(moved)})] == ["s1"]
