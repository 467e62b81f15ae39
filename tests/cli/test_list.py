import json
import os
import subprocess

import pytest

from tests.builders import claude_code, opencode, pi
from tests.builders.script import START, Script, Turn
from tracefolio.api import list_sessions
from tracefolio.sources import limits


def test_list_is_newest_first_and_stops_at_twenty_unless_told(cli):
    opencode.write(cli.home, [Script(f"ses_{n:02}", started=START + n) for n in range(25)])

    assert [line.split("\t")[0] for line in cli("list").stdout.splitlines()] == [
        f"ses_{n:02}" for n in range(24, 4, -1)
    ]
    assert len(cli.json("list", "--limit", "0")) == 25


def test_list_uses_the_catalogues_names_and_store_options_may_come_first_or_last(cli):
    store = opencode.write(cli.folder / "elsewhere", [Script("ses_1", "Title")])

    (listed,) = cli.json("--db", store, "list")

    assert listed.keys() >= {"id", "source", "kind", "title", "parent", "directory", "started"}
    assert listed.items() <= cli.build(store).entry("ses_1").items()
    assert cli.json("list", "--from", store) == [listed]


def test_a_secret_that_only_the_messages_reveal_is_masked_in_a_listed_title(cli):
    secret = "tq7" + "wzk4" + "hv9xm2"
    opencode.write(cli.home, [Script("ses_1", f"Try {secret}", [Turn(f"DB_PASSWORD={secret}")])])

    assert secret not in cli("list").stdout
    assert secret in cli("list", "--redact", "none").stdout


@pytest.mark.parametrize("builder", [claude_code, opencode])
def test_a_passphrase_in_a_title_and_a_secret_in_a_folder_are_listed_as_the_page_shows_them(cli, builder):
    phrase, secret = "purple otter sings loudly", "tq7" + "wzk4" + "hv9xm2"
    in_title = Script("ses_1", f"Try {phrase} again", [Turn(f'DB_PASSWORD="{phrase}"')])
    in_folder = Script("ses_2", "Plain words", [Turn(f"DB_PASSWORD={secret}")], directory=f"/srv/{secret}")
    builder.write(cli.home, [in_title, in_folder])

    listed, site = cli.json("list"), cli.build()

    assert len(listed) == 2
    assert all(entry.items() <= site.entry(entry["id"]).items() for entry in listed)
    for shown in (str(listed), str(list_sessions([cli.home]))):
        assert phrase not in shown
        assert secret not in shown


def test_a_session_that_cannot_be_read_is_listed_without_its_title_and_folder(cli):
    claude_code.write(cli.home, [Script("one", "A title", directory="/srv/shop")])
    (log,) = cli.home.rglob("*.jsonl")
    log.write_bytes(log.read_bytes() + b"{broken\n" * (limits.DAMAGED_RECORDS + 1))

    done = cli("list", "--json")

    assert json.loads(done.stdout).items() >= {"title": "one", "directory": ""}.items()
    assert "damaged records" in done.stderr


def test_the_python_interface_lists_only_the_newest_when_given_a_limit(cli):
    opencode.write(cli.home, [Script(f"ses_{n}", started=START + n) for n in range(3)])

    assert [head.id for head in list_sessions([cli.home], limit=2)] == ["ses_2", "ses_1"]


def test_completion_describes_a_session_without_its_title(cli):
    opencode.write(cli.home, [Script("ses_1", "Try purple otter sings loudly")])
    asking = {"COMP_WORDS": "tracefolio dump ses", "COMP_CWORD": "2", "_TRACEFOLIO_COMPLETE": "zsh_complete"}

    _, offered, about = cli(env=asking).stdout.splitlines()

    assert (offered, about.split()[2:]) == ("ses_1", ["opencode", "main"])


def test_an_id_that_is_masked_gives_way_to_the_key_which_names_the_session_too(cli):
    fork = pi.Log("alicew-fix", directory="/home/alicew/shop", parentSession="/gone/2026_0b6f6c52.jsonl")
    fork.prompt("Mend the cart")
    fork.save(cli.home)
    asking = {"COMP_WORDS": "tracefolio dump ", "COMP_CWORD": "2", "_TRACEFOLIO_COMPLETE": "bash_complete"}

    listed, offered = cli("list"), cli(env=asking).stdout

    name = listed.stdout.split()[0]
    assert f"a relative of session {name} " in listed.stderr and name in offered
    assert "alicew" not in listed.stdout + listed.stderr + offered
    assert "Mend the cart" in cli("dump", name).stdout


def test_a_title_cannot_drive_the_terminal(cli):
    claude_code.write(cli.home, [Script("one", "a\x1b]0;pwned\x07\x9b2J\u202e\ud83d b")])

    assert "a\\x1b]0;pwned\\x07\\x9b2J\\u202e\\ud83d b" in cli("list").stdout
    assert cli("list", "--json").stdout.rstrip().isprintable()


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_a_console_that_cannot_show_a_title_still_gets_it(cli, encoding):
    opencode.write(cli.home, [Script("ses_1", "告警 😀")])
    options = {"env": {"PYTHONIOENCODING": encoding}, "encoding": encoding}

    assert "\\U0001f600" in cli("list", **options).stdout
    assert json.loads(cli("list", "--json", **options).stdout)["title"] == "告警 😀"


@pytest.mark.parametrize("sessions", [1, 400])
def test_a_closed_pipe_ends_the_command_quietly(cli, sessions):
    opencode.write(cli.home, [Script(f"ses_{n}") for n in range(sessions)])
    reading, writing = os.pipe()
    os.close(reading)

    done = cli("list", "--limit", "0", capture_output=False, stdout=writing, stderr=subprocess.PIPE)

    os.close(writing)
    assert done.stderr == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_under_standard_output_gets_one_line(cli):
    opencode.write(cli.home, [Script("ses_1")])

    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = cli("list", status=1, capture_output=False, stdout=full, stderr=subprocess.PIPE)

    assert done.stderr == "Error: No space left on device\n"


@pytest.mark.parametrize(
    "arguments", [["--since", "soon"], ["--source", "nobody"], ["--limit", "-1"], ["--redact", "x"]]
)
def test_wrong_usage_exits_with_two(cli, arguments):
    assert arguments[0] in cli("list", *arguments, status=2).stderr


def test_a_site_with_a_broken_ledger_is_still_listed_without_titles(cli):
    opencode.write(cli.home, [Script("ses_1", "Try tq7wzk4hv9"), Script("ses_2", "Plain", started=START - 1)])
    site = cli.build()
    (site.path / "ledger.jsonl").write_text("edited")

    assert [entry["title"] for entry in cli.json("list", "--db", site.path)] == ["ses_1", "ses_2"]
