"""`dump`: a whole session as text."""

from pathlib import Path

import click

from ..output import write_own
from ..render.terminal import DUMP_MARK, dump_text
from ..sharing.editing import apply_edits, senders_words
from ..sharing.edits import Edits
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import PATH, example, store_options
from .rounds_option import rounds_option
from .styled import plain, print_spans

_ROLES = ("user", "assistant", "system")


def _roles(_context: click.Context, _parameter: click.Parameter, value: str) -> list[str]:
    # PowerShell may pass user,assistant with a space in place of the comma.
    roles = value.lower().replace(",", " ").split()
    if not set(roles) <= set(_ROLES):
        raise click.BadParameter(f"choose from {', '.join(_ROLES)}, with commas between")
    return roles


@click.command(epilog=example("dump latest --rounds 3-5", "dump ses_4f2a --roles user,assistant --out session.txt"))
@session_argument()
@click.option(
    "--roles", default="", metavar="ROLE,...", callback=_roles, help="Of user, assistant and system. Default: all."
)
@rounds_option
@click.option("--out", type=PATH, metavar="FILE", help="Write to this file, in UTF-8.")
@store_options
@pass_run
def dump(run: Run, session: str, roles: list[str], rounds: str, out: Path | None) -> None:
    """Print a whole session as text.

    Injections, reasoning and tool calls are included.
    SESSION is an id, a unique prefix of one, "latest", or the path of a log.
    """
    edits = Edits(rounds=rounds)
    (read,) = apply_edits(run.load(session), edits, senders_words(edits), run.redaction).sessions
    if out is None:
        print_spans(dump_text(read, roles))
        return
    write_own(out, plain(dump_text(read, roles)).encode(), DUMP_MARK)
    console.say_masked(read.masked, 0)
    click.echo(console.one_line(str(out)))
