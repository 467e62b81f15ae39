import base64
import json

import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.script import START, Script, Turn
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Approval, File, ToolCall


def found(cli, *arguments):
    return [(hit["id"], hit["round"], hit["place"]) for hit in cli.json("search", *arguments)]


@pytest.mark.parametrize("source", BUILDERS)
def test_search_names_the_session_and_round_of_plain_characters(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    assert found(cli, "知识") == [("bad", 2, "reasoning"), ("good", 2, "reasoning")]
    assert found(cli, "100% POWER_level") == [("good", 2, "tool")]
    assert found(cli, "al_rm%") == []


@pytest.mark.parametrize(
    ("stored", "asked"), [("Straße", "STRASSE"), ("strasse", "Straße"), ("oﬃce", "office"), ("5 µs", "µs")]
)
def test_letters_that_fold_to_others_are_found(cli, stored, asked):
    BUILDERS["pi"].write(cli.home, [Script("s", turns=[Turn("Hello", stored)])])

    assert found(cli, asked) == [("s", 1, "reply")]


def test_all_stores_are_searched_newest_first_and_the_limit_counts_sessions_that_match(cli):
    for minute, (source, builder) in enumerate(BUILDERS.items()):
        started = START + minute * 60_000
        holding = Script(f"in-{source}", turns=[Turn("a needle"), Turn("the needle again")], started=started)
        builder.write(cli.home, [holding, Script(f"not-{source}", started=started + 1000)])

    assert [hit["source"] for hit in cli.json("search", "needle") if hit["round"] == 1] == list(BUILDERS)[::-1]
    *_, second, first = (f"in-{source}" for source in BUILDERS)
    assert [hit[0] for hit in found(cli, "needle", "--limit", "2")] == [first, first, second, second]
    assert {hit[0] for hit in found(cli, "needle", "--source", "dsh")} == {"in-dsh"}


@pytest.mark.parametrize("escaped", [True, False])
def test_chinese_is_found_whether_or_not_the_store_escaped_it(cli, escaped):
    (log,) = BUILDERS["claude-code"].write(cli.home, [Script("s", turns=[Turn("查看告警")])]).rglob("*.jsonl")
    lines = (json.dumps(json.loads(line), ensure_ascii=escaped) + "\n" for line in log.read_bytes().splitlines())
    log.write_text("".join(lines), encoding="utf-8")

    assert found(cli, "告警") == [("s", 1, "prompt")]


def test_a_session_that_cannot_match_is_not_loaded(cli):
    BUILDERS["pi"].write(cli.home, pair.scripts())
    site = cli.build()
    with site.sidecar_path("bad").open("ab") as sidecar:
        sidecar.write(b"\n")  # now loading it fails, since it is not as the site wrote it

    assert found(cli, "清洁滤芯", "--db", site.path) == [("good", 2, "tool")]
    done = cli("search", "Thanks", "--db", site.path, status=1)
    assert "not as its site wrote it" in done.stderr and done.stdout.startswith("good\t3\t")


def test_a_pipe_gets_one_line_for_each_round_with_a_snippet(cli):
    path = save(cli.folder, "s", prompt("go"), reply("x" * 100 + "\tdie Straße\nist " + "y" * 100, "strasse"))

    (line,) = cli("search", "STRASSE", "--db", path).stdout.splitlines()

    assert line.split("\t") == ["s", "1", "reply", f"…{'x' * 19} die Straße ist {'y' * 43}…", "s"]
    assert cli.json("search", "STRASSE", "--db", path)[0]["count"] == 2


def test_a_title_is_found_outside_any_round(cli):
    path = save(cli.folder, "s", prompt("go"), title="Quarterly audit")

    assert found(cli, "audit", "--db", path) == [("s", None, "title")]


def test_a_masked_value_cannot_be_searched_for_unless_redaction_is_off(cli):
    BUILDERS["pi"].write(cli.home, [Script("s", turns=[Turn("Write to ops@corp.example")])])

    assert found(cli, "ops@corp") == []
    assert found(cli, "ops@corp", "--redact", "none") == found(cli, "masked-email") == [("s", 1, "prompt")]


def test_a_query_is_terms_and_phrases_anywhere_in_what_the_page_shows(cli):
    asked = ToolCall("lookup", input={"max_depth": 3}, outcome="ok", approvals=[Approval("allowed", "ALLOW_ONCE")])
    save(
        cli.home,
        "a",
        prompt("the cart\n total"),
        reply(asked),
        prompt("next"),
        reply("这是**重点**内容"),
        title="First run",
    )
    save(cli.home, "b", prompt("total of the cart"), title="Second run")

    def sessions(*words):
        return sorted({hit[0] for hit in found(cli, *words, "--db", cli.home)})

    assert sessions("cart total") == sessions("otal", "CART") == ["a", "b"]
    assert sessions('"cart total"') == sessions("“是重点内”") == sessions('"max_depth": 3', "allow_once") == ["a"]
    assert sessions("cart", "nowhere") == []


def test_text_that_the_store_spells_otherwise_than_the_page_is_found(cli):
    attached = File("text/plain", "notes.txt", data=base64.b64encode(b"the zyxwright clause").decode())
    save(cli.home, "attached", prompt("go"), reply(attached))
    save(cli.home, "coloured", prompt("go"), reply(ToolCall("grep", output="\x1b[01;31mzyx\x1b[m\x1b[Kwright")))
    save(cli.home, "linked", prompt("go"), reply("**zyx**wright"))

    assert sorted(hit[0] for hit in found(cli, "zyxwright", "--db", cli.home)) == ["attached", "coloured", "linked"]


def test_blank_text_is_wrong_usage(cli):
    assert "give some text" in cli("search", " ", status=2).stderr


def test_a_pasted_json_key_and_value_match_only_together_however_they_are_spaced(cli):
    texts = {
        "spaced": '{"status": "not found"}',
        "compact": '{"status":"not found"}',
        "apart": '"status": 1, "not found"',
    }
    for name, text in texts.items():
        save(cli.home, name, prompt(text), title=name)

    for query in ('"status": "not found"', '"status": "not fou'):
        assert {hit["id"] for hit in cli.json("search", "--db", cli.home, query)} == {"spaced", "compact"}
