"""The archive's full-text index: segments of sessions, each cut by term into shards that load as scripts.

A build puts its sessions into a new segment and merges segments of like size. So adding a session rewrites little,
and a query has few segments to ask.
"""

import base64
import zlib
from collections.abc import Iterable

from ..checksums import digest
from ..errors import SiteError
from .archive import Segment
from .transaction import Transaction

_SEGMENT_SESSIONS = 512
_SHARD_TERMS = 8192
_PREFIX, _SUFFIX = b'tracefolioShard("', b'")\n'

Postings = dict[str, int]  # for each term, one bit for each slot whose session holds it


class SearchIndex:
    def __init__(self, segments: list[Segment], transaction: Transaction) -> None:
        self._old, self._transaction = segments, transaction
        self._full: list[Segment] = []
        self._keys: list[str | None] = []
        self._postings: Postings = {}
        self._outdated: set[str] = set()

    def add(self, key: str, terms: Iterable[str]) -> None:
        """Index a session, in place of what was there for it."""
        self._outdated.add(key)
        bit, postings = 1 << len(self._keys), self._postings
        self._keys.append(key)
        known = postings.get
        for term in terms:
            postings[term] = known(term, 0) | bit
        if len(self._keys) == _SEGMENT_SESSIONS:
            self._full.append(self._written(self._keys, postings))
            self._keys, self._postings = [], {}

    def remove(self, key: str) -> None:
        self._outdated.add(key)

    def finish(self) -> list[Segment]:
        segments = [
            self._purged(segment) for segment in self._old if not self._outdated.issuperset(filter(None, segment.keys))
        ]
        segments += self._full
        keys, postings = self._keys, self._postings
        while keys and (
            mergeable := [s for s in segments if len(s.keys) <= min(len(keys), _SEGMENT_SESSIONS - len(keys))]
        ):
            earlier = mergeable[0]
            segments.remove(earlier)
            merged = self._read(earlier)
            for term, bits in postings.items():
                merged[term] = merged.get(term, 0) | bits << len(earlier.keys)
            keys, postings = earlier.keys + keys, merged
        if keys:
            segments.append(self._written(keys, postings))
        in_use = {name for segment in segments for _, name in segment.shards}
        for name in [name for name in self._transaction.sums if name.startswith("search/") and name not in in_use]:
            self._transaction.delete(name)
        return segments

    def _purged(self, segment: Segment) -> Segment:
        if self._outdated.isdisjoint(segment.keys):
            return segment
        keys = [None if key in self._outdated else key for key in segment.keys]
        staying = sum(1 << slot for slot, key in enumerate(keys) if key)
        return self._written(
            keys, {term: left for term, bits in self._read(segment).items() if (left := bits & staying)}
        )

    def _written(self, keys: list[str | None], postings: Postings) -> Segment:
        terms, segment = sorted(postings), Segment(keys, [])
        spelt = {bits: _spelling(bits) for bits in set(postings.values())}
        for start in range(0, len(terms), _SHARD_TERMS):
            text = "".join([f"\n{term} {spelt[postings[term]]}" for term in terms[start : start + _SHARD_TERMS]])
            data = _PREFIX + base64.b64encode(zlib.compress(text.encode(), 4)) + _SUFFIX
            name = f"search/{digest(data)[:16]}.js"
            self._transaction.put(name, data)
            segment.shards.append([terms[start], name])
        return segment

    def _read(self, segment: Segment) -> Postings:
        postings = {}
        for _, name in segment.shards:
            path = self._transaction.path_of(name)
            data = path.read_bytes() if path.exists() else b""
            if digest(data) != self._transaction.sums.get(name):
                raise SiteError(f"{path} is not as it was built; `tracefolio build --force` makes the index anew")
            words = zlib.decompress(base64.b64decode(data[len(_PREFIX) : -len(_SUFFIX)])).decode().split()
            for term, first, bits in zip(words[::3], words[1::3], words[2::3], strict=True):
                postings[term] = int(bits, 16) << int(first)
        return postings


def _spelling(bits: int) -> str:
    """The first slot, then the bits from there on in hexadecimal."""
    first = (bits & -bits).bit_length() - 1
    return f"{first} {bits >> first:x}"
