"""Incidents: their grouping, their endings, the person's part, and excerpts."""

import time
from dataclasses import replace

import pytest

from tests.browser.showcase import call, context
from tests.builders.sidecar import prompt, reply
from tracefolio.analysis.findings import findings_of, shorten, verdicts_for
from tracefolio.analysis.findings.person import is_correction
from tracefolio.analysis.titles import title_of
from tracefolio.analysis.totals import session_totals
from tracefolio.model import Approval, Change, Excerpt, Injection, Notice, Session, Sharing

ASK = "Make the totals add up"
BROKEN = "cart.c:3:1: error: unknown type name 'money'\n"


def session(*messages, **fields):
    return Session("id", "pi", messages=list(messages), **fields)


def incidents(*messages, kind=None, **fields):
    found = findings_of(session(*messages, **fields)).incidents
    return [each for each in found if not each.routine and kind in (None, each.kind)]


def passes(command, output=""):
    return call("shell", command, output)


def fails(command, output=BROKEN, code=1):
    return call("shell", command, output, "failed", exit_code=code)


def states(*calls):
    return [each.state for each in incidents(prompt(ASK), reply(*calls), kind="failure")]


def test_a_clean_session_has_none():
    assert incidents(prompt(ASK), reply(passes("ls"), call("shell", "sleep 9", outcome="unfinished"))) == []


def test_equal_errors_are_one_incident_even_where_the_line_number_moves():
    runs = [fails("make", BROKEN.replace(":3:", f":{line}:")) for line in range(3, 10)]

    failure, loop = incidents(prompt(ASK), reply(*runs))

    assert (failure.kind, failure.state, len(failure.places)) == ("failure", "unresolved", 7)
    assert (loop.kind, loop.places) == ("loop", failure.places)


def test_a_run_that_showed_no_cause_joins_the_next_run_that_does():
    runs = passes("make | tail -1", "make: *** [Makefile:2: all] Error 1"), fails("make")

    (failure,) = incidents(prompt(ASK), reply(*runs))

    assert (failure.quote, len(failure.places)) == (BROKEN.strip(), 2)


def test_a_failure_links_to_where_it_worked():
    (failure,) = incidents(prompt(ASK), reply(fails("pytest test_a.py -x")), prompt("Go on"), reply(passes("pytest")))

    assert (failure.state, failure.recovered_at) == ("recovered", (2, 2, 1))


@pytest.mark.parametrize(
    ("later", "state"),
    [
        (passes("cd web && npm test 2>&1 | tail"), "recovered"),
        (passes("npm test | grep -i error"), "recovered"),
        (passes("npm test | grep cart"), "unresolved"),
        (passes("npm test > log; echo done"), "unresolved"),
        (passes("npm test | head -2", "one\ntwo\n"), "unresolved"),
        (passes("npm test cart.test.js"), None),
        (passes("npm run lint"), None),
        (passes("git commit -m test && git push"), "unresolved"),
        (passes("cat cart.js"), "unresolved"),
    ],
)
def test_only_a_run_that_could_have_failed_again_shows_that_it_works(later, state):
    assert states(fails("npm test"), later) == [state]


def test_a_task_that_runs_the_failed_command_shows_that_it_works():
    assert states(fails("npx tsc --noEmit"), passes("npm run check", "> shop@1.0 check\n> tsc --noEmit\n")) == [
        "recovered"
    ]


def test_a_failure_that_comes_back_is_unresolved():
    assert states(fails("make"), passes("make"), fails("make")) == ["unresolved"]


def test_an_abandoned_branch_neither_ends_the_session_nor_mends_it():
    left, kept = reply(fails("make"), branch=1), reply(fails("make"))

    assert [(each.state, each.abandoned) for each in incidents(prompt(ASK), left, reply("Done"))] == [(None, True)]
    assert incidents(prompt(ASK), kept, reply(passes("make"), branch=1))[0].state == "unresolved"


def test_what_is_unresolved_comes_first():
    calls = fails("cp a b", "cp: cannot stat 'a'"), passes("git push"), fails("make")

    found = incidents(prompt(ASK), reply(*calls))

    assert [(each.kind, each.subject) for each in found] == [
        ("failure", "make"),
        ("risk", "git push"),
        ("failure", "cp a b"),
    ]


def test_polling_is_no_loop_and_a_failure_seen_by_a_poll_is_the_commands():
    start = passes("pytest", "Command running in background with ID: b7")
    polls = [call("other", "", text, arguments={"task_id": "b7"}) for text in ["..."] * 4 + ["2 failed in 9s"] * 3]

    (failure,) = incidents(prompt(ASK), reply(start, *polls))

    assert (failure.kind, failure.reason, failure.subject) == ("failure", "hidden", "pytest")


def test_the_log_of_the_sessions_own_build_counts_and_another_log_does_not():
    build = passes("make > /tmp/build.log 2>&1 &")

    assert states(build, passes("sleep 5; tail /tmp/build.log", BROKEN)) == ["unresolved"]
    assert states(build, passes("tail old.log", BROKEN)) == []


def test_one_retried_edit_is_routine_and_the_third_is_not():
    miss = call("edit", "a.py", "String to replace not found in file.", "failed")

    assert incidents(reply(miss, call("edit", "a.py"), miss, miss)) == []
    assert {each.kind for each in incidents(reply(miss, miss, miss))} == {"failure", "loop"}


def test_a_failure_inside_a_script_is_found_once_and_marks_the_script():
    steps = [passes("true"), fails("make")]
    found = findings_of(session(reply(call("other", "a", outcome="failed", steps=steps, call_id="outer"))))

    assert [(each.places, each.calls) for each in found.incidents] == [([(1, 1, 1, 2)], ["outer"])]
    assert found.marks == {(1, 1, 1): "failure", (1, 1, 1, 2): "failure"}


def test_a_tools_json_is_quoted_by_its_message():
    answer = '{\n "isError": true,\n "content": [{"type": "text", "text": "The sheet is locked"}]\n}'

    for outcome in ("ok", "failed"):
        assert [each.quote for each in incidents(reply(call("other", "a", answer, outcome)))] == ["The sheet is locked"]


def test_a_providers_error_is_unresolved_until_a_reply_follows():
    error = reply(Notice("error", text='529 {"error": {"message": "Overloaded"}, "request_id": "r1"}'))

    assert [(each.quote, each.state) for each in incidents(prompt(ASK), error)] == [("529 Overloaded", "unresolved")]
    assert [each.state for each in incidents(prompt(ASK), error, error, reply("Done"))] == ["recovered"]


def test_a_warm_up_is_not_the_sessions_failure():
    assert incidents(prompt("Warmup", entry="brief"), reply(Notice("error", text="Overloaded"))) == []


@pytest.mark.parametrize(
    ("output", "outcome", "said"),
    [
        (
            "The user doesn't want to proceed. To tell you how to proceed, the user said:\nuse yarn",
            "refused",
            "use yarn",
        ),
        ("The user rejected permission with the following feedback: 先别装", "failed", "先别装"),
        ("Wait, we need the licence file first", "failed", "Wait, we need the licence file first"),
        ("The user doesn't want to proceed with this tool use.", "refused", "Take the other package"),
        ("Command aborted", "interrupted", "Take the other package"),
    ],
)
def test_a_stop_quotes_the_person(output, outcome, said):
    stopped = reply(call("shell", "npm install", output, outcome))

    found = findings_of(session(prompt(ASK), stopped, prompt("Take the other package")))

    assert [(each.kind, each.quote) for each in found.incidents] == [("stop", said)]
    assert found.failures == 0


def test_the_agents_reason_for_asking_is_not_quoted_as_the_persons():
    asked, answered = Approval("refused", reason="Needs the network"), Approval("refused", by="ops", reason="Not today")
    messages = [m for each in (asked, answered) for m in (prompt(ASK), reply(call("shell", "a", approvals=[each])))]

    assert [each.quote for each in incidents(*messages, kind="stop")] == [ASK, "Not today"]


def test_a_refusal_and_the_abort_after_it_are_one_stop():
    calls = call("shell", "a", outcome="refused"), call("shell", "b", outcome="refused"), Notice("abort")

    assert [len(each.places) for each in incidents(prompt(ASK), reply(*calls))] == [3]


def test_an_abort_of_a_mistyped_command_is_routine():
    assert incidents(prompt("/hlep"), reply(Notice("abort")), prompt(ASK)) == []


@pytest.mark.parametrize(
    "text",
    [
        "No, the other file",
        "It still doesn’t work",
        "that's not what I asked for",
        "You forgot the header",
        "Now the page is blank again",
        "I ran it:\nTraceback (most recent call last):\nKeyError: 'id'",
        "不对，我说的是另一个文件",
        "还是报错",
        "改完以后没有生效",
        "你怎么把配置删了",
        "The export button does not open anything",
        "Add a header, because the list is blank",
        "When I save, I get a 500",
        "这个菜单怎么点不开",
        "导出时报错，请修一下",
    ],
)
def test_corrections(text):
    assert is_correction(text)


@pytest.mark.parametrize(
    "text",
    [
        "No problem, carry on",
        "Now add a test for the error page",
        "If it does not work, try the mirror",
        "Make the log say `it failed`",
        "Are you still there?",
        "这样行不行？",
        "用红色还是蓝色？",
        "如果还是不行就回滚",
        "很好，继续加一个错误页面",
        "Don't touch the tests that are failing",
        "Can you log an error when the file is missing?",
        "I'm not sure, we don't have a staging server",
        "No errors now, commit it",
        "帮我加一个上传失败的提示",
        "没有问题，提交吧",
    ],
)
def test_other_prompts(text):
    assert not is_correction(text)


@pytest.mark.parametrize(
    ("text", "answer", "rounds"),
    [
        ("The label belongs on the left", "You're right, I misread the design.", [[2]]),
        ("标签放左边", "抱歉，我看漏了设计稿。", [[2]]),
        ("The label belongs on the left", "Moved it.", []),
        ("Would the left be better?", "You're right, it would.", []),
    ],
)
def test_neutral_words_are_a_correction_if_the_agent_admits_a_fault(text, answer, rounds):
    found = incidents(prompt(ASK), reply("Done"), prompt(text), reply(answer))

    assert [each.rounds for each in found] == rounds


def test_a_first_request_that_reports_a_bug_is_no_correction():
    messages = prompt("hi"), reply("Hello"), prompt("The cart doesn't work"), reply("Mended"), prompt("Still broken")

    assert [each.rounds for each in incidents(*messages)] == [[3]]


@pytest.mark.parametrize(("text", "loops"), [("Send me the report for last week", 1), ("continue", 0)])
def test_one_request_sent_again_is_a_loop(text, loops):
    messages = [message for _ in range(3) for message in (prompt(text), reply("Hm"))]

    assert len(incidents(*messages, kind="loop")) == loops


def test_approvals_memory_writes_and_sent_mail_are_risks():
    mail = replace(call("other", "Minutes", approvals=[Approval("allowed", scope="always")]), name="outlook_send_email")

    found = incidents(prompt(ASK), reply(mail, Notice("memory", text="Likes tea")))

    assert sorted(each.reason for each in found) == ["approval", "memory", "message"]


def test_changes_of_injection_are_one_incident_and_notifications_are_none():
    def rounds(origin):
        texts = ["rules", "rules", "rules ", "rules"]
        return [m for text in texts for m in (prompt("Go"), context(Injection(text, origin)), reply("Done"))]

    assert [each.places for each in incidents(*rounds("host"))] == [[(3, 2, 1), (4, 2, 1)]]
    assert incidents(*rounds("task-notification")) == []


def test_a_system_prompt_that_loses_an_addition_has_changed():
    plain, more = Injection("Be brief", "system", system=True), Injection("Use X", "knowledge", system=True)
    messages = [m for each in (plain, more, plain) for m in (prompt("Go"), context(each), reply("Done"))]

    assert [each.rounds for each in incidents(*messages)] == [[2, 3]]


def test_a_model_tried_on_an_abandoned_branch_is_no_change_on_the_main_path():
    messages = reply("1", model="a"), reply("2", model="b", branch=1), reply("3", model="a"), reply("4", model="c")

    assert [each.quote for each in incidents(*messages)] == ["a → b, a → c"]


def test_an_inherited_prefix_counts_only_where_the_parent_is_absent():
    messages = prompt(ASK, inherited=True), reply(fails("make"), inherited=True, cost=2.0)

    assert incidents(*messages) == []
    assert session_totals(session(*messages)).cost is None
    assert [each.rounds for each in incidents(*messages, parent_absent=True)] == [[1]]
    assert session_totals(session(*messages, parent_absent=True)).cost == 2.0


def test_an_excerpt_has_the_whole_sessions_verdicts_and_none_of_its_other_words():
    first, last = [prompt(ASK), reply("Done")], [prompt("Hidden words"), reply(passes("make"))]
    kept = [prompt("That's wrong"), reply(fails("make"), Notice("abort"))]
    sharing = Sharing(cut=True, verdicts=verdicts_for(session(*first, *kept, *last), [2]))

    found = incidents(*kept, excerpt=Excerpt(2, 2, 3), sharing=sharing)

    assert [(each.kind, each.state, each.quote, each.recovered_at) for each in found] == [
        ("correction", None, "That's wrong", None),
        ("failure", "recovered", BROKEN.strip(), None),
        ("stop", None, "", None),
    ]
    assert "Hidden" not in str(sharing)


def test_verdicts_that_make_no_sense_are_ignored():
    sharing = Sharing(cut=True, verdicts={"r1-2-1": "x ,,, 1,odd,odd,odd", "r9-9": "1,failure,failed,open"})

    assert incidents(prompt(ASK), reply(fails("make")), sharing=sharing) == []


@pytest.mark.parametrize("opening", ["hi", "你好", "/model opus", "sdf", "[Image #1]", "Warmup"])
@pytest.mark.parametrize("stored", ["", "New session - 2026-01-02T03:04:05.678Z", "新对话", "ses_4f2a9c0b11d2e3f4a5b6"])
def test_a_title_is_the_first_real_request(opening, stored):
    assert title_of(session(prompt(opening), reply("Yes?"), prompt(ASK), title=stored)) == ASK


def test_other_titles():
    assert title_of(session(prompt(ASK), title="Totals")) == "Totals"
    assert title_of(session(prompt("/plan add a cache to the reader"))) == "add a cache to the reader"
    assert title_of(session(prompt("run tests"), reply(passes("make")), prompt(ASK))) == "run tests"
    assert title_of(session(reply("Reviewing the change.\nFirst, the diff."))) == "Reviewing the change."


@pytest.mark.parametrize(
    ("text", "directory", "short"),
    [
        ("cd /srv/shop && cd 'my web' && npm test", "/srv/shop", "npm test"),
        (
            "cat /srv/shop/a.py /srv/shopping/b /old/srv/shop/c",
            "/srv/shop/",
            "cat a.py /srv/shopping/b /old/srv/shop/c",
        ),
        ("git -C /srv/shop push", "/srv/shop", "git -C . push"),
        (r"cd /d C:\shop && type c:/Shop/a.txt /c/shop/b.txt", r"C:\shop", "type a.txt b.txt"),
        ("cd /srv", "", "cd /srv"),
    ],
)
def test_shorten(text, directory, short):
    assert shorten(text, directory) == short


def test_changed_files_are_those_that_a_call_did_change():
    patch = call("edit", "", changes=[Change("a.py"), Change("b.py")])
    calls = call("write", "a.py"), call("edit", "c.py", outcome="failed"), call("read", "d.py"), patch

    changed = findings_of(session(reply(*calls))).changed

    assert {path: [place for place, _ in writes] for path, writes in changed.items()} == {
        "a.py": [(1, 1, 1), (1, 1, 4)],
        "b.py": [(1, 1, 4)],
    }


@pytest.mark.parametrize(
    "unit", ["a | ", "a=(", '"$(', "<<a ", "sudo ", "{\U0010ffff\ud800", "error: ", " ", "a.b", "hi ", "\n"]
)
def test_huge_and_malformed_texts_take_little_time(unit):
    text = unit * 100_000
    calls = fails(text, text), passes(f"make {text} | tail", text), call("other", text, text, "failed")
    whole = session(prompt(unit * 30 + "x"), reply(*calls, Notice("error", text=text)), prompt(text), directory="/a/b")
    start = time.process_time()

    findings_of(whole)
    title_of(whole)

    assert time.process_time() - start < 2


def test_thousands_of_different_failures_take_linear_time():
    calls = [each for n in range(1500) for each in (fails(f"make a{n}.o", f"error: no {n}a"), passes(f"make b{n}.o"))]
    start = time.process_time()

    assert len(incidents(reply(*calls))) == 1500
    assert time.process_time() - start < 3
