"""What a Claude Code log's records become."""

import json

import pytest

from tests.builders.claude_code import USAGE, Log, thinking, use
from tests.sources.loaded import strings

SESSION = "5b1f0c1e-7a52-4c0b-9d53-0e6a4f1b2c3d"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


@pytest.fixture
def log():
    return Log(SESSION)


def build(cli, log):
    log.save(cli.home)
    return cli.build("--redact", "none")


def counts(site):
    return tuple(site.entry(SESSION)[key] for key in ("prompts", "tool_calls", "tool_errors"))


def texts(line):
    return [part["text"] for part in line["parts"] if part["type"] == "text" and not part.get("synthetic")]


def inputs(site):
    return [(line["entry"], *texts(line)) for line in site.sidecar(SESSION) if "entry" in line]


def notices(site):
    return [part["facts"] for part in site.parts(SESSION, "notice")]


def origins(site):
    return [part["facts"]["origin"] for part in site.parts(SESSION, "text") if part.get("synthetic")]


def branches(site):
    return {text: line.get("branch", 0) for line in site.sidecar(SESSION) for text in texts(line)}


def test_a_reply_on_several_lines_is_one_message_whose_usage_counts_once(cli, log):
    log.prompt("Go")
    log.reply(thinking("Hmm"), "Two at once", use("a", "Bash", command="ls"), use("b", "Read", file_path="x"))
    for record in log.records[1:3]:
        record["message"]["usage"] = USAGE | {"output_tokens": 1}
    first_call, second_call = (record["uuid"] for record in log.records[-2:])
    log.result("b", "text of x", parent=second_call)
    log.result("a", "Exit code 2\nno", failed=True, parent=first_call)
    log.note("api-request-blob", message={"role": "user", "content": "Go"})
    log.note("call-started", toolUseId="a", name="Bash", input={"command": "ls"})

    site = build(cli, log)

    _, reply = site.sidecar(SESSION)
    assert [part["type"] for part in reply["parts"]] == ["reasoning", "text", "tool", "tool"]
    assert reply["usage"] == {"input": 12, "output": 50, "cache_read": 4000, "cache_write": 300}
    assert (reply["parts"][2]["facts"]["exit_code"], reply["parts"][3]["state"]["output"]) == (2, "text of x")
    assert counts(site) == (1, 2, 1)


def test_only_what_a_person_typed_for_the_model_is_a_prompt(cli, log):
    log.user("<ide_opened_file>a.py</ide_opened_file>\n<system-reminder>Be brief</system-reminder>\nExplain")
    log.reply("Sure")
    log.user("Stop hook feedback:\nRun the tests")
    log.user("Caveat: local commands follow", isMeta=True)
    log.user("<command-name>/model</command-name><command-args>fast</command-args>")
    log.user("<local-command-stdout>Model set</local-command-stdout>")
    log.user("<bash-input>ls</bash-input>")
    log.user("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>")
    log.user("<command-message>ship</command-message><command-name>/ship</command-name><command-args>it</command-args>")
    log.user("Ship the change: it", isMeta=True)
    log.reply("Shipped")
    log.user("Wake up", promptSource="system")
    log.user([{"type": "text", "text": "[Request interrupted by user]"}])
    log.prompt("<bash-input>is a tag that I saw</bash-input>")

    site = build(cli, log)

    assert inputs(site) == [
        ("typed", "Explain"),
        ("command", "/model fast"),
        ("command",),
        ("typed", "/ship it"),
        ("typed", "<bash-input>is a tag that I saw</bash-input>"),
    ]
    assert origins(site) == [
        *("ide_opened_file", "system-reminder", "stop-hook", "local-command-caveat", "command", "system")
    ]
    assert [notice["kind"] for notice in notices(site)] == ["command", "abort"]
    assert site.parts(SESSION, "tool")[0]["state"]["output"] == "a.py"
    assert counts(site) == (3, 0, 0)
    assert strings(log.records) <= strings(site.sidecar(SESSION))


def test_a_prompt_typed_during_a_call_counts_once_even_without_a_uuid(cli, log):
    log.prompt("Start")
    log.reply(use("a", "Bash", command="sleep 9"))
    log.note("queue-operation", operation="enqueue", content="And this")
    result = log.result("a", "")
    log.attach("queued_command", prompt="And this", commandMode="prompt", origin={"kind": "human"})
    del log.records[-1]["uuid"]
    log.last = result
    log.attach("queued_command", prompt="<task-notification>x</task-notification>", commandMode="task-notification")

    assert inputs(build(cli, log)) == [("typed", "Start"), ("typed", "And this")]


def test_a_call_ends_as_the_log_says(cli, log):
    log.prompt("Go")
    log.reply(*(use(name, "Bash", command=name) for name in "abcdef"))
    log.result("a", "<tool_use_error>No such file</tool_use_error>", failed=True)
    log.result("b", "No", failed=True, toolDenialKind="user-rejected", permissionDecision={"decision": "reject"})
    log.result("c", "No", failed=True, toolDenialKind="user-rejected", toolCallEnded="stopped_during_run")
    log.result("d", "Running in the background")
    log.user("<task-notification><tool-use-id>d</tool-use-id><status>failed</status></task-notification>")
    log.result("e", "Exit code 1 is what it printed")

    site = build(cli, log)

    calls = site.parts(SESSION, "tool")
    assert [call["facts"]["outcome"] for call in calls] == [
        *("failed", "refused", "interrupted", "failed", "ok", "unfinished")
    ]
    assert calls[0]["state"]["output"] == "No such file"
    assert calls[1]["facts"]["approvals"][0]["facts"]["decision"] == "refused"
    assert counts(site) == (1, 6, 4)
    assert strings(log.records) <= strings(site.sidecar(SESSION))


def test_the_sidecar_holds_an_image_and_an_output_once_though_the_log_repeats_them(cli, log):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    log.prompt("Look")
    log.reply(use("a", "Read", file_path="a.png"), use("b", "Bash", command="ls"))
    log.result("a", [image], toolUseResult={"type": "image", "file": {"base64": PIXEL}})
    log.result("b", "the listing", toolUseResult={"stdout": "the listing", "stderr": ""})

    sidecar = json.dumps(build(cli, log).sidecar(SESSION))

    assert (sidecar.count(PIXEL), sidecar.count("the listing")) == (1, 1)


def test_context_is_shown_by_origin_and_a_system_prompt_only_when_it_changes(cli, log):
    log.prompt("Go")
    log.attach("instructions", "Keep it small", files=[{"path": "CLAUDE.md"}])
    log.attach("command_permissions", allowedTools=[])
    for sections in (["You are", "an agent"], ["You are", "an agent"], ["Changed"]):
        log.attach("prompt_snapshot", systemPrompt=sections)
    log.attach("skill_listing", content="- deploy")
    log.reply(use("a", "Read", file_path="x"))
    log.result("a", "1\tx\n\n<system-reminder>\nMind malware\n</system-reminder>\n")

    site = build(cli, log)

    assert origins(site) == ["instructions", "skill_listing", "system-reminder"]
    assert [line["system"] for line in site.sidecar(SESSION) if line["system"]] == ["You are\n\nan agent", "Changed"]


def test_failures_of_the_provider_are_notices_and_name_no_model(cli, log):
    log.prompt("Go")
    log.add("system", subtype="api_error", retryAttempt=1)
    log.reply("API Error: 500", model="<synthetic>", isApiErrorMessage=True)
    log.reply("No response requested.", model="<synthetic>")
    log.reply(thinking("So"), "Half a", stop="max_tokens")

    site = build(cli, log)

    assert [notice["kind"] for notice in notices(site)] == ["retry", "error", "info", "cutoff"]
    assert {line["model"] for line in site.sidecar(SESSION)} == {"", "model-1"}


def test_a_compaction_holds_its_summary_and_abandons_nothing(cli, log):
    log.prompt("One")
    kept = log.reply("First")
    facts = {"trigger": "auto", "preservedMessages": {"uuids": [kept]}}
    boundary = log.add("system", None, subtype="compact_boundary", logicalParentUuid=kept, compactMetadata=facts)
    log.user("So far: one", isCompactSummary=True)
    log.records.append(log.records[0])
    log.prompt("Two")

    site = build(cli, log)

    assert notices(site) == [{"kind": "compaction", "label": "auto", "text": "So far: one"}]
    assert [line.get("shadowed_by") for line in site.sidecar(SESSION)] == [boundary, None, None, None]
    assert (branches(site), counts(site)) == ({"One": 0, "First": 0, "Two": 0}, (2, 0, 0))


def test_a_compaction_replaces_neither_the_system_prompt_nor_what_the_model_never_saw(cli, log):
    log.attach("prompt_snapshot", systemPrompt=["You are an agent"])
    log.prompt("One")
    log.reply("API Error: 500", model="<synthetic>", isApiErrorMessage=True)
    boundary = log.add("system", None, subtype="compact_boundary")

    assert [line.get("shadowed_by") for line in build(cli, log).sidecar(SESSION)] == [None, boundary, None, None]


def test_a_rewound_turn_is_an_abandoned_branch_and_still_counts(cli, log):
    log.prompt("A")
    log.reply("a")
    point = log.add("system", subtype="turn_duration")
    log.prompt("B")
    log.reply("b")
    log.user("Caveat: context for C", isMeta=True, parent=point)
    log.prompt("C")
    log.reply("c")

    site = build(cli, log)

    assert [line.get("branch", 0) for line in site.sidecar(SESSION)] == [0, 0, 1, 1, 0, 0, 0]
    assert site.sidecar(SESSION)[2]["forks_from"] == site.sidecar(SESSION)[1]["mid"]
    assert counts(site) == (3, 0, 0)


def test_the_first_prompt_can_be_rewound_and_a_branch_can_be_returned_to(cli, log):
    log.prompt("A")
    tip = log.reply("a")
    log.prompt("B", parent=None)
    log.reply("b")
    log.prompt("C", parent=tip)

    assert branches(build(cli, log)) == {"B": 1, "b": 1, "A": 0, "a": 0, "C": 0}


def test_broken_and_stray_parent_links_abandon_nothing(cli, log):
    log.prompt("A", turnPosition={"promptIndex": 1})
    call = log.reply(use("a", "Bash", command="ls"))
    tick = log.add("progress", data={"type": "hook_progress"})
    log.result("a", "", parent=call)
    log.prompt("B", parent="never-written")
    log.reply("b", parent="nor-this")
    log.prompt("C", parent="never-written")
    log.reply("c")
    log.prompt("D", parent=tick)
    point = log.reply("d")
    log.user("<command-name>/cost</command-name>")
    log.prompt("E", parent=point)
    log.prompt("F", parent=None, turnPosition={"promptIndex": 6})

    assert set(branches(build(cli, log)).values()) == {0}


def test_a_chain_20000_deep_can_be_rewound(cli, log):
    log.prompt("Start")
    point = log.reply("Ready")
    for _ in range(1000):
        log.prompt("More")
        for _ in range(19):
            log.add("progress")
        log.reply("Yes")
    log.prompt("Instead", parent=point)

    site = build(cli, log)

    assert branches(site) == {"Start": 0, "Ready": 0, "More": 1, "Yes": 1, "Instead": 0}
    assert counts(site) == (1002, 0, 0)


def test_what_is_unknown_or_damaged_is_shown_in_place_and_kept(cli, log):
    log.prompt("Go")
    log.note("hologram", beam="blue")
    log.reply({"type": "sculpture", "clay": "red"}, "Still here")
    log.add("user", message="not an object")
    log.result("no-such-call", "an orphan")
    log.prompt("From next door", parent="elsewhere", sessionId="another-session")
    path = log.save(cli.home)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n") + b'{"type":"user","mess')

    site = cli.build("--redact", "none")

    assert [notice["kind"] for notice in notices(site)] == ["unknown"] * 2 + ["damaged"] * 4
    assert strings(log.records) <= strings(site.sidecar(SESSION))
    assert counts(site) == (1, 0, 0)
