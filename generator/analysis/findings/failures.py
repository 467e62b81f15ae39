"""Failed calls as incidents: equal errors together, each with how it ended."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .attempts import Attempt
from .incidents import Incident, Place
from .judgement import Job
from .shorten import shorten

SHORTEST_LOOP = 3
_MOST_OPEN = 50  # failures of one program that a later success is compared with
_INCIDENTAL = re.compile(r"(?::\d+)+|\(\d+(?:,\d+)?\)|\[\d+,\d+\]|line \d+|0x[0-9a-f]+|\b[\d.]+ ?m?s\b|==\d+==|^\d+")


@dataclass(slots=True)
class _Series:
    """The attempts that failed with one error."""

    incident: Incident
    last: Attempt
    vague: bool
    streak: list[Attempt] = field(default_factory=list)  # since it last worked
    longest: list[Attempt] = field(default_factory=list)


def failures(attempts: Sequence[Attempt], directory: str) -> Iterator[Incident]:
    every: list[_Series] = []
    by_error: dict[object, _Series] = {}
    still_failing: dict[str, list[_Series]] = {}  # by the name of the job
    for attempt in attempts:
        judgement = attempt.judgement
        if judgement.result == "passed":
            _recover(still_failing, attempt)
        elif judgement.result in ("failure", "hidden", "routine"):
            error = _error_of(attempt)
            series = by_error.get(error) or _same_run(still_failing, attempt)
            if series:
                attempt.add_to(series.incident)
            else:
                series = _Series(attempt.incident("failure", "hidden", "", directory), attempt, vague=True)
                series.incident.routine = judgement.result == "routine"
                every.append(series)
            by_error[error] = series
            _extend(series, attempt, directory)
            for name, _ in judgement.jobs:
                others = [other for other in still_failing.get(name, ()) if other is not series]
                still_failing[name] = [*others[-_MOST_OPEN:], series]
    _mark_unresolved(every, attempts)
    for series in every:
        looped = len(series.longest) >= SHORTEST_LOOP and series.last.judgement.purpose != "look"
        if looped and series.last.call.shape.kind in ("edit", "write"):
            series.incident.routine = False  # only one retried edit is routine
        yield series.incident
        if looped and not series.incident.routine:
            loop = replace(series.incident, kind="loop", reason="failing", places=[], calls=[])
            loop.state = loop.recovered_at = None
            for attempt in series.longest:
                attempt.add_to(loop)
            yield loop


def _error_of(attempt: Attempt) -> object:
    """Equal for two attempts whose errors differ only in line numbers, addresses and durations."""
    judgement = attempt.judgement
    routine = judgement.result == "routine"
    words = _INCIDENTAL.sub("", judgement.quote)
    return routine, words, attempt.call.subject if routine or judgement.vague else ""


def _same_run(still_failing: dict[str, list[_Series]], attempt: Attempt) -> _Series | None:
    """An agent that saw only "command failed" through `| tail` runs it again to see the cause. That is one failure."""
    judgement = attempt.judgement
    if judgement.result != "routine" and judgement.purpose == "check":
        for series in still_failing.get(judgement.jobs[-1][0], [])[-1:]:
            same_round = series.last.place[0] == attempt.place[0]
            if same_round and (series.vague or judgement.vague) and not series.incident.routine:
                return series
    return None


def _extend(series: _Series, attempt: Attempt, directory: str) -> None:
    incident, judgement = series.incident, attempt.judgement
    if not incident.quote or (series.vague and not judgement.vague):
        incident.quote, series.vague = shorten(judgement.quote, directory), judgement.vague
    if judgement.result != "hidden":
        incident.reason = "failed"
    incident.state = incident.recovered_at = None
    series.last = attempt
    if not (judgement.launched_by and series.streak):  # polling one failed run again is no new attempt
        series.streak.append(attempt)
    if len(series.streak) > len(series.longest):
        series.longest = series.streak


def _recover(still_failing: dict[str, list[_Series]], success: Attempt) -> None:
    for job in success.judgement.jobs:
        for series in still_failing.get(job[0], ()):
            if series.streak and success.branch == series.last.branch and _covers(job, success, series.last):
                series.incident.state, series.incident.recovered_at = "recovered", success.place
                series.streak = []


def _covers(job: Job, success: Attempt, failure: Attempt) -> bool:
    """The same job, or a check of everything after a check of some files."""
    whole = not job[1] and success.judgement.purpose == "check"
    if len(failure.judgement.jobs) > 1 and not _names(failure) <= _names(success):
        return False  # which of its commands failed is not known
    return whole or any(job[0] == name and (targets <= job[1] if targets else not job[1]) for name, targets in failure.judgement.jobs)


def _names(attempt: Attempt) -> set[str]:
    return {name for name, _ in attempt.judgement.jobs}


def _mark_unresolved(every: list[_Series], attempts: Sequence[Attempt]) -> None:
    """A check is unresolved if no check passed after it, and anything else if no work succeeded after it."""
    last_check: Place = ()
    last_work: Place = ()
    last_call: Place = ()
    for attempt in attempts:
        judgement = attempt.judgement
        if not attempt.branch and judgement.result in ("passed", "unknown") and attempt.call.outcome == "ok":
            last_call = attempt.place if attempt.call.shape.kind != "todo" else last_call
            last_work = attempt.place if judgement.purpose in ("check", "run") else last_work
            last_check = attempt.place if (judgement.purpose, judgement.result) == ("check", "passed") else last_check
    for series in every:
        incident, last = series.incident, series.last
        if incident.state or last.branch:
            continue
        if incident.routine:
            if last.call.shape.kind in ("edit", "write") and last.place > last_work:
                incident.routine, incident.state = False, "unresolved"  # it was never retried
        elif last.place > (
            last_check if last.judgement.purpose == "check" else last_work if last.call.shape.kind == "shell" else last_call
        ):
            incident.state = "unresolved"
