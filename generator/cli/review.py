"""`review`: what an export would mask, and what it would leave that might be private."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import click

from ..model import MASK_LABEL, ReviewItem
from ..sharing.review import review_items
from ..sharing.review_page import write_review_page
from ..sources.discovery import usual_places
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .export_options import ExportRequest, export_options, load_edited
from .options import example, json_option, store_options

_LISTED = 12  # items of one kind
_PLACES_LISTED = 3
_FILL_IN = "PATH"


@click.command(epilog=example("review latest", "review ses_4f2a --rounds 3-5 --open"))
@session_argument()
@export_options
@json_option
@click.option("--open", "open_it", is_flag=True, help="Tick items and write notes in a browser, and save the edits.")
@store_options
@pass_run
def review(run: Run, session: str, request: ExportRequest, as_json: bool, open_it: bool) -> None:
    """List what an export masks, and what it leaves that might be private.

    It takes the options of `export`, and exports nothing. What is left comes first, the most urgent on top.
    """
    edited = load_edited(run, session, request)
    items = review_items(edited.sessions, edited.dropped)
    if as_json:
        for item in items:
            console.print_json(asdict(item))
    elif not open_it:
        _print_items(items, edited.theme.labels["review"]["kind"])
    if open_it:
        request.edits.needs_rules = bool(run.redaction.rules)
        arguments = _export_arguments(run, session, edited.sessions[0].id, request)
        page = write_review_page(edited.theme, edited.sessions, items, request.edits, request.folder, arguments)
        console.say("The review page is for you alone; do not attach it:")
        click.echo(console.one_line(str(page)), err=as_json)
        console.open_in_browser(page)


def _export_arguments(run: Run, name: str, session_id: str, request: ExportRequest) -> list[str]:
    """Paths are absolute, so that the command works anywhere. One that holds a masked value is left to fill in."""

    def shown(path: Path) -> str:
        text = run.safe(str(path.absolute()))
        return _FILL_IN if MASK_LABEL.search(text) else text

    log = Path(name).resolve()
    outside_stores = log.is_file() and not any(log.is_relative_to(place.path.resolve()) for place in usual_places())
    arguments = [shown(log) if outside_stores else session_id, *(["--demo"] if run.demo else [])]
    options = [("--env", run.env), ("--lang", request.language), ("--tz", request.zone)]
    options += [("--db", shown(path)) for path in run.paths]
    return arguments + [word for option, value in options if value for word in (option, value)]


def _print_items(items: list[ReviewItem], headings: dict[str, str]) -> None:
    for (state, kind), group in groupby(items, lambda item: (item.state, item.kind)):
        alike = list(group)
        heading = headings[kind] if state == "left" else f"{headings['masked']}: {kind}"
        click.secho(f"{heading} ({len(alike)})", bold=True, color=console.in_colour())
        for item in alike[:_LISTED]:
            places = " ".join(item.places[:_PLACES_LISTED]) + (" ..." if item.places[_PLACES_LISTED:] else "")
            click.echo(console.one_line(f"  {item.text[:80]}  x{item.count}  {places}"))
            if item.context not in ("", item.text):
                click.secho(console.one_line(f"      {item.context[:160]}"), dim=True, color=console.in_colour())
        if alike[_LISTED:]:
            click.echo(f"  and {len(alike) - _LISTED} more; --json and --open list all")
    left = sum(item.state == "left" for item in items)
    console.say(f"{console.plural(left, 'item')} left to check, {len(items) - left:,} masked.")
    if left:
        console.say("Export with --mask TEXT, --drop PLACE or --no-images, or tick them with `review --open`.")
