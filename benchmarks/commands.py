"""A job for each of Tracefolio's commands, with a check that it did its work."""

import json

from benchmarks.measure import TRACEFOLIO, Job

SEARCHED = "return"  # in nearly every session, so that none is ruled out unread


def catalogued(job):
    return len(json.loads((job.out / "sessions.json").read_bytes())["sessions"])


def build_job(folder, corpus, *more_stores):
    command = (*TRACEFOLIO, "build", corpus.home, *more_stores, "--out", "out")
    return Job(folder, command, lambda job: catalogued(job) == corpus.sessions, Job.clear_output)


def command_job(name, folder, corpus):
    if name in ("build", "rebuild", "verify"):
        return _site_job(name, folder, corpus)
    # A store may give a session another id than its script's, so ask for the two newest.
    store = ("--db", corpus.home)
    listing = Job(folder, (*TRACEFOLIO, "list", "--json", "--limit", 2, *store), lambda job: job.printed)
    listing.run()
    ids = [json.loads(line)["id"] for line in listing.printed.splitlines()]
    first, second = ids[0], ids[-1]
    arguments, check = {
        "help": (["--help"], lambda job: "build" in job.printed),
        "list": (["list", *store], lambda job: job.printed.count("\n") >= min(20, corpus.sessions)),
        "search": (["search", SEARCHED, *store], lambda job: SEARCHED in job.printed),
        "export": (["export", first, "--out", "out", *store], lambda job: len(job.pages()) == 1),
        "dump": (["dump", first, *store], lambda job: len(job.printed) > 500 * corpus.rounds),
        # Quick records no injections.
        "injections": (["injections", first, *store], lambda job: job.printed or corpus.source == "quick"),
        "reasoning": (["reasoning", first, *store], lambda job: job.printed.count("\n") >= corpus.rounds),
        "compare": (["compare", first, second, "--out", "out/runs.html", *store], lambda job: len(job.pages()) == 1),
    }[name]
    return Job(folder, (*TRACEFOLIO, *arguments), check, Job.clear_output)


def _site_job(name, folder, corpus):
    build = build_job(folder, corpus)
    if name == "build":
        return build
    build.run()
    return Job(folder, build.command if name == "rebuild" else (*TRACEFOLIO, "verify", "out"), build.check)
