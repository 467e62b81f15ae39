"""The terms by which a session is found. js/index-search.js splits a query by the same rules."""

import re
from itertools import filterfalse
from operator import add, itemgetter

from ..analysis.content import session_texts
from ..model import Session

_shortened = itemgetter(slice(24))
_IDEOGRAPHS = "\u3040-\u30fa\u30fc-\ud7a3"
_IDEOGRAPH_RUN = re.compile(f"[{_IDEOGRAPHS}]+")
_WORD = re.compile("[a-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff]+")
_HUMP = re.compile(rb"[A-Z][a-z]{2,}")
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;:?]*[A-Za-z]")
_SEPARATORS_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


def search_terms(session: Session) -> list[str]:
    """Words and their camel-case humps; for scripts without spaces, every pair of neighbours and each run's end."""
    data = " ".join(set(session_texts(session))).encode("utf-8", "replace")
    if b"\x1b" in data:
        data = _COLOUR_CODE.sub(b"", data)
    # Bytes split several times faster than a pattern finds words, and only the distinct tokens go further.
    tokens = set(data.translate(_SEPARATORS_TO_SPACES).split())
    others = [] if data.isascii() else list(filterfalse(bytes.isascii, tokens))
    tokens.difference_update(others)
    plain, other = b" ".join(tokens), b" ".join(others)
    terms = set(b" ".join([plain, *_HUMP.findall(plain + b" " + other)]).decode().lower().split())
    lowered = other.decode().lower()
    terms.update(_WORD.findall(lowered))
    for run in _IDEOGRAPH_RUN.findall(lowered):
        terms.update(map(add, run, run[1:]), run[-1])
    return list(map(_shortened, terms))
