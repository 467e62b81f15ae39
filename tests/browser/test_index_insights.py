from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.builders.sidecar import prompt, reply, save
from tests.cli.team_store import RECURRING, SONNET, USAGE, save_team, shell
from tracefolio.model import Notice


@pytest.fixture(scope="module")
def site(module_cli):
    return module_cli.build(save_team(module_cli.folder / "store"))


@pytest.fixture
def insights(site, visit):
    def open_view(filters="", **options):
        page = visit(site.path / "index.html", f"#view=insights{filters}", **options)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        return page

    return open_view


def rows(page, by):
    cells = "rows => rows.map(row => [...row.children].slice(0, -1).map(cell => cell.textContent))"
    return page.locator(f"[data-by={by}] summary").evaluate_all(cells)


def test_each_question_has_the_answer_that_the_stores_give(insights):
    page = insights()

    assert rows(page, "error") == [[RECURRING, "2 times", "2 sessions"]]
    assert page.locator("[data-by=unresolved] p a").first.inner_text() == "=SUM(1) 查看告警"
    assert page.locator("[data-by=unresolved] [data-row]").count() == 1
    assert rows(page, "tool")[:2] == [["bash", "2 / 6 calls", "33.3%"], ["write", "0 / 2 calls", "0.0%"]]
    assert rows(page, "file") == [["/home/[masked-user]/shop/src/cart.py", "2 changes", "2 sessions"]]
    assert [row[0] for row in rows(page, "action")] == ["Approved", "Wrote to memory", "Pushed", "Refused"]
    assert rows(page, "project") == [
        ["/home/[masked-user]/shop", "2 sessions, 1 unknown", "1.2M tokens", "≈$2.53+"],
        ["C:/Work/Billing", "2 sessions", "170K tokens", "≈$0.53"],
    ]
    assert [(row[0], row[3]) for row in rows(page, "model")] == [("atlas-1", "$2.00+"), (SONNET, "≈$1.07")]
    assert [(row[0], row[3]) for row in rows(page, "owner")] == [("ann", "≈$2.53"), ("bo", "≈$0.53+")]
    assert [(row[0], row[3]) for row in rows(page, "week")] == [
        ("2026-W39 · from 09-21", "≈$2.53"),
        ("2026-W38 · from 09-14", "≈$0.53+"),
        ("(not recorded)", "–"),
    ]


def test_insights_follow_the_filters_and_the_search(insights):
    page = insights("&owner=bo")
    assert rows(page, "tool")[0] == ["bash", "1 / 3 calls", "33.3%"]

    page.fill("[name=q]", "allow_once")

    expect(page.locator("[data-by=action] summary")).to_have_text(["Approved1 session1 time"])
    assert rows(page, "tool")[0] == ["bash", "1 / 2 calls", "50.0%"]


def test_a_row_leads_to_its_sessions_owners_and_places_and_back_reopens_it(insights, site):
    page = insights()
    page.click("[data-by=file] summary")
    expect(page.locator("[data-by=file] .sessions p")).to_contain_text(["bo · 2026-09-17", "ann · 2026-09-16"])

    page.locator("[data-by=file] .sessions p").last.get_by_role("link", name="Round 1").click()

    expect(page.locator("h1")).to_have_text("Cart total")
    expect(page.locator("#r1-2-1")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("[data-by=file] .sessions p")).to_have_count(2)


def test_a_cost_row_leads_to_the_list_of_its_sessions(insights):
    page = insights()
    page.locator("[data-by=project] summary").last.click()

    page.get_by_role("link", name="List these sessions").click()

    expect(page.locator("#shown a:visible")).to_have_text(["Cart notes", "Invoice count"])


def test_insights_fit_a_phone(insights):
    page = insights(viewport={"width": 390, "height": 800})
    page.click("[data-by=error] summary")

    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ("project=/home/[masked-user]/shop", ["=SUM(1) 查看告警", "Cart total"]),
        ("project=/home/[masked-user-1]/shop", ["=SUM(1) 查看告警", "Cart total"]),
        ("project=C:/Work/Billing", ["Cart notes", "Invoice count"]),
        ("since=2026-09-22&until=2026-09-22", ["Cart total"]),
        ("since=2026-09-18&until=2026-09-21", []),
        ("until=2026-09-16", ["Cart total"]),
        ("owner=ann", ["Cart total"]),
        ("unresolved=1", ["=SUM(1) 查看告警"]),
    ],
)
def test_a_filter_misses_no_session(site, visit, filters, found):
    assert visit(site.path / "index.html", f"#{filters}").locator("#shown a").all_inner_texts() == found


def test_the_list_names_each_project_once_by_its_end_and_shows_owners_and_no_false_date(site, visit):
    page = visit(site.path / "index.html")

    options = page.locator("[name=project] option").all_inner_texts()
    assert options == ["All projects", "Billing · C:/Work", "shop · /home/[masked-user]"]
    assert page.locator("td.owner").all_inner_texts() == ["bo", "bo", "ann", "bo"]
    assert page.locator("td.time").last.inner_text() == "–"
    assert page.locator("[data-total=cost]").inner_text() == "≈$3.07+ 1 unknown"


def test_a_link_to_a_project_that_the_site_lacks_says_so(site, visit):
    page = visit(site.path / "index.html", "#project=/srv/other")

    expect(page.get_by_role("status")).to_have_text("This site has no session with “/srv/other”.")
    assert page.locator("#shown a").count() == 0


@pytest.mark.parametrize("fragment", ["", "#q=cart", "#view=insights&row=action:push"])
def test_each_view_is_accessible(site, visit, fragment):
    page = visit(site.path / "index.html", fragment, bypass_csp=True)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)

    results = Axe().run(page)

    assert results.violations_count == 0, results.generate_report()


def test_insights_in_chinese_word_a_readers_facts_and_join_spellings_of_a_tool(cli, visit):
    cutoff = Notice("cutoff", fact="the reply hit the token limit")
    save(cli.home, "a", prompt("go"), reply(shell("ls"), cutoff, model="atlas-1", usage=USAGE, cost=0))
    save(cli.home, "b", prompt("go"), reply(replace(shell("ls"), name="Bash")))
    page = visit(cli.build(cli.home, "--lang", "zh-CN").path / "index.html", "#view=insights")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)

    assert [row[0] for row in rows(page, "error") + rows(page, "tool")] == ["回复达到 token 上限", "Bash"]
    assert "$0.00" not in page.locator("main").inner_text()
