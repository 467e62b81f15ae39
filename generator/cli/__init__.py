"""The command line: argument parsing and printing, nothing else."""

import errno
import gc
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from .. import __version__
from ..errors import TracefolioError, explain
from . import console
from .common_options import example, store_options

if TYPE_CHECKING:
    from .context import Run

# The first line of each command's help, so that listing the commands imports none of them.
_SUMMARIES = {
    "build": "Build or update a site.",
    "export": "Write one session as a page to attach, or as a ticket's text.",
    "review": "List what an export masks, and what it leaves that might be private.",
    "list": "List sessions, newest first.",
    "search": "Find the sessions and rounds that match a query.",
    "findings": "Show what went wrong, the most important first.",
    "stats": "Add up errors, tools, changed files, actions or costs.",
    "injections": "Show what the model was given that nobody typed.",
    "reasoning": "Show the model's reasoning, round by round.",
    "dump": "Print a whole session as text.",
    "events": "List a session's records in log order, with type, time and round.",
    "compare": "Find where two runs part.",
    "request": "Rebuild the model requests of a DeepSeek Harness session.",
    "sources": "Show the stores found and the places tried.",
    "verify": "Check that a site is as it was built.",
    "remove": "Take a session out of a site for good.",
}
# Each command is the function of the same name in the module of that name, unless this table says otherwise.
_MODULES = {name: name for name in _SUMMARIES} | {"list": "listing"}


class Commands(click.Group):
    """Imports a command's module only when that command is asked for, so that a run imports no other command."""

    _run: "Run | None" = None  # made once there is a command to run

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name)
        return getattr(import_module(f".{module}", __name__), module) if module else None

    def main(self, *arguments: Any, **settings: Any) -> Any:
        """Reports each expected failure as one line and an exit status, with no traceback."""
        self._run = None
        try:
            try:
                super().main(*arguments, **settings)
            except SystemExit as ending:
                sys.stdout.flush()
                sys.exit(ending.code or self._exit_status())
        except (TracefolioError, OSError, MemoryError) as error:
            _discard_output()
            if not _is_closed_pipe(error):
                self._current_run(click.Context(self)).error(explain(error))
        sys.exit(self._exit_status())

    def _current_run(self, ctx: click.Context) -> "Run":
        from .context import Run  # slow to import, and `--help` does not need it

        self._run = self._run or ctx.ensure_object(Run)
        return self._run

    def _exit_status(self) -> int:
        return int(bool(self._run and self._run.failed))

    def invoke(self, ctx: click.Context) -> Any:
        self._current_run(ctx)
        try:
            return super().invoke(ctx)
        except OSError as error:
            if not _is_closed_pipe(error):
                raise
            _discard_output()
            return None


def _is_closed_pipe(error: Exception) -> bool:
    # Windows reports a closed pipe as an invalid argument.
    on_windows = os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or on_windows


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would print a second error if that failed."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=example("build --open", "list", "export latest"),
)
@click.version_option(__version__, prog_name="tracefolio")
@store_options
def tracefolio() -> None:
    """Turn AI agents' session stores into pages to read, attach and keep.

    Reads OpenCode, DeepWorks, Amazon Quick Desktop, DeepSeek Harness, Claude Code, Codex, Gemini CLI, Copilot CLI, pi
    and others. The options below may also follow the command.
    """


def main() -> None:
    # Sessions are millions of objects without cycles; collecting at the usual pace would take a third of the time.
    gc.set_threshold(200_000, 50, 100)
    console.prepare_streams()
    try:
        tracefolio(prog_name="tracefolio")
    finally:
        gc.freeze()  # skips the last collection at exit, which would visit them all
