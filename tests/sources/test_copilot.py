import pytest

from tests.builders.copilot import Log, request
from tests.sources.loaded import load, load_all, parts, said
from tracefolio.analysis.totals import session_totals
from tracefolio.model import File, Injection, Text, ToolCall


def read(log, home, facts=""):
    log.save(home, facts)
    return load(home / ".copilot")


def test_each_way_in_which_a_call_ends(tmp_path):
    log = Log()
    log.reply(
        "", *(request(name, "bash", command=name) for name in ("old", "new", "printed", "denied", "open", "asked"))
    )
    log.result("new", "x\n<shellId: 0 completed with exit code 2>")
    log.result("old", "x\n<exited with exit code 1>")
    log.result("printed", "<exited with exit code 1>\n<shellId: 1 completed with exit code 0>")
    log.result("denied", "No", "denied")
    log.add("permission.requested", permissionRequest={"toolCallId": "asked"})
    log.add("abort", reason="user_abort")
    log.add("permission.completed", toolCallId="asked", result={"kind": "cancelled"})
    log.reply("", request("killed", "bash", command="killed"))
    log.add("session.resume")
    log.add("abort")

    outcomes = [call.outcome for call in parts(read(log, tmp_path), ToolCall)]

    assert outcomes == ["failed", "failed", "ok", "refused", "interrupted", "refused", "unfinished"]


def test_a_subagents_work_is_under_its_call_and_only_its_tokens_are_the_parents(tmp_path):
    log = Log()
    log.prompt("Delegate")
    log.reply("", request("t", "task", prompt="Go"))
    log.agent = "a1"
    log.add("subagent.started", toolCallId="t")
    log.add("user.message", content="Go", source="agent-s1")
    log.reply("Inner", request("v", "view", path="a"))
    log.result("v", "Missing", "failure")
    log.agent = None
    log.result("t", "Answer")

    session = read(log, tmp_path)

    totals, (task, inner) = session_totals(session), parts(session, ToolCall)
    assert (totals.prompts, totals.tool_calls, totals.tool_errors, totals.usage.total) == (1, 1, 0, 740)
    assert (task.steps, inner.outcome) == ([Text("Inner"), inner], "failed")


def test_what_the_program_adds_is_injected_and_its_made_up_call_is_not_the_models(tmp_path):
    log = Log()
    log.add("session.binary_asset", assetId="a", mimeType="image/png", data="aGk=")
    sent = "<current_datetime>2027</current_datetime>\n\n2\n\n<system_reminder>r</system_reminder>"
    log.add("user.message", content="2", transformedContent=sent, attachments=[{"path": "b.png", "assetId": "a"}])
    log.add("user.message", content="", transformedContent="Go on", isAutopilotContinuation=True)
    log.reply("", request("b", "bash", command="make"))
    log.result("b", "Still running, with shellId: 4")
    log.add("system.notification", content="ended", kind={"type": "shell_completed", "shellId": "4", "exitCode": 2})
    log.add("assistant.message", content="", toolRequests=[request("r", "read_bash")])
    log.result("r", "its output")

    session = read(log, tmp_path)

    injected = [each.text for each in parts(session, Injection)]
    assert injected == [sent.split("\n")[-1], "Go on", "ended", "its output"]
    assert said(session, "entry") == [("2", "typed")]
    assert [(call.name, call.exit_code) for call in parts(session, ToolCall)] == [("bash", 2)]
    assert [(file.name, file.data) for file in parts(session, File)] == [("b.png", "aGk=")]


@pytest.mark.parametrize(("second", "fields"), [(1, {}), (2, {"eventsFileSizeBytes": 9})])
def test_the_totals_of_older_releases_count_once_whether_or_not_they_run_on(tmp_path, second, fields):
    log = Log(model="auto")
    for runs in (1, second):
        log.add("assistant.message", content="Hi", outputTokens=20)
        usage = {"inputTokens": 100 * runs, "outputTokens": 20 * runs, "cacheReadTokens": 60 * runs}
        log.add("session.shutdown", modelMetrics={"m": {"usage": usage}}, **fields)
        log.add("session.resume")
    log.add("session.compaction_complete", summaryContent="s", compactionTokensUsed={"inputTokens": 7})

    usage = session_totals(read(log, tmp_path)).usage

    assert (usage.input, usage.cache_read, usage.output) == (87, 120, 40)


def test_a_fork_leaves_out_what_it_copied(tmp_path):
    parent, fork = Log("p"), Log("f")
    parent.prompt("shared")
    parent.reply("Yes")
    fork.events += parent.events[1:]
    fork.add("session.info", infoType="fork", message='Forked from "a (b)" (p) as "c" (f).')
    fork.prompt("own")
    parent.save(tmp_path)
    fork.save(tmp_path)

    session = load_all(tmp_path / ".copilot")["f"]

    assert (session.kind, session.parent, session_totals(session).usage.total) == ("fork", "p", 0)
    assert said(session, "inherited") == [("shared", True), ("Yes", True), ("own", False)]


@pytest.mark.parametrize(
    ("facts", "title"),
    [
        ("name: Fix it\r", "Fix it"),
        ("name: 'It''s: 坏了'", "It's: 坏了"),
        ('name: "a\\tb"', "a\tb"),
        ("name: |-\n  one\n\n  two", "one\n\ntwo"),
        ("name: a long\n  line", "a long line"),
        ("summary_count: 0\nsummary: Older", "Older"),
    ],
)
def test_the_title_is_read_from_any_form_of_yaml_string(tmp_path, facts, title):
    assert read(Log(), tmp_path, facts).title == title


def test_renaming_a_session_reaches_the_site(cli):
    log = Log()
    log.prompt("Hello")
    log.save(cli.home, "name: Before")
    cli.build()
    (cli.home / ".copilot/session-state/s1/workspace.yaml").write_text("name: Afterwards")

    assert cli.build().entry("s1")["title"] == "Afterwards"


def test_logs_that_were_joined_into_one_file_do_not_pass_for_one_session(cli):
    log = Log("first")
    log.prompt("Hello")
    log.events += Log("second").events

    assert "a record of another session: second" in cli("dump", log.save(cli.home)).stderr
