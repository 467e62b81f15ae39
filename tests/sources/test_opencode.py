"""What 1.x sessions mean."""

import copy

import pytest

from tests.builders.opencode import recording
from tests.builders.script import START
from tests.demo import opencode_format as oc

PICTURE = {"type": "file", "mime": "image/png", "filename": "a.png", "url": "data:image/png;base64,iVBORw0KGgo="}
SELECTIONS = {
    "workspacePath: /kb/告警 手册\r\nRead it.": ["/kb/告警 手册"],
    r'[{"workspacePath": "C:\\kb\\new"}, {"workspacePath":"/b"}]': [r"C:\kb\new", "/b"],
    r'workspacePath="D:\new\table"': [r"D:\new\table"],
    "<workspacePath>/kb/x</workspacePath>": ["/kb/x"],
}
RUNNING = {"type": "tool", "tool": "bash", "state": {"status": "running", "input": {}, "metadata": {"output": "10%"}}}
CALLS = [
    (oc.bash("true", ""), "ok"),
    (oc.bash("false", "", 1), "failed"),
    (oc.bash("sleep 9", "", None), "interrupted"),
    (oc.failed("bash", {}, "Tool execution aborted"), "interrupted"),
    (oc.failed("bash", {}, "The user rejected permission to use this specific tool call."), "refused"),
    (oc.failed("read", {}, "EACCES: permission denied"), "failed"),
    (oc.tool("invalid", {"tool": "nope"}, "No such tool"), "failed"),
    (RUNNING, "unfinished"),
]
CLOCK_WRAPS = 26 << 36


def sessions():
    run = recording("ses_typed")
    run.user("Look at this", PICTURE, oc.synthetic("file contents"), system="Be brief")
    run.reply(oc.reasoning("Hmm"), "Seen", oc.edit("a.py", "x", "y"), {"type": "hologram", "depth": "three"})
    run.user({"type": "text", "text": "12% full", "ignored": True})
    run.shell("ls", "a.py")
    run.user({"type": "subtask", "prompt": "Review it", "description": "review", "agent": "general"})
    run.reply("Reviewed")
    run.user(oc.synthetic("Continue"))
    run.reply(oc.bash("pwd", "/"))
    yield run

    run = recording("ses_child", parent="ses_typed")
    run.user("Search")
    run.reply("Found")
    yield run

    run = recording("ses_calls")
    run.user("Go")
    run.reply(*(call for call, _ in CALLS))
    yield run

    run = recording("ses_knowledge")
    for text in SELECTIONS:
        run.user("Ask", system=f"The user explicitly selected this.\n{text}")
    yield run

    run = recording("ses_endings")
    run.user("Go")
    run.fail("APIError", "Bad key", statusCode=401)
    run.fail("MessageAbortedError", "Aborted", "Half")
    run.reply("Long", finish="length")
    run.reply("Died", finish=None, time={"created": run.now + 1})
    run.reply("Still writ", finish=None, time={"created": run.now + 1})
    yield run

    run = recording("ses_compacted")
    run.user("First")
    run.reply("One")
    tail = run.user("Second")
    run.compact("The summary", overflow=True, tail_start_id=tail)
    run.user("Second")
    run.reply("Two")
    yield run

    for name in ("ses_reverted", "ses_part_reverted"):
        run = recording(name)
        run.user("Keep")
        reply = run.reply("Kept", "Maybe")
        prompt = run.user("Undo")
        run.reply("Undone")
        part = run.messages[1]["parts"][2]["id"]
        run.revert = {"messageID": prompt} if name == "ses_reverted" else {"messageID": reply, "partID": part}
        yield run

    for name, title in (("ses_fork", "Plan (fork #1)"), ("ses_renamed_fork", "Other plan")):
        run = recording(name, title)
        run.user("Copied", time={"created": START - 9000})
        run.reply("Copied too", time={"created": START - 8000, "completed": START - 7000})
        run.user("Own")
        yield run

    run = recording("ses_wrap", started=CLOCK_WRAPS - 30_000)
    run.user("Before")
    run.user("After")
    yield run

    for name, version, total in (
        ("ses_early", "1.2.27", None),
        ("ses_late", "1.19.5", None),
        ("ses_sum", "1.5.0", 130),
    ):
        run = recording(name, version=version)
        run.reply("Hi", tokens={"total": total, "input": 100, "output": 30, "reasoning": 10}, cost=0)
        yield run

    run = recording("ses_ancient")
    run.reply("One", system=["You are an agent", "Be kind"])
    run.reply("Two", system=["You are an agent", "Be kind"])
    yield run


@pytest.fixture(scope="module")
def site(module_cli):
    return module_cli.build(oc.save(module_cli.folder / "any-name.db", sessions()), "--redact", "none")


def notices(line):
    return [part["facts"]["kind"] for part in line["parts"] if "kind" in part.get("facts", {})]


def test_only_what_a_person_typed_for_the_model_is_a_prompt(site):
    entries = [line.get("entry") for line in site.sidecar("ses_typed") if line["role"] == "user"]
    assert entries == ["typed", None, None, "command", "typed", None]
    assert (site.entry("ses_typed")["prompts"], site.entry("ses_typed")["tool_calls"]) == (2, 2)


def test_parts_keep_every_field_and_their_order(site):
    stored = copy.deepcopy(next(sessions()).messages)
    for message, line in zip(stored, site.sidecar("ses_typed"), strict=True):
        assert [{key: part[key] for key in part if key != "facts"} for part in line["parts"]] == [
            part | ({"text": part["prompt"]} if part["type"] == "subtask" else {}) for part in message["parts"]
        ]
        assert line["system"] == message["info"].get("system")


def test_ignored_text_and_unknown_parts_are_shown(site):
    assert "12% full" in site.page("ses_typed")
    assert "hologram" in site.page("ses_typed")


def test_a_subagents_brief_is_not_a_prompt(site):
    entry = site.entry("ses_child")
    assert (entry["kind"], entry["parent"], entry["prompts"]) == ("subagent", "ses_typed", 0)


def test_each_way_that_a_call_can_end_is_told_apart(site):
    calls = site.parts("ses_calls", "tool")
    assert [call["facts"]["outcome"] for call in calls] == [outcome for _, outcome in CALLS]
    assert calls[3]["state"]["error"] == calls[3]["state"]["output"] == "Tool execution aborted"
    assert calls[-1]["state"]["output"] == "10%"


def test_knowledge_workspaces_are_found_in_any_notation(site):
    facts = [line["system_facts"] for line in site.sidecar("ses_knowledge")]
    assert [fact["selected"] for fact in facts] == list(SELECTIONS.values())
    assert {fact["origin"] for fact in facts} == {"knowledge"}


def test_replies_say_how_they_ended_and_only_the_last_can_be_running(site):
    replies = site.sidecar("ses_endings")[1:]
    assert list(map(notices, replies)) == [["error"], ["abort"], ["cutoff"], ["cutoff"], []]
    assert [line.get("running", False) for line in replies] == [False] * 4 + [True]


def test_a_compaction_carries_its_summary_and_replaces_all_but_the_tail(site):
    lines = site.sidecar("ses_compacted")
    assert lines[3]["parts"][0]["facts"]["text"] == "The summary"
    assert [line.get("shadowed_by") for line in lines[:3]] == [lines[3]["mid"], lines[3]["mid"], None]


def test_a_prompt_that_is_replayed_after_an_overflow_counts_once(site):
    assert site.entry("ses_compacted")["prompts"] == 2


def test_reverted_messages_are_an_abandoned_branch(site):
    lines = site.sidecar("ses_reverted")
    assert [line.get("branch", 0) for line in lines] == [0, 0, 1, 1]
    assert lines[2]["forks_from"] == lines[1]["mid"]


def test_a_revert_to_a_part_keeps_the_parts_before_it(site):
    lines = site.sidecar("ses_part_reverted")
    branches = {part["text"]: line.get("branch", 0) for line in lines for part in line["parts"] if "text" in part}
    assert branches == {"Keep": 0, "Kept": 0, "Maybe": 1, "Undo": 1, "Undone": 1}


def test_what_a_fork_copied_is_marked_without_its_parent(site):
    assert site.entry("ses_fork")["kind"] == "fork"
    for name in ("ses_fork", "ses_renamed_fork"):
        assert [line.get("inherited", False) for line in site.sidecar(name)] == [True, True, False]
        assert site.entry(name)["parent"] is None  # two copies of one session are not each other's parent


def test_messages_stay_in_order_where_the_clock_in_their_ids_wraps(site):
    first, second = site.sidecar("ses_wrap")
    assert first["mid"] > second["mid"]
    assert first["parts"][0]["text"] == "Before"


def test_reasoning_tokens_count_once_in_every_release_and_no_price_is_not_free(site):
    lines = [site.sidecar(name)[0] for name in ("ses_early", "ses_late", "ses_sum")]
    assert [line["usage"]["output"] for line in lines] == [30, 40, 30]
    assert not any("cost" in line for line in lines)


def test_a_system_prompt_that_every_reply_repeats_is_shown_once(site):
    first, second = site.sidecar("ses_ancient")
    assert (first["system"], first["parts"][0]["text"], second["system"]) == ("You are an agent", "Be kind", None)
