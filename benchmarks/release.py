"""This checkout side by side with release 0.1.0. Each goal is a share of what the release takes in the same run."""

from dataclasses import replace
from functools import partial

from benchmarks.commands import catalogued, command_job
from benchmarks.conversations import script
from benchmarks.corpus import WRITERS, folder_size
from benchmarks.measure import Timing, measure
from benchmarks.pages import load_times
from benchmarks.programs import OURS, RELEASE
from benchmarks.suite import Suite, verdict

_LARGEST_SITE = 1.3  # times its stores


def _jobs(name, corpus, settings, folder):
    release = (RELEASE.installed(settings.work),)
    return [command_job(name, folder / "release", corpus, release), command_job(name, folder / "ours", corpus, OURS)]


def _row(work, corpus, shown, values, goal):
    share = values[1] / values[0]
    return work, corpus.describe(), *shown, f"{share:.0%}", f"{goal:.0%}: {verdict(share <= goal)}" if goal else "–"


def _time_row(work, corpus, timings, goal=None):
    return _row(work, corpus, [each.time for each in timings], [each.seconds for each in timings], goal)


def _memory_row(work, corpus, timings, goal):
    return _row(work, corpus, [each.memory for each in timings], [each.peak_bytes for each in timings], goal)


def _size_row(corpus, builds):
    old, new = (folder_size(job.out) / folder_size(corpus.home) for job in builds)
    goal = f"{_LARGEST_SITE}×: {verdict(new <= _LARGEST_SITE)}"
    return "Site's size against its stores", corpus.describe(), f"{old:.2f}×", f"{new:.2f}×", f"{new / old:.0%}", goal


def cold_build(kind, goal, settings, folder):
    corpus = settings.build_corpus(kind)
    jobs = _jobs("build", corpus, settings, folder)
    yield _time_row("Cold build", corpus, measure(jobs, settings.runs), goal)
    yield _size_row(corpus, jobs)


def export(settings, folder):
    corpus = settings.corpus("claude-code", 1, settings.scaled(1000))
    jobs = _jobs("export", corpus, settings, folder)
    exports, loads = measure(jobs, settings.runs), load_times(jobs, settings.runs)
    yield _time_row("Export", corpus, exports)
    yield _time_row("Loading that page", corpus, loads)
    both = [Timing([first.seconds + then.seconds]) for first, then in zip(exports, loads, strict=True)]
    yield _time_row("Export and loading", corpus, both, 1.2 / 1.9)


def _quick_store(settings):
    return settings.corpus("quick", settings.scaled(6000), 12)


def listing(corpus_of, goal, settings, folder):
    corpus = corpus_of(settings)
    yield _time_row("`list`", corpus, measure(_jobs("list", corpus, settings, folder), settings.runs), goal)


def _large_site(corpus, settings, folder, idle_goal=None):
    """The cold builds are too long to repeat."""
    builds = _jobs("build", corpus, settings, folder)
    yield _time_row("Cold build", corpus, measure(builds, 1, first_run=False))
    yield _size_row(corpus, builds)
    rebuilds = measure(_jobs("rebuild", corpus, settings, folder), settings.runs, first_run=False)
    yield _time_row("Rebuild, nothing changed", corpus, rebuilds, idle_goal)


def quick_site(settings, folder):
    yield from _large_site(_quick_store(settings), settings, folder, 1 / 3.9)


def one_added(settings, folder):
    corpus = settings.corpus("claude-code", settings.scaled(10_000), 3)
    yield from _large_site(corpus, settings, folder)

    def sessions(job):
        return corpus.sessions + len(list(job.home.rglob("*.jsonl")))

    def add_one(job):
        WRITERS[corpus.kind](job.home, [script(sessions(job), corpus.rounds)])

    def has_all(job):
        return catalogued(job) == sessions(job)

    rebuilds = _jobs("rebuild", corpus, settings, folder)
    jobs = [replace(job, command=(*job.command, "--db", job.home), check=has_all, prepare=add_one) for job in rebuilds]
    yield _time_row("One session added", corpus, measure(jobs, settings.runs, first_run=False), 0.7 / 2.0)


def screenshots(settings, folder):
    corpus = settings.corpus("screenshots", 1, settings.scaled(200))
    for name in ("build", "export"):
        timings = measure(_jobs(name, corpus, settings, folder), runs=0)
        yield _memory_row(f"Memory of `{name}`", corpus, timings, 400 / 1030)


SUITE = Suite(
    ("Work", "Input", "0.1.0", "Now", "Share", "Goal"),
    {
        # The release is 2.1 and 1.7 times as fast as claude-code-transcripts, and the goal is 3 times.
        "cold-generated": partial(cold_build, "claude-code", 2.1 / 3),
        "cold-real": partial(cold_build, "real", 1.7 / 3),
        "cold-families": partial(cold_build, "families", 1),
        "export": export,
        "list-quick": partial(listing, _quick_store, 0.5 / 2.9),
        # 620,000 events
        "list-dsh": partial(
            listing, lambda settings: settings.corpus("dsh-events", 1, settings.scaled(2830)), 0.5 / 6.1
        ),
        "screenshots": screenshots,
        "quick-site": quick_site,
        "one-added": one_added,
    },
    runs=3,
)
