"""A shortcut for the Markdown that most replies keep to: paragraphs, headings, lists and fences, with code and bold.

The parser takes five times as long, and a test holds the two to the same result.
"""

import re
from typing import NamedTuple

_DEEPEST = 4  # lists
_WORDS = re.compile(r"""(?:[^\W\d_]|\*\*[^\s*]|`[^`]|[^\0-\xa0\s]|["'(\[]|[0-9]++(?![.)])).*""")
_ITEM = re.compile(r"(?:([-*])|([0-9]{1,4})\.) (?=\S)")
_HEADING = re.compile(r"(#{1,6}) (\S(?:.*[^\s#])?)(?<!#)")
_FENCE = re.compile(r"```([\w+#-]*)")
_ODD_CODE = re.compile(r"^$|^ .* $|\n")
_BOLD = re.compile(r"\*\*(?<![^\s(]\*\*)(?=[^\s*])([^*]++)(?<=\S)\*\*(?![^\s.,:;!?)])")
# Each choice begins with a fixed character, which makes the search several times faster.
_OTHER_SYNTAX = re.compile(r"\*|\\|\]\(|~~|&#?\w+;|<[^\s<>:@]*+[:@]|_(?:(?<![^\W_]_)|(?![^\W_]))|\n(?:[ \t]|(?<= \n))")


class Fence(NamedTuple):
    code: str
    language: str


class _Paragraph(NamedTuple):
    html: str


class _NotSimple(Exception):
    pass


def simple_blocks(text: str) -> list[str | Fence] | None:
    """None where the parser is needed."""
    if "\r" in text or "\0" in text:
        return None
    try:
        blocks, _ = _blocks(text.split("\n"), 0)
    except _NotSimple:
        return None
    return _printed(blocks, tight=False)


def heading_tag(level: int) -> str:
    """Below the page's title and the round's."""
    return f"h{min(level + 2, 6)}"


def _blocks(lines: list[str], depth: int) -> tuple[list[str | Fence | _Paragraph], bool]:
    """The blocks, and whether a blank line stands between two of them."""
    blocks: list[str | Fence | _Paragraph] = []
    at, spaced = 0, False
    while at < len(lines):
        line, end = lines[at], at + 1
        if not line:
            spaced = True
        elif _WORDS.fullmatch(line):
            while end < len(lines) and _WORDS.fullmatch(lines[end]):
                end += 1
            # Only these can end a paragraph with no blank line.
            _require(end == len(lines) or lines[end][:3] in ("", "1. ", "```") or lines[end][:2] in ("- ", "* ", "##"))
            blocks.append(_Paragraph(_inline("\n".join([each.rstrip(" ") for each in lines[at:end]]))))
        elif _ITEM.match(line) and depth < _DEEPEST:
            end = _add_list(lines, at, depth, blocks)
        elif found := _HEADING.fullmatch(line):
            tag = heading_tag(len(found[1]))
            blocks.append(f"<{tag}>{_inline(found[2])}</{tag}>\n")
        elif found := _FENCE.fullmatch(line):
            end = next((n for n in range(end, len(lines)) if "```" in lines[n]), at) + 1
            _require(end > at + 1 and lines[end - 1] == "```")
            blocks.append(Fence("".join([f"{each}\n" for each in lines[at + 1 : end - 1]]), found[1]))
        else:
            _require(line == "---")
            blocks.append("<hr>\n")
        at = end
    return blocks, spaced


def _add_list(lines: list[str], at: int, depth: int, blocks: list[str | Fence | _Paragraph]) -> int:
    """Returns the number of the line after the list."""
    items, tight, end = [], True, at
    first = item = _ITEM.match(lines[at])
    while first and item and item[1] == first[1]:
        tight &= at == end
        indent, start = " " * item.end(), at
        end = at = at + 1
        while at < len(lines) and (not lines[at] or lines[at].startswith(indent)):
            at += 1
            end = at if lines[at - 1].strip(" ") else end
        inner, spaced = _blocks([line[len(indent) :] for line in lines[start:end]], depth + 1)
        _require(isinstance(inner[0], _Paragraph))
        items.append(inner)
        tight &= not spaced
        item = _ITEM.match(lines[at]) if at < len(lines) else None
    _require(at > end or at == len(lines) or item)  # else the next line may continue the last item
    number = int(first[2]) if first and first[2] else None
    tag = "ul" if number is None else "ol"
    blocks.append(f"<{tag}>\n" if number in (None, 1) else f'<ol start="{number}">\n')
    for inner in items:
        blocks += ["<li>" if tight else "<li>\n", *_printed(inner, tight), "</li>\n"]
    blocks.append(f"</{tag}>\n")
    return end


def _printed(blocks: list[str | Fence | _Paragraph], tight: bool) -> list[str | Fence]:
    """In a tight list a paragraph has no tags."""
    printed: list[str | Fence] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, _Paragraph):
            block = block.html + "\n" * isinstance(following, str) if tight else f"<p>{block.html}</p>\n"
        printed.append(block)
    return printed


def _inline(text: str) -> str:
    _require(not text[-1].isspace())
    html = simple_inline(text)
    if html is None:
        from .markdown import inline_html  # slow to import, and many pages do without it

        return inline_html(text)
    return html


def _require(condition: object) -> None:
    if not condition:
        raise _NotSimple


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
