"""A shortcut for the Markdown that most replies keep to: paragraphs, with code spans and bold.

The parser takes ten times as long, and a test holds the two to the same result. None means that it is needed.
"""

import re
from typing import NamedTuple

_PARAGRAPHS = re.compile(r"(?:(?:[^\W\d_]|\*\*\w|`[^`])[^\n\r\0]*+(?<!\s)\n*+)++")
_PARAGRAPH_BREAK = re.compile("\n\n+")
_ODD_CODE = re.compile(r"^$|^ .* $|\n")
_BOLD = re.compile(r"(?<![^\s(])\*\*(?=[^\s*])([^*]++)(?<=\S)\*\*(?![^\s.,:;!?)])")
_OTHER_SYNTAX = re.compile(r"[*\\]|\]\(|~~|&#?\w+;|<[^\s<>:@]*+[:@]|_(?:(?<![^\W_]_)|(?![^\W_]))|\n(?:[ \t]|(?<= \n))")


class Fence(NamedTuple):
    code: str
    language: str


def simple_blocks(text: str) -> list[str | Fence] | None:
    text = text.strip("\n")
    if not _PARAGRAPHS.fullmatch(text):
        return None
    blocks: list[str | Fence] = []
    for paragraph in _PARAGRAPH_BREAK.split(text):
        if (html := simple_inline(paragraph)) is None:
            return None
        blocks.append(f"<p>{html}</p>\n")
    return blocks


def simple_inline(text: str) -> str | None:
    pieces = text.split("`")
    codes, words = pieces[1::2], "`".join(pieces[::2])  # in `words`, one backtick stands for each code span
    if len(pieces) % 2 == 0 or "``" in text or any(map(_ODD_CODE.search, codes)):
        return None
    if _OTHER_SYNTAX.search(_BOLD.sub(r"(\1)", words) if "**" in words else words):
        return None
    html = _BOLD.sub(r"<strong>\1</strong>", _escaped(words)) if "**" in words else _escaped(words)
    first, *rest = html.replace("\n", "<br>\n").split("`")
    return first + "".join([f"<code>{_escaped(code)}</code>{after}" for code, after in zip(codes, rest, strict=True)])


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
