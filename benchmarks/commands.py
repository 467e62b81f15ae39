"""A job for each of Tracefolio's commands, with a check that it did its work."""

import json
import zipfile

from benchmarks.measure import Job
from benchmarks.programs import OURS

_WORD = "return"  # in nearly every session, so that a search rules none out unread


def catalogued(job):
    return len(json.loads((job.out / "sessions.json").read_bytes())["sessions"])


def _one_page(job, corpus):
    return len(job.pages()) == 1


def _prints(job, corpus):
    return job.printed.strip()


def _line_a_round(job, corpus):
    return job.printed.count("\n") >= corpus.rounds


def _zip_of_three(job, corpus):
    with zipfile.ZipFile(next(job.out.glob("*.zip"))) as archive:
        return len(archive.namelist()) == 3


# The arguments and the check. FIRST and SECOND stand for ids.
OF_A_STORE = {
    "list": ("list", lambda job, corpus: job.printed.count("\n") >= min(20, corpus.sessions)),
    "search": (f"search {_WORD}", lambda job, corpus: _WORD in job.printed),
    "stats": ("stats --by error --json", _prints),
    "build": ("build --out out", lambda job, corpus: catalogued(job) >= corpus.sessions),
}
OF_A_SITE = {"rebuild": OF_A_STORE["build"], "verify": ("verify out", _prints)}
OF_A_SESSION = {
    "export": ("export FIRST --out out", _one_page),
    "export-md": ("export FIRST --out - --format md", _prints),
    "export-zip": ("export FIRST --out out --format zip", _zip_of_three),
    "export-rounds": ("export FIRST --out out --rounds 1-2", _one_page),
    "review": ("review FIRST", lambda job, corpus: b"left to check" in (job.folder / "stderr").read_bytes()),
    "findings": ("findings FIRST --all", _prints),
    "events": ("events FIRST", _line_a_round),
    "dump": ("dump FIRST", lambda job, corpus: len(job.printed) > 500 * corpus.rounds),
    "injections": ("injections FIRST", _prints),
    "reasoning": ("reasoning FIRST", _line_a_round),
    "compare": ("compare FIRST SECOND --out out/runs.html", _one_page),
}
COMMANDS = OF_A_STORE | OF_A_SITE | OF_A_SESSION


def command_job(name, folder, corpus, program=OURS):
    """For a command of a site, the site is built now, unless `folder` has one."""
    words, check = COMMANDS[name]
    ids = [script.id for script, _ in zip(corpus.scripts(), range(2), strict=False)] or [""]
    arguments = words.replace("FIRST", ids[0]).replace("SECOND", ids[-1]).split()
    store = () if name == "verify" else ("--db", corpus.home)
    job = Job(folder, (*program, *arguments, *store), lambda job: check(job, corpus))
    if name not in OF_A_SITE:
        job.prepare = Job.clear_output
    elif not job.out.exists():
        command_job("build", folder, corpus, program).run()
    return job
