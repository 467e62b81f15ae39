"""A session's entry in sessions.json."""

from datetime import tzinfo
from typing import TYPE_CHECKING

from ..intake.inventory import Inventory
from ..locales import iso_time
from ..model import Record, Session
from ..sources.sidecars import SidecarStore
from .archive import read_catalogue

if TYPE_CHECKING:
    from ..analysis.tallies import SessionTallies


def head_entry(session: Session, zone: tzinfo | None) -> Record:
    """The catalogue's fields that are known without a session's messages."""
    names = ("id", "source", "kind", "title", "parent", "directory", "group", "key")
    started = iso_time(session.started, zone, "seconds") if session.started else None
    return {name: getattr(session, name) for name in names} | {"started": started, "started_ms": session.started}


def full_entry(session: Session, tallies: "SessionTallies", zone: tzinfo | None) -> Record:
    totals, total = tallies.recorded, tallies.total
    ended = max(totals.ended, session.started)
    return head_entry(session, zone) | {
        "ended": iso_time(ended, zone, "seconds") if ended else None,
        "ended_ms": ended,
        "active_days": [day.isoformat() for day in sorted(tallies.days)],
        "owner": session.owner or None,
        "rounds": total.count,
        **{name: getattr(totals, name) for name in ("prompts", "tool_calls", "tool_errors", "models")},
        **{name: getattr(total, name) for name in ("failures", "unresolved", "tokens", "unpriced")},
        "cost": dollars(totals.cost),
        "estimated_cost": dollars(total.estimated_cost),
        **{name: getattr(session, name) for name in ("masked", "uninspected", "redaction", "documents", "gone")},
        "rewritten": bool(session.revisions),
    }


def dollars(amount: float | None) -> float | None:
    return None if amount is None else round(float(amount), 6)


def site_catalogues(inventory: Inventory) -> dict[int, Record]:
    """The catalogue of each store that is a site, by the store's `id`."""
    sites = (store for store in inventory.stores if isinstance(store, SidecarStore) and store.path.is_dir())
    return {id(store): read_catalogue(store.path)[1] for store in sites}
