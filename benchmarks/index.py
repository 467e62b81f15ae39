"""Search and Insights in a large site's index. Each query is typed into a page that has just loaded."""

from benchmarks.corpus import session_id
from benchmarks.pages import opened

# Milliseconds from the input event to the first snippet and to the end, and the longest pause between frames.
_SEARCH = """async (query) => {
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


def index_rows(path, corpus):
    queries = {
        "a common word": "traceback",
        "one letter": "e",
        "a phrase": '"return self"',
        "Chinese": "函数",
        "the middle of the oldest session's id": session_id(corpus.sessions - 1, corpus.seed)[3:18],
        "a word that no session has": "no-such-word-anywhere",
        "an absent phrase of common words": '"self the return of"',
    }
    with opened(path) as (page, seconds):
        yield "index: loaded", corpus.describe(), f"{seconds:.2f} s", ""
        yield "index: Insights", corpus.describe(), f"{page.evaluate(_INSIGHTS) / 1000:.2f} s", ""
    for name, query in queries.items():
        with opened(path) as (page, _):
            first, whole, pause, found = page.evaluate(_SEARCH, query)
        times = [f"first {first / 1000:.2f} s"] if first else []
        times += [f"all {found} in {whole / 1000:.2f} s", f"longest pause {pause / 1000:.2f} s"]
        yield f"index: search for {name}", corpus.describe(), ", ".join(times), ""
