"""A run imports only what it needs."""

import subprocess
import sys

import click

from tracefolio.cli import tracefolio

LIST_MODULES = (
    "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
    "from tracefolio.cli import main; main()"
)


def imported_by(*arguments):
    return set(
        subprocess.run([sys.executable, "-c", LIST_MODULES, *arguments], capture_output=True, text=True).stderr.split()
    )


def test_help_imports_no_command_and_no_reader():
    modules = imported_by("--help")

    assert "tracefolio.cli" in modules
    assert not modules & {"tracefolio.model", "tracefolio.sources", "tracefolio.cli.build"}


def test_readers_of_absent_stores_are_not_imported():
    modules = imported_by("list")

    assert "tracefolio.sources.registry" in modules
    assert not modules & {f"tracefolio.sources.{name}" for name in ("codex.threads", "opencode.v1", "pi.entries")}


def test_help_gives_each_command_the_first_line_of_its_own_help():
    context = click.Context(tracefolio, terminal_width=200)

    listed = [line.split(maxsplit=1) for line in tracefolio.get_help(context).splitlines()]

    for name in tracefolio.list_commands(context):
        assert [name, tracefolio.get_command(context, name).help.splitlines()[0]] in listed
