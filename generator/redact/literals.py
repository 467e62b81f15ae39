"""Where a value starts and ends, in the notations of shells, configuration files and source code."""

from typing import NamedTuple

from .matching import Near

_QUOTED = Near(
    r'''(?:[bBrRuUfLNE@]|br|rb|u8)?(?:"""\s*+([^"\s]{1,20000}+)\s*+"""|\'\'\'\s*+([^'\s]{1,20000}+)\s*+\'\'\''''
    r"""|"((?:[^"\\\n]++|\\.){0,2000}+)"|'((?:[^'\\\n]++|\\.|''(?=\w)){0,2000}+)'|`([^`\n]{0,2000}+)`"""
    r"""|(?:“|‘|「)([^\n]{1,200}?)(?:”|’|」))"""
)
# Runs to a space, a quote, an escaped line break or Chinese text.
_BARE_CHARACTER = (
    r"""(?:[^\x00-\x20"'`\\\x7f-\xff<&]|\\(?![nrt"'\\u\s])|&(?![a-z]{2,5};|\#\w{2,5};|&)|<(?!/|br|span|code))"""
)
_BARE = Near(rf"{_BARE_CHARACTER}{{1,300}}+")
_BARE_REST = Near(r"[\w+/=.%~-]*+")
_NEXT_FIELD = Near(r"[;&,|][A-Za-z_][\w .-]{0,30}=|;\Z")
_NEXT_PARAMETER = Near(r"[&#]")
_CLOSERS = {ord(")"): b"(", ord("]"): b"[", ord("}"): b"{", ord(">"): b"<"}


class Value(NamedTuple):
    start: int
    end: int
    after: int  # past the closing quote, if there is one

    @property
    def quoted(self) -> bool:
        return self.after > self.end


def value_at(data: bytes, position: int, *, in_url: bool = False) -> Value | None:
    if quoted := _QUOTED.regex.match(data, position, position + 20_010):
        return Value(*quoted.span(quoted.lastindex or 0), quoted.end())
    # Output that was cut short leaves a quote open.
    position += data[position : position + 1] in (b'"', b"'")
    bare = _BARE.regex.match(data, position)
    if not bare:
        return None
    end = bare.end()
    if stop := (_NEXT_PARAMETER if in_url else _NEXT_FIELD).regex.search(data, position, end):
        end = stop.start()
    while end > position and _is_punctuation(data, position, end):
        end -= 1
    return Value(position, end, end) if end > position else None


def whole_end(data: bytes, value: Value) -> int:
    """A bare value is read only as far as is needed to judge it. This is where a long one really ends."""
    rest = _BARE_REST.regex.match(data, value.end) if not value.quoted and value.end - value.start > 290 else None
    return rest.end() if rest else value.end


def _is_punctuation(data: bytes, start: int, end: int) -> bool:
    last = data[end - 1]
    if last in _CLOSERS:
        return data.count(_CLOSERS[last], start, end) < data.count(last, start, end)
    return last in b",;:" or (last == ord(".") and data[end - 2] != ord("."))
