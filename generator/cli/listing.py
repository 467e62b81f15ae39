"""`list`: the sessions in the stores."""

import click

from ..intake.load import load_heads
from ..intake.selection import Filters, select
from ..site.catalogue import head_entry
from . import console
from .context import Run, pass_run
from .options import example, filter_options, json_option, store_options


@click.command("list", epilog=example("list --dir shop --limit 10", "--env dev list --json"))
@filter_options(limit=20)
@json_option
@store_options
@pass_run
def listing(run: Run, filters: Filters, as_json: bool) -> None:
    """List sessions, newest first."""
    inventory = run.open_stores()
    refs = select(inventory, filters, run.redaction)
    entries = (head_entry(head, None) for head in load_heads(inventory, refs, run.redaction))
    if as_json:
        for entry in entries:
            console.print_json(entry)
    else:
        rows = (
            (e["id"], e["started"][:16].replace("T", " "), e["source"], e["kind"], e["title"], e["directory"])
            for e in entries
        )
        console.print_table(("Id", "Started", "Source", "Kind", "Title", "Folder"), rows, ("Title", "Folder"))
    run.report(inventory)
    if not refs:
        console.say("No session passes the filters." if inventory.refs else "The stores hold no sessions.")
