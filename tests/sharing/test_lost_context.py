"""Secrets whose names are out of sight: in a parent, in a parent that is gone, or in text that is not UTF-8."""

import json

import pytest

from tests.builders import pi
from tests.builders.script import Script, Turn
from tests.builders.sidecar import prompt, save

SPOKEN, NAMED = "Mysql@" + "88231", "tq7" + "wzk4hv9xm2"
PHRASE = "correct horse " + "battery staple"


def test_list_masks_a_parents_passphrase_in_a_subagents_title(cli):
    save(cli.home, "top", prompt(f'passphrase: "{PHRASE}"'), title="Open it")
    save(cli.home, "below", prompt("Go"), kind="subagent", parent="top", title=f"Open the vault with {PHRASE}")

    assert "Open the vault with [masked-" in cli("list", "--db", cli.home).stdout


@pytest.mark.parametrize("command", [["list"], ["search", "vault"], ["stats"]])
def test_a_command_says_when_a_parent_is_gone(cli, command):
    body = {"role": "user", "content": "Open the vault"}
    record = {"type": "user", "uuid": "u1", "sessionId": "top", "agentId": "a1", "isSidechain": True, "message": body}
    (cli.home / "agent-a1.jsonl").write_text(json.dumps(record | {"timestamp": "2026-09-16T08:00:00Z"}) + "\n")

    assert "is in no store" in cli(*command, "--db", cli.home).stderr


def test_a_password_named_in_withheld_text_is_masked_where_it_is_repeated(cli):
    turns = [
        Turn(f"数据库密码是{SPOKEN}请连接", f"I used {SPOKEN}"),
        Turn(f"配置\nDB_PASSWORD={NAMED}", f"And {NAMED} too"),
    ]
    pi.write(cli.home, [Script("one", "", turns)])
    (log,) = cli.home.rglob("*.jsonl")
    lines = (json.dumps(json.loads(line), ensure_ascii=False) for line in log.read_bytes().splitlines())
    log.write_bytes("\n".join([*lines, ""]).encode("gbk"))

    site = cli.build(cli.home)

    written = b"\n".join(name.encode() + data for name, data in site.files().items())
    assert [text for text in (SPOKEN, NAMED) if text.encode() in written] == []
    assert "I used [masked-" in site.page("one")
