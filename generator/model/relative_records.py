"""Tagging a subagent's records in its parent's `raw`, for formats that keep both in one log, such as a CI stream."""

from .messages import Json, Record

_OWNER = "tracefolio:relative"


def relative_record(session_id: str, record: Record) -> Record:
    return {_OWNER: session_id, "record": record}


def relative_of(raw: Json) -> str | None:
    """The id of the session that an item of `Session.raw` belongs to, or None if it is the session's own."""
    return str(raw[_OWNER]) if isinstance(raw, dict) and _OWNER in raw else None
