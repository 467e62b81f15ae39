"""What went wrong in a session, worked out without a model."""

from ...model import Session, ToolCall
from ..rounds import message_text, own_rounds, split_rounds
from ..titles import first_request
from .facts import FAILING_NOTICES, Finding, changed_files, findings
from .incidents import Findings, Incident, Mark, Passage, Place, place_name
from .shorten import shorten

__all__ = [
    "FAILING_NOTICES",
    "Finding",
    "Findings",
    "Incident",
    "Mark",
    "Passage",
    "Place",
    "changed_files",
    "findings",
    "findings_of",
    "place_name",
    "shorten",
]


def findings_of(session: Session) -> Findings:
    rounds = own_rounds(split_rounds(session))
    result = Findings([], {}, None, None)
    messages = {(each.number, n): message for each in rounds for n, message in enumerate(each.messages, 1)}
    for found in findings(rounds):
        if found.is_failure:
            part = messages[found.place[0], found.place[1]].parts[found.place[2] - 1]
            incident = Incident("failure", "failed", [found.place], found.detail[:300], tool=found.name)
            incident.kind = "failure" if found.kind == "failed" else "error" if found.kind == "error" else "stop"
            incident.calls = [part.call_id] if isinstance(part, ToolCall) else []
            incident.subject = shorten(found.subject, session.directory)
            result.incidents.append(incident)
            result.marks[found.place] = "failure" if incident.is_failure else "stop"
    if first := first_request(rounds):
        result.asked = Passage(first.prompt, (first.number,))
    for place, message in messages.items():
        if message.role == "assistant" and not message.branch and message_text(message).strip():
            result.last_words = Passage(message_text(message), place)
    return result
