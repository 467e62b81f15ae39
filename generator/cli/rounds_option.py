"""The --rounds option of `export`, `review` and `dump`."""

import click

from ..errors import TracefolioError
from ..sharing.edits import parse_rounds


def _checked(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str:
    if value is not None:
        try:
            parse_rounds(value)
        except TracefolioError as error:
            raise click.BadParameter(str(error)) from None
    return value or ""


rounds_option = click.option("--rounds", metavar="3,21,85-88", callback=_checked, help="Only these, as an excerpt.")
