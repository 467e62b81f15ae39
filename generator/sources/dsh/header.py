"""A log's first line, and a subagent's label."""

from collections import deque
from collections.abc import Iterator

from ...errors import StoreError
from ...model import Json, Record, Session, SessionKind
from ..values import Damage, as_display, as_int, as_number, as_record, as_text, as_time
from .layout import DshLog, escaped, project_key, unescaped

SOURCE = "dsh"
_NEWEST_VERSION = 4


def is_header(record: Record) -> bool:
    """pi's logs also begin with a record of this type, but it has no `createdAt`."""
    return record.get("type") == "session" and as_number(record.get("createdAt")) is not None


def read_head(log: DshLog) -> Session | None:
    """None for a log that is still empty."""
    first = next(log.peek(), None)
    if first is None:
        if log.path.stat().st_size:
            raise StoreError("the log holds no readable record")
        return None
    header = first if first.get("type") == "session" else {"createdAt": first.get("time")}
    parent = as_text(header.get("parentSession")) or None
    kind: SessionKind = "subagent" if header.get("origin") == "subagent" else "fork" if parent else "main"
    return Session(
        as_text(header.get("id")) or unescaped(log.path.parent.name) or log.path.stem,
        SOURCE,
        as_time(header.get("createdAt")),
        kind=kind,
        parent=parent,
        directory=as_text(header.get("cwd")),
    )


def subagent_label(log: DshLog) -> str:
    events = (record for record in log.peek(b"descriptor") if record.get("type") == "subagent/descriptor")
    labels = (as_text(as_record(event.get("data")).get("label")) for event in events)
    return "".join(deque(filter(None, labels), maxlen=1))


def details(header: Record) -> dict[str, str]:
    facts: dict[str, Json] = {
        "format version": header.get("version"),
        "delegation depth": header.get("delegationDepth"),
        "agent preset": header.get("agentPreset"),
        "origin": header.get("origin") if header.get("origin") != "subagent" else None,
    }
    return {name: str(value) for name, value in facts.items() if isinstance(value, int | str)}


def header_faults(header: Record, log: DshLog) -> Iterator[Damage]:
    version = as_int(header.get("version"))
    if version is None or not 0 <= version <= _NEWEST_VERSION:
        yield Damage("the log's format is unknown, and was read as far as it fits", label=as_display(version))
    elif log.generation not in (None, version):
        yield Damage("the file's name and its header give different formats", label=f"{log.generation} ≠ {version}")
    if log.filed and log.path.parent.name != escaped(as_text(header.get("id"))):
        yield Damage("the session's folder does not match the id in its header")
    if log.filed and log.path.parent.parent.name != project_key(as_text(header.get("cwd"))):
        yield Damage("the project folder does not match the working directory in the header")
