"""Tracefolio, with its default settings, side by side with other exporters."""

import shutil
from functools import partial

from benchmarks.measure import Failure, Job, measure
from benchmarks.pages import load_times
from benchmarks.programs import LOG, OURS, TRAJECTORY, TRANSCRIPTS
from benchmarks.special_stores import PASSWORD_START
from benchmarks.suite import Suite, verdict

_PROJECTS = "home/.claude/projects"
_BUILD_ARGUMENTS = {
    TRANSCRIPTS: ("all", "-s", _PROJECTS, "-o", "out", "--include-agents"),
    LOG: (_PROJECTS, "--all-projects", "--combined", "no", "-o", "out"),
    TRAJECTORY: ("--provider", "opencode", "-f", "html", "-o", "out"),
}


def _jobs(folder, corpus, theirs, ours):
    """Every run starts from a new copy of the input, since a peer may leave a cache in it."""

    def fresh(job):
        job.clear_output()
        job.out.mkdir()
        shutil.rmtree(job.home)
        shutil.copytree(corpus.home, job.home)

    last_prompts = {max(_plain_runs(script.turns[-1].prompt), key=len).encode() for script in corpus.scripts()}
    check = partial(_holds_every_session, corpus.sessions, last_prompts)
    return [
        Job(folder / side, command, check, fresh, {"XDG_DATA_HOME": str(folder / side / "home/.local/share")})
        for side, command in (("theirs", theirs), ("ours", (*OURS, *ours)))
    ]


def _holds_every_session(sessions, missing, job):
    pages = job.pages()
    for page in pages:
        content = page.read_bytes()
        missing = {words for words in missing if words not in content}
    return len(pages) >= sessions and not missing


def _plain_runs(text):
    """The stretches that read the same however a tool escapes or marks up the rest."""
    return map(str.strip, "".join(char if char.isalpha() or char == " " else "\n" for char in text).split("\n"))


def _builds(peer, corpus, settings, folder):
    theirs = (peer.installed(settings.work), *_BUILD_ARGUMENTS[peer])
    return _jobs(folder, corpus, theirs, ("build", "--all", "--out", "out"))


def _row(work, corpus, peer, timings, goal):
    theirs, ours = timings
    ratio = theirs.seconds / ours.seconds
    result = f"{goal}×: {verdict(ratio >= goal)}" if goal else "–"
    return work, corpus.describe(), peer, theirs.time, theirs.memory, ours.time, ours.memory, f"{ratio:.1f}×", result


def cold_build(peer, kind, goal, settings, folder):
    corpus = settings.build_corpus(kind)
    jobs = _builds(peer, corpus, settings, folder)
    timings = measure(jobs, settings.runs)
    if any(PASSWORD_START.encode() in page.read_bytes() for page in jobs[1].pages()):
        raise Failure("a family's password is not masked")
    yield _row("Cold build", corpus, peer, timings, goal)


def rebuild(settings, folder):
    corpus = settings.build_corpus("claude-code")
    jobs = _builds(LOG, corpus, settings, folder)
    for job in jobs:
        job.run()
        job.prepare = lambda job: None
    yield _row("Rebuild, nothing changed", corpus, LOG, measure(jobs, settings.runs), 2)


def export(settings, folder):
    corpus = settings.corpus("claude-code", 1, settings.scaled(1000))
    log = next(corpus.home.rglob("*.jsonl")).relative_to(corpus.home.parent)
    theirs = (LOG.installed(settings.work), log, "-o", "out/session.html")
    jobs = _jobs(folder, corpus, theirs, ("export", log, "--out", "out"))
    yield _row("Export", corpus, LOG, measure(jobs, settings.runs), 4)
    yield _row("Loading that page", corpus, LOG, load_times(jobs, settings.runs), 6)


SUITE = Suite(
    ("Work", "Input", "Peer", "Peer's time", "Peer's memory", "Our time", "Our memory", "Ratio", "Goal"),
    {
        "cold-generated": partial(cold_build, TRANSCRIPTS, "claude-code", 3),
        "cold-real": partial(cold_build, TRANSCRIPTS, "real", 3),
        "cold-families": partial(cold_build, TRANSCRIPTS, "families", None),
        "log-cold": partial(cold_build, LOG, "claude-code", 7),
        "log-opencode": partial(cold_build, TRAJECTORY, "opencode", 10),
        "log-rebuild": rebuild,
        "log-export": export,
    },
    runs=3,
)
