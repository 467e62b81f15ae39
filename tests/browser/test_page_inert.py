"""Whatever a store holds stays text."""

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import PIXEL, encoded
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import (
    Approval,
    Change,
    File,
    Injection,
    ModelCall,
    Notice,
    Reasoning,
    Stream,
    Todo,
    ToolCall,
    ToolShape,
    Usage,
)

MARKUP = """"'></title></script></pre></svg><planted onclick=1 x="{0}"><img src=missing.png onerror=window.ran=1>&lt;"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><script>window.ran=1</script></svg>'
MARKDOWN = f"""
[script](javascript:window.ran=1) [spaced]( JaVaScRiPt:window.ran=1) [data](data:text/html,x) [file](file:///x)
[share](//files.invalid/x) <javascript:window.ran=1> [safe](https://docs.invalid/page '{MARKUP[:1]} onclick=1')
![remote {MARKUP}](https://images.invalid/pixel.png)

```"><planted/onclick=1>
{MARKUP}
```

| {MARKUP} |
|:-:|
"""


def planted_parts(text=MARKUP):
    approval = Approval("refused", text, text, text)
    files = [
        File(text, text, text, text, sha256=text, folder=text),
        File("image/png", text, data=PIXEL),
        File("image/png", "broken", data=f'{PIXEL}" onerror="window.ran=1'),
        File("image/png", "remote", "https://images.invalid/other.png"),
        File("image/png", "script", "javascript:window.ran=1"),
        File("image/svg+xml", "drawing.svg", data=encoded(SVG)),
        File("text/html", text, data=encoded(SVG + "\0")),
    ]
    arguments = {"subject": text, "body": text, "old": text, "new": f"{text}!", text: {text: [text]}}
    common = {"output": f"\x1b[31m{text}", "meta": {text: text}, "title": text, "child": text, "first_line": 1}
    calls = [
        ToolCall(
            text, text, arguments, outcome=outcome, shape=ToolShape(kind, "subject", "body", "old", "new"), **common
        )
        for kind in ("shell", "read", "write", "edit", "search", "subagent", "other")
        for outcome in ("ok", "failed")
    ]
    changes = [Change(text, f"+{text}"), Change(text, old=text)]
    inside = {"changes": changes, "todos": [Todo(text)], "files": files, "approvals": [approval], "steps": calls[:1]}
    notices = [Notice(kind, text, f"{text}!", {text: text}) for kind in ("error", "compaction", "unknown", "damaged")]
    injection = Injection(text, text, text, selected=[text])
    return [
        text,
        Reasoning(text),
        *notices,
        injection,
        approval,
        *files,
        *calls,
        ToolCall(text, outcome="ok", **inside),
    ]


@pytest.fixture(scope="module")
def page_path(module_cli):
    request = ModelCall({MARKUP: MARKUP}, streams=[Stream("text", [MARKUP], [0])], context_known=True)
    fields = {"agent": MARKUP, "model": MARKUP, "provider": MARKUP, "usage": Usage(1), "call": request}
    messages = [
        prompt(MARKUP, agent=MARKUP),
        reply(*planted_parts(), **fields),
        prompt(MARKUP),
        reply(MARKDOWN, model="m"),
    ]
    about = dict.fromkeys(("title", "directory", "parent", "group"), MARKUP)
    tables = {"details": {MARKUP: MARKUP, "profile": MARKUP}, "events": {MARKUP: 1}, "files": [File(name=MARKUP)]}
    path = save(module_cli.folder / "store", "PLANTED", *messages, **about, **tables)
    quoted = MARKUP.replace('"', '\\"')
    path.write_text(path.read_text("utf-8").replace("PLANTED", quoted).replace('"m1"', f'"{quoted}!"'), "utf-8")
    return module_cli.build("store", "--redact", "none").page_path(MARKUP)


@pytest.mark.parametrize("without_policy", [False, True])
def test_planted_markup_makes_no_element_request_or_effect(page_path, visit, without_policy):
    page = visit(page_path, "#q=planted", bypass_csp=without_policy)
    page.keyboard.press("u")
    page.get_by_role("button", name="Replay").click()

    expect(page.locator(".replay")).to_have_text(MARKUP)
    expect(page.locator("planted, [onclick], [onerror], [onload], [style]:not(html), main script")).to_have_count(0)
    expect(page.locator("h1")).to_contain_text(MARKUP[:40])
    assert page.evaluate("window.ran") is None
    assert [url for url in page.requests if not url.startswith(("data:", page_path.as_uri()))] == []


def test_only_safe_links_are_live_and_only_valid_raster_images_are_shown(page_path, visit):
    page = visit(page_path)

    links = page.locator("main a[href]:not([href^='#'])").evaluate_all(
        "all => all.map(link => link.href.split(',')[0])"
    )
    images = page.locator("img").evaluate_all("all => all.map(image => image.src)")

    assert set(links) == {
        "https://docs.invalid/page",
        "https://images.invalid/pixel.png",
        "https://images.invalid/other.png",
        "data:application/octet-stream;base64",
    }
    assert set(images) == {f"data:image/png;base64,{PIXEL}"}


def test_the_policy_stops_a_script_that_is_not_the_page_s_own(page_path, visit, tmp_path):
    edited = tmp_path / "edited.html"
    edited.write_bytes(page_path.read_bytes().replace(b"<main>", b"<main><script>window.ran=1</script>"))

    page = visit(edited)

    expect(page.locator("main > script")).to_have_count(1)
    assert page.evaluate("window.ran") is None
    page.errors[:] = [error for error in page.errors if "blocked an inline script" not in error]  # Firefox reports it


def test_a_title_cannot_pose_as_the_conversation_s_place(cli, visit):
    title = "<slot></slot>\0"
    save(cli.folder / "store", "posing", prompt("Hello"), title=title)

    page = visit(cli.build("store").page_path("posing"))

    expect(page.locator("main article")).to_contain_text("Hello")
    assert page.title().startswith("<slot></slot>")


def test_a_hostile_hash_is_only_a_search(page_path, visit):
    page = visit(page_path, "#q=%3Cplanted%3E(%5B%25&filter=constructor&hit=-9&at=%22%5D")

    expect(page.get_by_role("searchbox")).to_have_value("<planted>([%")
    expect(page.locator("planted")).to_have_count(0)
