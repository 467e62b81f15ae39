import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Approval, Change, File, Notice, ToolCall


@pytest.fixture
def log(cli):
    return save(cli.folder, "s", prompt("查看告警"), reply("Mail ops@corp.example"), title="Alarms")


@pytest.mark.parametrize("source", BUILDERS)
def test_a_dump_has_everything_in_order(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    text = cli("dump", "good").stdout

    expected = [
        "Round 2",
        "怎么处理",
        pair.GOOD_THOUGHT,
        "/srv/kb/E-217.md",
        "清洁滤芯",
        "An answer by good",
        "Round 3",
    ]
    positions = [text.index(piece) for piece in expected]
    assert positions == sorted(positions)


def test_what_a_call_holds_is_dumped_with_it(cli):
    call = ToolCall("run", input={"code": "one\ntwo"}, outcome="failed", exit_code=3, child="sub", meta={"rows": 7})
    call.changes, call.approvals = [Change("a.py", "+added")], [Approval("allowed", "once")]
    call.steps, call.files = [ToolCall("read", output="inner", outcome="ok")], [File("image/png", "plot.png")]
    path = save(cli.folder, "s", prompt("go"), reply(call, Notice("error", "401", "Bad key")))

    assert cli("dump", path).stdout.endswith(
        "[tool] run | failed (exit 3)\ncode:\none\ntwo\n--- change to a.py\n+added\n--- details\nrows: 7\n"
        "--- subagent sub\n[run > approval] allowed | once\n[run > file] plot.png | image/png\n"
        "[run > tool] read | ok\n--- result\ninner\n[notice] error | 401\nBad key\n"
    )


def test_roles_choose_the_messages(cli, log):
    text = cli("dump", log, "--roles", "assistant, system").stdout

    assert ("Mail" in text, "查看告警" in text) == (True, False)
    assert "choose from user" in cli("dump", log, "--roles", "user,robot", status=2).stderr


def test_out_is_redacted_utf8_in_a_new_folder_whatever_the_locale(cli, log):
    cli("dump", log, "--out", "new/工单/s.txt", env={"PYTHONIOENCODING": "cp1252"})

    text = (cli.folder / "new/工单/s.txt").read_text(encoding="utf-8")
    assert text == cli("dump", log).stdout
    assert "查看告警" in text and "Mail [masked-email-1]" in text


def test_out_replaces_an_earlier_dump_and_nothing_else(cli, log):
    before = log.read_bytes()
    cli("dump", log, "--out", "s.txt")

    cli("dump", log, "--out", "s.txt", "--roles", "user")
    refusals = [cli("dump", log, "--out", target, status=1).stderr for target in (log, cli.home)]

    assert "Mail" not in (cli.folder / "s.txt").read_text(encoding="utf-8")
    assert "in the way" in refusals[0] and "not a plain file" in refusals[1]
    assert log.read_bytes() == before
