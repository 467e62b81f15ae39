"""The files of the search index. A build adds one segment and merges those of similar size, so it rewrites little."""

from collections.abc import Iterator
from pathlib import Path

from ..analysis.tallies import Grouping, Tally
from ..checksums import digest
from ..errors import SiteError
from ..render.search_data import SearchRecord, packed_records, unpacked_records, unpacked_tallies
from .archive import Archive, Segment
from .transaction import Transaction

_SEGMENT_BYTES = 2_000_000
_LARGEST_WITHOUT_WORDS = 12_000_000  # bytes of text that a browser searches quickly enough without a word index


class SearchIndex:
    def __init__(self, segments: list[Segment], transaction: Transaction) -> None:
        self._old, self._transaction = segments, transaction
        self._new: list[Segment] = []
        self._pending: dict[str, SearchRecord] = {}
        self._pending_size = 0
        self._total_size = sum(segment.size for segment in segments)
        self._outdated: set[str] = set()

    def add(self, key: str, record: SearchRecord) -> None:
        """Indexes a session, replacing its earlier record."""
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
        files = packed_records(records.values(), with_words=self._total_size > _LARGEST_WITHOUT_WORDS)
        names = {kind: f"search/{digest(data)[:16]}.js" for kind, data in sorted(files.items())}
        for kind, name in names.items():
            self._transaction.put(name, files[kind])
        return Segment(list(records), sum(len(record.text) for record in records.values()), names)

    def _read(self, segment: Segment) -> dict[str, SearchRecord]:
        names = segment.files["text"], segment.files["tallies"]
        files = (_checked(self._transaction.path_of(name), self._transaction.sums.get(name)) for name in names)
        return dict(zip(segment.keys, unpacked_records(*files), strict=True))


def site_tallies(archive: Archive, by: Grouping) -> Iterator[tuple[str, dict[str, Tally]]]:
    """Each session's key, and the tallies that the site's Insights adds up."""
    for segment in archive.segments:
        name = segment.files["tallies"]
        try:
            tallies = unpacked_tallies(_checked(archive.root / name, archive.sums.get(name)), by)
        except ValueError as error:
            raise SiteError(f"{name} was made by another release") from error
        yield from zip(segment.keys, tallies, strict=True)


def _checked(path: Path, recorded: str | None) -> bytes:
    if not path.exists() or digest(data := path.read_bytes()) != recorded:
        raise SiteError(f"{path} is not as it was built; `tracefolio build --force` makes the index anew")
    return data
