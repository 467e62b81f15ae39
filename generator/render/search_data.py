"""The format of the files that the index page searches and adds up: compressed, and loaded as scripts.

js/index-search.js and js/index-insights.js read them.
"""

import base64
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import NamedTuple

import msgspec
from isal import isal_zlib

from ..analysis.tallies import Grouping, SessionTallies, Tally
from ..model import Session
from .page_texts import LEFT_OUT, page_texts

_PREFIX, _SUFFIX = b'tracefolioShard("', b'")\n'
# A page shows NUL and ESC as symbols, which leaves them free to divide its texts, its revisions and the sessions.
_NEXT_TEXT, _NEXT_PAGE, _NEXT_SESSION = "\0", "\x1b", b"\x1b\x1b"
# In the order of the fields of a Tally.
_FIGURES = attrgetter("count", "failures", "unresolved", "tokens", "cost", "estimated_cost", "unpriced", "places")
_TallyRow = tuple[str, str, int, int, int, int, float | None, float | None, int, list[str], str]
_WORD_BYTES = bytes(b if b > 127 or chr(b).isalnum() or b in b"._-" else 32 for b in range(256)).lower()


class SearchRecord(NamedTuple):
    text: bytes
    tallies: bytes


def search_record(pages: Sequence[Session], tallies: SessionTallies) -> SearchRecord:
    """`pages` are a session's current state and its revisions."""
    rows = [(by, _whole(name), *_FIGURES(each), _whole(each.quote)) for (by, name), each in tallies.rows.items()]
    text = _NEXT_PAGE.join(map(_page_text, pages))
    return SearchRecord(text.encode("utf-8", "surrogatepass"), msgspec.json.encode(rows))


def _whole(text: str) -> str:
    """JSON in UTF-8 cannot hold half of a surrogate pair."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _page_text(session: Session) -> str:
    """The revision's number and the anchor of each text, then the texts."""
    texts = [each for each in page_texts(session) if each.what != LEFT_OUT]
    header = " ".join([str(session.revision), *[each.anchor for each in texts]])
    return _NEXT_TEXT.join([header, *[each.text.replace("\0", "␀").replace("\x1b", "␛") for each in texts]])


def packed_records(records: Collection[SearchRecord], with_words: bool) -> dict[str, bytes]:
    """The files, by kind. With a list of its words, a search can skip a text that lacks one of them."""
    text = _NEXT_SESSION.join([record.text for record in records])
    contents = {"text": text, "tallies": b"\n".join([record.tallies for record in records])}
    if with_words:
        contents["words"] = b" ".join(sorted(set(text.translate(_WORD_BYTES).split())))
    return {kind: _PREFIX + base64.b64encode(isal_zlib.compress(data)) + _SUFFIX for kind, data in contents.items()}


def unpacked_records(text: bytes, tallies: bytes) -> list[SearchRecord]:
    return list(map(SearchRecord, _unpacked(text).split(_NEXT_SESSION), _unpacked(tallies).split(b"\n")))


def unpacked_tallies(file: bytes, by: Grouping) -> list[dict[str, Tally]]:
    """For each session, its tallies by name. Raises ValueError if another release wrote the file."""
    sessions = (msgspec.json.decode(line, type=list[_TallyRow]) for line in _unpacked(file).split(b"\n"))
    return [{row[1]: Tally(*row[2:]) for row in rows if row[0] == by} for rows in sessions]


def _unpacked(file: bytes) -> bytes:
    return isal_zlib.decompress(base64.b64decode(file[len(_PREFIX) : -len(_SUFFIX)]))
