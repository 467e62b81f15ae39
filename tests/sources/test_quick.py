"""What a Quick session's events and metrics become."""

import html
import json

import pytest

from tests.builders import quick
from tests.builders.quick import STARTED, Recording, Use, answered, chat, run
from tests.demo import quick as demo

SESSIONS = {}
NO_TOKENS = {"input_tokens": 0, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0, "model": "fast"}


def session(fill):
    """Adds a chat, named after the function that fills it, to the store that these tests share."""
    SESSIONS[fill.__name__] = chat(fill.__name__)
    fill(SESSIONS[fill.__name__])


@pytest.fixture(scope="module")
def site(module_cli):
    tasks = [
        run("scheduled-feed-agent--1a"),
        run("nameless-run", selected_agent_id="digest"),
        run("by-id", "Translate", parent_session_id="delegating"),
        run("by-objective", "Proofread", parent_session_id="delegating"),
        Recording("unstarted", None, STARTED, session_type="task", task_objective="Tidy the feed"),
        answered("fork", fork_source_session_id="parallel"),
    ]
    quick.save(module_cli.home, [*SESSIONS.values(), *tasks])
    return module_cli.build("--redact", "none")


def notices(site, session_id, kind):
    return [part["facts"] for part in site.parts(session_id, "notice") if part["facts"]["kind"] == kind]


def outcomes(site, session_id):
    return [(call["facts"]["outcome"], call["state"]["output"]) for call in site.parts(session_id, "tool")]


def replies(site, session_id):
    return [line for line in site.sidecar(session_id) if line["role"] == "assistant"]


def start_call(s, call_id, tool="url_fetch", **arguments):
    s.event("tool_start", tool_use_id=call_id, tool_name=tool)
    s.event("tool_arguments", tool_use_id=call_id, arguments=arguments)


@session
def parallel(s):
    s.event("message_assistant_start")
    s.event("message_assistant_thinking", full_content="Both at once")
    s.event("tool_start", tool_use_id="a", tool_name="url_fetch")
    start_call(s, "b", url="second")
    s.event("tool_arguments", tool_use_id="a", arguments={"url": "first"})
    s.event("message_assistant_complete", full_content="Fetching")
    s.event("tool_result", tool_use_id="b", result="two", status="success")
    s.event("tool_result", tool_use_id="a", result="one", status="success")


def test_calls_are_joined_by_id_whatever_the_order_and_follow_the_reply(site):
    (reply,) = replies(site, "parallel")
    assert [part["type"] for part in reply["parts"]] == ["reasoning", "text", "tool", "tool"]
    states = [call["state"] for call in reply["parts"][2:]]
    assert [(state["input"]["url"], state["output"]) for state in states] == [("first", "one"), ("second", "two")]


@session
def startless(s):
    s.event("message_user", full_content="Under the other key")
    for number in "12":
        s.event("message_assistant_complete", full_content=f"Step {number}")
        start_call(s, number)
        s.event("tool_result", tool_use_id=number, result="fine")


def test_steps_are_told_apart_without_start_events(site):
    steps = [(line["parts"][0]["text"], line["parts"][1]["callID"]) for line in replies(site, "startless")]
    assert steps == [("Step 1", "1"), ("Step 2", "2")]
    assert "Under the other key" in site.page("startless")


@session
def projected(s):
    s.step("", Use("web_search", {"query": "trains"}, "A result that is logged three times"))
    s.event("tool_result_projection", tool_use_id="lone", tool_name="t", content=[{"text": "Only projected"}])


def test_a_projection_is_a_copy_and_not_a_second_result(site):
    assert outcomes(site, "projected") == [("ok", "A result that is logged three times"), ("ok", "Only projected")]
    assert site.sidecar_path("projected").read_bytes().count(b"logged three times") == 1
    assert not notices(site, "projected", "unknown")


@session
def failing(s):
    s.event("tool_result", tool_use_id="1", result="by status", status="error")
    s.event("tool_result", tool_id="2", error="by error")
    s.event("tool_result", tool_call_id="3", result="by flag", isError=True)
    s.event("tool_failed", tool_use_id="4", message="by type")
    s.event("tool_result", tool_use_id="5", result="error: only a word", status="success", error="", isError=False)
    s.event("tool_result", tool_use_id="6", result=0)
    start_call(s, "7")


def test_a_call_fails_only_where_the_store_says_so(site):
    failed = [("failed", f"by {mark}") for mark in ("status", "error", "flag", "type")]
    assert outcomes(site, "failing") == [*failed, ("ok", "error: only a word"), ("ok", "0"), ("unfinished", "")]
    assert (site.entry("failing")["tool_calls"], site.entry("failing")["tool_errors"]) == (7, 4)


@session
def renamed(s):
    s.event("action_begun", tool_call_id="x", tool_name="crm__find", params={"arguments": {"name": "Acme"}})
    s.event("action_done", tool_call_id="x", result={"rows": ["line one\nline two"]})
    s.event("tool_result", tool_use_id="x", result="A second, different result")


def test_unknown_events_with_a_call_id_join_that_call_and_lose_nothing(site):
    (call,) = site.parts("renamed", "tool")
    assert (call["tool"], call["state"]["input"]) == ("crm__find", {"name": "Acme"})
    assert json.loads(call["state"]["output"]) == {"rows": ["line one\nline two"]}
    assert all(text in site.page("renamed") for text in ("action_begun", "A second, different result"))


@session
def approving(s):
    s.event("permission_request", tool_use_id="early")
    start_call(s, "early")
    s.event("tool_approval", 5, tool_use_id="early", scope="ALLOW_ONCE", approved_by="team-lead")
    start_call(s, "denied")
    s.event("permission_denied", tool_use_id="denied", reason="Wrong recipient")
    s.event("tool_result", tool_use_id="denied", result="Not permitted", status="error")
    start_call(s, "declined")
    s.event("tool_approval", tool_use_id="declined", approved=False)


def test_an_approval_sits_on_its_call_with_who_when_and_scope(site):
    early, denied, declined = (call["facts"] for call in site.parts("approving", "tool"))
    (allowed,) = early["approvals"]
    time = round((STARTED + 5.5) * 1000)
    assert allowed["facts"] == {"decision": "allowed", "scope": "ALLOW_ONCE", "by": "team-lead", "time": time}
    assert (denied["outcome"], denied["approvals"][0]["facts"]["reason"]) == ("refused", "Wrong recipient")
    assert (declined["outcome"], declined["approvals"][0]["facts"]["decision"]) == ("unfinished", "refused")


@session
def asking(s):
    s.event("permission_request", connectorId="outlook", actionId="send_email", paramsHash="h1")
    s.event("permission_request", connectorId="slack", actionId="post_message", paramsHash="h2")
    s.event("tool_approval", scope="ALLOW_ONCE", paramsHash="h2")
    s.event("tool_approval", scope="DENY_ALWAYS", tool_use_id="never-logged")
    s.event("permission_mode_changed", mode="strict")


def test_an_approval_without_a_call_stands_alone_and_makes_no_call(site):
    assert [part["facts"]["decision"] for part in site.parts("asking", "approval")] == ["pending", "allowed", "refused"]
    assert all(text in site.page("asking") for text in ("post_message", "never-logged"))
    assert site.entry("asking")["tool_calls"] == 0
    assert [notice["label"] for notice in notices(site, "asking", "unknown")] == ["permission_mode_changed"]


@session
def streamed(s):
    for piece in ("Thought ", "twice"):
        s.event("thinking_delta", delta=piece)
    s.event("thinking_complete", text="Thought twice")
    s.event("message_assistant_complete", full_content="Done")
    for piece in ("Only in pie", "ces"):
        s.event("thinking_delta", delta=piece)


def test_streamed_thinking_is_shown_once_even_if_it_never_completed(site):
    assert [part["text"] for part in site.parts("streamed", "reasoning")] == ["Thought twice", "Only in pieces"]
    assert not any("Only in pie" in json.dumps(line.get("raw")) for line in site.sidecar("streamed"))


def test_search_finds_a_word_that_is_split_between_events(site, module_cli):
    assert [hit["id"] for hit in module_cli.json("list", "--grep", "pieces")] == ["streamed"]


@session
def stopping(s):
    s.event("message_assistant_complete", full_content="", token_usage=NO_TOKENS)
    s.event("error", code="THROTTLED", message="Too many requests")
    s.event("turn_failed", message="Too many requests")
    s.user("Again")
    s.event("message_assistant_complete", full_content="Half a rep", token_usage=NO_TOKENS)


def test_one_failure_gives_one_notice_and_a_step_without_tokens_was_aborted(site):
    assert notices(site, "stopping", "error") == [{"kind": "error", "label": "THROTTLED", "text": "Too many requests"}]
    assert len(notices(site, "stopping", "abort")) == 1


@session
def remembering(s):
    saved = Use("save_to_memory", {"kind": "habit", "note": "Likes short briefs"})
    s.step("", saved, Use("save_to_memory", {"note": "Never stored"}, "full", failed=True))
    s.event("memory_saved", fact="Works from Berlin")


def test_memory_writes_are_shown_unless_they_failed(site):
    written = [notice["text"] for notice in notices(site, "remembering", "memory")]
    assert written == ["Likes short briefs", "Works from Berlin"]


@session
def strange(s):
    s.event("message_user", content=["not", "text"], mood="cheerful")
    s.event("calendar_synced", entries=3, note="never seen before")
    s.events += [("ping", s.now, ["a list"]), ("tool_result", s.now, '{"result": "torn in the mid')]
    s.step('<decision question="Send it?"><option description="Right now">Send</option></decision> [@a1b2c3]')


def test_whatever_is_not_understood_is_shown_in_place_and_counted(site):
    unknown = [(notice["label"], notice["data"]) for notice in notices(site, "strange", "unknown")]
    assert unknown == [
        ("message_user", {"mood": "cheerful"}),
        ("calendar_synced", {"entries": 3, "note": "never seen before"}),
        ("ping", ["a list"]),
    ]
    assert [notice["text"] for notice in notices(site, "strange", "damaged")] == ['{"result": "torn in the mid']
    assert site.sidecar("strange")[0]["session"]["events"]["calendar_synced"] == 1
    assert all(text in html.unescape(site.page("strange")) for text in ("Send it?", "Right now", "[@a1b2c3]"))


@session
def delegating(s):
    first = Use("start_task", {"objective": "Put it in English"}, '{"thread_id": "by-id"}')
    s.step("", first, Use("start_task", {"objective": "Proofread"}, '{"thread_id": "another-id"}'))


def test_a_sub_task_is_linked_from_the_call_that_started_it(site):
    assert [call["facts"]["child"] for call in site.parts("delegating", "tool")] == ["by-id", "by-objective"]


@pytest.mark.parametrize(
    ("session_id", "kind", "parent", "group", "prompts"),
    [
        ("by-id", "subagent", "delegating", None, 0),
        ("fork", "fork", "parallel", None, 1),
        ("scheduled-feed-agent--1a", "scheduled", None, "feed-agent", 0),
        ("nameless-run", "scheduled", None, "digest", 0),
    ],
)
def test_sessions_have_their_kind_and_nobody_typed_a_task(site, session_id, kind, parent, group, prompts):
    entry = site.entry(session_id)
    assert (entry["kind"], entry["parent"], entry["prompts"]) == (kind, parent, prompts)
    assert site.sidecar(session_id)[0]["session"].get("group") == group


def test_a_task_without_events_shows_its_objective(site):
    assert [part["text"] for part in site.parts("unstarted", "text")] == ["Tidy the feed"]


def counted_step(s, after, tokens):
    s.event("message_assistant_complete", after, token_usage={"input_tokens": tokens, "output_tokens": tokens})


@session
def metered(s):
    s.metric(Model="titler", InputTokens=5, OutputTokens=5, CostUSD=0.25)
    counted_step(s, 1, 100)  # its line is missing
    counted_step(s, 60, 100)
    s.metric(Model="big", InputTokens=100, OutputTokens=100, CostUSD=0.5, RequestLatency=1500)
    counted_step(s, 86_400, 200)
    s.metric(Model="big", InputTokens=9200, OutputTokens=200, RequestLatency=2)
    s.metrics[-1]["_aws"]["CloudWatchMetrics"][0]["Metrics"][-1]["Unit"] = "Seconds"
    s.metric(AgentId="feed-agent", ProactiveAgentRun=1, DispatchMode="cron")


def test_metrics_give_each_step_its_model_cost_and_latency_but_no_tokens(site):
    steps = [
        (line["model"], line.get("cost"), line["call"].get("latency_ms"), line["usage"]["input"])
        for line in replies(site, "metered")
    ]
    assert steps == [("", None, None, 100), ("big", 0.5, 1500, 100), ("big", None, 2000, 200)]


def test_requests_outside_any_step_count_towards_the_cost(site):
    own = site.sidecar("metered")[0]["session"]
    assert own["cost"] == 0.75
    wanted = {"other model requests": "titler", "requests with no cost": "1 / 3", "background agent": "feed-agent"}
    assert wanted.items() <= own["details"].items()


def test_the_demo_reads_without_anything_unknown(cli):
    demo.write(cli.home)
    built = cli.build()
    assert {entry["kind"] for entry in built.entries} == {"main", "subagent", "scheduled"}
    kinds = {part["facts"]["kind"] for entry in built.entries for part in built.parts(entry["id"], "notice")}
    assert kinds == {"memory"}
