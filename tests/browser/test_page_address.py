"""The address, reload and Back give what is on screen, and keys go on from there."""

import random
import re

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import LONG_OUTPUT, call, context
from tests.browser.test_page_navigator import expect_at_top
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Injection, ModelCall

PHONE = {"width": 390, "height": 800}
FAILING = (20, 150, 180)
SCREEN = """() => {
    const seen = each => each.checkVisibility() && each.getBoundingClientRect().bottom > 0
                         && each.getBoundingClientRect().top < innerHeight;
    const rounds = [...document.querySelectorAll('.round')].filter(seen);
    const inside = selector => rounds.flatMap(round => [...round.querySelectorAll(selector)]).filter(seen);
    return {
        tops: Object.fromEntries(inside('[id]').map(each => [each.id, each.getBoundingClientRect().top])),
        open: [...document.querySelectorAll('main details')].flatMap((fold, n) => fold.open ? n : []),
        scrolled: inside('pre').map(box => Math.round(box.scrollTop)),
        hit: [document.querySelector('nav output').textContent,
              document.querySelector('mark.current')?.closest('[id]').id ?? ''],
        pressed: [...document.querySelectorAll('[aria-pressed=true]')].map(button => button.textContent),
    };
}"""
ADDRESS_AT_REST = """() => new Promise(done => {
    let timer = setTimeout(done, 300);
    addEventListener('scroll', () => { clearTimeout(timer); timer = setTimeout(done, 300); }, true);
}).then(() => location.hash)"""


@pytest.fixture(scope="module")
def site(module_cli):
    def step(number):
        if number in FAILING:
            return call("shell", f"make check-{number}", f"{LONG_OUTPUT}\nerror: {number}", "failed", exit_code=2)
        return call("shell", f"cd /srv/shop && step {number}", f"done {number}\n" * (number % 7))

    store = module_cli.folder / "store"
    later = [(prompt(f"Ask {n}"), reply("A line.\n\n" * (n * 7 % 60) + "End")) for n in range(2, 40)]
    steps = [reply(step(number)) for number in range(2, 202)]
    last = reply("Done", call=ModelCall(context_known=True))
    save(store, "long", prompt("Do it all"), *steps, last, *sum(later, ()), directory="/srv/shop")
    inner = call("shell", "make test", "error: no", "failed", exit_code=2)
    script = call("other", "script", "error: no", "failed", steps=[inner])
    save(store, "script", prompt("Run"), reply(script), reply(call("shell", "make lint", "no", "failed", exit_code=2)))
    rules = [context(Injection("rule " * 3000, "agent-instructions", f"/srv/shop/{n}/RULES.md")) for n in range(4)]
    save(store, "told", prompt("Go"), *rules, reply("[docs](https://docs.invalid) " * 80))
    spawning = reply(call("subagent", "Count", "Two.", child="child"))
    save(store, "parent", prompt("Start"), *(reply("Text\n\n" * 30) for _ in range(3)), spawning, reply("Done"))
    save(store, "child", prompt("Count", entry="brief"), reply("Two."), kind="subagent", parent="parent")
    save(store, "offshoot", prompt("Try the other way"), kind="fork", parent="parent")
    return module_cli.build(store)


@pytest.fixture
def long(site, visit):
    return lambda *arguments, **options: visit(site.page_path("long"), *arguments, **options)


def screen(page):
    address = page.evaluate(ADDRESS_AT_REST)
    found = page.evaluate(SCREEN)
    # What only touches the screen's edge may fall either side of it.
    return address, found | {"tops": {name: top for name, top in found["tops"].items() if 0 < top < 780}}


def expect_screen(page, expected):
    _, found = screen(page)
    shared = found["tops"].keys() & expected["tops"].keys()
    assert len(shared) >= len(expected["tops"]) - 2
    assert all(abs(found["tops"][name] - expected["tops"][name]) < 2 for name in shared)
    assert found | {"tops": None} == expected | {"tops": None}


def scroll(page, pixels):
    page.evaluate("pixels => scrollBy(0, pixels)", pixels)


def scroll_to(page, anchor):
    scroll(page, page.locator(anchor).bounding_box()["y"] - 40)


def search(page, text):
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def click_a_fold(page):
    page.evaluate(
        """[...document.querySelectorAll('main summary')]
           .find(each => each.checkVisibility() && each.getBoundingClientRect().top > 90)?.click()"""
    )


@pytest.mark.parametrize(("seed", "viewport"), [(1, {"width": 1280, "height": 800}), (2, PHONE)])
def test_whatever_the_reader_did_the_address_gives_the_same_screen(long, seed, viewport):
    page, other, chance = long(viewport=viewport), long(viewport=viewport), random.Random(seed)

    def press(key):
        page.evaluate("document.activeElement.matches('input') && document.activeElement.blur()")
        page.keyboard.press(key)

    actions = [
        *(lambda key=key: press(key) for key in ("j", "k", "J", "e", "E", "u", "f", "a", "End", "Escape")),
        lambda: search(page, chance.choice(["needle", "done 4", "Ask 2"])),
        lambda: page.locator("[data-filter=failures]").dispatch_event("click"),
        *[lambda: scroll(page, chance.choice([-700, -40, 40, 2500])), lambda: click_a_fold(page)] * 3,
    ]
    for _ in range(8):
        for action in chance.sample(actions, 3):
            action()
        address, expected = screen(page)
        other.goto("about:blank")
        other.goto(page.url.partition("#")[0] + address)
        expect_screen(other, expected)


def test_a_hit_that_was_scrolled_a_little_stays_open_and_current_on_reload_and_back(long):
    page = long()
    search(page, "the needle is here")
    page.keyboard.press("Enter")
    scroll(page, 40)
    _, expected = screen(page)
    assert expected["hit"] == ["2/3", "r1-150-1"]

    page.reload()
    expect_screen(page, expected)
    page.get_by_role("link", name="Overview").click()
    page.go_back()
    expect_screen(page, expected)
    expect(page.locator("mark.current")).to_be_in_viewport()


def test_a_hit_on_the_sender_s_screen_is_on_a_narrower_one_too(long):
    page = long("#q=needle&hit=2")
    scroll(page, 40)

    expect(long(screen(page)[0], viewport=PHONE).locator("#r1-150-1 mark.current")).to_be_in_viewport()


def test_clearing_a_search_keeps_the_place_in_the_address(long):
    page = long("#q=needle&hit=2")

    page.keyboard.press("Escape")

    address, expected = screen(page)
    assert "q=" not in address
    expect_screen(long(address), expected)
    expect(page.locator("#r1-150-1[open]")).to_be_in_viewport()


def test_a_plain_address_stays_plain_until_the_reader_moves_on(long):
    page = long("#r1-30")
    assert screen(page)[0] == "#r1-30"

    scroll_to(page, "#r1-90")

    assert screen(page)[0].startswith("#at=r1-90")


def test_an_address_with_a_query_and_a_place_opens_on_the_first_hit_from_there(long):
    expect(long("#q=needle&at=r1-100").locator("#r1-150-1 mark.current")).to_be_in_viewport()


def test_what_the_model_saw_is_in_the_address(long):
    page = long("#r1-202")

    page.get_by_role("button", name="What the model saw").click()
    page.reload()

    expect(page.locator("#r2-1.dimmed")).to_have_count(1)


def test_keys_go_on_from_the_middle_of_a_long_round(long):
    page = long("#round-1")
    scroll_to(page, "#r1-125")
    before = page.locator("#r1-125").bounding_box()["y"]

    for key in "uf":
        page.keyboard.press(key)
        assert abs(page.locator("#r1-125").bounding_box()["y"] - before) < 2
    for key, anchor in (("e", "#r1-150-1"), ("e", "#r1-180-1"), ("E", "#r1-150-1"), ("J", "#r1-151-1")):
        page.keyboard.press(key)
        expect_at_top(page, f"{anchor}[open]")


def test_the_navigator_maps_a_long_round_and_shortens_its_commands(long):
    page = long("#r1-125")
    expect(page.locator(".map")).to_have_text("125/202")
    expect(page.locator("nav [aria-current] span")).to_have_text("step 125")
    expect(page.locator(".map")).to_be_in_viewport()

    page.locator(".map a").last.click()

    expect_at_top(page, "#r1-180-1")


def test_a_command_that_failed_inside_a_script_is_one_stop(site, visit):
    page = visit(site.page_path("script"))

    for anchor in ("#r1-2-1-1", "#r1-3-1", "#r1-2-1-1"):
        page.keyboard.press("e")
        expect(page).to_have_url(re.compile(f"[#=]{anchor[1:]}(&|$)"))


def test_end_reaches_the_bottom(long):
    page = long()

    page.keyboard.press("End")

    screen(page)
    assert page.evaluate("document.documentElement.scrollHeight - scrollY - innerHeight") < 2


@pytest.mark.parametrize(("keys", "holder"), [("jj", "#round-2"), ("e", "#r1-20-1")])
def test_tab_goes_on_from_where_a_key_led(long, keys, holder):
    page = long()

    for key in [*keys, "Tab"]:
        page.keyboard.press(key)

    expect(page.locator(f"{holder} :focus")).to_have_count(1)


def test_the_first_tab_stop_skips_the_navigator(long):
    page = long()

    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)

    expect(page.locator("main :focus")).to_have_count(1)


@pytest.mark.parametrize("clicked", [".node li:nth-child(5) a", ".node:nth-child(1) button", "[data-filter=assistant]"])
def test_after_a_click_in_the_navigator_page_down_scrolls_the_conversation(long, clicked):
    page = long("#round-1")
    page.locator(clicked).click()
    before = page.evaluate("scrollY")

    page.keyboard.press("PageDown")

    screen(page)
    assert page.evaluate("scrollY") > before + 400


def test_the_drawer_opens_on_the_reader_s_place(long):
    page = long("#r1-125", viewport=PHONE)

    page.get_by_text("☰").click()

    expect(page.locator("nav [aria-current]")).to_be_in_viewport()


def test_the_tap_that_closes_the_drawer_does_nothing_else(long):
    page = long("#r1-30", viewport=PHONE)
    row = page.locator("#r1-40 summary").bounding_box()
    page.get_by_text("☰").click()

    page.mouse.click(350, row["y"] + 10)

    expect(page.locator("nav")).to_be_hidden()
    assert screen(page)[0] == "#r1-30"


def test_an_injection_s_label_can_be_read_on_a_phone(site, visit):
    page = visit(site.page_path("told"), "#r1-2", viewport=PHONE)

    widths = page.locator(".run .injection > summary > span").evaluate_all("all => all.map(each => each.offsetWidth)")

    assert len(widths) == 4
    assert min(widths) > 150


def test_a_subagent_s_parent_link_lands_on_its_call(site, visit):
    page = visit(site.page_path("child"))

    page.locator(".heading").get_by_role("link", name="parent").click()

    expect(page.locator("#r1-5-1[open]")).to_be_in_viewport()


def test_a_parent_links_to_its_forks_and_not_to_its_subagents(site, visit):
    page = visit(site.page_path("parent"))

    page.locator(".heading div", has_text="Forks").get_by_role("link").click()

    expect(page.locator(".heading")).to_contain_text("offshoot")


def test_all_sessions_returns_to_the_index_as_it_was_filtered(site, visit):
    page = visit(site.path / "index.html", "#q=offshoot")
    page.locator("tbody a:visible").first.click()

    page.get_by_role("link", name="All sessions").click()

    expect(page.get_by_role("searchbox")).to_have_value("offshoot")


def test_all_sessions_keeps_the_filters_in_a_new_tab_and_only_for_that_visit(site, visit):
    index = visit(site.path / "index.html", "#q=offshoot")
    with index.context.expect_page() as opened:
        index.locator("tbody a:visible").first.click(button="middle")
    tab, later = opened.value, index.context.new_page()

    expect(tab.get_by_role("link", name="All sessions")).to_have_attribute("href", re.compile("#q=offshoot&row="))
    later.goto(tab.url)
    expect(later.get_by_role("link", name="All sessions")).to_have_attribute("href", re.compile("index.html$"))
