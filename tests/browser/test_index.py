import shutil

import pytest
from playwright.sync_api import expect

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply
from tests.builders.sidecar import save as save_session
from tracefolio.model import Injection, Reasoning, ToolCall, ToolShape, Usage

DAY = 86_400_000
MARKUP = "<img src=x onerror=alert(1)></script>'\""


def save(folder, name, *messages, **fields):
    """The id differs from the title, since a title that is only the id gives way to the first prompt."""
    return save_session(folder, f"id-{name}", *messages, **{"title": name} | fields)


@pytest.fixture(scope="module")
def site(module_cli):
    home = module_cli.home
    failed = ToolCall(
        "bash", input={"command": "make argword"}, output="\x1b[31moutword NullPointerFault", outcome="failed"
    )
    spawn = ToolCall("task", outcome="ok", shape=ToolShape("subagent"), child="id-Scout")
    work = reply(Reasoning("thinkword"), failed, spawn, "replyword", model="big", cost=1.5, usage=Usage(input=700))
    save(home, "Alpha", prompt("shared promptword"), work, directory="/srv/shop")
    save(home, "Scout", prompt("scoutword", entry="brief"), kind="subagent", parent="id-Alpha", started=START + 1)
    told = reply(Injection("contextword"), "shared", model="small", usage=Usage(input=9000))
    save(home, "Beta", prompt("重跑gen-itgc后50条悬空引用清零"), told, source="dsh", started=START + DAY)
    for number in range(3):
        save(home, f"Run{number}", kind="scheduled", source="quick", group="digest", started=START - DAY - number)
    module_cli.build(home)
    # A second build, so that the index has more than one segment.
    odd = [prompt("shared 悬挂"), reply(model=MARKUP)]
    odd[0].time = odd[1].time = START - 9 * DAY
    save(home, "Odd", *odd, title=MARKUP, directory=MARKUP, started=START - 9 * DAY)
    return module_cli.build(home)


def titles(page):
    return page.locator("#shown .line > a")


def test_sessions_are_newest_first_with_subagents_and_scheduled_runs_folded(site, visit):
    page = visit(site.path / "index.html")
    expect(titles(page)).to_have_text(["Beta", "Alpha", MARKUP])

    page.get_by_role("button", name="Subagents: 1").click()
    page.get_by_role("button", name="Runs: 3").click()

    expect(titles(page)).to_have_text(["Beta", "Alpha", "Scout", "Run0", "Run1", "Run2", MARKUP])
    assert page.requests == [page.url]
    assert page.locator("img").count() == 0


def test_without_script_every_session_is_listed(site, visit):
    page = visit(site.path / "index.html", java_script_enabled=False)

    assert page.locator("main a:visible").all_inner_texts() == [
        "Beta",
        "Alpha",
        "Scout",
        "Run0",
        "Run1",
        "Run2",
        MARKUP,
    ]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("悬空", ["Beta"]),
        ("itgc", ["Beta"]),
        ("零", ["Beta"]),
        ("gen-itgc后50条", ["Beta"]),
        ("悬", ["Beta", MARKUP]),
        ("PROMPTWORD replyword thinkword argword outword", ["Alpha"]),
        ("contextw", ["Beta"]),
        ("pointer", ["Alpha"]),
        ("scoutword", ["Scout"]),
        ("shared 悬空", ["Beta"]),
        ("promptword 悬空", []),
        ("%", []),
        ("ointerfaul", ["Alpha"]),
        ('"shared promptword"', ["Alpha"]),
        ('"promptword shared"', []),
        ("“悬空”", ["Beta"]),
        ("command", ["Alpha"]),
        ("</script>'", [MARKUP]),
    ],
)
def test_search_narrows_the_list_to_sessions_that_hold_every_term(site, visit, query, found):
    page = visit(site.path / "index.html")

    page.locator("input[type=search]").fill(query)

    expect(titles(page)).to_have_text(found)
    assert all(url.startswith((site.path / "search").as_uri()) for url in page.requests[1:])


def test_a_result_opens_its_page_on_the_hit(site, visit):
    page = visit(site.path / "index.html", "#q=NullPointer")
    expect(titles(page)).to_have_text(["Alpha"])

    titles(page).click()

    expect(page.locator("main pre", has_text="outword").first).to_be_in_viewport()


def test_search_says_so_when_its_shards_are_missing(site, visit, tmp_path):
    page = visit(shutil.copy(site.path / "index.html", tmp_path), "#q=NullPointer")

    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")


@pytest.mark.parametrize(
    ("act", "found"),
    [
        (lambda page: page.select_option("[name=source]", "dsh"), ["Beta"]),
        (lambda page: page.select_option("[name=project]", "/srv/shop"), ["Alpha"]),
        (lambda page: page.select_option("[name=model]", "small"), ["Beta"]),
        (lambda page: page.fill("[name=since]", "2026-09-16"), ["Beta", "Alpha"]),
        (lambda page: page.fill("[name=until]", "2026-09-10"), [MARKUP]),
        (lambda page: page.check("[name=failures]"), ["Alpha"]),
        (lambda page: page.click("[data-sort=cost]"), ["Alpha", "Beta", MARKUP]),
        (lambda page: page.dblclick("[data-sort=tokens]"), [MARKUP, "Alpha", "Beta"]),
    ],
    ids=["source", "project", "model", "since", "until", "failures", "sort", "sort-back"],
)
def test_filters_and_sorting_work_and_live_in_the_link(site, visit, act, found):
    page = visit(site.path / "index.html")

    act(page)

    expect(titles(page)).to_have_text(found)
    expect(titles(visit(site.path / "index.html", "#" + page.url.split("#")[1]))).to_have_text(found)


def test_totals_and_chart_follow_the_filter_and_an_unknown_cost_is_not_zero(site, visit):
    page = visit(site.path / "index.html")
    expect(page.locator("#totals dd")).to_have_text(["7", "4", "1", "9,700", "$1.50+ 2 unknown"])
    expect(page.locator("#activity g")).to_have_count(4)

    page.select_option("[name=model]", "big")

    expect(page.locator("#totals dd")).to_have_text(["1", "1", "1", "700", "$1.50"])
    expect(page.locator("#activity g")).to_have_count(1)
    page.select_option("[name=model]", "small")
    expect(page.locator("[data-total=cost]")).to_have_text("unknown")


def test_the_index_fits_a_phone(site, visit):
    page = visit(site.path / "index.html", viewport={"width": 390, "height": 800})

    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_bar_of_several_days_says_so_and_a_long_title_or_folder_keeps_to_its_line(cli, visit):
    save(cli.home, "old", started=START - 200 * DAY, title="A short title")
    save(cli.home, "new", title="A very long title " * 6, directory="/srv/" + "deep/" * 20 + "shop")
    page = visit(cli.build(cli.home).path / "index.html")

    assert page.locator("#activity title").first.text_content() == "2026-02-28 – 2026-03-02: 1 session"
    expect(page.locator("figcaption")).to_contain_text("3 days a bar")
    assert all(row.bounding_box()["height"] < 40 for row in page.locator("#shown tr").all())
    expect(page.locator("td.folder").get_by_text("shop")).to_be_in_viewport(ratio=1)


def test_a_page_links_to_its_subagent_once_that_joins_the_site(cli, visit):
    spawn = ToolCall("task", outcome="ok", shape=ToolShape("subagent"), child="id-Scout")
    cli.build(save(cli.home, "Alpha", prompt("go"), reply(spawn)))
    site = cli.build(save(cli.home, "Scout", prompt("look"), kind="subagent", parent="id-Alpha", title="Is 100% #1"))
    page = visit(site.page_path("id-Alpha"))

    page.goto(page.locator("a[data-page='session:id-Scout']").first.evaluate("link => link.href"))

    expect(page.locator("h1")).to_contain_text("Is 100% #1")
    cli("verify", site.path)


def test_search_and_the_way_back_stay_right_across_many_sessions_and_builds(cli, visit):
    for batch in (range(530), range(530, 533), range(533, 537)):
        for n in batch:
            words = " ".join(f"w{n}x{k}" for k in range(20))
            save(cli.home, f"s{n}", prompt(f"{words} group{n % 250}end"), started=START + n)
        cli.build(cli.home)
    save(
        cli.home,
        "s280",
        prompt(" ".join(f"w280x{k}" for k in range(20)) + " group30end"),
        prompt("latecomer"),
        started=START + 280,
    )
    cli.build(cli.home)
    cli("remove", "id-s30", "--out", "site")
    page = visit(cli.folder / "site/index.html")
    assert 100 < titles(page).count() < 536

    page.goto(page.url + "#source=pi")
    page.get_by_role("button", name="Show more").scroll_into_view_if_needed()
    for return_to_index in (page.go_back, page.get_by_role("link", name="All sessions").click):
        page.get_by_role("link", name="s250", exact=True).click()
        page.wait_for_url("**/sessions/**")
        return_to_index()
        expect(page.get_by_role("link", name="s250", exact=True)).to_be_in_viewport()
        expect(page.locator("[name=source]")).to_have_value("pi")

    for query, found in (("group30end", ["s530", "s280"]), ("w99x19", ["s99"]), ("latecomer", ["s280"]), ("w30x", [])):
        page.locator("input[type=search]").fill(query)
        expect(titles(page)).to_have_text(found)
