"""The largest stores that users bring."""

import math
from dataclasses import replace
from functools import partial

import zstandard

from benchmarks.commands import build_job, catalogued, command_job
from benchmarks.corpus import builder, script
from benchmarks.index import index_rows
from benchmarks.measure import TRACEFOLIO, Job, measure
from benchmarks.suite import Suite

_SAMPLE_ROUNDS = 30
_SAMPLE_SESSIONS = 20


def _row(work, description, job, settings):
    (timing,) = measure([job], settings.runs)
    return work, description, timing.time, timing.memory


def _command_rows(names, corpus, settings, folder, note=""):
    for name in names:
        yield _row(name, corpus.describe() + note, command_job(name, folder / name, corpus), settings)


def _rounds_in(size, source, settings):
    sample = settings.corpus(source, _SAMPLE_SESSIONS, _SAMPLE_ROUNDS)
    return size * settings.size / sample.size * _SAMPLE_SESSIONS * _SAMPLE_ROUNDS


def opencode_2gb(settings, folder):
    sessions = max(2, math.ceil(_rounds_in(2e9, "opencode", settings) / 30))
    yield from _command_rows(("list", "export"), settings.corpus("opencode", sessions, 30), settings, folder)


def _quick_store(settings):
    sessions = settings.scaled(6000)
    return settings.corpus("quick", sessions, math.ceil(_rounds_in(1.5e9, "quick", settings) / sessions))


def quick_6000(settings, folder):
    yield from _command_rows(("list", "export"), _quick_store(settings), settings, folder)


def quick_6000_build(settings, folder):
    yield from _site_rows(_quick_store(settings), settings, folder)


def _events(corpus):
    total = 0
    for log in (path for path in corpus.home.rglob("*") if ".jsonl" in path.name):
        with log.open("rb") as file:
            packed = log.suffix != ".jsonl"
            lines = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True) if packed else file
            total += lines.read().count(b"\n")
    return total


def dsh_600k(settings, folder):
    """Real logs of this length are in format 0, which has an event for each streamed chunk."""
    log_of = partial(settings.corpus, "dsh", 1, version=0, packed=False)
    events_a_round = _events(log_of(10 * _SAMPLE_ROUNDS)) / (10 * _SAMPLE_ROUNDS)
    corpus = log_of(math.ceil(settings.scaled(600_000) / events_a_round))
    yield from _command_rows(("list", "export"), corpus, settings, folder, f", {_events(corpus):,} events")


def compare_500(settings, folder):
    """Two unrelated runs, which leave the alignment nothing to hold on to, and two that part half way."""
    corpus = settings.corpus("claude-code", 2, settings.scaled(500))
    yield from _command_rows(["compare"], corpus, settings, folder, ", unrelated")
    first, other = corpus.scripts()
    half = corpus.rounds // 2
    second = replace(other, directory=first.directory, turns=first.turns[:half] + other.turns[half:])
    builder(corpus.source).write(folder / "home", [first, second])
    command = (*TRACEFOLIO, "compare", first.id, second.id, "--out", "out/runs.html")
    job = Job(folder, command, lambda job: len(job.pages()) == 1, Job.clear_output)
    yield _row("compare", corpus.describe() + ", same first half", job, settings)


def archive_10000(settings, folder):
    corpus = settings.corpus("claude-code", settings.scaled(10_000), 3)
    yield from _site_rows(corpus, settings, folder)
    for name, pattern in (("the site", "**/*"), ("search/", "search/*"), ("index.html", "index.html")):
        size = sum(path.stat().st_size for path in (folder / "out").glob(pattern) if path.is_file())
        yield f"size of {name}", corpus.describe(), f"{size / 1e6:,.1f} MB, {size / corpus.size:.2f} × the store", ""
    yield from index_rows(folder / "out" / "index.html", corpus)


def _site_rows(corpus, settings, folder):
    build = build_job(folder, corpus)
    yield _row("build", corpus.describe(), build, settings)
    yield _row("rebuild", corpus.describe(), Job(folder, build.command, build.check), settings)
    yield _row("verify", corpus.describe(), Job(folder, (*TRACEFOLIO, "verify", "out"), build.check), settings)
    added = []

    def add_one(job):
        added.append(script(corpus.sessions + len(added), corpus.rounds, corpus.seed))
        builder(corpus.source).write(job.home, added[-1:])

    command = build_job(folder, corpus, build.home).command
    job = Job(folder, command, lambda job: catalogued(job) == corpus.sessions + len(added), add_one)
    yield _row("build, one session added", corpus.describe(), job, settings)


SUITE = Suite(
    ("Work", "Input", "Time", "Memory"),
    {
        "opencode-2gb": opencode_2gb,
        "quick-6000": quick_6000,
        "quick-6000-build": quick_6000_build,
        "dsh-600k": dsh_600k,
        "compare-500": compare_500,
        "archive-10000": archive_10000,
    },
    runs=1,
)
