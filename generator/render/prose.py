"""A reply as HTML. Text with no Markdown in it never meets the parser."""

import re

from markupsafe import Markup

from .highlight import Highlighter
from .spans import escaped

_LONGEST = 300_000
_MOST_BRACKETS = 3000  # each can cost the parser a scan of its paragraph
_CELLS_PER_CHARACTER = 4
_INLINE_MARKUP = re.compile(r"[*`\\|\r]|\]\(|~~|&#?\w+;|<[^\s<]+[:@]|_(?<![^\W_]_)")
_BLOCK_MARKUP = re.compile(r"\n(?:[ \t#>+=~-]|\d+[.)])")
_PARAGRAPH_BREAK = re.compile(r"\n\n+")


def prose(text: str, highlighter: Highlighter) -> Markup | None:
    """None where the text is too large or too tangled to parse, and has to be shown as it is."""
    if len(text) > _LONGEST or text.count("[") > _MOST_BRACKETS or _cells(text) > _CELLS_PER_CHARACTER * len(text):
        return None
    if _BLOCK_MARKUP.search(f"\n{text}") or _INLINE_MARKUP.search(text):
        from .markdown import markdown

        return markdown(text, highlighter)
    paragraphs = _PARAGRAPH_BREAK.sub("</p><p>", escaped(text.strip())).replace("\n", "<br>\n")
    return Markup(f"<p>{paragraphs}</p>")


def _cells(text: str) -> int:
    """The most table cells that a text could make: the parser fills every short row up to the heading's width."""
    lines = text.splitlines() if "|" in text else []
    return len(lines) * max([line.count("|") for line in lines], default=0)
