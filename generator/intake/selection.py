"""Choosing sessions: by filter, by name, and by the text that they hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.content import session_texts
from ..analysis.hits import holds
from ..errors import StoreError, TracefolioError, describe
from ..model import Session
from ..redact import Redaction
from ..sources.prefilter import Prefilter
from .families import families, subagents_of
from .inventory import Inventory, SessionRef, by_store, prepare


@dataclass(frozen=True, slots=True)
class Filters:
    directory: str = ""
    sources: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    grep: str = ""
    sessions: tuple[str, ...] = ()
    limit: int = 0


def find(refs: list[SessionRef], name: str) -> SessionRef:
    """By id, by a unique prefix of one, by key, or "latest"."""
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
    tops = [ref for ref in inventory.refs if ref.head.kind != "subagent" or ref.head.parent not in ids]
    if len(tops) != 1:
        cause = f"holds {len(tops)} sessions; give it as --db, and name one" if tops else "holds no session"
        raise TracefolioError(inventory.errors[0] if inventory.errors and not tops else f"{path} {cause}")
    return tops[0]


def select(inventory: Inventory, filters: Filters, redaction: Redaction) -> list[SessionRef]:
    """Newest first. Sessions are read only for the text filter. Problems go to `inventory.errors`."""
    refs = _named(inventory, filters.sessions) if filters.sessions else inventory.refs
    refs = [ref for ref in refs if _passes(ref.head, filters)]
    if filters.grep:
        holding = {ref.key for ref, _ in sessions_holding(inventory, refs, filters.grep, redaction, filters.limit)}
        refs = [ref for ref in refs if ref.key in holding]
    return refs[: filters.limit or None]


def sessions_holding(
    inventory: Inventory, refs: list[SessionRef], text: str, redaction: Redaction, limit: int = 0
) -> Iterator[tuple[SessionRef, Session]]:
    """The sessions whose redacted content holds the text, in any case. Those of one family come together.

    With a limit, it stops once the newest `limit` of them have been among those that it gave.
    """
    from .load import load

    candidates, family_of = _candidates(inventory, prepare(inventory, refs), text), families(inventory.refs)
    wanted, read, holding, count = {ref.key for ref in candidates}, set(), set(), 0
    for ref in candidates:
        if id(family := family_of[ref.key]) not in read:
            read.add(id(family))
            for member in load(prepare(inventory, family), redaction, wanted):
                inventory.errors += member.problems.values()
                session = member.session if member.copies else None
                if session and any(holds(content, text) for content in session_texts(session)):
                    holding.add(member.ref.key)
                    yield member.ref, session
        if (count := count + (ref.key in holding)) == limit > 0:
            return


def _candidates(inventory: Inventory, refs: list[SessionRef], text: str) -> list[SessionRef]:
    if holds(text, "masked"):  # labels are not in the store
        return refs
    prefilter = Prefilter(text)
    possible: set[int] = set()
    for store, listings in by_store(refs):
        try:
            possible.update(map(id, store.may_hold(listings, prefilter)))
        except (OSError, StoreError) as error:
            inventory.errors.append(f"{store.path}: {describe(error)}")
    return [ref for ref in refs if holds(ref.head.title, text) or not possible.isdisjoint(map(id, ref.copies))]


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
    return (
        _comparable(filters.directory) in _comparable(head.directory + "/")
        and (not filters.sources or head.source in filters.sources)
        and (filters.since is None or head.started >= filters.since)
        and (filters.until is None or head.started <= filters.until)
    )


def _comparable(path: str) -> str:
    return path.replace("\\", "/").casefold()
