"""Commands that read enough sessions to share the work among processes."""

import subprocess
import sys

import pytest

from tests.builders import claude_code
from tests.builders.script import START, Script, Turn

COUNT = 8
NEWEST_FIRST = [f"s{number}" for number in reversed(range(COUNT))]


@pytest.fixture(autouse=True)
def store(cli):
    """The older a session, the larger it is."""
    prompts = ("needle " + "some more hay " * 10_000 * (COUNT - number) for number in range(COUNT))
    scripts = [Script(f"s{n}", f"Title {n}", [Turn(prompt)], started=START + n) for n, prompt in enumerate(prompts)]
    claude_code.write(cli.home, scripts)


def test_results_come_newest_first_and_stop_at_the_limit(cli):
    assert [(entry["id"], entry["rounds"]) for entry in cli.json("list", "--counts")] == [(n, 1) for n in NEWEST_FIRST]
    assert [hit["id"] for hit in cli.json("search", "needle", "--limit", "3")] == NEWEST_FIRST[:3]
    assert [row["sessions"] for row in cli.json("stats", "--by", "project")] == [COUNT]


def test_the_python_interface_starts_no_process(cli):
    """On Windows, a worker would run a script without a `__main__` guard again."""
    script = (
        "import sys; from tracefolio.api import list_sessions;"
        "print(len(list_sessions(sys.argv[1:])), 'multiprocessing' in sys.modules)"
    )

    done = subprocess.run([sys.executable, "-c", script, cli.home], capture_output=True, text=True, check=True)

    assert done.stdout.split() == [str(COUNT), "False"]
