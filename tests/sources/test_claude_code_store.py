"""Finding Claude Code's sessions, and the facts that lie outside a log."""

import json
import shutil

import pytest

from tests.builders.claude_code import Log, use
from tests.builders.script import START
from tests.sources.loaded import load

SESSION, OTHER, THIRD = (f"{digit * 8}-7a52-4c0b-9d53-0e6a4f1b2c3d" for digit in "531")
OLD = {"version": "2.0.50"}


def chat(session_id=SESSION, **options):
    log = Log(session_id, **options)
    log.prompt("Hello")
    log.reply(use("a", "Bash", command="ls"))
    log.result("a", "a.py")
    log.reply("Hi")
    return log


def fork(parent, session_id, mark):
    log = Log(session_id, started=parent.now + 60_000)
    log.records = [
        {"sessionId": session_id} | mark(record) | {key: value for key, value in record.items() if key != "sessionId"}
        for record in parent.records
        if "uuid" in record
    ]
    log.last = parent.last
    log.prompt("In the copy")
    log.reply("Yes")
    return log


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def listed(cli, *arguments, key="title", **options):
    return {row["id"]: row[key] for row in cli.json("list", *arguments, **options)}


@pytest.mark.parametrize("named", [".claude", ".claude/projects", ".claude/projects/-srv-shop", "."])
def test_any_folder_around_a_log_gives_its_session_and_nothing_else(cli, named):
    log = chat().save(cli.home)
    decoy = log.read_text().replace(SESSION, OTHER)
    for path in (cli.home / ".claude/history.jsonl", log.parent / "memory/notes.jsonl"):
        put(path, decoy)
    put(log.with_suffix("") / "subagents/journal.jsonl", decoy)
    put(log.with_name(f"{THIRD}.jsonl"), '{"type":"file-history-snapshot","snapshot":{}}\n')

    assert listed(cli, "--db", cli.home / named, key="directory") == {SESSION: "/srv/shop"}


def test_the_home_can_be_moved(cli):
    chat().save(cli.folder)
    moved = (cli.folder / ".claude").rename(cli.folder / "elsewhere")

    assert list(listed(cli, env={"CLAUDE_CONFIG_DIR": str(moved)})) == [SESSION]


def test_a_renamed_copy_is_the_same_session(cli):
    log = chat().save(cli.home)
    copy = shutil.copy(log, cli.folder / "ticket 7.txt")

    assert [entry["id"] for entry in cli.build(log, copy).entries] == [SESSION]


def test_a_log_with_nothing_readable_is_reported_and_the_others_are_built(cli):
    put(chat().save(cli.home).with_name(f"{OTHER}.jsonl"), "\0\0\0 garbage")

    done = cli("list", status=1)

    assert f"{OTHER}.jsonl" in done.stderr
    assert "Hello" in done.stdout


def test_the_last_name_given_beats_a_generated_title_wherever_it_is_kept(cli):
    renamed, beside, generated = chat(), chat(OTHER), chat(THIRD)
    renamed.note("custom-title", customTitle="First name")
    renamed.note("custom-title", customTitle="Last name")
    for log in (renamed, beside, generated):
        log.note("ai-title", aiTitle="Generated")
        log.save(cli.home)
    cli.build()
    put(beside.path(cli.home).with_suffix("") / "custom-title.json", '{"customTitle": "Beside"}')

    built = {entry["id"]: entry["title"] for entry in cli.build().entries}

    assert built == listed(cli) == {SESSION: "Last name", OTHER: "Beside", THIRD: "Generated"}


def test_a_summary_titles_the_session_that_it_ends_on_not_the_log_that_holds_it(cli):
    earlier, later = chat(**OLD), chat(OTHER, **OLD)
    later.records.insert(0, {"type": "summary", "summary": "About the earlier", "leafUuid": earlier.last})
    earlier.save(cli.home)
    later.save(cli.home)

    built = {entry["id"]: entry["title"] for entry in cli.build().entries}

    assert built == listed(cli) == {SESSION: "About the earlier", OTHER: "Hello"}


def test_a_log_named_alone_brings_its_subagent_which_is_linked_while_still_running(cli):
    parent, child = Log(SESSION), Log(SESSION, agent="a1")
    parent.prompt("Delegate")
    parent.reply(use("call", "Agent", description="Count", prompt="Count the files"))
    child.user("Count the files")
    child.reply("Three")
    put(child.save(cli.home).with_suffix(".meta.json"), json.dumps({"description": "Count", "toolUseId": "call"}))

    site = cli.build(parent.save(cli.home))

    entry = site.entry("agent-a1")
    assert (entry["kind"], entry["parent"], entry["prompts"], entry["title"]) == ("subagent", SESSION, 0, "Count")
    assert site.parts(SESSION, "tool")[0]["facts"]["child"] == "agent-a1"


def test_warm_up_agents_are_left_out_but_a_one_line_answer_is_not(cli):
    parent = Log(SESSION, **OLD)
    parent.prompt("Delegate")
    parent.reply(use("call", "Task", prompt="Say yes"))
    parent.result("call", "Yes", toolUseResult={"agentId": "real", "prompt": "Say yes"})
    parent.save(cli.home)
    for name in ("real", "stub"):
        child = Log(SESSION, agent=name, **OLD)
        child.reply("Yes")
        child.save(cli.home, flat=True)

    assert {entry["id"]: entry["title"] for entry in cli.build().entries} == {
        SESSION: "Delegate",
        "agent-real": "Say yes",
    }


MARKS = {
    "origin on replies": lambda record: {"requestSessionId": SESSION} if record["type"] == "assistant" else {},
    "forkedFrom": lambda record: {"forkedFrom": {"sessionId": SESSION, "messageUuid": record["uuid"]}},
    "old sessionId": lambda record: {"sessionId": SESSION},
    "none": lambda record: {},
}


@pytest.mark.parametrize("mark", MARKS)
def test_a_fork_counts_only_its_own_work(cli, mark):
    parent = chat()
    parent.records.insert(1, {"type": "file-history-snapshot", "snapshot": {}})
    fork(parent, OTHER, MARKS[mark]).save(cli.home)
    parent.now += 3_600_000
    parent.prompt("Much later, in the original")
    parent.save(cli.home)

    site = cli.build()

    facts = {e["id"]: (e["kind"], e["parent"], e["prompts"], e["tool_calls"]) for e in site.entries}
    assert facts == {SESSION: ("main", None, 2, 1), OTHER: ("fork", SESSION, 1, 0)}
    assert [line.get("inherited", False) for line in site.sidecar(OTHER)] == [True] * 3 + [False] * 2


def test_the_result_that_an_old_resume_writes_again_is_no_second_result(cli):
    parent = Log(SESSION, **OLD)
    parent.prompt("Hello")
    parent.reply(use("a", "Bash", command="ls"))
    parent.result("a", "a.py")
    resumed = fork(parent, OTHER, MARKS["old sessionId"])
    resumed.records.insert(3, resumed.records[2] | {"sessionId": OTHER, "timestamp": resumed.records[3]["timestamp"]})
    resumed.save(cli.home)
    parent.save(cli.home)

    site = cli.build()

    assert (site.entry(OTHER)["parent"], site.entry(OTHER)["prompts"], site.parts(OTHER, "notice")) == (SESSION, 1, [])


@pytest.mark.parametrize("name", [SESSION, "ticket"])
def test_a_plan_that_is_carried_over_under_the_earlier_id_is_the_sessions_own_prompt(cli, name):
    log = chat()
    next(record for record in log.records if record["type"] == "user")["sessionId"] = OTHER
    log.save(cli.home)
    (path,) = cli.home.rglob("*.jsonl")

    site = cli.build(path.rename(path.with_stem(name)))

    assert [(e["id"], e["kind"], e["prompts"], e["tool_calls"]) for e in site.entries] == [(SESSION, "main", 1, 1)]
    assert site.parts(SESSION, "notice") == []


def test_a_plan_that_clears_the_context_abandons_nothing(cli):
    log = chat()
    log.last = None
    log.prompt("Implement the following plan:\n\nCount")
    log.reply("Counted")
    log.save(cli.home)

    assert not any(message.branch for message in load(cli.home).messages)


def test_an_old_resumed_log_keeps_its_own_id_under_another_name(cli):
    fork(chat(**OLD), OTHER, MARKS["old sessionId"]).save(cli.home)
    (log,) = cli.home.rglob("*.jsonl")
    before = cli.build(log, out="before")

    assert cli.build(log.rename(cli.folder / "ticket.jsonl")).page(OTHER) == before.page(OTHER)


def test_an_unmarked_fork_from_a_compaction_finds_its_parent(cli):
    parent = chat(started=START)
    parent.add("system", None, subtype="compact_boundary", logicalParentUuid=parent.last)
    parent.user("So far", isCompactSummary=True)
    copy = fork(parent, OTHER, MARKS["none"])
    del copy.records[:4]
    parent.save(cli.home)
    copy.save(cli.home)

    assert listed(cli, key="parent") == {SESSION: None, OTHER: SESSION}


def test_logs_that_merely_reuse_uuids_are_not_forks(cli):
    parent = chat()
    parent.save(cli.home)
    other = fork(parent, OTHER, MARKS["none"])
    other.records[0]["message"] = {"role": "user", "content": "Something else"}
    other.save(cli.home)

    assert listed(cli, key="kind") == {SESSION: "main", OTHER: "main"}


def test_oversized_output_is_read_from_the_session_s_own_folder_and_nowhere_else(cli):
    log = Log(SESSION)
    log.prompt("Go")
    results = log.path(cli.home).with_suffix("") / "tool-results"
    put(results / "big.txt", "the whole output")
    put(cli.folder / "private.txt", "not part of the store")
    (results / "link.txt").symlink_to(cli.folder / "private.txt")
    for path in (r"C:\Users\x\tool-results\big.txt", str(cli.folder / "private.txt"), "link.txt"):
        log.reply(use(path, "Bash", command="seq"))
        log.result(path, "<persisted-output>start</persisted-output>", toolUseResult={"persistedOutputPath": path})
    log.save(cli.home)

    site = cli.build()

    calls = site.parts(SESSION, "tool")
    assert calls[0]["state"]["output"] == "the whole output"
    assert [call["facts"].get("truncated", False) for call in calls] == [False, True, True]
    assert b"not part of the store" not in b"".join(site.files().values())
    assert list(listed(cli, "--grep", "whole output")) == [SESSION]
