"""`search`: which sessions and rounds hold a text."""

import sys
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import click

from . import console
from .context import Run, pass_run
from .options import example, filter_options, json_option, store_options
from .styled import print_spans

if TYPE_CHECKING:
    from ..analysis.hits import Hit
    from ..intake.selection import Filters
    from ..model import Session


@click.command(epilog=example('search "permission denied"', "search 100% --dir shop --since 7d --json"))
@click.argument("text")
@filter_options(limit=0)
@json_option
@store_options
@pass_run
def search(run: Run, text: str, filters: "Filters", as_json: bool) -> None:
    """Find the sessions and rounds that hold a text.

    TEXT is plain characters, in any case. Prompts, replies, reasoning, injections and tool calls are all searched.
    """
    from ..analysis.hits import hits_in
    from ..intake.selection import select, sessions_holding

    if not text.strip():
        raise click.BadParameter("give some text to look for", param_hint="TEXT")
    inventory = run.open_stores()
    items = select(inventory, replace(filters, limit=0), run.redaction)
    show = _print_records if as_json else _print_group if sys.stdout.isatty() else _print_lines
    count = 0
    for _, session in islice(sessions_holding(inventory, items, text, run.redaction), filters.limit or None):
        show(session, hits_in(session, text), text)
        count += 1
    run.report(inventory)
    if count and count == filters.limit:
        console.say(f"Stopped after {console.plural(count, 'session')}.")
    else:
        console.say(f"Found in {f'{count:,}' if count else 'none'} of {console.plural(len(items), 'session')}.")


def _print_records(session: "Session", hits: "list[Hit]", _text: str) -> None:
    from ..site.catalogue import head_entry

    for hit in hits:
        where = {"round": hit.round, "mid": hit.message_id, "place": hit.place}
        console.print_json(head_entry(session, None) | where | {"count": hit.count, "snippet": hit.snippet})


def _print_lines(session: "Session", hits: "list[Hit]", _text: str) -> None:
    rows = ((session.id, "-" if h.round is None else str(h.round), h.place, h.snippet, session.title) for h in hits)
    console.print_table(("Id", "Round", "Place", "Snippet", "Title"), rows)


def _print_group(session: "Session", hits: "list[Hit]", text: str) -> None:
    """Each session as soon as it is found, where one table would have to wait for the last."""
    from ..render.terminal import hits_text

    print_spans(hits_text(session, hits, text))
