"""What the index page searches and adds up: each session's text and tallies, compressed, in files that load as scripts.

A build puts its sessions into a new segment and merges segments of like size, so adding a session rewrites little.
js/index-search.js and js/index-insights.js read the files.
"""

import base64
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec
from isal import isal_zlib

from ..analysis.tallies import Grouping, SessionTallies, Tally
from ..checksums import digest
from ..errors import SiteError
from ..model import Session
from ..render.page_texts import page_texts
from .archive import Archive, Segment
from .transaction import Transaction

_SEGMENT_BYTES = 2_000_000
_LARGEST_WITHOUT_WORDS = 12_000_000  # a browser reads this much text sooner than a person sees a delay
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
    texts = page_texts(session)
    header = " ".join([str(session.revision), *[each.anchor for each in texts]])
    return _NEXT_TEXT.join([header, *[each.text.replace("\0", "␀").replace("\x1b", "␛") for each in texts]])


class SearchIndex:
    def __init__(self, segments: list[Segment], transaction: Transaction) -> None:
        self._old, self._transaction = segments, transaction
        self._new: list[Segment] = []
        self._pending: dict[str, SearchRecord] = {}
        self._pending_size = 0
        self._total_size = sum(segment.size for segment in segments)
        self._outdated: set[str] = set()

    def add(self, key: str, record: SearchRecord) -> None:
        """Index a session, in place of what was there for it."""
        self._outdated.add(key)
        self._pending[key] = record
        self._pending_size += len(record.text)
        self._total_size += len(record.text)
        if self._pending_size >= _SEGMENT_BYTES:
            self._new.append(self._written(self._pending))
            self._pending, self._pending_size = {}, 0

    def remove(self, key: str) -> None:
        self._outdated.add(key)

    def finish(self) -> list[Segment]:
        segments = [self._purged(each) for each in self._old if not self._outdated.issuperset(each.keys)] + self._new
        records, size = self._pending, self._pending_size
        while alike := [each for each in segments if each.size <= min(1.5 * size, _SEGMENT_BYTES - size)]:
            segments.remove(alike[0])
            records, size = self._read(alike[0]) | records, alike[0].size + size
        if records:
            segments.append(self._written(records))
        if self._total_size > _LARGEST_WITHOUT_WORDS:
            segments = [each if "words" in each.files else self._written(self._read(each)) for each in segments]
        in_use = {name for segment in segments for name in segment.files.values()}
        for name in [name for name in self._transaction.sums if name.startswith("search/") and name not in in_use]:
            self._transaction.delete(name)
        return segments

    def _purged(self, segment: Segment) -> Segment:
        if self._outdated.isdisjoint(segment.keys):
            return segment
        return self._written({key: record for key, record in self._read(segment).items() if key not in self._outdated})

    def _written(self, records: dict[str, SearchRecord]) -> Segment:
        text = _NEXT_SESSION.join([record.text for record in records.values()])
        contents = {"text": text, "tallies": b"\n".join([record.tallies for record in records.values()])}
        if self._total_size > _LARGEST_WITHOUT_WORDS:  # a search skips the segments that lack one of its words
            contents["words"] = b" ".join(sorted(set(text.translate(_WORD_BYTES).split())))
        return Segment(list(records), len(text), {kind: self._put(content) for kind, content in contents.items()})

    def _put(self, content: bytes) -> str:
        data = _PREFIX + base64.b64encode(isal_zlib.compress(content)) + _SUFFIX
        name = f"search/{digest(data)[:16]}.js"
        self._transaction.put(name, data)
        return name

    def _read(self, segment: Segment) -> dict[str, SearchRecord]:
        texts = self._content(segment.files["text"]).split(_NEXT_SESSION)
        tallies = self._content(segment.files["tallies"]).split(b"\n")
        return dict(zip(segment.keys, map(SearchRecord, texts, tallies), strict=True))

    def _content(self, name: str) -> bytes:
        return _unpacked(self._transaction.path_of(name), self._transaction.sums.get(name))


def site_tallies(archive: Archive, by: Grouping) -> Iterator[tuple[str, dict[str, Tally]]]:
    """Each session's key, and the tallies that the site's Insights adds up."""
    for segment in archive.segments:
        file = segment.files["tallies"]
        lines = _unpacked(archive.root / file, archive.sums.get(file)).split(b"\n")
        for key, line in zip(segment.keys, lines, strict=True):
            try:
                rows = msgspec.json.decode(line, type=list[_TallyRow])
            except msgspec.DecodeError as error:
                raise SiteError(f"{file} was made by another release") from error
            yield key, {row[1]: Tally(*row[2:]) for row in rows if row[0] == by}


def _unpacked(path: Path, recorded: str | None) -> bytes:
    data = path.read_bytes() if path.exists() else b""
    if digest(data) != recorded:
        raise SiteError(f"{path} is not as it was built; `tracefolio build --force` makes the index anew")
    return isal_zlib.decompress(base64.b64decode(data[len(_PREFIX) : -len(_SUFFIX)]))
