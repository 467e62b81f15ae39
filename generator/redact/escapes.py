"""Decoding colour codes, backslash escapes, URL encoding and character references, so that rules can match."""

import binascii
import html
import json
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from urllib.parse import quote, quote_plus

from .matching import LazyRegex, encode

MAX_LAYERS = 4
COLOUR = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
_ESCAPE = LazyRegex(
    rf"({COLOUR}|\x1b\(B|\\(?:u001[bB]|x1[bB]|033|e)\[[0-9;]{{0,40}}[mK]"
    r"""|\\[nrt"'/\\]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|%[0-9a-fA-F]{2}"""
    r"|&(?:quot|apos|amp|lt|gt|\#[0-9]{2,5}|\#x[0-9a-fA-F]{2,4});)"
)
_STANDARD_DIGITS = bytes.maketrans(b"-_", b"+/")
_TEXT = LazyRegex(r"(?:[\t-\r\x1b -~]++|[\xc2-\xf4][\x80-\xbf]{1,3})++")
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
    """A text with one layer of escapes removed, and a map from its positions to those of the original."""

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


def from_base64(written: bytes) -> bytes:
    """The text that this is the Base64 of, or nothing."""
    digits = written.translate(_STANDARD_DIGITS, b"=\r\n")
    try:
        text = binascii.a2b_base64(digits + b"=" * (-len(digits) % 4), strict_mode=True)
    except binascii.Error:
        return b""
    return text if _TEXT.fullmatch(text) else b""


def plain(value: bytes) -> bytes:
    """The value with every layer of escapes removed, so that all its spellings compare equal."""
    for _ in range(MAX_LAYERS):
        if not _ESCAPE.search(value):
            break
        value = Unwrapped(value).text
    return value


def base64_spellings(value: bytes) -> set[bytes]:
    """The forms of the value in Base64: encoded alone, or inside a longer text at each of the three alignments."""
    whole = {binascii.b2a_base64(value + end, newline=False) for end in (b"", b"\n")}
    groups = (value[skip : skip + (len(value) - skip) // 3 * 3] for skip in range(3))
    return whole | {binascii.b2a_base64(group, newline=False) for group in groups if len(group) >= 9}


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
