"""A session's tool calls, each with its judgement."""

from collections.abc import Sequence

from msgspec import Struct

from ...model import ToolCall
from .incidents import Incident, IncidentKind, Located, Place
from .judge import CallJudge
from .judgement import Judgement
from .shorten import shorten

_LONGEST_SUBJECT = 120  # of a longer line, only the commands that do the work are named


class Attempt(Struct):
    place: Place
    branch: int
    call: ToolCall
    call_id: str  # for a step, that of the call around it
    judgement: Judgement

    def incident(self, kind: IncidentKind, reason: str, quote: str, directory: str) -> Incident:
        call = self.judgement.launched_by or self.call
        subject = shorten(call.subject, directory)
        if len(subject) > _LONGEST_SUBJECT or "\n" in subject.strip():
            main = [command.text for command in self.judgement.commands if command.purpose == self.judgement.purpose]
            subject = shorten("; ".join(main), directory) or subject
        return self.add_to(Incident(kind, reason, [], quote, tool=call.name, subject=subject, abandoned=True))

    def add_to(self, incident: Incident) -> Incident:
        incident.places.append(self.place)
        if self.call_id and self.call_id not in incident.calls[-1:]:
            incident.calls.append(self.call_id)
        incident.abandoned = incident.abandoned and bool(self.branch)
        return incident


def attempts_of(parts: Sequence[Located]) -> list[Attempt]:
    """A script is judged by the calls inside it, unless it failed and none of them did."""
    attempts, judge = [], CallJudge()
    for place, message, part in parts:
        if isinstance(part, ToolCall):
            steps = [step for step in part.steps if isinstance(step, ToolCall)]
            if steps and (not part.failed or any(step.outcome == part.outcome for step in steps)):
                continue
            judgement = judge.judge(part)
            if steps:
                judgement.commands = []
            outermost = message.parts[place[2] - 1]
            call_id = outermost.call_id if isinstance(outermost, ToolCall) else ""
            attempts.append(Attempt(place, message.branch, part, call_id, judgement))
    return attempts
