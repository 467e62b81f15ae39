"""`search`: which sessions and rounds match a query."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import click

from ..analysis.hits import Hit
from ..analysis.query import Query
from ..intake.search import SessionHits, sessions_matching
from ..intake.selection import Filters, select
from ..render.terminal import Span, line, local_time, round_name
from ..site.catalogue import head_entry
from . import console
from .context import Run, pass_run
from .options import example, filter_options, json_option, store_options
from .styled import print_spans


@click.command(
    epilog=example("search timeout package.json", "search '\"permission denied\"'", "search 100% --dir shop --json")
)
@click.argument("words", nargs=-1, required=True, metavar="QUERY...")
@filter_options(limit=0)
@json_option
@store_options
@pass_run
def search(run: Run, words: tuple[str, ...], filters: Filters, as_json: bool) -> None:
    """Find the sessions and rounds that match a query.

    A session matches if its page holds every term and every "quoted phrase", in any case, even inside a word. A
    phrase's quotes have to get past the shell.
    """
    query = Query.parse(" ".join(words))
    if not query.terms:
        raise click.BadParameter("give some text to look for", param_hint="QUERY")
    inventory = run.open_stores()
    refs = select(inventory, replace(filters, limit=0), run.redaction)
    count = 0
    for _, found in islice(sessions_matching(inventory, refs, query, run.redaction), filters.limit or None):
        count += 1
        if as_json:
            _print_records(found)
        elif sys.stdout.isatty():  # print each session when it is found; a table would wait for the last
            print_spans(_spans(found, query))
        else:
            _print_lines(found)
    run.warn_of_missing_relatives(refs, inventory.refs)
    run.report(inventory)
    if count and count == filters.limit:
        console.say(f"Stopped after {console.plural(count, 'session')}.")
    else:
        console.say(f"Found in {f'{count:,}' if count else 'none'} of {console.plural(len(refs), 'session')}.")


def _print_records(found: SessionHits) -> None:
    for hit in found.hits:
        at = hit.within
        where = {"round": at.round, "mid": at.message_id, "place": at.what, "anchor": at.anchor or None}
        shown = {"revision": found.head.revision or None, "count": hit.count, "snippet": hit.snippet}
        console.print_json(head_entry(found.head, None) | where | shown)


def _title(found: SessionHits) -> str:
    return found.head.title + f" (revision {found.head.revision})" * bool(found.head.revision)


def _print_lines(found: SessionHits) -> None:
    def row(hit: Hit) -> tuple[str, ...]:
        number = "-" if hit.within.round is None else str(hit.within.round)
        return found.head.id, number, hit.within.what, hit.snippet, _title(found)

    console.print_table(("Id", "Round", "Place", "Snippet", "Title"), map(row, found.hits))


def _spans(found: SessionHits, query: Query) -> Iterator[Span]:
    head = found.head
    yield Span(head.id, "user")
    yield Span(f"  {local_time(head.started)[:16]}  {head.source}  ", "quiet")
    yield Span(_title(found), "heading")
    yield from line(f"  {console.plural(sum(hit.count for hit in found.hits), 'hit')}", "quiet")
    for hit in found.hits:
        where, done = "" if hit.within.round is None else round_name(hit.within.round), 0
        yield Span(f"  {where:<9}  {hit.within.what:<9}  ", "quiet")
        for start, end in query.spans(hit.snippet):
            yield from (Span(hit.snippet[done:start]), Span(hit.snippet[start:end], "hit"))
            done = end
        yield from line(hit.snippet[done:])
    yield from line()
