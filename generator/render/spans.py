"""Coloured text. Terminal output, diffs, code and outlines all come down to runs of one style."""

from collections.abc import Callable, Iterable
from functools import partial

from markupsafe import Markup

StyledText = tuple[str, str]  # CSS classes, which never come from a store, and text


# Markup's own constructor is written in Python, and takes three times as long.
as_html: Callable[[str], Markup] = partial(str.__new__, Markup)


def escaped(text: str) -> str:
    """For element content only. Much quicker than markupsafe on the many short runs of a page."""
    return text.replace("&", "&amp;").replace("<", "&lt;")


def spans(runs: Iterable[StyledText]) -> Markup:
    html, current = [], ""
    for style, text in runs:
        if text and style != current:
            html.append(("</span>" if current else "") + (f'<span class="{style}">' if style else ""))
            current = style
        html.append(escaped(text))
    return as_html("".join(html) + "</span>" * bool(current))
