"""Incidents that the store itself records: errors of the provider, changes of context, approvals and damage."""

import re
from collections.abc import Iterator, Sequence

from ...model import Approval, Injection, Message, Notice, Text, ToolCall
from ..rounds import Round
from .incidents import Incident, IncidentKind, Located, Place
from .output import one_line

FAILING_NOTICES = ("error", "abort", "cutoff")
_KINDS: dict[str, IncidentKind] = {
    **dict.fromkeys(("error", "cutoff", "retry"), "error"),
    **dict.fromkeys(("damaged", "unknown"), "damage"),
    "compaction": "context",
    "memory": "risk",
}
_IDS = re.compile(r"\b(?=[\w-]*\d)[\w-]{8,}|\d{4,}")
# Injections of these origins report events, so each differs from the last without anything having changed.
_REPORTS = re.compile(
    r"(?i)notif|remind|hook|diagnos|ide[_-]|command|meta|queue|attach|file|todo|task|time|usage|result|message|compact"
)


def notices(parts: Sequence[Located]) -> list[Incident]:
    found: dict[tuple[str, str], Incident] = {}
    last_reply: Place = ()
    waiting: list[Incident] = []  # errors that no reply has followed yet
    for place, message, part in parts:
        if isinstance(part, Notice) and (kind := _KINDS.get(part.kind)):
            quote = "" if kind == "context" else quote_of(part)
            same = quote if kind == "risk" else _IDS.sub("", quote)
            incident = _add(found, (part.kind, same), Incident(kind, part.kind, [], quote, part.fact), place, message)
            incident.routine = part.kind == "retry"
            if kind == "error":
                incident.state = incident.recovered_at = None
                waiting.append(incident)
                last_reply = place[:2]
        elif waiting and message.role == "assistant" and isinstance(part, Text | ToolCall) and place[:2] > last_reply:
            for incident in waiting:
                incident.state, incident.recovered_at = "recovered", place[:2]
            waiting = []
    for incident in waiting:
        incident.state = None if incident.abandoned or incident.routine else "unresolved"
    return list(found.values())


def quote_of(notice: Notice) -> str:
    if notice.kind in ("damaged", "unknown"):
        return one_line(notice.heading)
    text = notice.text[:2000]
    inner = re.search(r'"message": ?"((?:[^"\\]|\\.)+)"', text)  # providers answer with JSON
    text = f"{text.partition('{')[0]} {inner[1]}" if inner else text
    return one_line(text if notice.heading in text else ": ".join(filter(None, (notice.heading, text))))


def approvals(parts: Sequence[Located]) -> list[Incident]:
    """Permissions that were granted. One with no scope allows a single call, and is routine."""
    found: dict[tuple[str, str], Incident] = {}
    for place, message, part in parts:
        for approval in part.approvals if isinstance(part, ToolCall) else [part] if isinstance(part, Approval) else ():
            if approval.decision == "allowed":
                tool = part.name if isinstance(part, ToolCall) else ""
                quote = one_line(" · ".join(filter(None, (tool, approval.scope, approval.by))))
                incident = _add(
                    found, (tool, quote), Incident("risk", "approval", [], quote, tool=tool), place, message
                )
                incident.routine = not approval.scope
                if isinstance(part, ToolCall) and part.call_id:
                    incident.calls.append(part.call_id)
    return list(found.values())


def context_changes(rounds: Sequence[Round], parts: Sequence[Located]) -> Iterator[Incident]:
    """One incident for all changes of injection, and one for all changes of model."""
    for reason, changes in (("injection", _injection_changes(parts)), ("model", _model_changes(rounds))):
        if found := list(changes):
            quote = one_line(", ".join(dict.fromkeys(words for _, _, words in found if words)))
            abandoned = all(message.branch for _, message, _ in found)
            yield Incident("context", reason, [place for place, _, _ in found], quote, abandoned=abandoned)


def _add(
    found: dict[tuple[str, str], Incident], key: tuple[str, str], new: Incident, place: Place, message: Message
) -> Incident:
    incident = found.setdefault(key, new)
    incident.abandoned = bool(message.branch) and (incident.abandoned or incident is new)
    incident.places.append(place)
    return incident


def _injection_changes(parts: Sequence[Located]) -> Iterator[tuple[Place, Message, str]]:
    """After the first reply, each injection that differs from the last of its kind. System prompts are one kind."""
    texts: dict[tuple[str, str] | None, dict[int, set[str]]] = {}
    replied = False
    for place, message, part in parts:
        if not isinstance(part, Injection):
            replied = replied or message.role == "assistant"
        elif part.system or not _REPORTS.search(part.origin):
            by_round = texts.setdefault(None if part.system else (part.origin, part.label), {})
            current = by_round.setdefault(place[0], set())
            earlier = next((by_round[number] for number in reversed(by_round) if number != place[0]), set())
            if replied and part.text not in earlier and part.text not in current:
                yield place, message, part.origin
            current.add(part.text)


def _model_changes(rounds: Sequence[Round]) -> Iterator[tuple[Place, Message, str]]:
    last: dict[int, str] = {}  # by branch
    for round_ in rounds:
        for position, message in enumerate(round_.messages, 1):
            if message.role == "assistant" and message.model:
                before = last.get(message.branch) or last.get(0)
                if before and before != message.model:
                    yield (round_.number, position), message, f"{before} → {message.model}"
                last[message.branch] = message.model
