import json

import pytest

from tests.builders.gemini import TOKENS, Log, shell_result, tool_call
from tests.sources.loaded import load, load_all, parts, said
from tracefolio.analysis.totals import session_totals
from tracefolio.model import File, Injection, Notice, ToolCall

SUMMARY = "<state_snapshot>so far</state_snapshot>"


def read(log, home):
    log.save(home)
    return load(home / ".gemini")


def test_a_reply_that_is_written_three_times_counts_once(tmp_path):
    log = Log()
    log.prompt("Look")
    log.reply("Looking", tool_call("c1", "read_file", "text", file_path="a.py"))

    totals = session_totals(read(log, tmp_path))

    assert (totals.prompts, totals.tool_calls, totals.usage.total, totals.usage.input) == (1, 1, 335, 10)


@pytest.mark.parametrize(
    ("name", "output", "status", "display", "expected"),
    [
        ("run_shell_command", shell_result("no", 2), "success", "no", ("failed", 2, "no")),
        (
            "run_shell_command",
            shell_result("a\nExit Code: 3"),
            "success",
            "a\nExit Code: 3",
            ("ok", None, "a\nExit Code: 3"),
        ),
        ("read_file", "a\nExit Code: 3", "success", "", ("ok", None, "a\nExit Code: 3")),
        ("run_shell_command", "User denied execution.", "cancelled", None, ("refused", None, "User denied execution.")),
        (
            "run_shell_command",
            "Cancelled",
            "cancelled",
            [[{"text": "half  "}]],
            ("interrupted", None, "half\nCancelled"),
        ),
    ],
)
def test_a_calls_outcome_comes_from_its_status_and_its_trailer(tmp_path, name, output, status, display, expected):
    log = Log()
    log.reply("", tool_call("c1", name, output, status) | {"resultDisplay": display})

    (call,) = parts(read(log, tmp_path), ToolCall)

    assert (call.outcome, call.exit_code, call.output) == expected


def test_only_what_was_typed_is_a_prompt(tmp_path):
    log = Log()
    log.prompt("<session_context>today</session_context>")
    log.prompt("I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```")
    log.prompt("Expanded text", displayContent=[{"text": "/next"}])
    asked = log.prompt("See @a", "\n--- Content from referenced files ---", "body")
    asked["content"].append({"inlineData": {"mimeType": "image/png", "data": "aGk="}})

    session = read(log, tmp_path)

    assert said(session, "entry") == [("/next", "typed"), ("See @a", "typed")]
    assert [each.origin for each in parts(session, Injection)] == ["session_context", "command", "referenced files"]
    assert [(call.subject, call.output, call.by_user) for call in parts(session, ToolCall)] == [("ls", "a", True)]
    assert [file.data for file in parts(session, File)] == ["aGk="]


@pytest.mark.parametrize("as_lines", [True, False])
def test_the_turns_that_a_compaction_copies_are_shown_once_and_stay_in_the_context(tmp_path, as_lines):
    log = Log()
    for word in ("old", "kept"):
        log.prompt(word)
        log.reply(f"re {word}")
    turns = ("user", SUMMARY), ("gemini", "Got it."), ("user", "kept"), ("gemini", "re kept")
    copies = [log.make(kind, [{"text": text}], wait=1) for kind, text in turns]
    log.lines += [*copies, {"$patch": {"removeIds": []}}] if as_lines else [{"$set": {"messages": copies}}] * 2
    log.prompt("new")

    session = read(log, tmp_path)

    shadowed = [(text, bool(by)) for text, by in said(session, "shadowed_by")]
    assert shadowed == [("old", True), ("re old", True), ("kept", False), ("re kept", False), ("new", False)]
    assert [notice.text for notice in parts(session, Notice)] == [SUMMARY]


def test_a_priced_reply_that_only_a_snapshot_holds_is_read_with_its_prompt(tmp_path):
    log = Log()
    log.add({"$set": {"messages": [log.make("user", "ask"), log.make("gemini", "answer", tokens=TOKENS)]}})

    assert said(read(log, tmp_path)) == ["ask", "answer"]


def test_a_rewind_is_a_branch_but_the_programs_own_tidying_is_not(tmp_path):
    log = Log()
    log.add({"$rewindTo": log.prompt("failed")["id"]})
    log.add(log.make("error", "[API Error: 400]"))
    log.add({"$rewindTo": log.reply("refused")["id"]})
    undone = log.prompt("undone")
    log.add({"$rewindTo": undone["id"]})
    log.prompt("instead")

    assert said(read(log, tmp_path), "branch") == [("failed", 0), ("refused", 0), ("undone", 1), ("instead", 0)]


def test_a_stub_and_a_stale_json_file_make_no_second_session(cli):
    log, stub = Log(), Log(started=Log().now + 120_000)
    first = log.prompt("first")
    log.prompt("second")
    stub.add({"$set": {"messages": [stub.make("user", "<session_context>x</session_context>")]}})
    stub.save(cli.home)
    stale = log.save(cli.home).with_suffix(".json")
    stale.write_text(json.dumps(log.lines[0] | {"messages": [first]}, indent=2))

    assert [entry["prompts"] for entry in cli.build().entries] == [2]
    assert said(load(stale)) == ["first"]


def test_a_subagent_is_a_session_of_its_own_and_its_summary_is_no_title(tmp_path):
    parent, child = Log("parent"), Log("child", kind="subagent")
    parent.reply("", tool_call("c1", "invoke_agent", "done", agent_name="a", prompt="Go") | {"agentId": "child"})
    child.prompt("<loaded_context>rules</loaded_context>", "Go")
    child.add({"$set": {"summary": "the answer"}})
    parent.save(tmp_path)
    child.save(tmp_path, "parent")

    sessions = load_all(tmp_path / ".gemini")

    assert [call.child for call in parts(sessions["parent"], ToolCall)] == ["child"]
    assert (sessions["child"].parent, sessions["child"].title) == ("parent", "")
    assert said(sessions["child"], "entry") == [("Go", "brief")]


def test_an_oversized_output_is_restored_only_from_inside_the_store(tmp_path):
    log, outside = Log(), tmp_path / "outside.txt"
    cut = "Output too large. Showing a part. For full output see: {}\nstart"
    log.reply("", *(tool_call(str(n), "glob", cut.format(path)) for n, path in enumerate(("C:\\x\\c1.txt", outside))))
    saved = tmp_path / log.project / "tool-outputs/session-s1/c1.txt"
    saved.parent.mkdir(parents=True)
    saved.write_text("the whole")
    outside.write_text("private")

    inside, other = parts(read(log, tmp_path), ToolCall)

    assert (inside.output, other.truncated, "private" in other.output) == ("the whole", True, False)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_whole_session_is_read_when_another_object_comes_before_its_messages(tmp_path, indent):
    messages = [{"id": "1", "type": "user", "content": "Hello"}]
    whole = {"sessionId": "s", "projectHash": "0", "settings": {"model": "m"}, "messages": messages}
    (tmp_path / "chat.json").write_text(json.dumps(whole, indent=indent))

    assert said(load(tmp_path)) == ["Hello"]


def test_logs_that_were_joined_into_one_file_do_not_pass_for_one_session(cli):
    log = Log("first")
    log.prompt("Hello")
    log.lines += Log("second").lines

    assert "a record of another session: second" in cli("dump", log.save(cli.home)).stderr
