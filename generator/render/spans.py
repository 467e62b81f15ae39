"""Coloured text. Terminal output, diffs, code and outlines all come down to runs of one style."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby
from operator import itemgetter

from markupsafe import Markup

StyledText = tuple[str, str]  # CSS classes, which never come from a store, and text


# Markup's own constructor is written in Python, and takes three times as long.
as_html: Callable[[str], Markup] = partial(str.__new__, Markup)


def escaped(text: str) -> str:
    """For element content only. Much quicker than markupsafe on the many short runs of a page."""
    return text.replace("&", "&amp;").replace("<", "&lt;")


def spans(runs: Iterable[StyledText]) -> Markup:
    html = []
    for style, group in groupby(runs, itemgetter(0)):
        text = escaped("".join([run[1] for run in group]))
        html.append(f'<span class="{style}">{text}</span>' if style and text else text)
    return as_html("".join(html))
