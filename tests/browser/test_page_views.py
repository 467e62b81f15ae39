import shutil

from playwright.sync_api import expect

from tests.browser.showcase import ROUNDS, call
from tests.builders.sidecar import reply, save
from tracefolio.model import Change


def colour(locator):
    return locator.evaluate("element => getComputedStyle(element).color")


def test_the_heading_and_findings_are_on_the_first_screen_and_link_to_their_place(show):
    page = show()
    expect(page.locator(".heading")).to_contain_text("/srv/shop")
    expect(page.locator(".heading")).to_contain_text("$2.75")
    expect(page.locator(".failure")).to_contain_text(["FAIL expected 180", "Overloaded"])
    expect(page.locator(".timeline")).to_be_in_viewport()
    expect(page.locator(".timeline .failed")).to_have_count(2)

    page.locator(".failure a").first.click()

    expect(page.locator("#r4-2-1 pre")).to_be_in_viewport()


def test_the_timeline_links_to_rounds(show):
    page = show()

    page.locator(".timeline a").nth(6).click()

    expect(page.locator("#round-7 h2")).to_be_in_viewport()


def test_a_clean_session_has_a_short_overview(visit, showcase):
    page = visit(showcase.page_path("helper"))

    expect(page.locator(".overview")).to_contain_text("No failures found.")
    expect(page.get_by_role("button", name="Next failure")).to_be_hidden()


def test_a_closed_call_is_one_line(show):
    page = show()

    boxes = page.locator("main .call").evaluate_all(
        "rows => rows.map(row => [row.offsetHeight, row.firstChild.offsetLeft])"
    )

    assert {tuple(box) for box in boxes} == {(24, 10)}


def test_a_shell_call_shows_its_exit_code_and_colours(show):
    row = show("#r4-2-1").locator("#r4-2-1")

    expect(row.locator("summary")).to_have_text("shell make test exit 2")
    expect(row.locator("pre")).to_have_text("FAIL expected 180")
    assert colour(row.get_by_text("FAIL", exact=True)) != colour(row.locator("pre"))


def test_edits_and_patches_are_diffs_and_keep_their_other_arguments(show):
    page = show()

    expect(page.locator("#round-1 .removed")).to_have_text(["-b = 2", "-RATE = 7"])
    expect(page.locator("#round-1 .added")).to_have_text(["+b = 20", "+RATE = 19"])
    expect(page.locator("#r1-2-3")).to_contain_text('"all": true')
    expect(page.locator("#r1-2-4")).to_contain_text("the patch as given")


def test_reads_and_writes_are_numbered(show):
    page = show()

    numbers = page.locator(".numbered").evaluate_all("blocks => blocks.map(block => block.dataset.lines)")

    assert numbers == ["41\n42\n43", "1\n2"]


def test_todos_are_a_checklist(show):
    row = show("#r1-2-6").locator("#r1-2-6")

    expect(row.get_by_role("listitem")).to_have_text(["Find the bug", "Mend it", "Tell the team"])
    expect(row.get_by_role("img", name="done")).to_have_count(1)


def test_other_tools_show_strings_as_lines(show):
    blocks = show().locator("#r1-2-7 pre").all_text_contents()

    assert blocks == [
        '{"subject": "report", "query": "SELECT 1\nFROM dual"}',
        '{"rows": [{"note": "first\nsecond"}]}',
    ]


def test_an_image_is_shown_inline(show):
    image = show("#r1-2-8").get_by_role("img", name="logo.png")

    expect(image).to_have_js_property("naturalWidth", 1)


def test_a_long_prompt_folds(show):
    page = show()
    rest = page.locator("#r1-1").get_by_text("requirement 59")
    expect(rest).to_be_hidden()

    page.locator("#r1-1 summary").click()

    expect(rest).to_be_visible()


def test_a_message_has_a_link_and_a_copy_button(show):
    page = show("#round-3", permissions=["clipboard-read", "clipboard-write"])

    page.locator("#r3-3 > a").click()
    page.wait_for_url("**#r3-3", wait_until="commit")
    page.locator("#r3-3").get_by_role("button", name="Copy").click()

    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.splitlines()[:3] == ["Answer 3, paragraph 0.", "", "Answer 3, paragraph 1."]


def test_in_a_site_a_call_links_to_its_subagent_and_back(show):
    page = show()

    page.get_by_role("link", name="Subagent session helper").click()
    expect(page.locator("h1")).to_have_text("helper")
    page.get_by_role("link", name="showcase").click()
    page.get_by_role("link", name="All sessions").click()

    assert page.url.partition("#")[0].endswith("/index.html")


def test_a_page_sent_alone_has_no_links_to_other_pages(visit, showcase, tmp_path):
    page = visit(shutil.copy(showcase.page_path("showcase"), tmp_path))

    expect(page.locator("a[href]:not([href^='#'])")).to_have_count(0)
    expect(page.get_by_text("All sessions")).to_be_hidden()


def test_an_export_holds_its_subagent_and_an_excerpt_says_what_it_is(visit, showcase, tmp_path):
    showcase.cli("export", "showcase", "--from", "store", "--rounds", "1-2", "--out", tmp_path)
    page = visit(next(tmp_path.glob("*.html")))
    expect(page.locator(".banner")).to_contain_text("rounds 1–2 of 12")
    expect(page.locator(".failure")).to_have_count(0)

    page.get_by_role("link", name="Subagent session helper").click()

    expect(page.get_by_text("Two.", exact=True).last).to_be_in_viewport()
    expect(page.locator(".node")).to_have_count(3)


def test_a_diff_does_not_repeat_the_name_of_its_file(cli, visit):
    patch = "Index: a.py\n=====\n--- a.py\n+++ a.py\n@@ -1 +1 @@\n-old\n+new\n"
    save(cli.folder / "store", "edited", reply(call("edit", "a.py", changes=[Change("a.py", patch)])))

    page = visit(cli.build("store").page_path("edited"))

    expect(page.locator(".diff")).to_have_text("@@ -1 +1 @@ -old +new")


def test_the_chart_numbers_its_rounds(show):
    expect(show().locator(".timeline text")).to_have_text([str(number) for number in range(1, ROUNDS + 1)])
