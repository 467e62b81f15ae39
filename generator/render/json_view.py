"""JSON as it was recorded, laid out by markup alone, so that its text can be searched for and copied."""

import re

from markupsafe import Markup

from ..analysis.shown import JSON_STRING, unescaped
from .spans import as_html, escaped

_LONGEST_ON_ONE_LINE = 100
_DEEPEST_INDENT = 12
_STRING = rf"(?P<string>{JSON_STRING.pattern})(?P<key>\s*:)?"
_STRINGS = re.compile(_STRING)
# A short or stringless list or object stays on one line.
_FLAT = r'(?P<flat>[\[{](?:[^\[\]{}"]*+|(?:[^\[\]{}"]|"[^"\\]{0,60}+"){0,16}+)[\]}])'
_TOKENS = re.compile(rf"{_STRING}|{_FLAT}|(?P<open>[\[{{])|(?P<close>[\]}}])|, ?")


def json_html(source: str) -> Markup:
    """`source` is valid JSON. The text of the result is `json_text(source)`."""
    if "\n" in source.rstrip() or (len(source) <= _LONGEST_ON_ONE_LINE and "\\n" not in source):
        return as_html(_STRINGS.sub(_string, source))
    depth = 0

    def token(found: re.Match[str]) -> str:
        nonlocal depth
        if found["string"]:
            return _string(found)
        if found["flat"]:
            return _STRINGS.sub(_string, found[0])
        if found["open"]:
            depth += 1
            return f"{found[0]}<span class=in>" if 1 < depth <= _DEEPEST_INDENT else found[0]
        if found["close"]:
            depth -= 1
            return f"</span>{found[0]}" if 0 < depth < _DEEPEST_INDENT else found[0]
        return f"{found[0]}<br>"

    return as_html(_TOKENS.sub(token, source))


def _string(found: re.Match[str]) -> str:
    text = escaped(unescaped(found["string"]))
    return f"<i>{text}{found['key']}</i>" if found["key"] else f"<b>{text}</b>"
