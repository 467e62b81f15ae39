"""Sessions that DeepWorks has in another environment but not in prod."""

from collections.abc import Iterator

from ..intake.discovery import usual_places
from ..intake.door import read_head
from ..intake.shelf import Item, Shelf, open_shelf
from . import console
from .context import Run

_STRAYS_NAMED = 10


def stray_lines(run: Run, shelf: Shelf) -> Iterator[str]:
    if run.paths or run.demo:
        return
    envs = {search.place.env for search in shelf.searches} - {""}
    if run.env:  # the other environments have not been opened yet
        envs = {"prod", run.env} if run.env != "prod" else {place.env for place in usual_places()} - {""}
    held = {env: _held_in(shelf if run.env in (None, env) else open_shelf([], env), env) for env in sorted(envs)}
    in_prod = {item.key for item in held.pop("prod", [])}
    for env, items in held.items():
        if strays := [item for item in items if item.key not in in_prod]:
            yield f"In DeepWorks {env} but not in prod (use --env {env}): {console.plural(len(strays), 'session')}"
            for item in strays[:_STRAYS_NAMED]:
                head = read_head(item, run.redaction)
                yield f"  {head.id}  {head.title}"
            if len(strays) > _STRAYS_NAMED:
                yield f"  and older ones: see `tracefolio --env {env} list`"


def _held_in(shelf: Shelf, env: str) -> list[Item]:
    stores = {id(store) for search in shelf.searches if search.place.env == env for store in search.stores}
    return [item for item in shelf.items if any(id(copy.store) in stores for copy in item.copies)]
