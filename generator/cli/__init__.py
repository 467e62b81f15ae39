"""The command line: argument parsing and printing, nothing else."""

import errno
import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from .. import __version__
from ..errors import TracefolioError, explain
from . import console
from .context import Run
from .options import example, store_options

# Each command is the function of the same name in the module of that name, unless this table says otherwise.
_COMMANDS = (
    *("build", "export", "review", "list", "search", "findings", "stats"),
    *("injections", "reasoning", "dump", "events", "compare", "request", "sources", "verify", "remove"),
)
_MODULES = {name: name for name in _COMMANDS} | {"list": "listing"}


class Commands(click.Group):
    """Imports a command's module only when that command is asked for, so that none pays for the others."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name)
        return getattr(import_module(f".{module}", __name__), module) if module else None

    def main(self, *arguments: Any, **settings: Any) -> Any:
        """Every failure that a user can meet ends as one line and an exit status."""
        run = Run()
        try:
            try:
                super().main(*arguments, obj=run, **settings)
            except SystemExit as ending:
                sys.stdout.flush()
                sys.exit(ending.code or int(run.failed))
        except (TracefolioError, OSError, MemoryError) as error:
            _discard_output()
            if not _is_closed_pipe(error):
                run.error(explain(error))
        sys.exit(int(run.failed))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OSError as error:
            if not _is_closed_pipe(error):
                raise
            _discard_output()
            return None


def _is_closed_pipe(error: Exception) -> bool:
    # Windows reports one as an invalid argument.
    on_windows = os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or on_windows


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would complain again."""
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
        gc.freeze()  # nor is there any need to sort through them on the way out
