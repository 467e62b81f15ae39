import pytest

from tests.browser.showcase import call, context
from tests.builders.sidecar import prompt, reply
from tracefolio.analysis.findings import changed_files, findings
from tracefolio.analysis.rounds import split_rounds
from tracefolio.model import Approval, Change, Injection, Notice, Session


def rounds(*messages):
    return split_rounds(Session("id", "pi", messages=list(messages)))


def found(*messages):
    return [(finding.kind, finding.place) for finding in findings(rounds(*messages))]


def test_a_clean_session_has_none():
    assert found(prompt("Hi"), reply(call("shell", "ls"), call("shell", "sleep", outcome="unfinished"))) == []


def test_failures_and_events_come_in_order_with_their_place():
    first = reply("Trying", call("shell", "make", outcome="failed"), Notice("abort"))
    second = reply(Notice("compaction"), Notice("info"), Notice("damaged"), Approval("refused"), Approval("allowed"))

    assert found(prompt("One"), first, prompt("Two"), second) == [
        ("failed", (1, 2, 2)),
        ("abort", (1, 2, 3)),
        ("compaction", (2, 2, 1)),
        ("damaged", (2, 2, 3)),
        ("denied", (2, 2, 4)),
    ]


def test_a_refused_call_is_one_finding():
    refused = call("shell", "rm", outcome="refused", approvals=[Approval("refused")])

    assert found(reply(refused)) == [("refused", (1, 1, 1))]


def test_a_failure_inside_a_call_is_found_once_whether_or_not_the_call_failed_with_it():
    steps = [call("shell", "true"), call("shell", "false", outcome="failed")]
    scripts = reply(call("other", "a", steps=steps), call("other", "b", outcome="failed", steps=steps))

    assert found(scripts) == [("failed", (1, 1, 1, 2)), ("failed", (1, 1, 2, 2))]


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ("collecting\nTypeError: not a number\n-----\nFAILED (failures=1)\n", "TypeError: not a number"),
        ("E   assert 8 == 9\n1 failed in 0.21s\n", "E   assert 8 == 9"),
        ("<shell_metadata>\nStopped by the user\n</shell_metadata>", "Stopped by the user"),
    ],
)
def test_a_failed_command_is_described_by_its_last_complaint(output, complaint):
    (finding,) = findings(rounds(reply(call("shell", "pytest", output, "failed"))))

    assert finding.detail == complaint


def test_three_or_more_identical_calls_in_a_row_are_one_repeat():
    commands = ["ls", "ls", "make", "make", "make", "make", "ls"]

    (finding,) = findings(rounds(*(reply(call("shell", command)) for command in commands)))

    assert (finding.kind, finding.place, finding.count) == ("repeat", (1, 3, 1), 4)


def test_the_same_call_in_each_round_is_no_repeat():
    assert found(*(message for _ in range(3) for message in (prompt("Again"), reply(call("shell", "make"))))) == []


def test_an_injection_is_a_finding_when_it_changes_by_even_a_space():
    texts = ["rules", "rules", "rules ", "rules"]
    messages = [m for text in texts for m in (prompt("Go"), context(Injection(text, "host")), reply("Done"))]

    assert found(*messages) == [("injection", (3, 2, 1)), ("injection", (4, 2, 1))]


def test_a_system_prompt_that_loses_an_addition_has_changed():
    plain, extended = (
        Injection("Be brief", "system", system=True),
        Injection("Be brief. Use X", "knowledge", system=True),
    )
    messages = [m for each in (plain, extended, plain) for m in (prompt("Go"), context(each), reply("Done"))]

    assert found(*messages) == [("injection", (2, 2, 1)), ("injection", (3, 2, 1))]


def test_a_model_tried_on_an_abandoned_branch_is_no_change_on_the_main_path():
    messages = reply("1", model="a"), reply("2", model="b", branch=1), reply("3", model="a"), reply("4", model="c")

    changes = [(finding.subject, finding.abandoned) for finding in findings(rounds(*messages))]

    assert changes == [("a → b", True), ("a → c", False)]


def test_an_inherited_prefix_has_no_findings():
    assert found(reply(call("shell", "make", outcome="failed"), inherited=True), prompt("Own")) == []


def test_changed_files_are_those_that_a_call_did_change():
    patch = call("edit", "", changes=[Change("a.py"), Change("b.py")])
    calls = call("write", "a.py"), call("edit", "c.py", outcome="failed"), call("read", "d.py"), patch

    changed = changed_files(rounds(reply(*calls), reply(call("write", "b.py"), branch=1)))

    assert {path: [(each.place, each.abandoned) for each in writes] for path, writes in changed.items()} == {
        "a.py": [((1, 1, 1), False), ((1, 1, 4), False)],
        "b.py": [((1, 1, 4), False), ((1, 2, 1), True)],
    }
