"""Requests for permission and their answers, recognised by their words."""

from typing import Literal

from ...model import Approval
from ..values import as_text
from .event import QuickEvent, words_of

Decision = Literal["allowed", "refused", "pending"]

_TOPIC = frozenset(("approval", "approvals", "approved", "permission", "permissions", "denied"))
_DECISIONS: tuple[tuple[Decision, frozenset[str]], ...] = (
    ("refused", frozenset(("denied", "deny", "rejected", "reject", "refused", "declined", "blocked", "disallow"))),
    ("allowed", frozenset(("approved", "approve", "allowed", "allow", "granted", "accepted"))),
    ("pending", frozenset(("request", "requested", "required", "pending", "asked", "needed"))),
)
_VERDICT_KEYS = ("decision", "approved", "allowed", "granted", "status", "outcome", "response")


def approval_from(event: QuickEvent) -> Approval | None:
    """None unless the event is about permission and says what was decided: a grant is never assumed."""
    decision = _decision(event) if event.words & _TOPIC else None
    if decision is None:
        return None
    return Approval(
        decision,
        scope=event.name("scope"),
        by=event.name("approved_by", "denied_by", "decided_by", "approver", "by", "actor", "user", "user_id"),
        reason=event.name("reason", "message"),
        time=event.time,
    )


def request_key(event: QuickEvent) -> str:
    """The value that matches a request to its answer; empty if the event has none."""
    return event.call_id or event.name("paramsHash", "request_id", "requestId", "approval_id")


def _decision(event: QuickEvent) -> Decision | None:
    verdict = event.get(*_VERDICT_KEYS)
    if isinstance(verdict, bool):
        return "allowed" if verdict else "refused"
    for text in (as_text(verdict), event.type, as_text(event.data.get("scope"))):
        for decision, words in _DECISIONS:
            if words & words_of(text):
                return decision
    event.understood.difference_update(_VERDICT_KEYS)
    return "allowed" if event.type == "tool_approval" and verdict is None else None
