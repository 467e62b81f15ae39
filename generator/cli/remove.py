"""`remove`: takes a session out of a site."""

from pathlib import Path

import click

from ..site.remove import remove_session
from . import console
from .context import Run, pass_run
from .options import DEFAULT_SITE, PATH, example, store_options, theme_option


@click.command(epilog=example("remove ses_4f2a --out //share/agents"))
@click.argument("session")
@click.option("--out", type=PATH, metavar="DIR", help="The site's folder. Default: site_out.")
@theme_option
@store_options
@pass_run
def remove(run: Run, session: str, out: Path | None, theme: Path | None) -> None:
    """Take a session out of a site for good.

    Its subagents, revisions and search terms go with it, and later builds do not bring it back.
    """
    run.guard_output(is_default=out is None)
    removal = remove_session(out or DEFAULT_SITE, session, theme, console.say_waiting)
    for entry in removal.removed:
        click.echo(console.one_line(f"Removed {entry['id']}: {entry['title']}"))
    for entry in removal.forks:
        run.warn(f"the fork {entry['id']} ({entry['title']}) still holds a copy of its text")
    for what, rounds in removal.traces.items():
        where = f"round{'s' * (len(rounds) > 1)} {', '.join(map(str, rounds))}"
        run.warn(f"its parent {removal.removed[0]['parent']} still shows {what} ({where})")
    click.echo(f"Ledger head: {removal.head}")
