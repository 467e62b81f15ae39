"""Seeing through colour codes, backslash escapes, URL encoding and character references."""

import html
import json
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from urllib.parse import quote, quote_plus

from .matching import Near, encode

MAX_LAYERS = 4
COLOUR = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
_ESCAPE = Near(
    rf"({COLOUR}|\x1b\(B|\\(?:u001[bB]|x1[bB]|033|e)\[[0-9;]{{0,40}}[mK]"
    r"""|\\[nrt"'/\\]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|%[0-9a-fA-F]{2}"""
    r"|&(?:quot|apos|amp|lt|gt|\#[0-9]{2,5}|\#x[0-9a-fA-F]{2,4});)"
)
_CONTROLS = {b"\\n": b"\n", b"\\r": b"\r", b"\\t": b"\t"}


@lru_cache(maxsize=8192)
def _meaning(escape: bytes) -> bytes:
    if escape[0] == 0x1B or b"[" in escape:
        return b""
    if escape.startswith(b"&"):
        return encode(html.unescape(escape.decode()))
    if escape.startswith((b"%", b"\\x")):
        return bytes([int(escape[-2:], 16)])
    if escape.startswith(b"\\u"):
        return encode(chr(int(escape[2:], 16)))
    return _CONTROLS.get(escape, escape[1:])


class Unwrapped:
    """A text with one layer of escapes removed, and the way back to positions in the original."""

    def __init__(self, original: bytes) -> None:
        self._written = _ESCAPE.regex.split(original)
        self._meant = self._written.copy()
        self._meant[1::2] = map(_meaning, self._written[1::2])
        self.text = b"".join(self._meant)

    @cached_property
    def _starts(self) -> tuple[list[int], list[int]]:
        return list(accumulate(map(len, self._meant), initial=0)), list(accumulate(map(len, self._written), initial=0))

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        meant, written = self._starts
        first, last = bisect_right(meant, start) - 1, bisect_right(meant, end - 1) - 1
        # Odd pieces are escapes, which are taken whole.
        return (
            written[first] + (0 if first % 2 else start - meant[first]),
            written[last + 1] if last % 2 else written[last] + end - meant[last],
        )


def plain(value: bytes) -> bytes:
    """The value with all its layers removed, which is the same however it was wrapped."""
    for _ in range(MAX_LAYERS):
        if not _ESCAPE.regex.search(value):
            break
        value = Unwrapped(value).text
    return value


def spellings(value: bytes) -> set[bytes]:
    """The value as it is, and as JSON, URLs, HTML and a shell would write it."""
    if value.replace(b"_", b"").replace(b"-", b"").isalnum():
        return {value}
    text = value.decode("utf-8", "replace")
    escaped = {json.dumps(text, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    escaped |= {json.dumps(once)[1:-1] for once in escaped} | {once.replace("/", "\\/") for once in escaped}
    encoded = {quote(value), quote(value, safe=""), quote(value, safe="!*'()"), quote_plus(value)}
    encoded.add(quote(quote(value, safe="")))
    others = {html.escape(text), html.escape(text, quote=False), text.replace("$", "\\$").replace("!", "\\!")}
    return {value, *map(encode, escaped | encoded | others)}
