"""Failed calls as incidents: equal errors together, each with how it ended."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from .attempts import Attempt
from .incidents import Incident, Place
from .programs import INLINE, Invocation

SHORTEST_LOOP = 3
_MOST_OPEN = 20  # failures of one program that a later success is compared with
# A conflict is over when the commit is made.
_COMPLETES = {
    "git commit": ("git merge", "git cherry-pick"),
    "git rebase": ("git rebase",),
    "git merge": ("git merge",),
}
_INCIDENTAL = re.compile(r"(?::\d+)+|\(\d+(?:,\d+)?\)|\[\d+,\d+\]|line \d+|0x[0-9a-f]+|\b[\d.]+ ?m?s\b|==\d+==|^\d+")


class _Series(Struct):
    """The attempts that failed with one error."""

    incident: Incident
    last: Attempt
    vague: bool
    open: list[Attempt] = field(default_factory=list)  # the failed attempts since it last worked
    streak: list[Attempt] = field(default_factory=list)  # the latest of those, while they all ran the same command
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
            _extend(series, attempt)
            for name, _ in judgement.jobs:
                others = [other for other in still_failing.get(name, ()) if other is not series]
                still_failing[name] = [*others[-_MOST_OPEN:], series]
    _mark_unresolved(every, attempts)
    for series in every:
        yield series.incident
        if len(series.longest) >= SHORTEST_LOOP and not series.incident.routine:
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


def _extend(series: _Series, attempt: Attempt) -> None:
    incident, judgement = series.incident, attempt.judgement
    if not incident.quote or (series.vague and not judgement.vague):
        incident.quote, series.vague = judgement.quote, judgement.vague
    if judgement.result != "hidden":
        incident.reason = "script" if judgement.jobs[-1:] and INLINE in judgement.jobs[-1][1] else "failed"
    incident.state = incident.recovered_at = None
    series.last = attempt
    series.open.append(attempt)
    if series.streak and _names(series.streak[-1]) != _names(attempt):
        series.streak = []  # a different command with the same error is debugging, not a loop
    if not (judgement.launched_by and series.streak):  # polling one failed run again is no new attempt
        series.streak.append(attempt)
    if len(series.streak) > len(series.longest):
        series.longest = series.streak
    if len(series.longest) >= SHORTEST_LOOP and attempt.call.shape.kind in ("edit", "write"):
        incident.routine = False  # only one retried edit is routine


def _recover(still_failing: dict[str, list[_Series]], success: Attempt) -> None:
    completed = [name for done in _names(success) for name in _COMPLETES.get(done, ())]
    for name in [*_names(success), *completed]:
        if name in still_failing:
            for series in still_failing[name]:
                tried = (each for each in series.open[-_MOST_OPEN:] if each.branch == success.branch)
                if any(name in completed or _makes_up_for(success, failure) for failure in tried):
                    series.incident.state, series.incident.recovered_at = "recovered", success.place
                    series.open, series.streak = [], []
            still_failing[name] = [series for series in still_failing[name] if series.open]


def _makes_up_for(success: Attempt, failure: Attempt) -> bool:
    """Whether the success shows that the failure was fixed.

    It is not known which check on a line failed, so all of them must pass. For other lines only the last command must.
    """
    jobs = failure.judgement.jobs
    return all(_covers(success, failure, job) for job in (jobs if failure.judgement.purpose == "check" else jobs[-1:]))


def _covers(success: Attempt, failure: Attempt, job: Invocation) -> bool:
    """Whether the success ran this job again, or checked everything where the job checked only some files."""
    name, targets = job
    if INLINE in targets and success.place[0] != failure.place[0]:
        return False  # a script typed in a later round is about something else
    checking = success.judgement.purpose == "check"
    later = [each for its_name, each in success.judgement.jobs if its_name == name]
    return any(targets <= each if targets and each else not each and (checking or not targets) for each in later)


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
        other = last_work if last.call.shape.kind == "shell" else last_call
        settled = last_check if last.judgement.purpose == "check" else other
        if last.place > settled and not (incident.state or incident.routine or last.branch):
            incident.state = "unresolved"
