"""Branches, compaction, what the model saw, and replay."""

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import call, context
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Injection, ModelCall, Notice, Reasoning, Stream

DEPTH = 20_000


@pytest.fixture(scope="module")
def site(module_cli):
    store, known = module_cli.folder / "store", ModelCall(context_known=True)
    save(
        store,
        "forked",
        prompt("Start"),
        reply("Started"),
        prompt("Try floats", branch=1, forks_from="m1"),
        reply("Floats drift", branch=1),
        prompt("Go on with floats", branch=1),
        reply("Still drifting", branch=1, call=known),
        prompt("Try cents"),
        reply("Cents are exact", call=known),
    )
    save(
        store,
        "compacted",
        prompt("Old question", shadowed_by="m5"),
        reply("Old answer", call=known, shadowed_by="m5"),
        prompt("Kept question"),
        reply(call("shell", "cat log", "long", shadowed_by="m5"), call=known),
        reply(Notice("retry", "Timed out"), unseen=True),
        context(Notice("compaction", "", "The summary")),
        reply("New answer", call=known),
        prompt("Never sent", undelivered=True),
    )
    streams = [
        Stream("reasoning", ["Hm", "m."], [100, 200]),
        Stream("text", ["First ", "🙂 second"], [500, 3000]),
        Stream("arguments", ['{"subject":', '"ls -l"}'], [3100, 3200]),
    ]
    timed = ModelCall({"temperature": 0.2}, first_token_ms=100, streams=streams)
    parts = Reasoning("Hmm."), "First 🙂 second", call("shell", "ls -l", "the result")
    save(store, "streamed", prompt("Go"), reply(*parts, call=timed, provider="acme", model="m-1"))
    save(store, "heir", prompt("From the parent", inherited=True), prompt("Its own"), kind="fork", parent="forked")
    rules = Injection("rule " * 2000, "instructions")
    save(store, "repeated", prompt("One"), context(rules), reply("1"), prompt("Two"), context(rules), reply("2"))
    pieces = [context(Injection(f"text {name}", name)) for name in ("date", "skills", "tools", "folder")]
    save(store, "crowded", prompt("Go"), *pieces, reply("Done"))
    save(store, "deep", *(reply("step") if number % 50 else prompt("on") for number in range(DEPTH)))
    return module_cli.build(store)


def undimmed(page, reply_anchor):
    page.locator(reply_anchor).get_by_role("button", name="What the model saw").click()
    return page.locator("article:not(.dimmed)").evaluate_all("articles => articles.map(article => article.id)")


def test_an_abandoned_branch_is_marked_folded_and_opens_as_one(site, visit):
    page = visit(site.page_path("forked"))
    expect(page.locator("nav").get_by_role("img", name="the conversation forks here")).to_have_count(1)
    expect(page.locator("nav").get_by_role("img", name="on an abandoned branch")).to_have_count(2)
    expect(page.locator("article:visible")).to_contain_text(["Start", "Started", "Try cents", "Cents are exact"])
    expect(page.locator("#r3-2")).to_be_hidden()

    page.locator("#round-2 .branch > summary").click()

    expect(page.locator("#r3-2")).to_be_visible()
    expect(page.get_by_role("link", name="Where this branch left")).to_have_attribute("href", "#r1-2")


def test_abandoned_branches_are_searched(site, visit):
    page = visit(site.page_path("forked"), "#q=drifting")

    expect(page.locator("#r3-2 mark")).to_be_in_viewport()


def test_the_model_saw_only_its_own_branch(site, visit):
    page = visit(site.page_path("forked"), "#r3-2")

    assert undimmed(page, "#r3-2") == ["r1-1", "r1-2", "r2-1", "r2-2", "r3-1", "r3-2"]
    assert undimmed(page, "#r4-2") == ["r1-1", "r1-2", "r4-1", "r4-2"]


def test_the_model_saw_the_originals_before_a_compaction_and_the_summary_after(site, visit):
    page = visit(site.page_path("compacted"))

    assert undimmed(page, "#r1-2") == ["r1-1", "r1-2"]
    assert undimmed(page, "#r2-5") == ["r2-1", "r2-2", "r2-4", "r2-5"]
    expect(page.locator("#r2-2-1.dimmed")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".dimmed")).to_have_count(0)


def test_compacted_text_stays_readable_and_is_linked_with_its_summary(site, visit):
    page = visit(site.page_path("compacted"))

    expect(page.locator("#r1-2")).to_be_visible()
    expect(page.get_by_role("link", name="No longer seen by the model")).to_have_attribute("href", "#r2-4")
    expect(page.get_by_role("link", name="this replaces")).to_have_attribute("href", "#r1-1")
    expect(page.locator("#r3-1")).to_contain_text("Never delivered")


def test_a_reply_shows_its_request_and_replays_at_its_recorded_pace(site, visit):
    page = visit(site.page_path("streamed"))
    expect(page.locator("footer")).to_contain_text("acme · m-1 · first token 100 ms · temperature: 0.2")
    page.clock.install(time=0)
    page.clock.pause_at(10)

    page.get_by_role("button", name="Replay").click()

    page.clock.run_for(1000)
    assert page.locator(".replay div").all_text_contents() == ["Hmm.", "First ", ""]
    page.clock.run_for(3000)
    assert page.locator(".replay div").all_text_contents() == ["Hmm.", "First 🙂 second", "shell\nls -l"]


def test_an_inherited_prefix_is_folded_away(site, visit):
    page = visit(site.page_path("heir"))

    expect(page.locator("article:visible")).to_contain_text(["Its own"])
    expect(page.locator("#r0-1")).to_be_hidden()


def test_a_long_injection_is_printed_once_and_linked_to_after_that(site, visit):
    page = visit(site.page_path("repeated"), "#r2-2-1")

    page.get_by_role("link", name="same as in round 1").click()

    expect(page.locator(".injection pre")).to_have_count(1)
    expect(page.locator(".injection pre")).to_be_visible()


def test_a_run_of_injections_is_one_line_until_it_is_searched(site, visit):
    page = visit(site.page_path("crowded"))
    expect(page.locator("article:visible")).to_have_count(2)
    expect(page.locator(".node li")).to_have_text(
        ["UserGo", "⚡4 injectionsdate, skills, tools, folder", "AssistantDone"]
    )

    page.get_by_role("searchbox").fill('"text tools"')
    page.keyboard.press("Enter")

    expect(page.locator(".node li")).to_have_text(["⚡text tools"])
    expect(page.locator("mark")).to_be_in_viewport()


def test_a_very_deep_chain_works(site, visit):
    page = visit(site.page_path("deep"), f"#q=step&hit={DEPTH // 50 * 49}")

    expect(page.locator(f"#r{DEPTH // 50}-50 mark.current")).to_be_in_viewport()
