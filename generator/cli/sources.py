"""`sources`: the stores that were found, and the places that were tried."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from ..errors import describe
from ..intake.inventory import Inventory, by_store
from ..redact.masker import mask_text
from ..sources.registry import SOURCES
from . import console
from .context import Run, pass_run
from .options import example, json_option, store_options
from .strays import stray_lines


@click.command(epilog=example("sources", "sources --schema --db sessions.db"))
@click.option("--schema", is_flag=True, help="Each store's table, event and key names, without any values.")
@json_option
@store_options
@pass_run
def sources(run: Run, schema: bool, as_json: bool) -> None:
    """Show the stores found and the places tried.

    Also points out sessions that DeepWorks has in another environment but not in prod.
    """
    inventory = run.open_stores() if schema else run.open_inventory()
    if schema:
        _print_records(list(_schemas(run, inventory)), as_json, ("source", "store", "name", "keys"), ("name", "keys"))
    else:
        places = sorted(_places(run, inventory), key=lambda place: place["sessions"] is None)
        # On a terminal these long paths go below the table, which would break them up.
        tried = [place for place in places if place["state"] == "not found" and sys.stdout.isatty() and not as_json]
        listed = [place for place in places if place not in tried]
        _print_records(listed, as_json, ("source", "store", "state", "sessions", "path"), ("path",))
        for position, place in enumerate(tried):
            if not position:
                click.echo("\nNothing found in:" if listed else "Nothing found in:")
            click.echo(console.one_line(f"  {place['source'] + ' ' + place['store']:<15} {place['path']}"))
        _explain_absences(inventory)
        for line in stray_lines(run, inventory):
            click.echo(console.one_line(line), err=as_json)
    run.report(inventory)


def _print_records(records: list[dict[str, Any]], as_json: bool, names: tuple[str, ...], wide: tuple[str, ...]) -> None:
    if as_json:
        for record in records:
            console.print_json(record)
        return
    rows = ([_cell(record[name]) for name in names] for record in records)
    console.print_table([name.capitalize() for name in names], rows, [name.capitalize() for name in wide])
    sys.stdout.flush()  # the notes on standard error belong below it


def _cell(value: object) -> str:
    return ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _places(run: Run, inventory: Inventory) -> Iterator[dict[str, Any]]:
    counts = {id(store): sum(not each.head.revision for each in listed) for store, listed in by_store(inventory.refs)}
    damaged = set(map(id, inventory.damaged))
    read = {store.path.resolve() for store in inventory.stores}
    for search in inventory.searches:
        place = search.place
        rows: list[tuple[str, str, str, int | None, object]] = [
            (s.source, s.label, "damaged" if id(s) in damaged else "found", counts.get(id(s), 0), s.path)
            for s in search.stores
        ]
        if not rows:
            state = "unreadable" if search.errors and not search.named else "not found"
            # A link, or a folder named twice, leads to stores that are listed under their first place.
            state = "listed above" if any(path.is_relative_to(place.path.resolve()) for path in read) else state
            rows = [(place.source, place.env, state, None, place.path)]
        for source, label, state, count, path in rows:
            safe = {"source": source, "store": run.safe(label), "env": place.env, "path": run.safe(str(path))}
            yield safe | {"state": state, "sessions": count}


def _explain_absences(inventory: Inventory) -> None:
    # A source with environments needs no hint: `stray_lines` looks into all of them.
    expected = [search.place.source for search in inventory.searches if not search.place.env]
    expected += [store.source for search in inventory.searches if search.named for store in search.stores]
    present = {ref.head.source for ref in inventory.refs}
    for source in SOURCES.values():
        if source.when_missing and source.name in expected and source.name not in present:
            console.say(f"No session of {source.title}. {source.when_missing}")


def _schemas(run: Run, inventory: Inventory) -> Iterator[dict[str, Any]]:
    """A key's name can be data, such as an address in a map of users, so names are redacted like any text."""
    masked = partial(mask_text, redaction=run.redaction)
    for store in inventory.stores:
        try:
            schema = store.schema()
        except Exception as error:  # a failure in one store must not stop the others
            inventory.errors.append(f"{store.path}: {describe(error)}")
            continue
        for name, keys in schema.items():
            names = [masked(key) for key in (sorted(keys) if isinstance(keys, set) else keys)]
            yield {"source": store.source, "store": masked(store.label), "name": masked(name), "keys": names}
