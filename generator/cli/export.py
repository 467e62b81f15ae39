"""`export`: one session, to attach."""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import PATH, documents_option, example, open_option, page_options, store_options

if TYPE_CHECKING:
    pass


def _round_range(_context: click.Context, _parameter: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if found := re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", value):
        first, last = int(found[1]), int(found[2] or found[1])
        if 1 <= first <= last:
            return first, last
    raise click.BadParameter("use one round, such as 3, or a rising range, such as 3-5")


@click.command(epilog=example("export latest --open", "export ses_4f2a --rounds 3-5 --out ticket"))
@session_argument()
@click.option("--out", type=PATH, metavar="DIR", help="Where to write. Default: tmp.")
@click.option("--rounds", metavar="3-5", callback=_round_range, help="Only these rounds, marked as an excerpt.")
@open_option
@page_options
@documents_option
@store_options
@pass_run
def export(
    run: Run,
    session: str,
    out: Path | None,
    rounds: tuple[int, int] | None,
    open_it: bool,
    documents: bool | None,
    language: str | None,
    zone: str | None,
    theme: Path | None,
) -> None:
    """Write one session as a page to attach.

    The page has the subagents inside, and a sidecar beside it. SESSION is an id, a unique prefix of one, "latest", or
    the path of a log.
    """
    from ..site.export import export_session
    from ..site.settings import Overrides, resolve

    settings = resolve(Overrides(run.level, run.rules, documents, language, zone, theme))
    run.guard_output(is_default=out is None)
    done = export_session(run.load(session, subagents=True), out or Path("tmp"), settings, rounds)
    sessions = [done.session, *done.subagents]
    for warning in done.warnings:
        run.warn(warning)
    console.say_masked(
        sum((Counter(each.masked) for each in sessions), Counter()), sum(s.uninspected for s in sessions)
    )
    subagents = f" and {console.plural(len(done.subagents), 'subagent')}" if done.subagents else ""
    console.say(f"Exported {console.plural(len(done.session.messages), 'message')}{subagents} of {done.session.id}:")
    for path in (done.page, done.sidecar):
        click.echo(console.one_line(str(path)))
    if open_it:
        console.open_in_browser(done.page)
