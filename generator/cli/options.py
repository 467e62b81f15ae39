"""Options that several commands share."""

import re
import time
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..analysis.prices import read_prices
from ..errors import TracefolioError
from ..intake.selection import Filters
from ..locales import zone_named
from ..render.theme_files import LANGUAGES
from ..sources.registry import SOURCES
from .common_options import PATH as PATH
from .common_options import F as F
from .common_options import example as example
from .common_options import stacked
from .common_options import store_options as store_options

DEFAULT_SITE = Path("site_out")
_SECONDS = {"h": 3600, "d": 86400, "w": 604800}


def _moment(_context: click.Context, parameter: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    if ago := re.fullmatch("([0-9]{1,6})([hdw])", value):
        return int((time.time() - int(ago[1]) * _SECONDS[ago[2]]) * 1000)
    whole_day = parameter.name == "until" and len(value) <= len("2026-09-16")
    try:
        return int(datetime.fromisoformat(f"{value}T23:59:59.999" if whole_day else value).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("use a date (2026-09-16), a time (2026-09-16T14:30) or an age (12h, 7d, 2w)") from None


def _sources(_context: click.Context, _parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    if not SOURCES.keys() >= set(names):
        raise click.BadParameter(f"choose from {', '.join(SOURCES)}")
    return names


def filter_options(limit: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives the command one `filters` argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_filters(*arguments: Any, **options: Any) -> None:
            names = ("directory", "sources", "since", "until", "grep", "sessions", "limit", "by_activity")
            command(*arguments, filters=Filters(*[options.pop(name) for name in names]), **options)

        return stacked(
            click.option(
                "--dir", "directory", default="", metavar="TEXT", help="The session's folder holds this text."
            ),
            click.option(
                "--source", "sources", multiple=True, metavar="NAME", callback=_sources, help="From this agent."
            ),
            click.option("--since", metavar="WHEN", callback=_moment, help="Started then or later: 2026-09-16, 7d."),
            click.option("--until", metavar="WHEN", callback=_moment, help="Started then or earlier."),
            click.option(
                "--active", "by_activity", is_flag=True, help="--since and --until go by any activity, not the start."
            ),
            click.option("--grep", default="", metavar="TEXT", help="The session holds this text, in any case."),
            click.option("--session", "sessions", multiple=True, metavar="ID", help="This session and its subagents."),
            click.option(
                "--limit",
                type=click.IntRange(0),
                default=limit,
                metavar="N",
                help=f"The newest N sessions; 0 is all. Default: {limit}.",
            ),
        )(with_filters)

    return decorate


def _zone(_context: click.Context, _parameter: click.Parameter, name: str | None) -> str | None:
    if name:
        try:
            zone_named(name)
        except TracefolioError as error:
            raise click.BadParameter(str(error)) from None
    return name


def theme_option(command: F) -> F:
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    return click.option("--theme", type=folder, metavar="DIR", help="Override the theme, file by file.")(command)


def page_options(command: F) -> F:
    """Gives the command `language`, `zone` and `theme`."""
    languages = click.Choice(LANGUAGES)
    return stacked(
        click.option("--lang", "language", type=languages, help="The labels' language. Default: from the locale."),
        zone_option,
        theme_option,
    )(command)


def documents_option(command: F) -> F:
    text = "Include attachments that cannot be redacted, such as PDFs."
    return click.option("--documents/--no-documents", default=None, help=text)(command)


def json_option(command: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")(command)


def csv_option(command: F) -> F:
    return click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")(command)


def prices_option(command: F) -> F:
    """Gives the command `prices`, which is None if the option is not given."""

    def read(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> object:
        return read_prices(path) if path else None

    text = "Prices of your own models, in TOML, for cost estimates."
    return click.option("--prices", type=PATH, metavar="FILE", callback=read, help=text)(command)


def zone_option(command: F) -> F:
    text = "Such as Asia/Shanghai. Default: local."
    return click.option("--tz", "zone", metavar="ZONE", callback=_zone, help=text)(command)


def open_option(command: F) -> F:
    return click.option("--open", "open_it", is_flag=True, help="Open the result in a browser.")(command)
