"""Sessions that DeepWorks has in another environment but not in prod."""

from collections.abc import Iterator

from ..intake.examine import load_heads
from ..intake.inventory import Inventory, SessionRef, open_inventory
from ..sources.discovery import usual_places
from . import console
from .context import Run

_STRAYS_NAMED = 10


def stray_lines(run: Run, inventory: Inventory) -> Iterator[str]:
    if run.paths or run.demo:
        return
    envs = {search.place.env for search in inventory.searches} - {""}
    if run.env:  # the other environments have not been opened yet
        envs = {"prod", run.env} if run.env != "prod" else {place.env for place in usual_places()} - {""}
    inventories = {env: inventory if run.env in (None, env) else open_inventory([], env) for env in sorted(envs)}
    held = {env: _held_in(inventories[env], env) for env in inventories}
    in_prod = {ref.key for ref in held.pop("prod", [])}
    for env, refs in held.items():
        if strays := [ref for ref in refs if ref.key not in in_prod]:
            yield f"In DeepWorks {env} but not in prod (use --env {env}): {console.plural(len(strays), 'session')}"
            for head in load_heads(inventories[env], strays[:_STRAYS_NAMED], run.redaction):
                yield f"  {head.id}  {head.title}"
            if len(strays) > _STRAYS_NAMED:
                yield f"  and older ones: see `tracefolio --env {env} list`"


def _held_in(inventory: Inventory, env: str) -> list[SessionRef]:
    stores = {id(store) for search in inventory.searches if search.place.env == env for store in search.stores}
    return [ref for ref in inventory.refs if any(id(copy.store) in stores for copy in ref.copies)]
