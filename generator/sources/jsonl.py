"""JSON Lines files, plain or compressed, streamed within the limits."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from ..errors import StoreError
from ..model import Record
from . import compressed, limits
from .values import Damage, parse_record, parse_valid_records

_CHUNK_BYTES = 1 << 16


def chunks(file: IO[bytes]) -> Iterator[bytes | Damage]:
    """The decoded bytes of a log, from its start."""
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise StoreError("the log is saved as UTF-16; save it as UTF-8")
    if magic == compressed.MAGIC:
        return compressed.decompressed(file)
    return iter(partial(file.read, _CHUNK_BYTES), b"")


def lines(file: IO[bytes], markers: Sequence[bytes] = (b"",)) -> Iterator[bytes | Damage]:
    """The lines that are not blank and contain one of the `markers`.

    Only a line feed ends a line, since U+2028 and similar characters occur inside JSON strings.
    """
    for block in _blocks(file):
        yield from (block,) if isinstance(block, Damage) else _lines_with_markers(block, markers)


def _blocks(file: IO[bytes]) -> Iterator[bytes | Damage]:
    """Whole lines, many at a time."""
    pending: list[bytes] = []
    pending_size = 0
    for chunk in chunks(file):
        if isinstance(chunk, Damage):
            yield chunk
            continue
        complete, line_feed, rest = chunk.rpartition(b"\n")
        if line_feed:
            yield b"".join([*pending, complete])
            pending, pending_size = [], 0
        pending.append(rest)
        pending_size += len(rest)
        limits.check_record(pending_size)
    yield b"".join(pending)


def _lines_with_markers(block: bytes, markers: Sequence[bytes]) -> Iterable[bytes]:
    if not (present := [marker for marker in markers if marker in block]):
        return ()
    found = filter(_has_content, block.split(b"\n"))
    return found if b"" in present else (line for line in found if any(marker in line for marker in present))


def _has_content(line: bytes) -> bool:
    return line[:1] == b"{" or bool(line.removeprefix(codecs.BOM_UTF8).strip())


def parsed(found: Iterable[bytes | Damage]) -> Iterator[Record | Damage]:
    return (line if isinstance(line, Damage) else parse_record(line) for line in found)


def records_in(file: IO[bytes]) -> Iterator[Record | Damage]:
    return chain.from_iterable(map(block_records, checked_blocks(file)))


def checked_blocks(file: IO[bytes]) -> Iterator[bytes | Damage]:
    """Every line, in blocks. A log that may exceed a limit is measured first, which is far cheaper than parsing."""
    file.seek(0)
    is_plain = file.read(1) == b"{"
    if is_plain and file.seek(0, os.SEEK_END) <= min(limits.RECORD_BYTES, limits.SESSION_BYTES, limits.SESSION_RECORDS):
        return _blocks(file)
    size = count = line_size = 0
    for chunk in chunks(file):
        if isinstance(chunk, bytes):
            breaks = chunk.count(b"\n")
            size, count = size + len(chunk), count + breaks
            line_size = 0 if breaks else line_size + len(chunk)
            limits.check_record(line_size)
            limits.check_session(size, count)
    return _blocks(file)


def block_records(block: bytes | Damage) -> Iterable[Record | Damage]:
    if isinstance(block, Damage):
        return [block]
    return parse_valid_records(block.split(b"\n")) or parsed(_lines_with_markers(block, [b""]))


def read_records(path: Path) -> Iterator[Record | Damage]:
    with path.open("rb") as file:
        yield from records_in(file)


def peek_records(path: Path, marker: bytes = b"") -> Iterator[Record]:
    with path.open("rb") as file:
        yield from peek_in(file, marker)


def peek_in(file: IO[bytes], marker: bytes = b"") -> Iterator[Record]:
    """Readable records, lazily, for a listing that needs a few. Only lines that hold `marker` are parsed."""
    wanted = (line for line in lines(file, [marker]) if isinstance(line, bytes))
    return (record for record in parsed(wanted) if not isinstance(record, Damage))
