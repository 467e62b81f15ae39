"""Readers give facts, and the theme has words for them."""

import ast
import tomllib
from pathlib import Path

from tests.builders.dsh import begun, text

ROOT = Path(__file__).parents[2]
POSITION_OF_FACT = {"Damage": 0, "warn": 0, "_warn": 0, "tell": 2, "Notice": 4}


def facts_in(call):
    position = POSITION_OF_FACT.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None))
    given = [keyword.value for keyword in call.keywords if keyword.arg == "fact"]
    for node in given + ([] if position is None else call.args[position : position + 1]):
        yield from (node.body, node.orelse) if isinstance(node, ast.IfExp) else (node,)


def test_every_fact_that_a_reader_spells_out_has_chinese_words():
    words = tomllib.loads((ROOT / "themes/dark/strings/zh-CN/facts.toml").read_text("utf-8"))["notice"]
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "generator/sources").rglob("*.py"))
    nodes = [fact for tree in trees for call in ast.walk(tree) if isinstance(call, ast.Call) for fact in facts_in(call)]
    facts = {node.value for node in nodes if isinstance(node, ast.Constant) and node.value}

    assert len(facts) > 50
    assert facts - words.keys() == set()


def test_a_fact_is_in_chinese_in_the_overview_and_the_ticket_too(cli):
    log = begun("s")
    with log.turn("List every tax band", reason={"kind": "max-tokens"}):
        log.reply(text("The first"))
    log.save(cli.home)

    page = cli.build("--lang", "zh-CN").page("s")
    ticket = cli("export", "s", "--format", "md", "--out", "-", "--lang", "zh-CN").stdout

    for shown in (page, ticket):
        assert "回复达到 token 上限" in shown
        assert "hit the token limit" not in shown
