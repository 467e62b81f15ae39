"""Large pages in Chromium, opened from disk."""

import time
from contextlib import closing, contextmanager

from benchmarks.commands import command_job
from benchmarks.conversations import mix, session_id
from benchmarks.measure import Failure, Timing
from benchmarks.suite import Suite

_AFTER_A_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_FIRST_PAINT = """new Promise(done => new PerformanceObserver(list => list.getEntriesByName("first-contentful-paint")
    .forEach(entry => done(entry.startTime / 1000))).observe({type: "paint", buffered: true}))"""
# From the input event to the first frame with the answer.
_SEARCH = """async (query) => {
    const box = document.querySelector("input[type=search]");
    const shown = () => document.querySelector(".hits output").textContent;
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
# Milliseconds from the input event to the first snippet and to the end, and the longest pause between frames.
_INDEX_SEARCH = """async (query) => {
    const box = document.querySelector("[name=q]"), start = performance.now();
    let first = null, pause = 0, last = start;
    box.value = query;
    box.dispatchEvent(new Event("input", {bubbles: true}));
    do {
        await new Promise(requestAnimationFrame);
        pause = Math.max(pause, performance.now() - last);
        last = performance.now();
        if (document.querySelector(".snippets")) first ??= last - start;
    } while (document.querySelector("[aria-busy=true]"));
    return [first, last - start, pause, document.querySelector("[data-total=sessions]").textContent];
}"""
_INSIGHTS = """async () => {
    const start = performance.now();
    location.hash = "view=insights";
    while (!document.querySelector("#insights summary")) await new Promise(requestAnimationFrame);
    return performance.now() - start;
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


def load_times(jobs, runs):
    """Of the page that each job has written."""
    timings = [Timing([]) for _ in jobs]
    for _ in range(runs):
        for job, timing in zip(jobs, timings, strict=True):
            with opened(job.pages()[0]) as (_, seconds):
                timing.runs.append(seconds)
    return timings


def long_session(settings, folder):
    corpus = settings.corpus("claude-code", 1, settings.scaled(1000))
    job = command_job("export", folder, corpus)
    job.run()
    (path,) = job.pages()
    painted, loaded, searches = Timing([]), Timing([]), {query: Timing([]) for query in _QUERIES}
    for _ in range(settings.runs):
        with opened(path) as (page, seconds):
            loaded.runs.append(seconds)
            painted.runs.append(page.evaluate(_FIRST_PAINT))
            for query, timing in searches.items():
                timing.runs.append(page.evaluate(_SEARCH, query))
    yield "Page: first screen", corpus.describe(), painted.time
    yield "Page: loaded", corpus.describe(), loaded.time
    for query, timing in searches.items():
        yield f"Page: search for `{query}`", corpus.describe(), timing.time
    size, text = path.stat().st_size, mix(corpus.scripts()).total()
    yield "Page: size", corpus.describe(), f"{size / 1e6:.1f} MB for {text / 1e6:.1f} MB of text"


def large_index(settings, folder):
    """Each query is typed once, into a page that has just loaded."""
    corpus = settings.corpus("claude-code", settings.scaled(10_000), 3)
    job = command_job("build", folder, corpus)
    job.run()
    path = job.out / "index.html"
    queries = {
        "a common word": "traceback",
        "one letter": "e",
        "a phrase": '"return self"',
        "Chinese": "函数",
        "the middle of the oldest session's id": session_id(corpus.sessions - 1)[3:18],
        "a word that no session has": "no-such-word-anywhere",
        "an absent phrase of common words": '"self the return of"',
    }
    with opened(path) as (page, seconds):
        yield "Index: loaded", corpus.describe(), f"{seconds:.2f} s"
        yield "Index: Insights", corpus.describe(), f"{page.evaluate(_INSIGHTS) / 1000:.2f} s"
    for name, query in queries.items():
        with opened(path) as (page, _):
            first, whole, pause, found = page.evaluate(_INDEX_SEARCH, query)
        times = [f"first {first / 1000:.2f} s"] if first else []
        times += [f"all {found} in {whole / 1000:.2f} s", f"longest pause {pause / 1000:.2f} s"]
        yield f"Index: search for {name}", corpus.describe(), ", ".join(times)


SUITE = Suite(("Work", "Input", "Result"), {"session": long_session, "index": large_index}, runs=3)
