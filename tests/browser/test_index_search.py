import random
import re
from datetime import UTC
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.builders import pi
from tests.builders.script import START, Call, Script, Turn
from tests.builders.sidecar import prompt, reply, save
from tests.cli.team_store import shell
from tests.site.shards import searched_text
from tracefolio.analysis.query import Query
from tracefolio.intake.inventory import open_inventory
from tracefolio.intake.search import sessions_matching
from tracefolio.model import Approval, Injection, Notice, Reasoning, ToolCall, ToolShape
from tracefolio.redact import Redaction
from tracefolio.render.theme import Theme

WORDS = [
    *("cart", "total", "Cart", "package.json", "package", "json", "read_file", "100%", "a+b", "(x)", "[1]", "C:\\tmp"),
    *(
        "告警",
        "查看告警",
        "警告",
        "设备。",
        "Straße",
        "STRASSE",
        "oﬃce",
        "ΟΔΟΣ",
        "İş",
        "is",
        "😀",
        "<b>",
        "&amp;",
        'say="hi"',
    ),
]
# Runs each query, and gives the hits of each session that the index lists.
ASK_INDEX = """async (queries) => {
    const box = document.querySelector("[name=q]"), answers = [];
    for (const query of queries) {
        box.value = query;
        box.dispatchEvent(new Event("input", {bubbles: true}));
        while (document.querySelector("[aria-busy=true]")) await new Promise((done) => setTimeout(done));
        const rows = [...document.querySelectorAll("#shown tr")];
        const answer = (row) => [row.querySelector("a").title, parseInt(row.querySelector(".count").textContent)];
        answers.push(Object.fromEntries(rows.map(answer)));
    }
    return answers;
}"""
ASK_PAGE = """async (queries) => {
    const box = document.querySelector("input[type=search]"), answers = [];
    for (const query of queries) {
        box.value = query;
        box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
        answers.push(parseInt(document.querySelector(".hits output").textContent.split("/").pop()) || 0);
    }
    return answers;
}"""


def sentence(draw):
    return "".join(draw.choice(WORDS) + draw.choice([" ", " ", "", "\n", "  "]) for _ in range(draw.randint(1, 3)))


def random_part(draw):
    a, b = sentence(draw), sentence(draw)
    edit = ToolShape("edit", "path", old="old", new="new")
    return draw.choice(
        [
            f"So {a}",
            f"So **{draw.choice(WORDS[:7])}** `{draw.choice(WORDS)}` {b}",
            Reasoning(a),
            Injection(a, "rules"),
            Notice("error", "Provider error", a),
            shell(a, f"\x1b[31m{b[:3]}\x1b[0m{b[3:]}", approvals=[Approval("allowed", "ALLOW_ONCE", reason=a)]),
            ToolCall("lookup", input={draw.choice(WORDS): a, "depth": 100}, output=b, outcome="ok"),
            ToolCall("edit", input={"path": "cart.py", "old": a, "new": a + b}, outcome="ok", shape=edit),
        ]
    )


def random_query(draw):
    def term():
        text = draw.choice(
            [
                *WORDS,
                "allow_once",
                '"depth": 100',
                '"depth":10',
                '"cart": "ca',
                '", "depth"',
                "depth",
                "Provider",
                sentence(draw),
                sentence(draw),
            ]
        )
        start = draw.randrange(len(text)) if draw.random() < 0.3 else 0
        text = draw.choice([str, str.upper, str.lower])(text[start:])
        return draw.choice(['"{}"', "“{}”", "{}", "{}"]).format(text)

    return " ".join(term() for _ in range(draw.choice([1, 1, 2, 3]))).replace("\n", " ")


def test_index_page_and_terminal_agree_on_random_queries(cli, visit):
    draw = random.Random(7)
    for n in range(6):
        rounds = [(prompt(sentence(draw)), reply(random_part(draw), random_part(draw))) for _ in range(3)]
        save(cli.home, f"s{n}", *(message for each in rounds for message in each), title=f"Run number {n}")
    repeated = Injection("cart total " * 400, "rules")
    save(cli.home, "long", prompt("go"), reply(repeated), prompt("again"), reply(repeated), title="Long context")
    site = cli.build(cli.home)
    queries = list(dict.fromkeys(each for _ in range(150) if Query.parse(each := random_query(draw).strip()).terms))

    in_index = visit(site.path / "index.html").evaluate(ASK_INDEX, queries)
    in_pages = {entry["title"]: visit(site.path / entry["page"]).evaluate(ASK_PAGE, queries) for entry in site.entries}

    inventory = open_inventory([cli.home])
    for number, query in enumerate(queries):
        found = sessions_matching(inventory, inventory.refs, Query.parse(query), Redaction("all"))
        in_terminal = {each.head.title: sum(hit.count for hit in each.hits) for _, each in found}
        assert in_index[number] == in_terminal, query
        assert {title: counts[number] for title, counts in in_pages.items() if counts[number]} == in_terminal, query
    assert 0.2 < sum(map(bool, in_index)) / len(queries) < 0.9


@pytest.fixture(scope="module")
def rewritten(module_cli):
    def script(output):
        filler = [Turn(f"Step {n}", "Line\n\n" * 20) for n in range(8)]
        return Script(
            "s", "Deploy the shop", [*filler, Turn("Check the log", calls=[Call("shell", "cat log", output)])]
        )

    pi.write(module_cli.home, [script("the early evidence"), Script("other", "Something else", started=START + 1)])
    module_cli.build()
    pi.write(module_cli.home, [script("a late story")])
    return module_cli.build()


def test_a_result_shows_its_round_and_count_and_opens_on_the_hit(rewritten, visit):
    page = visit(rewritten.path / "index.html", "#" + urlencode({"q": '"LATE story" step'}))
    expect(page.locator(".count")).to_have_text("9 hits")
    expect(page.locator(".snippets li")).to_have_text(["Round 1 Step 0", "Round 2 Step 1", "Round 9 a late story"])

    page.locator(".snippets a").last.click()

    expect(page.locator("main mark", has_text="late story")).to_be_in_viewport()


def test_a_hit_that_only_a_revision_has_opens_that_revision(rewritten, visit, module_cli):
    page = visit(rewritten.path / "index.html", "#q=evidence")
    expect(page.locator("#shown tr")).to_contain_text(["in revision 1"])

    page.get_by_role("link", name="Deploy the shop").click()

    assert ".rev1.html#" in page.url
    expect(page.locator("main mark", has_text="evidence").last).to_be_in_viewport()
    (hit,) = module_cli.json("search", "evidence", "--db", rewritten.path)
    assert (hit["revision"], hit["round"]) == (1, 9)


def test_a_rewritten_session_can_be_filtered_for_and_its_revision_has_an_address_without_script(rewritten, visit):
    page = visit(rewritten.path / "index.html")
    page.get_by_label("Rewritten", exact=True).check()
    expect(page.locator("#shown a")).to_have_text(["Deploy the shop"])

    plain = visit(rewritten.path / "index.html", java_script_enabled=False)
    plain.get_by_role("link", name="Revision 1").click()
    assert plain.url.endswith(".rev1.html")


def test_a_session_that_left_its_store_can_be_filtered_for(cli, visit):
    store = pi.write(cli.home, [Script("kept", "Still here"), Script("lost", "Went away", started=START + 1)])
    cli.build()
    next(store.rglob("*lost.jsonl")).unlink()

    page = visit(cli.build().path / "index.html")
    page.get_by_label("Gone from store").check()

    expect(page.locator("#shown a")).to_have_text(["Went away"])


def test_removal_and_tighter_redaction_clean_the_search_files(cli):
    save(cli.home, "a", prompt("about Bluebird"), reply(shell("make", "Error: Bluebird is down", failed=True)))
    save(cli.home, "b", prompt("about Kestrel"), reply(ToolCall("Kestrel", outcome="ok")), directory="/srv/Kestrel")
    site = cli.build(cli.home)
    assert re.search("Bluebird", searched_text(site)) and re.search("Kestrel", searched_text(site))
    (cli.folder / "rules.toml").write_text('words = ["Bluebird"]')

    cli.build(cli.home, "--redact-rules", "rules.toml")
    cli("remove", "b", "--out", "site")

    assert "about" in searched_text(site)
    assert not re.search("(?i)bluebird|kestrel", searched_text(site) + (site.path / "index.html").read_text("utf-8"))


def test_a_large_site_reads_only_the_text_that_may_match_and_misses_nothing(cli, visit):
    filler = "the same few words again and again\n" * 30_000
    holders = {
        "s2": "xx_Réad_File.v2yy",
        "s7": "重跑gen-itgc后50条",
        "s11": "STRAßE\u3000“quoted”",
        "s12": "cart\n total",
    }
    for batch in (range(6), range(6, 13)):  # the first is too small to need lists of words
        for n in batch:
            said = holders.get(f"s{n}", "total of the cart")
            save(cli.home, f"s{n}", prompt(said), reply(Reasoning(filler)), title=f"Run number {n}", started=START + n)
        site = cli.build(cli.home, "--redact", "none")
    page = visit(site.path / "index.html")

    assert page.evaluate(ASK_INDEX, ["éad_file.V"]) == [{"Run number 2": 1}]
    # The newest text is loaded ahead of any search.
    assert sum((site.path / "search" / url.rpartition("/")[2]).stat().st_size > 5000 for url in page.requests[1:]) <= 2
    queries = ["跑gen-itgc后5", '"strasse “', "e“q", '"cart total"', "again 条"]
    answers = [list(answer) for answer in page.evaluate(ASK_INDEX, queries)]
    assert answers == [["Run number 7"], ["Run number 11"], [], ["Run number 12"], ["Run number 7"]]


def test_the_index_lists_no_hit_that_a_page_leaves_out_and_the_terminal_says_where_it_is(cli, visit):
    filler = "\x1b[31mline\x1b[0m of the log\n" * 100_000
    save(cli.home, "s", prompt("go"), reply(shell("cat log", f"opening {filler} buried {filler} closing")), title="Log")
    site = cli.build(cli.home)

    listed = visit(site.path / "index.html").evaluate(ASK_INDEX, ["opening", "buried", "closing"])

    assert listed == [{"Log": 1}, {}, {"Log": 1}]
    assert "buried" not in site.page_path("s").read_text(encoding="utf-8")
    assert [hit["place"] for hit in cli.json("search", "--db", cli.home, "buried")] == ["sidecar"]


def test_an_origin_that_the_page_translates_is_no_hit_in_the_index_either(cli, visit):
    origins = list(Theme("zh-CN", UTC).labels["facts"]["origin"])
    save(cli.home, "s", prompt("好"), reply(*(Injection("好", each) for each in (*origins, "skills"))), title="甲")
    site, queries = cli.build(cli.home, "--lang", "zh-CN"), [*origins, "skills"]

    in_index = visit(site.path / "index.html").evaluate(ASK_INDEX, queries)

    assert [hits.get("甲", 0) for hits in in_index] == visit(site.page_path("s")).evaluate(ASK_PAGE, queries)
    assert in_index[-1] == {"甲": 1}
