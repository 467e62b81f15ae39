"""`export`: one session, to attach."""

import sys
from collections import Counter
from pathlib import Path

import click

from ..model import Session
from ..parallel import meanwhile
from ..sharing.export import ExportFiles, write_export
from ..sharing.review import count_left
from ..sharing.sizes import size_advice
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .export_options import ExportRequest, export_options, load_edited
from .options import example, open_option, store_options

_MESSAGE_COST = 1000  # of looking for what is left, in bytes of log that take as long to build
_EXAMPLES = (
    "export latest --open",
    "export ses_4f2a --rounds 3,21,85-88 --drop r21-4 --format zip",
    "export latest --format md --out - | gh issue create --title Crash --body-file -",
)


@click.command(epilog=example(*_EXAMPLES))
@session_argument()
@export_options
@open_option
@store_options
@pass_run
def export(run: Run, session: str, request: ExportRequest, open_it: bool) -> None:
    """Write one session as a page to attach, or as a ticket's text.

    The page has the subagents inside, and a sidecar beside it. SESSION is an id, a unique prefix of one, "latest", or
    the path of a log. A PLACE is an anchor of the page: a round (round-7), a message (r7-3) or a part (r7-3-2).
    """
    edits, form = request.edits, request.edits.format or "html"
    to_stdout = request.out == Path("-")
    if to_stdout and form != "md":
        raise click.UsageError("--out - needs --format md")
    if open_it and form != "html":
        raise click.UsageError("--open shows the page, so it needs --format html")
    edited = load_edited(run, session, request)
    sessions = edited.sessions
    files = ExportFiles(sessions, edited.theme)
    console.say_masked(sum((Counter(each.masked) for each in sessions), Counter()), 0)
    cost = _MESSAGE_COST * sum(len(each.messages) for each in sessions)
    with meanwhile(lambda: count_left(sessions, edited.dropped), cost) as counted:
        if to_stdout:
            # A tracker takes UTF-8, whatever the console's code page is.
            sys.stdout.buffer.write(files.content(next(files.stems()), ".md"))
        else:
            run.guard_output(is_default=request.out is None)
            done = write_export(files, request.folder, form, bool(edits.mask or edits.drop or edits.no_images))
            for warning in done.warnings:
                run.warn(warning)
            _say_exported(sessions, done.paths)
            if open_it:
                console.open_in_browser(done.paths[0])
        left = counted()
    if left:
        kinds = ", ".join(f"{count} {kind}" for kind, count in left.items())
        console.say(f"Left to check: {console.plural(left.total(), 'item')} ({kinds}). `tracefolio review` lists them.")
    else:
        console.say("Left to check: 0 items. `tracefolio review` lists what was masked.")


def _say_exported(sessions: list[Session], paths: list[Path]) -> None:
    subagents = f" and {console.plural(len(sessions) - 1, 'subagent')}" if sessions[1:] else ""
    console.say(f"Exported {console.plural(len(sessions[0].messages), 'message')}{subagents} of {sessions[0].id}:")
    for path in paths:
        click.echo(console.one_line(str(path)))
    largest = max(paths, key=lambda path: path.stat().st_size)
    for line in size_advice(sessions, largest.name, largest.stat().st_size):
        console.say(line)
