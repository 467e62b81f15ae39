"""The counts that `list` can take from a site's catalogue, in place of reading its sessions."""

from ..intake.inventory import Inventory, SessionRef
from ..model import Record
from ..site.catalogue import site_catalogues

# What `list` adds to the fields of `head_entry`.
COUNTS = (
    *("ended", "ended_ms", "owner", "rounds", "prompts", "tool_calls", "tool_errors", "failures", "unresolved"),
    *("tokens", "cost", "estimated_cost", "unpriced"),
)


def counts_in_sites(inventory: Inventory, refs: list[SessionRef]) -> dict[str, Record]:
    """The catalogue's counts for each session, by key, if it comes from one site alone and that site has them all."""
    entries = {
        (store, entry["key"]): entry
        for store, catalogue in site_catalogues(inventory).items()
        for entry in catalogue.get("sessions", ())
    }
    counts = {}
    for ref in refs:
        store, *others = {id(copy.store) for copy in ref.copies}
        if not others and (entry := entries.get((store, ref.key), {})).keys() >= set(COUNTS):
            counts[ref.key] = {name: entry[name] for name in COUNTS}
    return counts
