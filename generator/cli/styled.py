"""Printing text in styles: colours on a terminal, and nothing but the text elsewhere."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from ..render.terminal import Span
from . import console

_STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True},
    "quiet": {"dim": True},
    "user": {"fg": "cyan", "bold": True},
    "assistant": {"fg": "bright_blue", "bold": True},
    "injection": {"fg": "yellow"},
    "reasoning": {"fg": "magenta"},
    "tool": {"fg": "green"},
    "failure": {"fg": "red"},
    "hit": {"fg": "black", "bg": "yellow"},
    "a": {"fg": "bright_magenta", "bold": True},
    "b": {"fg": "bright_cyan", "bold": True},
}


def plain(spans: Iterable[Span]) -> str:
    return console.printable("".join(span.text for span in spans))


def print_spans(spans: Iterable[Span]) -> None:
    if not console.in_colour():
        sys.stdout.write(plain(spans))
        return
    texts = ((console.printable(span.text), span.style) for span in spans)
    click.echo("".join(click.style(text, **_STYLES[style]) if style else text for text, style in texts), nl=False)
