"""Where a value starts and ends, in the notations of shells, configuration files and source code."""

from typing import NamedTuple

from .matching import LazyRegex
from .words import reads_as_words

_QUOTED = LazyRegex(
    r'''(?:[bBrRuUfLNE@]|br|rb|u8)?(?:"""\s*+([^"\s]{1,20000}+)\s*+"""|\'\'\'\s*+([^'\s]{1,20000}+)\s*+\'\'\''''
    r"""|"((?:[^"\\\n]++|\\.){0,2000}+)"|'((?:[^'\\\n]++|\\[^'\n]|\\'(?=[^\n]*')|\\|''){0,2000}+)'|`([^`\n]{0,2000}+)`"""
    r"""|q\{([^}\n]+)\}(?=;)"""
    r"""|(?:“|‘|「)([^\n]{1,200}?)(?:”|’|」))"""
)
_LETTER = r"[\xc3-\xd1][\x80-\xbf]"
# An unquoted value ends at a space, a quote, an escaped line break or Chinese text.
_BARE = LazyRegex(
    rf"""(?:[^\x00-\x20"'`\\\x7f-\xff<&]++|{_LETTER}|\\(?![nrt"'\\u\s])"""
    r"|&(?!(?:quot|amp|[lg]t|apos|\#\d+);|&\s)|<(?!/[a-z]|br\b|span|code))++"
)
_WHOLE_WORD = LazyRegex(rf"(?:(?<==)[\xe4-\xe9][\x80-\xff]*+)?(?:[!-~]++|{_LETTER})++(?=[ \t]*(?:\r?\n|\Z)|[ \t]+[#;])")
_BARE_REST = LazyRegex(r"[\w+/=.%~-]*+")
_LONGEST_BARE = 300
# A generated password may hold ";x=" too, so the next field must have a name that people write.
_NEXT_FIELD = LazyRegex(
    r"(?:[;&,|]|\\r|\\n)(?:[A-Za-z][a-z]{2,}(?:[ ._-][a-z]+|[ ._-]?[A-Z][a-z]+| ID)*"
    r"|[A-Z]{2,}(?:_[A-Z]+)+|[A-Z]{4,}|db|id|to|UID)=|\\n\Z"
)
_USUAL_FIELD = LazyRegex(
    r"(?i:user|host|port|data|server|uid|encrypt|time|client|grant|scope|trust|initial)|\\n(?:[A-Z_]{5}|\Z)"
)
_NEXT_PARAMETER = LazyRegex(r"[&#]")
_CLOSERS = {ord(")"): b"(", ord("]"): b"[", ord("}"): b"{", ord(">"): b"<"}


class ValueSpan(NamedTuple):
    start: int
    end: int
    after: int  # past the closing quote, if there is one

    @property
    def quoted(self) -> bool:
        return self.after > self.end


def value_at(data: bytes, position: int, *, in_url: bool = False, own_line: bool = False) -> ValueSpan | None:
    """`own_line` is for a line such as PASSWORD=a"b, where a quote or backslash inside the value is part of it."""
    quoted = _QUOTED.match(data, position, position + 20_010)
    word = _WHOLE_WORD.match(data, position) if own_line else None
    rest = data[quoted.end() : word.end()].strip(b",;)]}\\") if quoted and word else b""
    if quoted and (not rest or (rest[:1] in b".+%," and reads_as_words(rest, 0.6))):
        return ValueSpan(*quoted.span(quoted.lastindex or 0), quoted.end())
    # Output that was cut short leaves a quote open.
    opened = not quoted and data[position : position + 1] in (b'"', b"'")
    position += opened
    if not (bare := word or _BARE.match(data, position, position + _LONGEST_BARE)):
        return None
    end = bare.end() - (opened and data[bare.end() - 1] == data[position - 1])
    stop = (_NEXT_PARAMETER if in_url else _NEXT_FIELD).search(data, position, end + 30)
    if stop and stop.start() < end and (in_url or not own_line or _USUAL_FIELD.search(stop[0])):
        end = stop.start()
    for _ in range(2 if word else 3):
        end -= end > position and _is_punctuation(data, position, end)
    return ValueSpan(position, end, end) if end > position else None


def whole_end(data: bytes, value: ValueSpan) -> int:
    """The real end of a value. `value_at` stops early in a long unquoted one, once it has enough to judge."""
    rest = _BARE_REST.match(data, value.end) if not value.quoted and value.end - value.start > 290 else None
    return rest.end() if rest else value.end


def _is_punctuation(data: bytes, start: int, end: int) -> bool:
    last = data[end - 1]
    if last in _CLOSERS:
        return data.count(_CLOSERS[last], start, end) < data.count(last, start, end)
    return last in b",;:" or (last == ord(".") and data[end - 2] != ord("."))
