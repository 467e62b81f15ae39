"""Choosing sessions: by filter, by name, and by the text that they hold."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from ..analysis.query import Query
from ..errors import TracefolioError
from ..model import MASK_LABEL, Session
from ..redact import Redaction
from .families import subagents_of
from .inventory import Inventory, SessionRef

if TYPE_CHECKING:
    from .load import Loaded


@dataclass(frozen=True, slots=True)
class Filters:
    directory: str = ""
    sources: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    grep: str = ""
    sessions: tuple[str, ...] = ()
    limit: int = 0
    by_activity: bool = False  # any message between `since` and `until` counts, and not only the start


def find(refs: list[SessionRef], name: str) -> SessionRef:
    """Finds a session by its id, a unique prefix of its id, its key, or "latest"."""
    if name == "latest" and refs:
        return next((ref for ref in refs if ref.head.kind in ("main", "fork")), refs[0])
    matches = [ref for ref in refs if name in (ref.head.id, ref.key)]
    matches = matches or [ref for ref in refs if name and ref.head.id.startswith(name)]
    if not matches:
        raise TracefolioError(f"no session {name}; `tracefolio list` shows the ids")
    if len(matches) > 1:
        ids = [ref.head.id for ref in matches]
        shown = ids if len(set(ids)) == len(ids) else [f"{ref.key} ({ref.head.source})" for ref in matches]
        more = ", ..." if len(shown) > 5 else ""
        raise TracefolioError(f"{name} could be any of {len(shown)} sessions: {', '.join(shown[:5])}{more}")
    return matches[0]


def only_session(inventory: Inventory, path: str) -> SessionRef:
    """The session of a log that was named by its path. Its subagents may be listed with it."""
    ids = {ref.head.id for ref in inventory.refs}
    roots = [ref for ref in inventory.refs if ref.head.kind != "subagent" or ref.head.parent not in ids]
    if len(roots) != 1:
        cause = f"holds {len(roots)} sessions; give it as --db, and name one" if roots else "holds no session"
        raise TracefolioError(inventory.errors[0] if inventory.errors and not roots else f"{path} {cause}")
    return roots[0]


def select(inventory: Inventory, filters: Filters, redaction: Redaction) -> list[SessionRef]:
    """Newest first. Sessions are read only for their text or activity. Problems go to `inventory.errors`."""
    refs = _named(inventory, filters.sessions) if filters.sessions else inventory.refs
    refs = [ref for ref in refs if _passes(ref.head, filters)]
    if filters.by_activity:
        from .examine import examine  # slow to import, and a rebuild with no change does not need it

        unsure = [ref for ref in refs if not _in_period(ref.head.started, filters)]
        activity = examine(inventory, unsure, redaction, partial(_was_active, filters))
        active = {ref.key for ref, was_active in activity if was_active}
        refs = [ref for ref in refs if ref.key in active or _in_period(ref.head.started, filters)]
    if filters.grep.strip():
        from .search import sessions_matching

        matching = sessions_matching(inventory, refs, Query.phrase(filters.grep), redaction)
        keys = {ref.key for ref, _ in islice(matching, filters.limit or None)}
        refs = [ref for ref in refs if ref.key in keys]
    return refs[: filters.limit or None]


def _named(inventory: Inventory, names: tuple[str, ...]) -> list[SessionRef]:
    found = []
    for name in names:
        try:
            found.append(find(inventory.refs, name))
        except TracefolioError as error:
            inventory.errors.append(str(error))
    keys = {ref.key for ref in (*found, *subagents_of(found, inventory.refs))}
    return [ref for ref in inventory.refs if ref.key in keys]


def _passes(head: Session, filters: Filters) -> bool:
    may_be_active = filters.by_activity and (filters.until is None or head.started <= filters.until)
    return (
        _comparable(filters.directory) in _comparable(head.directory + "/")
        and (not filters.sources or head.source in filters.sources)
        and (may_be_active or _in_period(head.started, filters))
    )


def _in_period(time: int, filters: Filters) -> bool:
    """A time that was not recorded is in no period."""
    return (filters.since is None or time >= filters.since) and (filters.until is None or 0 < time <= filters.until)


def _was_active(filters: Filters, member: "Loaded") -> bool:
    return any(_in_period(message.time, filters) for message in member.session.messages if not message.inherited)


def _comparable(path: str) -> str:
    return MASK_LABEL.sub(r"[masked-\1]", path).replace("\\", "/").casefold()
