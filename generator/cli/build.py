"""`build`: a site from the stores."""

from collections import Counter
from pathlib import Path

import click

from ..errors import TracefolioError, explain
from ..intake.inventory import Inventory, list_sessions
from ..intake.selection import Filters
from ..model import Record
from ..site.archive import INDEX_FILE, is_site, read_catalogue
from ..site.build import BuildCallbacks, BuildRequest, build_site
from ..site.settings import Overrides
from ..sources.discovery import discover
from ..sources.watch import watch_stores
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
    prices_option,
    store_options,
)

_ALARMS = {
    "rewritten": "Rewritten: {id} ({title}). Its earlier state is kept as a revision.",
    "gone": "Gone from its store: {id} ({title}). The site keeps it.",
}
_NAMED = 10


@click.command(epilog=example("build --open", "build ~/.claude --since 7d --out //share/agents", "build --demo"))
@click.argument("stores", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--out", type=PATH, metavar="DIR", help="The site's folder. Default: site_out.")
@click.option("--all", "everything", is_flag=True, help="Put every session on this machine into the --out folder.")
@click.option("--watch", is_flag=True, help="Keep the site current until stopped.")
@click.option("--force", is_flag=True, help="Read every session again, changed or not.")
@click.option(
    "--allow-unmask", "may_unmask", is_flag=True, help="Accept rules that mask less than the site's earlier ones."
)
@click.option(
    "--allow-revert", "may_revert", is_flag=True, help="Go back to an earlier theme or release, or to no theme."
)
@click.option("--owner", metavar="NAME", default="", help="Record whose sessions these are.")
@click.option("--fail-on-rewrite", is_flag=True, help="Exit 3 if a session was rewritten or has left its store.")
@open_option
@filter_options(limit=0)
@page_options
@documents_option
@prices_option
@store_options
@pass_run
def build(
    run: Run,
    stores: tuple[Path, ...],
    out: Path | None,
    filters: Filters,
    everything: bool,
    watch: bool,
    force: bool,
    may_unmask: bool,
    may_revert: bool,
    owner: str,
    fail_on_rewrite: bool,
    open_it: bool,
    documents: bool | None,
    language: str | None,
    zone: str | None,
    theme: Path | None,
    prices: Record | None,
) -> None:
    """Build or update a site.

    Writes a page and a sidecar for each session, and an index. Each PATH is a store, as with --db. Sessions that are in
    the site already stay there.
    """
    run.paths += stores
    if out and not (everything or run.paths or run.env or run.demo or filters != Filters()):
        raise click.UsageError("--out may be a share: name a store or a filter, or take every session with --all")
    overrides = Overrides(run.level, run.rules, documents, language, zone, theme, may_unmask, may_revert, prices)
    run.guard_output(is_default=out is None)
    request = BuildRequest(out or DEFAULT_SITE, overrides, filters, force, run.demo, " ".join(owner.split()))
    if not is_site(request.out) and request.out.resolve() in (path.resolve() for path in run.paths):
        raise click.UsageError("--out is one of the stores, and nothing is written into a store")
    if watch:
        _keep_building(run, request, open_it, fail_on_rewrite)
    else:
        _build_once(run, request, open_it, fail_on_rewrite)


def _keep_building(run: Run, request: BuildRequest, open_it: bool, alarm: bool) -> None:
    last_outcome = None

    def attempt() -> bool:
        nonlocal last_outcome
        outcome = ""
        try:
            _build_once(run, request, open_it and last_outcome is None, alarm, watching=True)
            request.force = False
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
        watch_stores(lambda: discover(run.store_paths(), run.env, request.out), attempt)
    except KeyboardInterrupt:
        run.failed = False


def _build_once(run: Run, request: BuildRequest, open_it: bool, alarm: bool, watching: bool = False) -> None:
    inventory = Inventory(discover(run.store_paths(), run.env, request.out))
    if not inventory.stores and read_catalogue(request.out)[1].get("demo", True):
        list_sessions(inventory)
        if not watching:
            run.no_store(inventory)
        run.report(inventory)
        return
    built = build_site(request, inventory, BuildCallbacks(console.say_waiting, console.progress, run.warn))
    run.report(inventory)
    if not built.head:
        return
    alarming = [(change, key) for change in _ALARMS for key in built.changes.get(change, ())]
    for change, key in alarming[:_NAMED]:
        console.say(_ALARMS[change].format_map(built.entries[key]))
    numbers = {change: len(keys) - len(alarming) * (change == "changed") for change, keys in built.changes.items()}
    news = [f"{number:,} {change}" for change, number in numbers.items() if number]
    counts = ", ".join(news + [f"{console.plural(built.restored, 'file')} restored"] * bool(built.restored))
    if counts or not watching:
        masked = sum((Counter(entry["masked"]) for entry in built.made), Counter[str]())
        console.say_masked(masked, sum(entry["uninspected"] for entry in built.made))
        console.say(f"{console.plural(len(built.entries), 'session')} in the site: {counts or 'nothing changed'}.")
        click.echo(f"Index: {console.one_line(console.without_home(str(request.out / INDEX_FILE)))}")
        click.echo(f"Ledger head: {built.head}")
    if open_it:
        console.open_in_browser(request.out / INDEX_FILE)
    if alarm and alarming:
        raise click.exceptions.Exit(3)
