"""Zstandard logs, which hold many frames and may end in the middle of one."""

from collections.abc import Iterator
from typing import IO

from .values import Damage

MAGIC = b"\x28\xb5\x2f\xfd"
# Four bytes can stand for 128 KiB, so the size of a read is what bounds memory.
_READ_BYTES = 2048


def decompressed(file: IO[bytes]) -> Iterator[bytes | Damage]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = None
    while data := file.read(_READ_BYTES):
        while data:
            frame = frame or decompressor.decompressobj()
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                yield Damage(f"a compressed frame is corrupt ({error})")
                return
            data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        yield Damage("the log ends in the middle of a compressed frame")
