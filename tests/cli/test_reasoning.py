import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Reasoning


@pytest.mark.parametrize("source", BUILDERS)
def test_reasoning_is_given_round_by_round_and_can_be_narrowed(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    records, narrowed = cli.json("reasoning", "bad"), cli("reasoning", "bad", "--grep", "知识").stdout

    assert [(record["round"], record["text"]) for record in records] == [(1, "List them."), (2, pair.BAD_THOUGHT)]
    assert narrowed.startswith(f"round 2 | {records[1]['mid']}")
    assert narrowed.splitlines()[1:] == [pair.BAD_THOUGHT, ""]


def test_grep_takes_plain_characters_in_any_case(cli):
    path = save(cli.folder, "s", prompt("go"), reply(Reasoning("Try A.*B (first)"), Reasoning("a then b (first)")))

    assert [record["text"] for record in cli.json("reasoning", path, "--grep", "a.*b (")] == ["Try A.*B (first)"]


def test_reasoning_on_an_abandoned_branch_is_marked(cli):
    path = save(cli.folder, "s", prompt("go"), reply(Reasoning("Old"), branch=1), reply(Reasoning("New")))

    assert cli("reasoning", path).stdout == "round 1 | m1 | abandoned branch 1\nOld\n\nround 1 | m2\nNew\n\n"


def test_a_session_without_reasoning_says_so(cli):
    done = cli("reasoning", save(cli.folder, "s", prompt("go"), reply(Reasoning(""), "Done.")))

    assert (done.stdout, "No reasoning recorded" in done.stderr) == ("", True)
