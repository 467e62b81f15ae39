"""Putting any text into GitHub-flavoured Markdown so that it stays text.

GitHub links @names, #numbers and commit ids after it has rendered the Markdown, so a backslash does not stop it.
Only code is exempt.
"""

import html
import re

from ..analysis.shown import without_escapes

# Control characters but for tab and line feed, the marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's parser counts the backticks of a delimiter only up to a limit, so a longer run could close any fence.
_LONG_RUN = re.compile("`{17,}")
_ASCII_WORD = re.compile("[!-~]+")
_HARMLESS_WORD = re.compile(
    r"""(?!.*(?:[0-9a-f]{7}|www))[("']?(?:[a-z0-9]+(?:['./-][a-z]+)*|[0-9]+(?:\.[0-9]+)*)[.,;!?)"']*:?|[.,;:?]+""",
    re.IGNORECASE,
)


def printable(text: str) -> str:
    text = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return _LONG_RUN.sub("`" * 16 + "…", _UNPRINTABLE.sub("\ufffd", text))


def _delimiter(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def fenced(text: str) -> str:
    text = printable(text).strip("\n")
    fence = _delimiter(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def code_span(text: str) -> str:
    text = " ".join(printable(text).split())
    ticks, space = _delimiter(text, 1), " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}" if text else ""


def code_element(text: str) -> str:
    """For a line of HTML, where Markdown is not read."""
    return f"<code>{html.escape(' '.join(printable(text).split()), quote=False)}</code>"


def inline_prose(text: str) -> str:
    """For the rest of a line. Plain words stay as they are, and anything else becomes code."""

    def word(found: re.Match[str]) -> str:
        return found[0] if _HARMLESS_WORD.fullmatch(found[0]) else code_span(found[0])

    return "<br>".join(_ASCII_WORD.sub(word, line.strip()) for line in printable(text).split("\n") if line.strip())
