"""`verify`: is a site as it was built?"""

import re
from pathlib import Path

import click

from ..site.verify import verify_site
from . import console
from .context import Run, pass_run
from .options import DEFAULT_SITE, PATH, example, store_options


def _head(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str:
    if value is not None and not re.fullmatch("[0-9a-fA-F]{16,64}", value):
        raise click.BadParameter("give the head that a build printed, or at least its first 16 digits")
    return value or ""


@click.command(epilog=example("verify //share/agents --head 9c41e07b52d3a8f6"))
@click.argument("site", type=PATH, default=DEFAULT_SITE)
@click.option("--head", metavar="HASH", callback=_head, help="A ledger head noted earlier, which must be in the chain.")
@store_options
@pass_run
def verify(run: Run, site: Path, head: str) -> None:
    """Check that a site is as it was built.

    Names changed, missing and added files, and a broken ledger. SITE is site_out by default.
    """
    verdict = verify_site(site, head)
    for fault in verdict.faults:
        click.echo(console.one_line(run.safe(fault)))
    if verdict.faults:
        run.error(f"{site} is not as it was built")
        return
    click.echo(f"OK: {console.plural(verdict.files, 'file')} as built. Ledger head: {verdict.last['hash']}")
    if noted := verdict.noted:
        builds = verdict.last["build"] - noted["build"]
        counts = ", ".join(f"{len(keys):,} {change}" for change, keys in verdict.since.items())
        since = f"{console.plural(builds, 'build')} since: {counts}" if builds else "no build since"
        click.echo(console.one_line(f"The noted head is from {noted['time']}; {since}."))
