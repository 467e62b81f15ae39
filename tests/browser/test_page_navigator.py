import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import FIREFOX
from tests.browser.showcase import ROUNDS, call
from tests.builders.sidecar import reply, save

BLOCKED_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked'); }})"


def toggle(page, number):
    return page.locator("nav").get_by_role("button", name=f"Round {number}", exact=True)


def expect_open(page, *numbers):
    expect(page.locator(".node:has([aria-expanded=true]) > div b")).to_have_text([f"Round {n}" for n in numbers])


def expect_at_top(page, selector):
    expect(page.locator(selector)).to_be_in_viewport()
    assert -1 <= page.locator(selector).bounding_box()["y"] <= 56


def width(page):
    return page.locator("nav").bounding_box()["width"]


def test_each_prompt_opens_a_round_whose_children_carry_badges(show):
    page = show("#round-2")

    expect(page.locator(".node")).to_have_count(ROUNDS)
    expect(page.locator(".node > div").nth(1)).to_contain_text("Round 2 Question 2")
    children = ["UserQuestion 2", "⚡knowledge", "🧠AssistantLet me look.", "🔧searchpattern-2", "AssistantAnswer 2"]
    expect(page.locator(".node li")).to_contain_text(children)


def test_the_arrow_folds_a_round_without_moving_the_page(show):
    page = show()

    toggle(page, 5).click()
    expect_open(page, 1, 5)
    toggle(page, 1).click()

    expect_open(page, 5)
    assert page.evaluate("scrollY") == 0


@pytest.mark.skipif(FIREFOX, reason="Firefox's driver sends two single clicks")
@pytest.mark.parametrize("part", ["a", "button"])
def test_a_double_click_jumps_to_the_round_though_rows_move_under_it(show, part):
    page = show()

    page.locator(f".node:nth-child(7) > div > {part}").dblclick()

    expect_at_top(page, "#round-7")
    expect_open(page, 7)


def test_a_click_on_a_child_goes_exactly_there_and_back_returns(show):
    page = show("#round-3")
    toggle(page, 6).click()

    page.locator("nav").get_by_text("cat build.log").click()

    expect_at_top(page, "#r6-2-1")
    expect(page.get_by_text("log line 1")).to_be_visible()
    page.go_back()
    expect_at_top(page, "#round-3")


def test_scrolling_into_a_round_opens_it_and_folds_the_others(show):
    page = show("#round-2")
    page.mouse.move(800, 400)

    page.mouse.wheel(0, round(page.locator("#round-3").bounding_box()["y"]) + 10)

    expect_open(page, 3)
    expect(page).to_have_url(re.compile("#at=r3-1"))


def test_the_last_round_can_reach_the_top(show):
    page = show(f"#round-{ROUNDS}")

    expect_at_top(page, f"#round-{ROUNDS}")
    expect_open(page, ROUNDS)


@pytest.mark.parametrize(
    ("name", "rounds", "children"),
    [
        ("User", range(1, ROUNDS + 1), ROUNDS),
        ("Assistant", range(1, ROUNDS + 1), 10 + 3 * (ROUNDS - 1) + 4),
        ("Has injection", [2], 1),
        ("Failures", [4, 9], 2),
    ],
)
def test_a_filter_opens_every_matching_round_and_survives_a_reload(show, name, rounds, children):
    page = show()

    page.get_by_role("button", name=name, exact=True).click()
    page.reload()

    expect_open(page, *rounds)
    expect(page.locator(".node:visible")).to_have_count(len(rounds))
    expect(page.locator(".node li")).to_have_count(children)
    page.get_by_role("button", name="All", exact=True).click()
    expect(page.locator(".node:visible")).to_have_count(ROUNDS)


def test_the_sidebar_drags_within_its_limits_and_is_remembered(show):
    page = show()
    page.get_by_role("separator").hover()
    page.mouse.down()

    widths = []
    for x in (900, 50, 420):
        page.mouse.move(x, 400)
        widths.append(width(page))
    page.mouse.up()
    page.reload()

    assert [*widths, width(page)] == [560, 260, 420, 420]


def test_the_sidebar_resizes_by_keyboard_where_storage_is_blocked(show):
    page = show(init_script=BLOCKED_STORAGE)

    page.get_by_role("separator").press("ArrowRight")
    assert width(page) == 360
    page.get_by_role("separator").press("Home")

    assert width(page) == 260
    expect(page.get_by_role("separator")).to_have_attribute("aria-valuenow", "260")


def test_on_a_narrow_screen_the_navigator_is_a_drawer(show):
    page = show(viewport={"width": 390, "height": 800})
    expect(page.locator("nav")).to_be_hidden()

    page.get_by_text("☰").click()
    page.locator("nav").get_by_text("Question 5").click()

    expect(page.locator("nav")).to_be_hidden()
    expect_at_top(page, "#round-5")


def test_a_session_in_which_nobody_typed_navigates(cli, visit):
    save(cli.folder / "store", "nightly", reply("Checking mail", call("other", "inbox")), kind="scheduled")
    page = visit(cli.build("store").page_path("nightly"))

    page.locator("nav").get_by_text("inbox").click()

    expect(page.locator(".node > div")).to_have_text("Round 1 Checking mail")
    expect(page.locator("#r1-1-2[open]")).to_be_in_viewport()


def test_following_a_link_by_keyboard_takes_the_focus_along(show):
    page = show()

    page.locator(".failure a").first.press("Enter")

    expect(page.locator("#r4-2-1 > summary")).to_be_focused()


def test_keys_step_through_rounds(show):
    page = show()

    for key in "jjjk":
        page.keyboard.press(key)

    expect_at_top(page, "#round-2")


def test_next_failure_opens_each_in_turn_and_wraps(show):
    page = show()

    for anchor in ("#r4-2-1", "#r9-2-1", "#r4-2-1"):
        page.keyboard.press("e")
        expect_at_top(page, f"{anchor}[open]")


def test_keys_unfold_and_fold_everything(show):
    page = show()

    page.keyboard.press("u")
    expect(page.locator(".round details:not([open])")).to_have_count(0)
    page.keyboard.press("f")
    expect(page.locator(".round details[open]")).to_have_count(0)


def test_keys_are_text_in_the_search_box_and_ignored_with_a_modifier(show):
    page = show()
    page.keyboard.press("Alt+j")

    page.keyboard.type("/jka?")

    expect(page.get_by_role("searchbox")).to_have_value("jka?")
    assert page.evaluate("scrollY") == 0


def test_the_question_mark_shows_help(show):
    page = show()

    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous failure")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_answers_only_keeps_prompts_and_final_answers_until_something_else_is_asked_for(show):
    page = show("#round-4")

    page.keyboard.press("a")
    page.reload()

    expect(page.locator("#round-4 article:visible")).to_contain_text(["Question 4", "Answer 4"])
    expect(page.locator("#round-4 article:visible")).to_have_count(2)
    page.keyboard.press("e")
    expect(page.locator("#r4-2-1")).to_be_visible()


def test_the_unfold_button_opens_everything(show):
    page = show()

    page.get_by_role("button", name="Unfold").click()

    expect(page.locator(".round details:not([open])")).to_have_count(0)


def test_a_file_is_listed_by_its_name_before_its_folder(cli, visit):
    calls = call("read", "/srv/shop/deep/cart.py"), call("edit", "C:\\shop\\tax.py"), call("shell", "cat /etc/hosts")
    save(cli.folder / "store", "paths", reply(*calls))

    page = visit(cli.build("store").page_path("paths"))

    expect(page.locator(".node li span")).to_have_text(
        ["cart.py · /srv/shop/deep", "tax.py · C:\\shop", "cat /etc/hosts"]
    )
