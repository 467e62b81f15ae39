"""The page knows where the reader is, and takes them back there."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import LONG_OUTPUT, call
from tests.browser.test_page_navigator import expect_at_top, expect_open
from tests.builders.sidecar import prompt, reply, save


@pytest.fixture(scope="module")
def long_round(module_cli):
    steps = [reply(call("shell", f"step {number}", "done")) for number in range(2, 150)]
    failing = reply(call("shell", "make test", LONG_OUTPUT, "failed", exit_code=1))
    save(module_cli.folder / "store", "long", prompt("Do it all"), *steps, failing, prompt("Thanks"))
    return module_cli.build("store").page_path("long")


def scroll_to_step_100(page):
    page.mouse.move(800, 400)
    page.mouse.wheel(0, round(page.locator("#r1-100").bounding_box()["y"]) - 50)
    expect(page.locator("nav [aria-current]")).to_contain_text("step 100")


def test_scrolling_straight_to_the_top_leaves_the_round(show):
    page = show()
    page.mouse.move(800, 400)
    page.mouse.wheel(0, 3000)
    expect(page).to_have_url(re.compile("#at=r"))

    page.mouse.wheel(0, -9000)

    expect_open(page, 1)
    expect(page).not_to_have_url(re.compile("#."))


def test_the_navigator_marks_a_failures_entry_and_not_its_tick_on_the_rounds_bar(visit, long_round):
    page = visit(long_round, "#round-1")

    page.keyboard.press("e")

    expect(page.locator("nav [aria-current]")).to_contain_text("make test")
    expect(page.locator("nav [aria-current]")).to_be_in_viewport()


def test_the_navigator_follows_the_reader_through_a_long_round(visit, long_round):
    page = visit(long_round, "#round-1")

    scroll_to_step_100(page)

    expect(page.locator("nav [aria-current]")).to_be_in_viewport()


def test_back_and_reload_return_to_the_middle_of_a_long_round(visit, long_round):
    page = visit(long_round, "#round-1")
    scroll_to_step_100(page)

    page.get_by_role("link", name="Overview").click()
    page.go_back()
    expect_at_top(page, "#r1-100")
    page.reload()
    expect_at_top(page, "#r1-100")


def test_back_from_a_finding_returns_to_the_overview(show):
    page = show()
    page.locator(".failure a").last.click()

    page.evaluate("history.back()")  # Firefox's driver would wait for a load

    expect(page.locator("h1")).to_be_in_viewport()
    expect_open(page, 1)


def test_a_link_to_a_hit_stays_on_it_while_the_rounds_above_are_laid_out(cli, visit):
    site = cli.build("--demo")
    page = visit(site.page_path("ses_demo_clock_change"), "#q=DTSTART;TZID", viewport={"width": 1360, "height": 860})

    page.wait_for_timeout(600)  # the hash is written once scrolling has stopped

    assert "at=" not in page.url
    expect(page.locator(".node.current")).to_contain_text("Round 3")
    expect(page.locator("mark.current")).to_be_in_viewport()


def test_a_failed_command_opens_on_the_end_of_its_output(visit, long_round):
    page = visit(long_round)

    page.keyboard.press("e")

    output = page.locator(".failed > .result")
    expect(output).not_to_have_js_property("scrollTop", 0)
    assert output.evaluate("box => box.scrollHeight - box.scrollTop - box.clientHeight < 2")


def test_a_hit_in_a_failed_command_wins_over_its_end(visit, long_round):
    page = visit(long_round, "#q=needle")

    page.wait_for_timeout(300)

    expect(page.locator("mark.current")).to_be_in_viewport()


def test_keys_go_on_from_an_embedded_subagents_heading(showcase, visit):
    showcase.cli("export", "showcase", "--from", "store", "--out", "stepped")
    page = visit(next((showcase.cli.folder / "stepped").glob("*.html")))
    page.get_by_role("link", name="Subagent session").click()

    page.keyboard.press("j")

    expect_at_top(page, ".transcript + .transcript > .round")


def test_escape_clears_the_search_from_outside_the_box(show):
    page = show("#q=needle")

    page.keyboard.press("Escape")

    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.locator("mark")).to_have_count(0)
    expect(page.locator("nav output")).to_be_empty()


def test_a_narrowed_navigator_shows_the_words_around_each_hit(show):
    page = show("#q=needle")

    expect(page.locator(".node li span")).to_contain_text(["needle of thought", "the needle is here"])
