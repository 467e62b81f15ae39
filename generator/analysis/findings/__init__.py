"""What went wrong in a session, worked out without a model."""

from collections.abc import Collection, Sequence

from ...model import Session
from ..rounds import Round, message_text, own_rounds, split_rounds
from ..titles import first_request
from ..totals import session_totals
from . import events, excerpts, person
from .attempts import Attempt, attempts_of
from .changes import changed_files
from .events import FAILING_NOTICES
from .failures import failures
from .incidents import Findings, Incident, Mark, Passage, Place, place_name
from .risks import risks
from .shorten import shorten
from .walk import parts_of

__all__ = [
    "FAILING_NOTICES",
    "Findings",
    "Incident",
    "Mark",
    "Passage",
    "Place",
    "findings_of",
    "place_name",
    "shorten",
    "verdicts_for",
]

# Order of importance, after unresolved failures. A failure that later worked is "recovered", and that of a script
# typed on the command line as "script".
_ORDER = ("loop", "correction", "risk", "failure", "error", "recovered", "script", "stop", "damage", "context")
_STRENGTH: tuple[Mark, ...] = ("routine", "stop", "hidden", "failure")


def findings_of(session: Session) -> Findings:
    """The session's findings. Messages that a fork inherited are skipped, since they are the parent's work."""
    all_rounds = split_rounds(session)
    rounds = own_rounds(all_rounds)
    parts = parts_of(rounds)
    attempts = attempts_of(parts)
    incidents = [
        *failures(attempts, session.directory),
        *risks(attempts, session.directory),
        *person.corrections(rounds),
        *person.repeated_prompts(rounds),
        *person.stops(rounds, parts, attempts, session.directory),
        *events.notices(parts),
        *events.approvals(parts),
        *events.context_changes(rounds, parts),
    ]
    _excuse_warm_up(incidents, rounds)
    if session.sharing and session.sharing.cut:
        incidents = excerpts.as_judged(session.sharing.verdicts, incidents, rounds, parts)
    incidents.sort(key=_importance)
    first = first_request(rounds)
    asked = Passage(first.prompt, (first.number,)) if first else None
    changed = changed_files(parts, attempts, session.directory)
    marks, totals = _marks(incidents, attempts), session_totals(session)
    return Findings(incidents, marks, asked, _last_words(rounds), changed, all_rounds, parts, totals)


def verdicts_for(session: Session, rounds: Collection[int]) -> dict[str, str]:
    """What an excerpt of those rounds must keep, so that it shows the findings of the whole session."""
    return excerpts.verdicts(findings_of(session).incidents, set(rounds))


def _excuse_warm_up(incidents: list[Incident], rounds: Sequence[Round]) -> None:
    """An agent may send "Warmup" to fill the provider's cache. Nobody waits for the answer, so it cannot fail."""
    warm_ups = {round_.number for round_ in rounds if round_.prompt == "Warmup"}
    for incident in incidents:
        if warm_ups and incident.kind != "risk" and warm_ups.issuperset(incident.rounds):
            incident.routine, incident.state = True, None


def _importance(incident: Incident) -> tuple[bool, bool, bool, int, Place]:
    """The sort key of an incident. The latest unresolved one comes first, since it is how the session ended."""
    if incident.state == "unresolved":
        return incident.routine, False, incident.abandoned, 0, tuple(-number for number in incident.places[-1])
    sort = "script" if incident.reason == "script" else "recovered" if incident.state else incident.kind
    times = len(incident.places) if incident.is_failure else 0
    return incident.routine, True, incident.abandoned, _ORDER.index(sort), (-times, *incident.places[0])


def _marks(incidents: Sequence[Incident], attempts: Sequence[Attempt]) -> dict[Place, Mark]:
    """A call that holds steps has the strongest of their marks."""
    recorded_ok = {attempt.place for attempt in attempts if not attempt.call.failed}
    marks: dict[Place, Mark] = {}
    for incident in incidents:
        for place in incident.places if incident.kind in ("failure", "error", "stop") else ():
            mark: Mark = "stop" if incident.kind == "stop" else "routine"
            if incident.is_failure:
                mark = "hidden" if place in recorded_ok else "failure"
            for length in range(3, len(place) + 1):
                marks[place[:length]] = max(mark, marks.get(place[:length], mark), key=_STRENGTH.index)
    return marks


def _last_words(rounds: Sequence[Round]) -> Passage | None:
    for round_ in reversed(rounds):
        for position in range(len(round_.messages), 0, -1):
            message = round_.messages[position - 1]
            if message.role == "assistant" and not message.branch and (text := message_text(message).strip()):
                return Passage(text, (round_.number, position))
    return None
