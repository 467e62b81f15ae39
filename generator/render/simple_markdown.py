"""The few forms of Markdown that most replies keep to, without the parser, which takes ten times as long.

Whatever is in the least doubt is left to the parser. A property test holds the two to the same result.
"""

import re

from .highlight import Highlighter, code_block
from .spans import escaped

# Each block ends at a blank line, and the next must start at the margin, so that none can reach into another.
_BLOCK = re.compile(
    r"(?:```(?P<language>[\w+#-]*)\n(?P<code>(?:(?![ \t]*```).*\n)*+)```"
    r"|(?P<level>#{1,4}) (?P<heading>[^\s#][^#\n]*)"
    r"|(?P<items>- LINE(?:\n- LINE)*+)(?!\n+-)"
    r"|(?P<lines>LINE(?:\nLINE)*+))(?:\n\n+|\Z)".replace("LINE", r"(?![\s#>+=~|:-]|\d+[.)]).++")
)
_SPAN = re.compile(r"(?<![`*])`([^`\s](?:[^`\n]*[^`\s])?)`(?![`*])|(?<![`*])\*\*([^\W_](?:[\w ]*[^\W_])?)\*\*(?![`*])")
_OTHER_MARKUP = re.compile(r"[*`\\]|\]\(|~~|&#?\w+;|<[^\s<]+[:@]|_(?<![^\W_]_)")


def simple_markdown(text: str, highlighter: Highlighter) -> str | None:
    if "\r" in text:
        return None
    text, position = text.strip("\n"), 0
    blocks: list[str | re.Match[str]] = []
    while position < len(text):
        if not (block := _BLOCK.match(text, position)):
            return None
        position = block.end()
        if block["code"] is not None:
            blocks.append(block)  # coloured last, so that giving up spends none of the budget
        elif (html := _inline(block["lines"] or block["items"] or block["heading"])) is None:
            return None
        elif block["lines"]:
            blocks.append("<p>" + html.replace("\n", "<br>\n") + "</p>")
        elif block["items"]:
            blocks.append("<ul><li>" + html[2:].replace("\n- ", "</li>\n<li>") + "</li></ul>")
        else:
            level = len(block["level"]) + 2
            blocks.append(f"<h{level}>{html}</h{level}>")
    return "\n".join(
        [each if isinstance(each, str) else code_block(each["code"], each["language"], highlighter) for each in blocks]
    )


def _inline(text: str) -> str | None:
    pieces = _SPAN.split(text) if "`" in text or "*" in text else [text]
    if _OTHER_MARKUP.search("\0".join(pieces[::3])):
        return None
    html = [escaped(pieces[0])]
    for position in range(1, len(pieces), 3):
        code, bold, plain = pieces[position : position + 3]
        if "<" in pieces[position - 1] or (bold and " _" in bold):  # perhaps an autolink around it, or emphasis in it
            return None
        html.append((f"<code>{escaped(code)}</code>" if code else f"<strong>{bold}</strong>") + escaped(plain))
    return "".join(html)
