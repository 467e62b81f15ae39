"""`list`: the sessions in the stores."""

from typing import TYPE_CHECKING

import click

from . import console
from .context import Run, pass_run
from .options import example, filter_options, json_option, store_options

if TYPE_CHECKING:
    from ..intake.selection import Filters


@click.command("list", epilog=example("list --dir shop --limit 10", "--env dev list --json"))
@filter_options(limit=20)
@json_option
@store_options
@pass_run
def listing(run: Run, filters: "Filters", as_json: bool) -> None:
    """List sessions, newest first."""
    from ..intake.door import read_head
    from ..intake.selection import select
    from ..site.catalogue import head_entry

    shelf = run.open_stores()
    items = select(shelf, filters, run.redaction)
    entries = (head_entry(read_head(item, run.redaction), None) for item in items)
    if as_json:
        for entry in entries:
            console.print_json(entry)
    else:
        rows = (
            (e["id"], e["started"][:16].replace("T", " "), e["source"], e["kind"], e["title"], e["directory"])
            for e in entries
        )
        console.print_table(("Id", "Started", "Source", "Kind", "Title", "Folder"), rows, ("Title", "Folder"))
    run.report(shelf)
    if not items:
        console.say("No session passes the filters." if shelf.items else "The stores hold no sessions.")
