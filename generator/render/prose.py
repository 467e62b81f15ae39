"""A reply as HTML, and as the text that the HTML shows."""

import html
import re
from functools import lru_cache

from markupsafe import Markup

from .highlight import Highlighter, code_block
from .simple_markdown import Fence, simple_blocks
from .spans import as_html

_LONGEST = 300_000
_MOST_BRACKETS = 3000  # each can cost the parser a scan of its paragraph
_CELLS_PER_CHARACTER = 4
_TAG = re.compile("<[^>]*>")


def prose(text: str, highlighter: Highlighter) -> Markup | None:
    """None where the text is too large or too tangled to parse, and has to be shown as it is."""
    if (pieces := _parsed(text)) is None:
        return None
    return as_html("".join([code_block(*each, highlighter) if isinstance(each, Fence) else each for each in pieces]))


def reply_text(text: str) -> str:
    if (pieces := _parsed(text)) is None:
        return text
    return "".join([each.code if isinstance(each, Fence) else html.unescape(_TAG.sub("", each)) for each in pieces])


@lru_cache(maxsize=8192)  # the site's search reads the replies of a page that was just made
def _parsed(text: str) -> list[str | Fence] | None:
    if len(text) > _LONGEST or text.count("[") > _MOST_BRACKETS or _cells(text) > _CELLS_PER_CHARACTER * len(text):
        return None
    return simple_blocks(text) or _fully_parsed(text)


def _fully_parsed(text: str) -> list[str | Fence] | None:
    from .markdown import markdown  # slow to import, and many pages do without it

    return markdown(text)


def _cells(text: str) -> int:
    """The most table cells that a text could make: the parser fills every short row up to the heading's width."""
    lines = text.splitlines() if "|" in text else []
    return len(lines) * max([line.count("|") for line in lines], default=0)
