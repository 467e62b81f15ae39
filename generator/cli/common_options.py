"""The options of the program and of every command. This module imports little, so that `--help` is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def stacked(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _remember(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    """Saves a store option on the `Run`, since it may be given before or after the command."""
    if not value or (context.resilient_parsing and parameter.name == "rule_file" and not value.is_file()):
        return
    from .context import Run

    context.ensure_object(Run).set_option(str(parameter.name), value)


def _store_option(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, expose_value=False, callback=_remember, **settings)


def store_options(command: F) -> F:
    return stacked(
        _store_option(
            "--db",
            "--from",
            "paths",
            type=PATH,
            multiple=True,
            help="A database, log, export, sidecar, site, or folder of them. Default: every store in its usual place.",
        ),
        _store_option("--env", type=click.Choice(["prod", "dev", "test"]), help="That DeepWorks store alone."),
        _store_option("--demo", is_flag=True, help="The packaged demo stores."),
        _store_option(
            "--redact",
            "level",
            type=click.Choice(["all", "secrets", "none"]),
            help="What to mask. Default: all, which is secrets and personal data.",
        ),
        _store_option(
            "--redact-rules", "rule_file", type=PATH, metavar="FILE", help="Your own words and patterns, in TOML."
        ),
        _store_option(
            "--secrets-from",
            "secrets",
            type=PATH,
            multiple=True,
            metavar="FILE",
            help="Also mask the values of this .env file, or its lines.",
        ),
    )(command)


def example(*lines: str) -> str:
    """An epilog that click leaves unwrapped."""
    return f"\b\nExample{'s' if len(lines) > 1 else ''}:\n" + "\n".join(f"  tracefolio {line}" for line in lines)
