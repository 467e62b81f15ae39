"""What the `sessions` table says about a session."""

from collections.abc import Sequence
from itertools import takewhile

from ...model import Json, Record, Session, SessionKind
from ..values import Damage, as_display, as_record, as_text, as_time
from .profiles import LAST_ACTIVE

SOURCE = "quick"
_SCHEDULED = "scheduled-"
_DETAILS = {"agent_mode": "tier", "selected_agent_id": "agent", "task_status": "task status"}
_FLAGS = ("pinned", "archived")


def session_head(session_id: str, row: Record, first_time: int, profile: str, folder: str) -> Session:
    """`directory` stays empty: Quick has no working folder, only a sandbox for each session."""
    starter, origin = as_display(row.get("parent_session_id")), as_display(row.get("fork_source_session_id"))
    kind = _kind(session_id, as_text(row.get("session_type")), starter, origin)
    details = {"profile": profile.removesuffix(LAST_ACTIVE), "folder": folder}
    details |= {"last active profile": "yes"} if profile.endswith(LAST_ACTIVE) else {}
    details |= {name: as_display(row.get(key)) for key, name in _DETAILS.items()}
    details |= {flag: "yes" for flag in _FLAGS if row.get(flag) not in (None, 0, "0", "")}
    return Session(
        session_id,
        SOURCE,
        started=as_time(row.get("created_at")) or first_time,
        title=as_display(row.get("title")),
        kind=kind,
        parent=(origin if kind == "fork" else starter) or None,
        group=_agent(session_id, row) if kind == "scheduled" else "",
        details={name: value for name, value in details.items() if value},
    )


def copied_rows(head: Session, rows: Sequence[Record | Damage], parents: Sequence[Record | Damage]) -> int:
    """How many of a fork's rows were copied from its parent. It is unconfirmed whether copies keep their times.

    Rows older than the fork are copies. If there are none, the leading rows that equal the parent's are copies,
    provided that they include a reply: the same prompt may simply have been typed again.
    """
    older = takewhile(lambda row: 0 < as_time(as_record(row).get("timestamp")) < head.started, rows)
    same = list(takewhile(lambda pair: _content(pair[0]) == _content(pair[1]), zip(rows, parents, strict=False)))
    has_reply = any({"message_assistant_complete", "assistant"} & set(_content(row)) for row, _ in same)
    return len(list(older)) or (len(same) if has_reply else 0)


def _content(row: Record | Damage) -> list[Json]:
    return [as_record(row).get(column) for column in ("type", "data", "role", "content")]


def is_unattended(head: Session, row: Record) -> bool:
    """Whether a program wrote the session's user messages."""
    return head.kind in ("subagent", "scheduled") and row.get("session_type") != "main"


def _kind(session_id: str, session_type: str, starter: str, origin: str) -> SessionKind:
    if origin and session_type != "task":
        return "fork"
    if starter:
        return "subagent"
    return "scheduled" if session_type == "task" or session_id.startswith(_SCHEDULED) else "main"


def _agent(session_id: str, row: Record) -> str:
    if session_id.startswith(_SCHEDULED):
        return session_id.removeprefix(_SCHEDULED).rsplit("--", 1)[0]
    return as_display(row.get("selected_agent_id")) or as_display(row.get("title"))
