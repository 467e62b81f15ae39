"""Large pages in Chromium, opened from disk."""

import time
from contextlib import closing, contextmanager

from benchmarks.commands import build_job, command_job
from benchmarks.corpus import mix
from benchmarks.measure import Failure, Timing
from benchmarks.suite import Suite

_AFTER_A_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_FIRST_PAINT = """new Promise(done => new PerformanceObserver(list => list.getEntriesByName("first-contentful-paint")
    .forEach(entry => done(entry.startTime / 1000))).observe({type: "paint", buffered: true}))"""
# From the input event to the first frame with the answer.
_SEARCH = """async ([query, result]) => {
    const box = document.querySelector("input[type=search]"), shown = () => document.querySelector(result).textContent;
    const before = shown(), start = performance.now();
    box.value = query;
    box.dispatchEvent(new Event("input", {bubbles: true}));
    const busy = () => document.querySelector("[aria-busy=true]"), saysWhenDone = busy();
    while (saysWhenDone ? busy() : shown() === before) {
        if (performance.now() - start > 20000) throw new Error(`no answer to ${query}`);
        await new Promise(requestAnimationFrame);
    }
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""
_QUERIES = ("traceback", "self return", "函数", "in", "no-such-word-anywhere")


@contextmanager
def opened(path):
    """In a new, offline browser. Yields the page, and the seconds to the first frame after its load event."""
    from playwright.sync_api import sync_playwright

    from tests.browser.chromium import launch

    with sync_playwright() as playwright:
        browser = launch(playwright)
        if browser is None:
            raise Failure("no Chromium found; `python -m tests.browser.chromium` fetches one")
        with closing(browser):
            page = browser.new_context(offline=True, viewport={"width": 1440, "height": 900}).new_page()
            start = time.perf_counter()
            page.goto(path.as_uri(), wait_until="load", timeout=0)
            page.evaluate(_AFTER_A_FRAME)
            yield page, time.perf_counter() - start


def _view_rows(name, path, result, corpus, runs):
    painted, loaded, searches = Timing([]), Timing([]), {query: Timing([]) for query in _QUERIES}
    for _ in range(runs):
        with opened(path) as (page, seconds):
            loaded.runs.append(seconds)
            painted.runs.append(page.evaluate(_FIRST_PAINT))
            for query, timing in searches.items():
                timing.runs.append(page.evaluate(_SEARCH, [query, result]))
    yield f"{name}: first screen", corpus.describe(), painted.time
    yield f"{name}: loaded", corpus.describe(), loaded.time
    for query, timing in searches.items():
        yield f"{name}: search for `{query}`", corpus.describe(), timing.time


def _size_row(name, size, corpus):
    text = mix(corpus.scripts()).total()
    return name, corpus.describe(), f"{size / 1e6:.1f} MB for {text / 1e6:.1f} MB of text ({size / text:.0%})"


def long_session(settings, folder):
    corpus = settings.corpus("claude-code", 1, settings.scaled(1000))
    job = command_job("export", folder, corpus)
    job.run()
    (page,) = job.pages()
    yield from _view_rows("Page", page, ".hits output", corpus, settings.runs)
    yield _size_row("Page: size", page.stat().st_size, corpus)


def large_index(settings, folder):
    corpus = settings.corpus("claude-code", settings.scaled(10_000), 3)
    job = build_job(folder, corpus)
    job.run()
    yield from _view_rows("Index", job.out / "index.html", "#totals", corpus, settings.runs)
    yield _size_row("Index: search shards", sum(path.stat().st_size for path in job.out.glob("search/*")), corpus)


SUITE = Suite(("Work", "Input", "Result"), {"session": long_session, "index": large_index}, runs=5)
