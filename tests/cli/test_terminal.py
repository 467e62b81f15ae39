import os
import re
import subprocess
from contextlib import suppress

import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Injection, Reasoning, ToolCall

COMMANDS = [["injections", "a"], ["reasoning", "a"], ["dump", "a"], ["search", "word"], ["compare", "a", "b"]]
NOISE = "word \x1b]0;title\x07 \x1b[2J \x9b1m \u202e \r over \ud83d"


def on_terminal(cli, *arguments, **env):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    with subprocess.Popen(cli.command(*arguments), stdout=theirs, cwd=cli.folder, env=cli.env | env) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux tells that the other end has closed
            while data := os.read(ours, 65536):
                output += data
    os.close(ours)
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")


@pytest.fixture
def noisy(cli):
    parts = [Injection(NOISE, NOISE), Reasoning(NOISE), ToolCall(NOISE, output=NOISE, outcome="failed"), NOISE]
    save(cli.folder / "logs", "a", prompt(NOISE), reply(*parts, model=NOISE), title=NOISE)
    save(cli.folder / "logs", "b", prompt(f"{NOISE} more"), reply("告警"))
    return ["--db", "logs"]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_colour_is_for_a_terminal_only_and_a_store_cannot_drive_one(cli, noisy, command):
    coloured, piped = on_terminal(cli, *noisy, *command), cli(*noisy, *command).stdout
    uncoloured = on_terminal(cli, *noisy, *command, NO_COLOR="1")

    assert coloured != uncoloured == re.sub(r"\x1b\[[0-9]+m", "", coloured)
    assert "word" in piped and not re.search("[\x1b\x07\x9b\u202e\r]", piped + uncoloured)


@pytest.mark.parametrize(
    "command", [["reasoning", "bad", "--grep", "知识"], ["search", "知识"]], ids=["grep", "search"]
)
def test_matches_are_highlighted_on_a_terminal(cli, command):
    BUILDERS["pi"].write(cli.home, pair.scripts())

    assert "那段\x1b[30m\x1b[43m知识\x1b[0m说明" in on_terminal(cli, *command)


def test_sources_is_a_table_on_a_terminal(cli):
    BUILDERS["pi"].write(cli.home, pair.scripts())

    heading, first, _, below, *tried = on_terminal(cli, "sources", NO_COLOR="1").splitlines()

    assert heading.split() == ["Source", "Store", "State", "Sessions", "Path"]
    assert first.index("found") == heading.index("State")
    assert (below, tried[0].split()) == ("Nothing found in:", ["opencode", "~/.local/share/opencode"])


def test_a_console_that_lacks_chinese_gets_escapes(cli, noisy):
    assert "\\u544a\\u8b66" in cli(*noisy, "dump", "b", env={"PYTHONIOENCODING": "cp1252"}).stdout


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("comp", ["plain,compare"]),
        ("dump bad --rol", ["plain,--roles"]),
        ("injections g", ["plain,good"]),
        ("compare good ", ["plain,latest", "plain,bad", "plain,909fd9d90976e3662010"]),  # the key of "good"
        ("--demo export ses_demo_pair_b", ["plain,ses_demo_pair_bad"]),
        ("dump logs/", ["file,logs/"]),
    ],
)
def test_the_shell_completes_commands_options_and_session_ids(cli, words, offered):
    BUILDERS["pi"].write(cli.home, pair.scripts())
    asking = {"COMP_WORDS": f"tracefolio {words}", "COMP_CWORD": str(words.count(" ") + 1)}

    assert cli(env=asking | {"_TRACEFOLIO_COMPLETE": "bash_complete"}).stdout.split() == offered


def test_list_is_a_table_where_it_fits_and_takes_two_lines_a_session_where_it_does_not(cli):
    title = "A title of some thirty letters"
    log = save(cli.folder, "session-707e8f26-f83f-455d-a7fb-f652f36238d7", prompt("go"), title=title)

    wide, narrow = (on_terminal(cli, "list", "--db", log, COLUMNS=width).splitlines() for width in ("140", "80"))

    assert "Started" in wide[0] and title in wide[1]
    assert [line.strip() for line in narrow] == [f"{log.stem}  2026-09-16 08:38  pi  main", title]
