"""The reading code that every source shares."""

import ast
import copy
import json
import os
import random
import tomllib
from pathlib import Path

import pytest

from tests.builders import pi
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script, Turn
from tests.sources.loaded import load, parts, said
from tracefolio import sources
from tracefolio.model import Message, Notice, Session, Text, ToolCall
from tracefolio.sources.discovery import discover
from tracefolio.sources.repeats import drop_repeats, holders_of, restored

SESSION = "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac3"
LOG_SOURCES = ("claude-code", "codex", "pi")


def write_log(source, home, *turns):
    (log,) = BUILDERS[source].write(home, [Script(SESSION, "Title", list(turns))]).rglob(f"*{SESSION}.jsonl")
    return log


def test_raw_is_restored_exactly_and_holds_each_long_value_once():
    chance = random.Random(1)
    texts = [letter * 120 for letter in "abc\ud83d"]

    def value(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([*texts, "short", 1, True, 1.0, None])
        items = [value(depth - 1) for _ in range(chance.randrange(3))]
        return items if chance.random() < 0.5 else dict(zip("xyz", items, strict=False))

    for _ in range(200):
        call = ToolCall("t", input={"x": value(3)}, output=texts[0])
        messages = [Message("a", "user", parts=[Text(texts[1]), call]), Message("b", "user")]
        for message in messages:
            message.raw = [{"x": value(4)}, {"y": call.input}]
        session = Session("s", "pi", messages=messages, raw=[value(3)])
        before = copy.deepcopy(session)

        drop_repeats(session)

        raws = [session.raw, *(message.raw for message in messages)]
        assert json.dumps(restored(raws, holders_of(session))) == json.dumps(
            [before.raw, *(m.raw for m in before.messages)]
        )
        assert messages[0].parts == before.messages[0].parts
        counts = [json.dumps(raws).count(json.dumps(text)) for text in texts]
        assert counts[:2] == [0, 0] and max(counts) <= 1


def test_results_find_their_calls_in_any_order_and_under_one_id(tmp_path):
    log = pi.Log()
    log.prompt("Go")
    log.result("early", "bash", "before its call")
    log.reply(pi.tool_call("early", "bash"), pi.tool_call("x", "bash"))
    log.result("nobody", "bash", "astray")
    log.reply(pi.tool_call("x", "bash"), pi.tool_call("x", "bash"))
    log.result("x", "bash", "one")
    log.result("x", "bash", "two")

    session = load(log.save(tmp_path))

    assert [call.output for call in parts(session, ToolCall)] == ["before its call", "", "one", "two"]
    assert session.messages[2].parts == [Notice("damaged", text="astray", fact="a result has no call")]


@pytest.mark.parametrize("source", LOG_SOURCES)
def test_events_agree_with_the_session(tmp_path, source):
    log = write_log(source, tmp_path, *(Turn(f"Ask {number}") for number in range(40)))
    (store,) = discover([log])[0].stores
    (listing,) = store.listings()

    session, events = store.load(listing), store.events(listing)

    assert len(events) == len(log.read_bytes().splitlines()) == sum(session.events.values())
    assert list(dict.fromkeys(event.message for event in events if event.message)) == [m.id for m in session.messages]


@pytest.mark.parametrize("source", LOG_SOURCES)
def test_text_that_is_not_utf8_is_withheld_and_the_cause_is_named(cli, source):
    password = "Kq7mz" + "Pw92x"
    log = write_log(source, cli.home, Turn(f"数据库密码是 {password}"), Turn("Thanks again"))
    log.write_bytes(log.read_bytes().decode().encode("gbk"))

    done = cli("build", "--all", "--out", "site")

    files = [path for path in (cli.folder / "site").rglob("*") if path.is_file()]
    assert "not UTF-8" in done.stderr
    assert any(b"Thanks again" in path.read_bytes() for path in files)
    assert not any(password in path.name or password.encode() in path.read_bytes() for path in files)
    assert not any(b'"data":"eyJ' in path.read_bytes() for path in files)  # the record's bytes, in Base64


def test_a_log_with_no_utf8_line_is_refused_with_the_cause(cli):
    log = BUILDERS["claude-code"].write(cli.folder, [Script(SESSION, directory="/srv/商店")]).rglob("*.jsonl")
    lines = [line for line in next(log).read_text("utf-8").splitlines() if "商店" in line]
    (cli.folder / "a.jsonl").write_bytes("\n".join(lines).encode("gbk"))

    assert "not UTF-8" in cli("build", "a.jsonl", status=1).stderr


def test_a_log_with_carriage_returns_alone_is_refused_with_the_cause(tmp_path):
    log = write_log("pi", tmp_path, Turn("Go"))
    log.write_bytes(log.read_bytes().replace(b"\n", b"\r"))

    assert "carriage returns" in discover([log])[0].errors[0]


def test_a_log_cut_in_the_middle_of_a_character_is_only_cut_short(tmp_path):
    log = write_log("pi", tmp_path, Turn("Go", "购物车"))
    data = log.read_bytes()
    log.write_bytes(data[: data.index("车".encode()) + 1])

    session = load(log)

    (notice,) = parts(session, Notice)
    assert (said(session), notice.fact, notice.text[-2:]) == (["Go"], "not valid JSON", "购物")


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
@pytest.mark.parametrize("source", LOG_SOURCES)
def test_a_linked_folder_is_not_followed_and_is_named(cli, source):
    folder = write_log(source, cli.home, Turn("Go")).parent
    folder.symlink_to(folder.rename(cli.folder / "moved"))

    done = cli("list")

    assert f"{folder.name} was skipped: it is a symbolic link" in done.stderr
    assert SESSION[:8] not in done.stdout


def test_every_fact_has_chinese_words():
    package = Path(sources.__file__).parent
    words = Path(__file__).parents[2] / "themes/dark/strings/zh-CN/facts.toml"
    known = tomllib.loads(words.read_text("utf-8"))["notice"]
    facts = set()
    for module in package.rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(module.read_text("utf-8"))) if isinstance(node, ast.Call)):
            given = [keyword.value for keyword in call.keywords if keyword.arg == "fact"]
            given += call.args[:1] if getattr(call.func, "id", "") == "Damage" else []
            given = [
                side
                for node in given
                for side in ((node.body, node.orelse) if isinstance(node, ast.IfExp) else (node,))
            ]
            facts |= {node.value for node in given if isinstance(node, ast.Constant) and node.value}

    assert len(facts) > 15
    assert sorted(facts - known.keys()) == []
