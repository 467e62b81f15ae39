from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import call
from tests.builders.sidecar import prompt, reply, save


def counter(page):
    return page.locator("nav output")


def search(page, text):
    page.get_by_role("searchbox").fill(text)


def expect_hit(page, text):
    hit = page.locator("mark.current")
    expect(hit.first).to_be_in_viewport()
    assert "".join(hit.all_text_contents()) == text


@pytest.mark.parametrize(
    "text",
    ["requirement 59", "Answer 7, paragraph 11", "悬空", "workspace: alarms", "FROM dual", "expected 180", "the plan"],
)
def test_search_reaches_into_every_kind_of_fold(show, text):
    page = show()

    search(page, text)
    page.keyboard.press("Enter")

    expect(counter(page)).to_have_text("1/1")
    expect_hit(page, text)


def test_typing_narrows_the_tree_to_open_rounds_with_hits(show):
    page = show()

    page.get_by_role("searchbox").press_sequentially("NEEDLE")

    expect(counter(page)).to_have_text("2")
    expect(page.locator(".node:visible:has([aria-expanded=true]) > div b")).to_have_text(["Round 1", "Round 6"])
    expect(page.locator(".node li")).to_have_count(2)


def test_enter_steps_to_line_300_of_an_output_and_shift_enter_steps_back(show):
    page = show()
    search(page, "needle")

    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#r6-2-1 mark.current")).to_be_in_viewport()
    page.keyboard.press("Shift+Enter")

    expect(page.locator("#r1-2-1 mark.current")).to_be_in_viewport()
    expect(counter(page)).to_have_text("1/2")


def test_the_url_brings_back_the_search_and_its_hit(show):
    page = show()
    search(page, "log line")
    page.keyboard.press("Shift+Enter")

    other = show("#" + page.url.partition("#")[2])

    expect(counter(other)).to_have_text("399/399")
    expect_hit(other, "log line")


def test_a_hit_may_span_coloured_pieces_and_clearing_restores_the_text(show):
    page = show()
    before = page.locator("main").text_content()

    search(page, "def total(prices)")
    page.keyboard.press("Enter")
    expect_hit(page, "def total(prices)")
    page.keyboard.press("Escape")

    expect(page.locator("mark")).to_have_count(0)
    assert page.locator("main").text_content() == before


@pytest.mark.parametrize("text", ["Reasoning", ".*", "needle unheard-of"])
def test_labels_patterns_and_partly_held_terms_are_no_hits(show, text):
    page = show()

    search(page, text)

    expect(counter(page)).to_have_text("0")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_a_link_from_the_index_opens_on_the_first_of_its_terms(show):
    page = show("#q=" + quote("expected 悬空"))

    expect(counter(page)).to_have_text("1/2")
    expect_hit(page, "悬空")


def test_a_filter_limits_the_hits(show):
    page = show("#q=Question&filter=assistant")

    expect(counter(page)).to_have_text("0")


def test_a_long_session_lists_far_rounds_as_the_tree_scrolls(cli, visit):
    rounds = [(prompt(f"Ask {n}"), reply(call("shell", f"step-{n}"), "Done")) for n in range(1, 601)]
    save(cli.folder / "store", "long", *(message for pair in rounds for message in pair))
    page = visit(cli.build("store").page_path("long"), "#filter=assistant")

    page.locator(".node").last.scroll_into_view_if_needed()
    page.locator("nav").get_by_text("step-600").click()

    expect(page.locator("#r600-2-1")).to_be_in_viewport()
    expect(page.locator(".node [aria-expanded=true]")).to_have_count(600)
