import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script, Turn
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Injection
from tracefolio.sources.registry import SOURCES

KNOWLEDGE = "The user explicitly selected a Knowledge workspace.\nworkspacePath: D:\\知识库\\mes\nRead it first."


@pytest.mark.parametrize("source", [name for name in BUILDERS if name != "quick"])
def test_an_injection_is_shown_in_its_round(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    (found,) = cli.json("injections", "bad", "--grep", "RUNBOOK")

    assert pair.INJECTION in found["text"]
    assert (found["round"], found["new"], found["size"]) == (2, True, len(found["text"].encode()))


def test_none_recorded_is_a_result_that_says_what_the_store_cannot_record(cli):
    BUILDERS["quick"].write(cli.home, pair.scripts())

    assert cli("injections", "bad").stdout == f"None recorded. {SOURCES['quick'].cannot_record}\n"
    assert cli.json("injections", "bad") == []


def test_an_unknown_id_is_an_error_and_not_an_empty_result(cli):
    BUILDERS["opencode"].write(cli.home, pair.scripts())

    done = cli("injections", "ugly", status=1)

    assert (done.stdout, "no session ugly" in done.stderr) == ("", True)


def test_knowledge_selections_are_labelled_and_counted(cli):
    turns = [Turn("one", injection=KNOWLEDGE), Turn("two", injection="Be brief."), Turn("three", injection=KNOWLEDGE)]
    BUILDERS["opencode"].write(cli.home, [Script("s", turns=turns)])

    text, records = cli("injections", "s").stdout, cli.json("injections", "s")

    assert text.count("Knowledge selection, workspacePath: D:\\知识库\\mes\n") == 2
    assert text.endswith("3 injections, 2 distinct; 2 Knowledge selections.\n")
    assert [(r["knowledge"], r["same_as"]) for r in records] == [(True, None), (False, None), (True, 1)]


def test_a_long_repeat_is_named_rather_than_printed_again(cli):
    long = "Rule. " * 200 + "The end."
    replies = [reply(Injection(text, "rules"), agent="plan") for text in (long, long, long + " ")]
    path = save(cli.folder, "s", prompt("go"), *replies)

    text = cli("injections", path).stdout

    assert "#2 round 1 | m2 | assistant | agent plan | origin rules | 1,208 bytes | same as #1 (round 1)\n" in text
    assert (text.count("The end."), text.count("| new")) == (2, 2)
    assert cli.json("injections", path)[1]["text"] == long


def test_a_grep_that_matches_nothing_does_not_claim_that_none_was_recorded(cli):
    path = save(cli.folder, "s", prompt("go"), reply(Injection("Be brief.")))

    assert cli("injections", path, "--grep", "absent").stdout.startswith("None of the 1 recorded holds that text.")
