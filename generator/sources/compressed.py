"""Zstandard logs, which hold many frames and may end in the middle of one."""

from collections.abc import Generator, Iterator
from typing import IO

from ..errors import LimitError
from . import limits
from .values import Damage

MAGIC = b"\x28\xb5\x2f\xfd"
# Four compressed bytes can expand to 128 KiB, so reads are kept small to limit memory use.
_READ_BYTES = 2048
_TRUNCATED = "the log ends in the middle of a compressed frame"


def decompressed(file: IO[bytes]) -> Iterator[bytes | Damage]:
    """A corrupt frame is reported and skipped, and reading goes on at the next one."""
    reported = None
    for _ in range(limits.DAMAGED_RECORDS):
        first = file.tell()
        if not (failure := (yield from _good_frames(file))):
            return
        start, error = failure
        more = _seek_frame(file, start + 1)
        if first != reported or start != first:  # else the magic number occurred inside the last bad frame
            yield Damage("a compressed frame is corrupt" if error or more else _TRUNCATED)
        if not more:
            return
        reported = file.tell()
        yield b"\n"  # ends the line that the corrupt frame left unfinished
    raise LimitError(f"the log has more than the limit of {limits.DAMAGED_RECORDS:,} corrupt frames")


def _good_frames(file: IO[bytes]) -> Generator[bytes, None, tuple[int, str] | None]:
    """Returns the offset of the first bad frame and its error, which is empty if the frame is only unfinished."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = None
    start = position = file.tell()
    while data := file.read(_READ_BYTES):
        position += len(data)
        while data:
            if frame is None:
                frame, start = decompressor.decompressobj(), position - len(data)
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                return start, str(error)
            data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    return (start, "") if frame else None


def _seek_frame(file: IO[bytes], position: int) -> bool:
    """Seeks to the next magic number, which may be a false match inside a frame. False if there is none."""
    file.seek(position)
    window = b""
    while data := file.read(_READ_BYTES):
        window = window[1 - len(MAGIC) :] + data
        if (found := window.find(MAGIC)) >= 0:
            file.seek(file.tell() - len(window) + found)
            return True
    return False
