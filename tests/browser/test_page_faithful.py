"""What the page shows is what was recorded, on screen, on paper and in Chinese."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import call, context
from tests.builders.everyone import BUILDERS
from tests.builders.script import Call, Script, Turn
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import ModelCall, Notice

PAPER = {"width": 690, "height": 1000}  # A4 within its margins
LABELS = """main dt, button, article > header, .round > h2 :is(a, em), .row:not(.call) > * > b, .row > * > em, .caption,
    .branch > summary > b, .aside > summary:not(:has(.x)), .note, .banner, .row > * > span:has(> .x)"""
OWN_WORDS = """labels => labels.map(label => {
    const copy = label.cloneNode(true);
    for (const quoted of copy.querySelectorAll('.x')) quoted.remove();
    return copy.textContent.trim();
})"""


def table(columns):
    return "\n".join(f"|{f'{cell}|' * columns}" for cell in ("heading_of_a_column", "-", "a_value_that_is_long"))


@pytest.fixture(scope="module")
def site(module_cli):
    store = module_cli.folder / "store"
    recorded = '{"status": "error", "rows": [' + ", ".join(f'{{"id": {n}, "on": "true"}}' for n in range(9)) + "]}"
    typed = call("other", "fetch", recorded, arguments={"text": "1", "number": 1, "empty": "null", "absent": None})
    save(store, "typed", prompt("Go"), reply(typed), reply(call("shell", "ls\b\brm", "N\bNAME\a done")))
    save(store, "wide", prompt("Tabulate"), reply("\n\n".join(map(table, (4, 12, 40)))))
    save(store, "mailed", prompt("Who?"), reply("Ask <ann.lee@corp.example> or [Ann](mailto:ann.lee@corp.example)."))
    known = ModelCall(context_known=True)
    earlier = [prompt("One"), reply("1"), prompt("Two", shadowed_by="m5"), reply("2", call=known, shadowed_by="m5")]
    save(store, "cut", *earlier, prompt("Three"), context(Notice("compaction", "", "Summary")), reply("3"))
    return module_cli.build(store)


def test_json_keeps_its_types_and_is_found_as_it_was_recorded(site, visit):
    page = visit(site.page_path("typed"))

    page.get_by_role("searchbox").fill('"status": "error"')
    page.keyboard.press("Enter")

    expect(page.locator("nav output")).to_have_text("1/1")
    expect(page.locator("#r1-2-1")).to_contain_text('"text": "1", "number": 1, "empty": "null", "absent": null')
    assert page.locator("#r1-2-1 .result").inner_text().count("\n") > 9


def test_output_is_as_a_terminal_left_it_and_a_command_hides_nothing(site, visit):
    blocks = visit(site.page_path("typed")).locator("#r1-3-1 pre")

    expect(blocks).to_have_text(["ls␈␈rm", "NAME done"])


def test_every_column_of_a_table_is_printed(site, visit):
    page = visit(site.page_path("wide"), viewport=PAPER)

    page.emulate_media(media="print")

    ends = page.locator("th:last-child").evaluate_all("all => all.map(cell => cell.getBoundingClientRect().right)")
    assert [end <= PAPER["width"] for end in ends] == [True] * 3


def test_a_masked_address_is_not_a_link(site, visit):
    page = visit(site.page_path("mailed"))

    expect(page.locator(".prose")).to_contain_text("[masked-email-1]")
    expect(page.locator(".prose a")).to_have_count(0)


def test_an_excerpt_points_to_nothing_that_it_lacks_and_says_what_else_was_sent(site, module_cli, visit):
    module_cli("export", "cut", "--from", "store", "--rounds", "2", "--out", "excerpt")
    page = visit(next((module_cli.folder / "excerpt").glob("*.html")))

    page.get_by_role("button", name="What the model saw").click()

    expect(page.locator(".round > .note")).to_have_text(re.compile("No longer seen .* not in this file$"))
    expect(page.get_by_role("status").last).to_contain_text("leaves out were sent too")


@pytest.mark.parametrize(
    ("options", "mark"),
    [((), []), (("--redact", "secrets"), ["Not fully redacted."]), (("--redact", "none"), ["Not redacted."])],
)
def test_a_page_says_when_it_is_not_fully_redacted(cli, visit, options, mark):
    save(cli.folder / "store", "plain", prompt("Hello"))

    page = visit(cli.build("store", *options).page_path("plain"))

    expect(page.locator(".unredacted b")).to_have_text(mark)


def test_no_label_of_a_chinese_page_is_english(cli, visit):
    turns = [Turn("ask", "reply", "think", "context", [Call("shell", "make", "failed", failed=True)])]
    for number, builder in enumerate(BUILDERS.values()):
        builder.write(cli.home, [Script(f"01a2d522-3a6c-75fc-8de7-e7b0f2f58a{number:02}", "Title", turns)])
    sites = cli.build("--lang", "zh-CN"), cli.build("--demo", "--lang", "zh-CN", out="demo")
    page, labels = visit(sites[0].path / "index.html"), Counter()

    for path in (site.path / entry["page"] for site in sites for entry in site.entries):
        page.goto(path.as_uri())
        labels.update(page.locator(LABELS).evaluate_all(OWN_WORDS))

    assert len(labels) > 100
    english = {label for label in labels if re.search("[A-Za-z]", label) and not re.search("[一-鿿]", label)}
    assert english <= {"ID", "Token"}
