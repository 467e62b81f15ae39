"""Writes commands.md from the program's own help. Run by `make docs`; a test checks that it is current."""

from pathlib import Path

import click

from tracefolio.cli import tracefolio

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
# Commands

Generated from `--help` by `make docs`. Data goes to standard output; progress and warnings go to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done. A damaged log that could still be read is a warning. |
| 1 | Something asked for was not found or not readable (all else is still written), or `verify` failed. |
| 2 | Wrong usage. |
| 3 | `build --fail-on-rewrite` found a session that was rewritten or has left its store. |

The options listed under `tracefolio` work with every command, before or after its name.
"""


def help_of(command: click.Command, context: click.Context) -> str:
    shared = {parameter.name for parameter in tracefolio.params} if context.parent else set()
    own = [parameter for parameter in command.params if parameter.name not in shared]
    original, command.params = command.params, own
    try:
        return f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    finally:
        command.params = original


def reference() -> str:
    root = click.Context(tracefolio, info_name="tracefolio", terminal_width=110)
    named = {name: tracefolio.get_command(root, name) for name in tracefolio.list_commands(root)}
    commands = [help_of(command, click.Context(command, root, name)) for name, command in named.items()]
    return INTRODUCTION + help_of(tracefolio, root) + "".join(commands)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
