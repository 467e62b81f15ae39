import base64
import re
import tomllib
from importlib.resources import files
from typing import get_args

import pytest
from playwright.sync_api import expect

from tests.browser.layout import rounds_of_estimated_height
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Approval, File, Injection, ModelCall, Notice, NoticeKind, Reasoning, ToolCall, ToolShape

MARKUP = '</pre><img src="x.png" onerror="window.ran=1"><script>window.ran=1</script>{a}'
RULES = "Keep to the rules. " * 60
SPACED = "\n  indented\n\n\tand tabbed "


@pytest.fixture(scope="module")
def pages(module_cli):
    def run(name, line, gap, *calls):
        messages = [prompt(SPACED), reply(MARKUP)]
        messages += [m for n in range(30) for m in (prompt(f"step {n}"), reply(f"Worded by {name}"))]
        messages += [prompt(f"查看{line}号线的告警"), reply(Injection(f"{RULES}Use{gap}it. {RULES}"), "Line\n" * 60)]
        messages += [prompt("act"), reply(Reasoning(f"Thought of {name}"), *calls), prompt("bye")]
        return save(module_cli.folder, name, *messages, title=MARKUP)

    call = ToolCall(MARKUP, input={"x": "y" * 500}, output=MARKUP, outcome="failed")
    runs = run("a", "三", " ", call), run("b", "四", "  ")
    for language in ("en", "zh-CN"):
        module_cli("compare", *runs, "--out", f"{language}.html", "--lang", language)
    return {language: module_cli.folder / f"{language}.html" for language in ("en", "zh-CN")}


@pytest.mark.parametrize("script", [True, False])
def test_the_jump_leads_to_both_runs_side_by_side_with_or_without_script(visit, pages, script):
    page = visit(pages["en"], java_script_enabled=script)

    page.get_by_role("link", name="Jump to the divergence").click()

    expect(page.locator("#divergence")).to_be_in_viewport()
    expect(page.locator("#divergence")).to_contain_text("round 33")
    left, right = (cell.bounding_box() for cell in page.locator("#round-33 .reasoning").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_without_script_every_round_has_its_real_height_so_that_a_link_lands_and_stays(visit, pages):
    page = visit(pages["en"], java_script_enabled=False)

    page.get_by_text("(30 rounds)").click()

    assert rounds_of_estimated_height(page) == []


def test_equal_rounds_and_equal_text_are_folded_and_open_without_script(visit, pages):
    page = visit(pages["en"], java_script_enabled=False)
    wording, rules = page.locator("#round-2 .reply.a"), page.locator("#round-32 .a .fold").first
    expect(wording).to_be_hidden()
    expect(rules.locator("pre")).to_be_hidden()

    rules.locator("summary").click()
    expect(rules.locator("pre")).to_be_visible()
    page.get_by_text("(30 rounds)").click()

    expect(wording).to_contain_text("Worded by a", use_inner_text=True)


def test_one_chinese_character_and_one_space_are_marked(visit, pages):
    page = visit(pages["en"])

    assert page.locator("#round-32 del").all_text_contents() == ["三", ""]
    assert page.locator("#round-32 ins").all_text_contents() == ["四", "·"]


def test_a_sessions_text_stays_text_and_the_page_loads_nothing(visit, pages):
    page = visit(pages["en"])
    page.get_by_role("button", name="Unfold all").click()

    assert page.locator("#round-1 .a pre").all_text_contents() == [SPACED, MARKUP]
    assert page.locator("details:not([open]), img").count() == 0
    assert (page.evaluate("window.ran"), len(page.requests)) == (None, 1)


def test_keys_step_between_the_rounds_that_differ(visit, pages):
    page = visit(pages["en"])

    for key, number in (("n", 32), ("n", 33), ("p", 32)):
        page.keyboard.press(key)
        expect(page.locator(":target")).to_have_id(f"round-{number}")
        expect(page.locator(":target h3")).to_be_in_viewport()


def test_a_link_to_a_folded_round_unfolds_it(visit, pages):
    expect(visit(pages["en"], "#round-20").locator("#round-20 h3")).to_be_in_viewport()


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_on_a_phone_the_runs_are_stacked_and_named(visit, pages, language):
    page = visit(pages[language], "#divergence", viewport={"width": 390, "height": 800})

    upper, lower = page.locator("#round-33 .reasoning .tag").all()
    expect(lower).to_be_visible()
    bar = page.locator("nav").bounding_box()
    assert bar["height"] < 56, "it would cover the round that a link leads to"
    assert upper.bounding_box()["x"] == lower.bounding_box()["x"]
    assert page.evaluate("[...document.querySelectorAll('html, .round')].every(e => e.scrollWidth <= 390)")


@pytest.fixture(scope="module")
def details(module_cli):
    """Two runs that hold no Latin letter of their own, but for a file type."""

    def run(name, price, colour, rule, *parts):
        gif = b"GIF89a\1\0\1\0\x80\0\0" + colour * 2 + b",\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
        opener = prompt("改价格")
        opener.parts += [
            File(mime, title, data=base64.b64encode(content).decode())
            for mime, title, content in (("image/gif", "图", gif), ("text/plain", "规则", f"第一条\n{rule}".encode()))
        ]
        given = {"路径": "价格", "旧": "开头\n原价", "新": f"开头\n{price}"}
        edit = ToolCall("编辑", input=given, outcome="ok", shape=ToolShape("edit", "路径", old="旧", new="新"))
        return save(module_cli.folder, name, opener, reply(edit, *parts, call=ModelCall({"tier": name})))

    notices = [Notice(kind, text="内容") for kind in get_args(NoticeKind)]
    a = run("1", "原价乘九折", b"\xff\0\0", "要含税", Approval("allowed"))
    b = run("2", "原价乘一折", b"\0\0\xff", "不含税", Approval("refused"), Injection("图", "image-source"), *notices)
    module_cli("compare", a, b, "--out", "details.html", "--lang", "zh-CN")
    return module_cli.folder / "details.html"


def test_two_edits_are_open_as_diffs_with_their_difference_marked(visit, details):
    page = visit(details)

    for side, tag, word in (("a", "del", "九"), ("b", "ins", "一")):
        expect(page.locator(f".tool.{side} .removed")).to_have_text("-原价")
        expect(page.locator(f".tool.{side} .added {tag}")).to_have_text(word)
        expect(page.locator(f".tool.{side} .added")).to_be_visible()


def test_attachments_that_differ_get_a_picture_or_a_diff(visit, details):
    page = visit(details)

    for picture in (page.locator(".a img"), page.locator(".b img")):
        expect(picture).to_be_visible()
        expect(picture).to_have_js_property("naturalWidth", 1)
    assert page.locator(".a img").get_attribute("src") != page.locator(".b img").get_attribute("src")
    expect(page.locator(".attachment.b ins").last).to_have_text("不")


def test_the_chinese_page_has_no_english_label(visit, details):
    text = visit(details).evaluate("[...document.querySelectorAll('header, main')].map(e => e.textContent).join()")

    words = set(re.findall("[A-Za-z]{2,}", re.sub("[0-9a-f]{64,}", " ", text)))
    assert words - {"Agent", "SHA", "pi", "image", "gif", "text", "plain"} == set()


def test_every_label_is_translated():
    def keys(language):
        labels = tomllib.loads(
            (files("tracefolio.themes") / f"dark/strings/{language}/compare.toml").read_text("utf-8")
        )
        return {(name, *(value if isinstance(value, dict) else ())) for name, value in labels.items()}

    assert keys("zh-CN") == keys("en")
