"""A session's entry in sessions.json."""

from datetime import tzinfo

from ..analysis.rounds import split_rounds
from ..analysis.totals import session_totals
from ..model import Record, Session
from ..sidecar import iso_time


def head_entry(session: Session, zone: tzinfo | None) -> Record:
    """The catalogue's fields that are known without a session's messages."""
    names = ("id", "source", "kind", "title", "parent", "directory", "group", "key")
    started = {"started": iso_time(session.started, zone, "seconds"), "started_ms": session.started}
    return {name: getattr(session, name) for name in names} | started


def full_entry(session: Session, zone: tzinfo) -> Record:
    totals = session_totals(session)
    return head_entry(session, zone) | {
        "rounds": sum(bool(round_.number) for round_ in split_rounds(session)),
        **{name: getattr(totals, name) for name in ("prompts", "tool_calls", "tool_errors", "failures", "models")},
        "tokens": totals.usage.total,
        "cost": None if totals.cost is None else round(float(totals.cost), 6),
        "masked": session.masked,
        "uninspected": session.uninspected,
        "gone": session.gone,
    }
