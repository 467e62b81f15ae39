"""What a DeepSeek Harness log's events become."""

import json

import pytest

from tests.builders.dsh import SYSTEM, TOOLS, begun, fork, text
from tracefolio.analysis.history import losses
from tracefolio.intake.inventory import open_inventory

BUSY = {"message": "Service is busy", "code": "SERVER", "status": 503}
VERSIONS = (0, 2, 3, 4)
every_version = pytest.mark.parametrize("version", VERSIONS)


def eventful(session_id, version):
    log = begun(session_id, version=version)
    with log.turn("Tidy up"):
        log.inject("Use tabs", "plugin", plugin="@deepseek-ai/dsh-system-prompt")
        log.attempt(text("Half a th"), failure=BUSY)
        log.retry(BUSY)
        calls = [log.call("bash", command=command) for command in ("rm -r /", "make", "ls")]
        log.reply(text("Thinking", "reasoning"), *calls)
        refused, failing, listing = map(log.start, calls)
        log.approval(calls[0], "outside the workspace", "rejected")
        long_result = log.result(calls[2], listing, "a long listing", meta={"cwd": "/srv/shop"})
        log.result(calls[1], failing, "no rule\n[exit code: 2]")
        log.result(calls[0], refused, "Error: rejected", failed=True)
        log.next_step()
        data = json.loads(
            json.dumps(next(r for r in log.rows if r.get("seq") == long_result)["data"]).replace("a long l", "l")
        )
        log.event("compaction/prune", {"shadowedSeqs": [long_result]})
        log.replace("tool/result", data, [long_result])
        log.reply(text("Tidied"))
    log.compact("All is tidy", log.surface[version >= 3 :])
    with log.turn("And now?", system="New rules", reason={"kind": "error", "error": BUSY}):
        log.request_header("New rules", TOOLS[:1], "change")
        log.attempt(failure=BUSY)
    log.queue("Never sent")
    return log


def delegating(session_id, version):
    log = begun(session_id, version=version)
    with log.turn("Delegate"):
        calls = [log.call("subagent", description="Count", prompt=f"Count {what}") for what in ("cats", "dogs")]
        log.reply(*calls)
        started = list(map(log.start, calls))
        children = [log.child(f"{session_id}-{what}", "Count") for what in ("cats", "dogs")]
        for child, call, seq, what in zip(children, calls, started, ("cats", "dogs"), strict=True):
            with child.turn(f"Count {what}"):
                child.title("The parent's title")
                child.reply(text("Two"))
            log.result(call, seq, "Two")
    return [log, *children]


def forked(session_id, version):
    parent = begun(f"{session_id}-parent", version=version)
    middle = fork(parent, f"{session_id}-middle")
    with middle.turn("Second question"):
        middle.reply(text("Second answer"))
    log = fork(middle, session_id)
    with log.turn("Third question"):
        log.reply(text("Third answer"))
    return [parent, middle, log]


def programmed():
    log = begun("program")
    with log.turn("Run it", reason={"kind": "aborted", "reason": {"kind": "user"}}):
        call, cut = log.call("run_code", code="await bash()"), log.call("bash", command="sleep 9")
        log.reply(call, cut)
        started = log.start(call)
        inner = {"rootCallId": call["id"], "parentCallId": call["id"], "subCallId": "in", "name": "bash"}
        log.event("tool/ptc-dispatch-start", inner | {"arguments": {"command": "false"}})
        log.event("tool/ptc-dispatch", inner | {"arguments": {"command": "false"}, "content": [text("[exit code: 1]")]})
        log.result(call, started, "done")
        log.run(cut, "aborted", failed=True, error={"name": "AbortError", "code": "ABORTED"})
    log.event("weather/report", {"sky": "overcast"}, ignorable=True)
    return log


def nameless():
    log = begun("nameless")
    with log.turn("Twice"):
        calls = [log.call("bash", command=word) | {"id": ""} for word in ("one", "two")]
        log.reply(*calls)
        first, second = map(log.start, calls)
        log.result(calls[1], second, "second")
        log.result(calls[0], first, "first")
    return log


@pytest.fixture(scope="module")
def site(module_cli):
    logs = [programmed(), nameless()]
    for version in VERSIONS:
        logs += [eventful(f"e{version}", version), *delegating(f"d{version}", version), *forked(f"f{version}", version)]
    for log in logs:
        log.save(module_cli.home)
    return module_cli.build()


def notices(site, session_id, kind):
    return [part["facts"] for part in site.parts(session_id, "notice") if part["facts"]["kind"] == kind]


def holding(site, session_id, words):
    (line,) = [x for x in site.sidecar(session_id) if words in (x["system"], *(p.get("text") for p in x["parts"]))]
    return line


def requests(cli, session):
    return [json.loads(line) for line in cli("request", session).stdout.splitlines()]


def test_sound_logs_break_no_rule(site):
    assert [notice for entry in site.entries for notice in notices(site, entry["id"], "damaged")] == []


@every_version
def test_only_typed_prompts_and_original_results_are_counted(site, version):
    entry = site.entry(f"e{version}")

    assert (entry["prompts"], entry["tool_calls"], entry["tool_errors"]) == (4, 3, 2)
    assert holding(site, f"e{version}", "Use tabs")["parts"][0]["facts"]["origin"] == "runtime-context"
    assert holding(site, f"e{version}", "Never sent")["undelivered"]


@every_version
def test_interleaved_results_and_an_approval_reach_their_own_calls(site, version):
    refused, failing, listing = (part["facts"] for part in site.parts(f"e{version}", "tool"))

    assert (refused["outcome"], refused["approvals"][0]["facts"]["decision"]) == ("refused", "refused")
    assert (failing["outcome"], failing["exit_code"]) == ("failed", 2)
    assert (listing["outcome"], listing["meta"]) == ("ok", {"cwd": "/srv/shop"})


def test_calls_without_ids_are_paired_by_seq(site):
    states = [part["state"] for part in site.parts("nameless", "tool")]

    assert [(state["input"]["command"], state["output"]) for state in states] == [("one", "first"), ("two", "second")]


@every_version
def test_a_failed_attempt_keeps_its_text_and_each_failure_is_told_once(site, version):
    attempt = holding(site, f"e{version}", "Half a th")

    assert (attempt["role"], attempt["unseen"]) == ("assistant", True)
    assert [notice["text"] for notice in notices(site, f"e{version}", "error")] == ["Service is busy"] * 2
    assert [notice["label"] for notice in notices(site, f"e{version}", "retry")] == ["1/5, +612 ms"]


@every_version
def test_what_was_replaced_stays_readable_and_names_its_replacement(site, version):
    session = f"e{version}"
    by_id = {line["mid"]: line for line in site.sidecar(session)}
    pruned = site.parts(session, "tool")[2]

    assert by_id[holding(site, session, "Tidied")["shadowed_by"]]["parts"][0]["facts"]["text"] == "All is tidy"
    assert by_id[holding(site, session, SYSTEM)["shadowed_by"]]["system"] == "New rules"
    assert by_id[pruned["facts"]["shadowed_by"]]["parts"][0]["facts"]["text"] == "listing"
    assert pruned["state"]["output"] == "a long listing"
    assert "shadowed_by" not in holding(site, session, "And now?")


@every_version
def test_a_reply_has_its_parameters_and_the_pace_of_its_chunks(site, version):
    call = holding(site, f"e{version}", "First answer")["call"]

    assert call["parameters"] == {"reasoningEffort": "high", "maxTokens": 64000}
    (stream,) = call["streams"]
    assert stream["pieces"] == ["First ", "answer"]
    assert 438 < call["first_token_ms"] == stream["offsets"][0] == stream["offsets"][1] - 25 < 450


@every_version
def test_requests_hold_what_the_model_saw_at_each_call(module_cli, site, version):
    first, failed, retried, pruned, compacted = requests(module_cli, f"e{version}")

    assert failed == retried and "Half" not in json.dumps(pruned)
    assert first["messages"][-1]["content"] == [text("First question")]
    assert '"listing"' in json.dumps(pruned) and "a long listing" not in json.dumps(pruned)
    words = [block["text"] for message in compacted["messages"] for block in message["content"]]
    assert (compacted["system"] or words[0], words[-2:]) == ("New rules", ["All is tidy", "And now?"])
    assert (len(compacted["messages"]), first["tools"], compacted["tools"]) == (2 + (version >= 3), TOOLS, TOOLS[:1])


@every_version
def test_subagents_of_one_label_are_linked_from_their_own_calls(site, version):
    child = site.entry(f"d{version}-dogs")

    assert [part["facts"]["child"] for part in site.parts(f"d{version}", "tool")] == [f"d{version}-cats", child["id"]]
    assert (child["kind"], child["title"], child["prompts"]) == ("subagent", "Count", 0)
    assert site.sidecar(child["id"])[0]["session"]["details"]["delegation depth"] == "1"


@every_version
def test_a_fork_of_a_fork_counts_and_requests_only_its_own_work(module_cli, site, version):
    (request,) = requests(module_cli, f"f{version}")

    assert (site.entry(f"f{version}")["kind"], site.entry(f"f{version}")["prompts"]) == ("fork", 1)
    assert holding(site, f"f{version}", "Second answer")["inherited"]
    assert "First answer" in json.dumps(request)


def test_a_programs_calls_are_nested_and_not_counted(site):
    program, cut = site.parts("program", "tool")

    assert [step["facts"]["outcome"] for step in program["facts"]["steps"]] == ["failed"]
    assert (program["facts"]["outcome"], cut["facts"]["outcome"]) == ("ok", "interrupted")
    assert site.entry("program")["tool_calls"] == 2


def test_an_unknown_event_is_shown_and_counted(site):
    assert "overcast" in site.page("program")
    assert site.sidecar("program")[0]["session"]["events"]["weather/report"] == 1


def test_a_prompt_edited_in_the_queue_counts_once_and_an_untitled_session_is_listed_by_its_first(cli):
    log = begun()
    queued = log.queue("First draft")
    edited = queued | {"content": [text("Second draft")]}
    log.event("agent/inbox/spliced", {"target": "next-turn", "start": 0, "removedCount": 1, "inserted": [edited]})
    log.save(cli.home)

    site = cli.build()

    assert (site.entry("s")["prompts"], holding(site, "s", "Second draft")["undelivered"]) == (2, True)
    assert cli.json("list")[0]["title"] == site.entry("s")["title"] == "First question"


def test_upgrading_the_format_is_no_rewrite(cli):
    for version in VERSIONS:
        eventful("s", version).save(cli.home)
        site = cli.build()

        assert site.sidecar("s")[0]["session"]["details"]["format version"] == str(version)
        assert site.entry("s")["revisions"] == []


@pytest.mark.parametrize("version", [0, 4])
def test_a_log_that_grows_row_by_row_is_never_rewritten(version, tmp_path):
    log, earlier = eventful("s", version), None
    path, lines = log.save(tmp_path, compressed=False), log.lines()
    for count in range(1, len(lines) + 1):
        path.write_bytes(b"".join(lines[:count]))
        (listing,) = open_inventory([path]).refs[0].copies
        later = listing.store.load(listing)

        assert losses(earlier or later, later) == [], lines[count - 1]
        earlier = later


def test_no_secret_survives_in_chunks_wherever_they_lie(cli):
    tokens = ["gh" + "p_" + f"Zq8Lm{letter}" * 6 for letter in "abcde"]
    for number, (version, packed) in enumerate([(0, True), (0, False), (4, True), (4, False)]):
        log = begun(f"s{number}", version=version, packed=packed, piece_length=8)
        with log.turn("Go"):
            log.attempt(text(f"see {tokens[0]}"), log.call("bash", command=f"echo {tokens[1]}"), failure=BUSY)
            log.reply(text(f"see {tokens[2]}", "reasoning"))
        side = [{"type": "text-chunks", "index": 0, "dt": [1], "texts": [tokens[3][:9], tokens[3][9:]]}]
        log.event("session/title-llm-request", {"stream": side})
        fork(log, f"fork{number}").save(cli.home)
        with log.turn("Again"):
            log.attempt(text(f"see {tokens[4]} and more words than that"))
        del log.rows[-2:]
        path = log.save(cli.home, compressed=False)
        path.write_bytes(path.read_bytes()[:-12])

    files = cli.build().files()

    assert [name for name, data in files.items() if b"Zq8L" in data or b"8Lm" in data] == []


def test_the_shapes_from_before_the_first_release_are_read(cli):
    call = {"type": "tool-call", "id": "c", "name": "bash", "arguments": "{not json"}
    at, appended = {"turn": 1, "step": 1}, {"surfaceOp": "append"}
    rows = [
        {"type": "session", "version": 0, "id": "old", "createdAt": 1},
        {"type": "turn/start", "data": {"turn": 1}},
        {"type": "steering/message", "data": {"content": [text("Hi")], "source": {"kind": "user"}}, **appended},
        {"type": "step/start", "data": at},
        {"type": "assistant/message", "data": at | {"content": [call], "provenance": {"model": "m0"}}, **appended},
        {"type": "tool/result", "data": at | {"callId": "c", "content": [text("bad")], "isError": True}, **appended},
        {"type": "assistant/message", "data": at | {"content": [text("Oh")]}, **appended},
    ]
    (cli.folder / "old.jsonl").write_text("\n".join(map(json.dumps, rows)))

    site = cli.build("old.jsonl")

    assert (site.entry("old")["prompts"], site.entry("old")["tool_errors"]) == (1, 1)
    assert site.parts("old", "tool")[0]["state"]["input"] == "{not json"
    assert notices(site, "old", "damaged") == []
    assert requests(cli, "old.jsonl")[1]["messages"][2]["content"][0]["content"] == [text("bad")]
