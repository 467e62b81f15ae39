"""The SESSION argument, which a shell can complete."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice

import click
from click.shell_completion import CompletionItem

from ..errors import TracefolioError
from ..render.terminal import local_time
from . import console
from .context import Run
from .options import F

_OFFERED = 50


def session_argument(name: str = "session") -> Callable[[F], F]:
    return click.argument(name, shell_complete=_sessions)


def _sessions(context: click.Context, _parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """The newest ids with that prefix, or else file names. A title would need the session to be read, which is slow."""
    run = context.ensure_object(Run)
    offers = [CompletionItem("latest", help="The newest session")] if "latest".startswith(typed) else []
    # Completion prints no errors. The command reports them when it runs.
    with suppress(TracefolioError, OSError, click.UsageError), context:
        inventory = run.open_inventory()
        for ref in islice((ref for ref in inventory.refs if ref.head.id.startswith(typed)), _OFFERED):
            about = f"{local_time(ref.head.started)[:16]} {ref.head.source} {ref.head.kind}"
            name = ref.head.id if typed else ref.safe_name  # someone who has begun to type an id knows it
            offers.append(CompletionItem(console.one_line(name), help=console.one_line(about)))
    return offers or [CompletionItem(typed, type="file")]
