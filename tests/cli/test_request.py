import json

import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script, Turn


def requests(cli, *arguments):
    return [json.loads(line) for line in cli("request", *arguments).stdout.splitlines()]


def test_each_model_call_is_a_line_that_holds_only_what_came_before_it(cli):
    BUILDERS["dsh"].write(cli.home, pair.scripts())

    calls = requests(cli, "good")

    assert [list(call) for call in calls] == [["config", "tools", "system", "messages"]] * 5
    assert ["Thanks" in json.dumps(call) for call in calls] == [False] * 4 + [True]
    assert requests(cli, "good", "--call", "2") == calls[1:2]


def test_a_call_that_was_never_made_is_an_error(cli):
    BUILDERS["dsh"].write(cli.home, pair.scripts())

    assert "no call 6; it made 5" in cli("request", "good", "--call", "6", status=1).stderr
    cli("request", "good", "--call", "0", status=2)


def test_requests_are_redacted_and_come_out_the_same_from_a_sidecar(cli):
    BUILDERS["dsh"].write(cli.home, [Script("s", turns=[Turn("Write to ops@corp.example")])])

    calls = requests(cli, "s")

    assert "Write to [masked-email-1]" in json.dumps(calls) and "lin@" not in json.dumps(calls)
    assert requests(cli, cli.build().sidecar_path("s")) == calls


def test_an_excerpt_is_refused_since_its_requests_would_be_wrong(cli):
    BUILDERS["dsh"].write(cli.home, pair.scripts())
    sidecar = cli("export", "good", "--rounds", "2").stdout.splitlines()[1]

    assert "excerpt" in cli("request", sidecar, status=1).stderr


@pytest.mark.parametrize("source", [name for name in BUILDERS if name != "dsh"])
def test_other_sources_say_in_one_line_that_they_cannot(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    done = cli("request", "good", status=1)

    (line,) = done.stderr.splitlines()
    assert (done.stdout, f"{source}, which does not record whole requests" in line) == ("", True)
