import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.layout import rounds_of_estimated_height
from tests.browser.showcase import call
from tests.builders.sidecar import prompt, reply, save

PHONE = {"width": 390, "height": 800}


def style(page, selector, name):
    return page.locator(selector).first.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def test_with_scripts_off_the_page_reads_folds_and_links(show):
    page = show("#round-6", java_script_enabled=False)
    expect(page.locator("#round-6 h2")).to_be_in_viewport()
    expect(page.locator("button:visible, input:visible")).to_have_count(0)

    page.locator("nav").get_by_text("Question 4").click()
    page.locator("#r4-2-1 summary").click()

    expect(page.locator("#r4-2-1 pre")).to_be_in_viewport()


def test_with_scripts_off_every_round_has_its_real_height_so_that_a_link_lands_and_stays(show):
    page = show(java_script_enabled=False)

    assert rounds_of_estimated_height(page) == []


@pytest.mark.parametrize("scripts", [True, False])
def test_nothing_scrolls_sideways_or_is_clipped_on_a_phone(show, scripts):
    page = show(viewport=PHONE, java_script_enabled=scripts)

    page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")

    assert page.locator("html").evaluate("root => root.scrollWidth - root.clientWidth") == 0
    assert page.evaluate("[...document.querySelectorAll('.round')].every(r => r.scrollWidth <= r.clientWidth)")


@pytest.mark.parametrize("scripts", [True, False])
def test_it_prints_on_white_with_the_failing_output(show, scripts):
    page = show(java_script_enabled=scripts)

    page.emulate_media(media="print")

    assert style(page, "body", "backgroundColor") == "rgb(255, 255, 255)"
    assert page.locator("#r4-2-1 pre").evaluate("output => output.checkVisibility()")
    assert not page.locator("#r6-2-1 pre").evaluate("output => output.checkVisibility()")
    expect(page.locator("nav")).to_be_hidden()


@pytest.mark.parametrize("scripts", [True, False])
def test_print_includes_folded_findings_and_failures_on_abandoned_branches(cli, visit, scripts):
    failures = [call("shell", f"try {number}", f"complaint {number}", "failed") for number in range(9)]
    save(cli.folder / "store", "undone", prompt("Start"), reply(*failures, branch=1, forks_from="m0"), reply("Done"))
    page = visit(cli.build("store").page_path("undone"), java_script_enabled=scripts)

    page.emulate_media(media="print")

    shown = page.locator(".failure a, .failed > pre").evaluate_all("all => all.map(each => each.checkVisibility())")
    assert shown == [True] * 18


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 2400}, PHONE])
def test_axe_finds_nothing_serious(show, viewport):
    page = show("#q=cart", viewport=viewport)
    page.keyboard.press("u")

    found = Axe().run(page).response["violations"]

    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], [node["html"] for node in each["nodes"]]) for each in serious] == []


def test_a_code_blocks_language_stands_clear_of_its_first_line(show):
    block = show("#round-1", viewport=PHONE).locator("pre[data-language=python]")

    room, needed = block.evaluate(
        """pre => [pre.firstChild.getClientRects()[0].top - pre.getBoundingClientRect().top,
                   parseFloat(getComputedStyle(pre).paddingTop)
                   + parseFloat(getComputedStyle(pre, "::before").fontSize)]"""
    )

    assert room >= needed


def test_on_a_phone_an_open_calls_command_has_the_whole_width(show):
    page = show("#r4-2-1", viewport=PHONE)

    assert page.locator("#r4-2-1 > summary > span").bounding_box()["width"] > 300


def test_reduced_motion_is_respected(show):
    assert style(show(), "nav", "transitionDuration") != "0s"
    assert style(show(reduced_motion="reduce"), "nav", "transitionDuration") == "0s"


def test_badges_are_shapes_that_need_no_emoji_font(show):
    page = show("#round-2")

    for kind in ("injection", "reasoning", "tool"):
        assert style(page, f".badge.{kind}", "clipPath") != "none"


def test_labels_come_in_chinese(showcase, visit):
    page = visit(showcase.cli.build("store", "--lang", "zh-CN", out="chinese").page_path("showcase"))

    page.get_by_role("button", name="含注入").click()

    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator(".node:visible > div b")).to_have_text(["第 2 轮"])


def test_a_theme_overrides_one_file_and_keeps_the_rest(showcase, visit, tmp_path):
    (tmp_path / "css").mkdir()
    (tmp_path / "css" / "variables.css").write_text(":root { --bg: #123456; }")

    page = visit(showcase.cli.build("store", "--theme", tmp_path, out="themed").page_path("showcase"))

    assert style(page, "body", "backgroundColor") == "rgb(18, 52, 86)"
    assert style(page, "nav", "position") == "fixed"


def test_script_and_styles_stay_small(show):
    sizes = show().locator("script, style").evaluate_all("all => all.map(each => new Blob([each.textContent]).size)")

    assert sum(sizes) < 80_000
