"""Tracefolio, with its default settings, side by side with other exporters."""

import os
import shutil
import subprocess
import sys
from functools import partial

from benchmarks.corpus import mix
from benchmarks.measure import TRACEFOLIO, Job, Timing, measure
from benchmarks.pages import opened
from benchmarks.suite import Suite, verdict

TRANSCRIPTS, LOG, TRAJECTORY = "claude-code-transcripts", "claude-code-log", "claude-code-log-trajectory"
VERSIONS = {TRANSCRIPTS: "0.6", LOG: "1.7.0", TRAJECTORY: "1.6.1"}
_PROJECTS = "home/.claude/projects"
_BUILD_ARGUMENTS = {
    TRANSCRIPTS: ("all", "-s", _PROJECTS, "-o", "out"),
    LOG: (_PROJECTS, "--all-projects", "--combined", "no", "-o", "out"),
    TRAJECTORY: ("--provider", "opencode", "-f", "html", "-o", "out"),
}
_OUR_BUILD = (*TRACEFOLIO, "build", "--all", "--out", "out")


def installed(work, peer):
    """The peer's program, in an environment of its own."""
    folder = work / "peers" / f"{peer}-{VERSIONS[peer]}"
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    if not shutil.which(peer, path=programs):
        print(f"installing {folder.name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [programs / "python", "-m", "pip", "install", "--quiet", f"{peer}=={VERSIONS[peer]}"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    return shutil.which(peer, path=programs)


def _jobs(folder, corpus, ours, theirs):
    """Every run starts from a new copy of the input, since a peer may leave a cache in it."""

    def fresh(job):
        job.clear_output()
        job.out.mkdir()
        shutil.rmtree(job.home)
        shutil.copytree(corpus.home, job.home)

    check = partial(_holds_every_session, list(corpus.scripts()))
    return [
        Job(folder / side, command, check, fresh, {"XDG_DATA_HOME": str(folder / side / "home/.local/share")})
        for side, command in (("ours", ours), ("theirs", theirs))
    ]


def _holds_every_session(scripts, job):
    """A page for each, and the plain words of its last prompt, however a tool escapes or marks up the rest."""
    pages = job.pages()
    missing = {max(_plain_runs(script.turns[-1].prompt), key=len).encode() for script in scripts}
    for page in pages:
        content = page.read_bytes()
        missing = {words for words in missing if words not in content}
    return len(pages) >= len(scripts) and not missing


def _plain_runs(text):
    return map(str.strip, "".join(char if char.isalpha() or char == " " else "\n" for char in text).split("\n"))


def _builds(settings, folder, peer):
    corpus = settings.corpus("opencode" if peer == TRAJECTORY else "claude-code", settings.scaled(60), 30)
    return corpus, _jobs(folder, corpus, _OUR_BUILD, (installed(settings.work, peer), *_BUILD_ARGUMENTS[peer]))


def _exports(settings, folder):
    corpus = settings.corpus("claude-code", 1, settings.scaled(1000))
    log = next(corpus.home.rglob("*.jsonl")).relative_to(corpus.home.parent)
    theirs = (installed(settings.work, LOG), log, "-o", "out/session.html")
    return corpus, _jobs(folder, corpus, (*TRACEFOLIO, "export", log, "--out", "out"), theirs)


def _row(work, corpus, peer, timings, goal, memory_goal=None):
    ours, theirs = timings
    ratio = theirs.seconds / ours.seconds
    result = f"{goal}×: {verdict(ratio >= goal)}"
    if memory_goal:
        share = ours.peak_bytes / theirs.peak_bytes
        result += f"; {share:.0%} of the memory, goal {memory_goal:.0%}: {verdict(share <= memory_goal)}"
    times = (theirs.time, theirs.memory, ours.time, ours.memory)
    return work, corpus.describe(), f"{peer} {VERSIONS[peer]}", *times, f"{ratio:.1f}×", result


def cold_build(peer, goal, settings, folder):
    corpus, jobs = _builds(settings, folder, peer)
    sizes = mix(corpus.scripts())
    shares = ", ".join(f"{kind} {size / sizes.total():.0%}" for kind, size in sizes.most_common())
    print(f"{sizes.total() / 1e6:.1f} MB of text: {shares}", file=sys.stderr)
    yield _row("Cold build", corpus, peer, measure(jobs, settings.runs), goal)


def rebuild(settings, folder):
    corpus, jobs = _builds(settings, folder, LOG)
    for job in jobs:
        job.run()
        job.prepare = lambda job: None
    yield _row("Rebuild, nothing changed", corpus, LOG, measure(jobs, settings.runs), 2)


def export(settings, folder):
    corpus, jobs = _exports(settings, folder)
    yield _row("Export", corpus, LOG, measure(jobs, settings.runs), 4, memory_goal=0.5)


def page_load(settings, folder):
    corpus, jobs = _exports(settings, folder)
    for job in jobs:
        job.run()
    timings = [Timing([]) for _ in jobs]
    for _ in range(settings.runs):
        for job, timing in zip(jobs, timings, strict=True):
            with opened(job.pages()[0]) as (_, seconds):
                timing.runs.append(seconds)
    yield _row("Loading that page in Chromium", corpus, LOG, timings, 6)


SUITE = Suite(
    ("Work", "Input", "Peer", "Peer's time", "Peer's memory", "Our time", "Our memory", "Ratio", "Goal"),
    {
        "cold-transcripts": partial(cold_build, TRANSCRIPTS, 2.5),
        "cold-log": partial(cold_build, LOG, 5),
        "cold-opencode": partial(cold_build, TRAJECTORY, 8),
        "rebuild": rebuild,
        "export": export,
        "page-load": page_load,
    },
    runs=5,
)
