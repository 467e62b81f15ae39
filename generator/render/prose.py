"""A reply as HTML."""

from markupsafe import Markup

from .highlight import Highlighter

_LONGEST = 300_000
_MOST_BRACKETS = 3000  # each can cost the parser a scan of its paragraph
_CELLS_PER_CHARACTER = 4


def prose(text: str, highlighter: Highlighter) -> Markup | None:
    """None where the text is too large or too tangled to parse, and has to be shown as it is."""
    if len(text) > _LONGEST or text.count("[") > _MOST_BRACKETS or _cells(text) > _CELLS_PER_CHARACTER * len(text):
        return None
    from .markdown import markdown

    return markdown(text, highlighter)


def _cells(text: str) -> int:
    """The most table cells that a text could make: the parser fills every short row up to the heading's width."""
    lines = text.splitlines() if "|" in text else []
    return len(lines) * max([line.count("|") for line in lines], default=0)
