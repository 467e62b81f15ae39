"""`build`: a site from the stores."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import TracefolioError, explain
from . import console
from .context import Run, pass_run
from .options import (
    DEFAULT_SITE,
    PATH,
    documents_option,
    example,
    filter_options,
    open_option,
    page_options,
    store_options,
)

if TYPE_CHECKING:
    from ..intake.selection import Filters
    from ..site.build import Order


@click.command(epilog=example("build --open", "build ~/.claude --since 7d --out //share/agents", "build --demo"))
@click.argument("stores", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--out", type=PATH, metavar="DIR", help="The site's folder. Default: site_out.")
@click.option("--all", "everything", is_flag=True, help="Put every session on this machine into the --out folder.")
@click.option("--watch", is_flag=True, help="Keep the site current until stopped.")
@click.option("--force", is_flag=True, help="Read every session again, changed or not.")
@open_option
@filter_options(limit=0)
@page_options
@documents_option
@store_options
@pass_run
def build(
    run: Run,
    stores: tuple[Path, ...],
    out: Path | None,
    filters: "Filters",
    everything: bool,
    watch: bool,
    force: bool,
    open_it: bool,
    documents: bool | None,
    language: str | None,
    zone: str | None,
    theme: Path | None,
) -> None:
    """Build or update a site.

    Writes a page and a sidecar for each session, and an index. Each PATH is a store, as with --db. Sessions that are in
    the site already stay there.
    """
    from ..intake.selection import Filters
    from ..site.archive import is_site
    from ..site.build import Order
    from ..site.settings import Wishes

    run.paths += stores
    if out and not (everything or run.paths or run.env or run.demo or filters != Filters()):
        raise click.UsageError("--out may be a share: name a store or a filter, or take every session with --all")
    wishes = Wishes(run.level, run.rules, documents, language, zone, theme)
    order = Order(out or DEFAULT_SITE, wishes, filters, force, run.demo)
    if not is_site(order.out) and order.out.resolve() in (path.resolve() for path in run.paths):
        raise click.UsageError("--out is one of the stores, and nothing is written into a store")
    if watch:
        _keep_building(run, order, open_it)
    else:
        _build_once(run, order, open_it)


def _keep_building(run: Run, order: "Order", open_it: bool) -> None:
    from ..intake.discovery import discover
    from ..site.watch import watch_stores

    last_outcome = None

    def attempt() -> bool:
        nonlocal last_outcome
        outcome = ""
        try:
            _build_once(run, order, open_it and last_outcome is None, watching=True)
            order.force = False
        except (TracefolioError, OSError) as error:
            if last_outcome is None:
                raise
            # A share that is away for a while must not end the watch, nor fill the terminal.
            if (outcome := explain(error)) != last_outcome:
                run.error(f"{outcome}; trying again")
        last_outcome = outcome
        return not outcome

    console.say("Watching the stores. Stop with Ctrl+C.")
    try:
        watch_stores(lambda: discover(run.store_paths(), run.env, order.out), attempt)
    except KeyboardInterrupt:
        run.failed = False


def _build_once(run: Run, order: "Order", open_it: bool, watching: bool = False) -> None:
    from ..site.archive import INDEX_FILE, read_catalogue
    from ..site.build import Feedback, build_site

    shelf = run.open_shelf(skip=order.out)
    if not shelf.stores and read_catalogue(order.out)[1].get("demo", True):
        if not watching:
            run.no_store(shelf)
        run.report(shelf)
        return
    built = build_site(order, shelf, Feedback(console.say_waiting, console.progress, run.warn))
    run.report(shelf)
    if not built.head:
        return
    news = [f"{len(keys):,} {change}" for change, keys in built.changes.items() if keys]
    counts = ", ".join(news + [f"{console.plural(built.restored, 'file')} restored"] * bool(built.restored))
    if counts or not watching:
        console.say_masked(built.masked, built.uninspected)
        console.say(f"{console.plural(built.sessions, 'session')} in the site: {counts or 'nothing changed'}.")
        click.echo(f"Index: {console.one_line(console.without_home(str(order.out / INDEX_FILE)))}")
        click.echo(f"Ledger head: {built.head}")
    if open_it:
        console.open_in_browser(order.out / INDEX_FILE)
