"""`list`: the sessions in the stores."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import click

from ..analysis.findings import findings_of
from ..analysis.prices import OwnPrices
from ..analysis.tallies import SessionTallies
from ..intake.examine import examine, load_heads
from ..intake.load import Loaded
from ..intake.selection import Filters, select
from ..model import MASK_LABEL, Record
from ..site.catalogue import full_entry, head_entry
from . import console
from .context import Run, pass_run
from .options import csv_option, example, filter_options, json_option, prices_option, store_options
from .site_counts import COUNTS, counts_in_sites
from .tables import check_one_format, cost_text, print_csv

_ORDERS: dict[str, Callable[[Record], Any]] = {
    "ended": itemgetter("ended_ms"),
    **{name: itemgetter(name) for name in ("rounds", "tool_calls", "failures", "unresolved", "tokens")},
    "cost": lambda entry: (entry["cost"] or 0) + (entry["estimated_cost"] or 0),
}
_CSV_HEAD = ("id", "started", "source", "kind", "title", "directory")


@click.command(
    "list", epilog=example("list --dir shop --limit 10", "list --sort cost --since 7d", "--env dev list --json")
)
@filter_options(limit=20)
@click.option(
    "--sort",
    type=click.Choice(["started", *_ORDERS]),
    default="started",
    help="Latest or largest first, before --limit applies. Default: started.",
)
@click.option("--counts", is_flag=True, help="Read each session for its rounds, failures, tokens and cost.")
@prices_option
@json_option
@csv_option
@store_options
@pass_run
def listing(
    run: Run, filters: Filters, sort: str, counts: bool, prices: OwnPrices | None, as_json: bool, as_csv: bool
) -> None:
    """List sessions, newest first.

    The sessions of a site come with their counts.
    """
    check_one_format(as_json, as_csv)
    inventory = run.open_stores()
    refs = select(inventory, replace(filters, limit=0) if sort in _ORDERS else filters, run.redaction)
    known = counts_in_sites(inventory, refs) if prices is None else {}
    if counts or sort in _ORDERS or prices is not None:
        unread = [ref for ref in refs if ref.key not in known]
        counted = examine(inventory, unread, run.redaction, partial(_counted_entry, prices or {}))
        known |= {ref.key: entry for ref, entry in console.progress(counted, len(unread))}
    if sort in _ORDERS:
        readable = (ref for ref in refs if ref.key in known)
        refs = sorted(readable, key=lambda ref: _ORDERS[sort](known[ref.key]), reverse=True)[: filters.limit or None]
    heads = load_heads(inventory, [ref for ref in refs if "title" not in known.get(ref.key, ())], run.redaction)
    listed = {head.key: head_entry(head, None) for head in heads}
    entries = [listed.get(ref.key, {}) | known.get(ref.key, {}) for ref in refs]
    if as_json:
        for entry in entries:
            console.print_json(entry)
    elif as_csv:
        times = ({name: _time(entry, name) for name in ("started", "ended")} for entry in entries)
        columns = [*_CSV_HEAD, *(name for name in COUNTS if known and name != "ended_ms")]
        print_csv(columns, map(dict.__or__, entries, times))
    elif rows := [_row(entry, bool(known)) for entry in entries]:
        console.print_table(list(rows[0]), (list(row.values()) for row in rows), ("Title", "Folder"))
    run.warn_of_missing_relatives(refs, inventory.refs)
    run.report(inventory)
    if not refs:
        console.say("No session passes the filters." if inventory.refs else "The stores hold no sessions.")


def _counted_entry(prices: OwnPrices, member: Loaded) -> Record:
    session = member.session
    entry = full_entry(session, SessionTallies(session, findings_of(session), None, prices), None)
    return head_entry(session, None) | {name: entry[name] for name in COUNTS}


def _time(entry: Record, name: str) -> str:
    return str(entry[name][:16].replace("T", " ")) if entry.get(f"{name}_ms") else ""


def _row(entry: Record, with_counts: bool) -> dict[str, str]:
    row = {"Id": entry["key" if MASK_LABEL.search(entry["id"]) else "id"], "Started": _time(entry, "started")}
    row |= {"Source": entry["source"], "Kind": entry["kind"], "Title": entry["title"], "Folder": entry["directory"]}
    if with_counts:
        row |= {name.title(): f"{entry[name]:,}" if name in entry else "" for name in ("rounds", "failures", "tokens")}
        row["Cost"] = cost_text(entry, "unknown") if "cost" in entry else ""
    return row
