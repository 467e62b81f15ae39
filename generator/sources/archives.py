"""Unpacking ZIP, tar and gzip files into a folder, within the limits."""

import errno
import gzip
import locale
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from ..errors import LimitError, StoreError, describe
from . import limits

MEMBERS = 100_000
_CHUNK_BYTES = 1 << 20
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
_NOT_IN_NAMES = re.compile(r'[<>:"|?*\x00-\x1f\udc80-\udcff]')  # forbidden on Windows, or undecodable bytes
_UTF8_NAME = 0x800  # the flag that says a ZIP member's name is UTF-8
_BROKEN = "the archive is cut short or damaged"
_Member = tuple[str, IO[bytes] | None]


class Unpacker:
    """Unpacks one received file, and the archives inside it, against one set of limits."""

    def __init__(self, time_ns: int) -> None:
        self._time_ns = time_ns  # given to every file, so that unpacking again gives the same fingerprints
        self._size = self._members = 0

    def write(self, source: IO[bytes] | BufferedIOBase, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("xb")
        try:
            with file:
                # If the compressed data is damaged, `read1` still returns the bytes before the damage. `read` does not.
                while chunk := source.read1(_CHUNK_BYTES):  # type: ignore[union-attr]
                    self._size += len(chunk)
                    self._check(self._size, self._members)
                    file.write(chunk)
        finally:
            os.utime(target, ns=(self._time_ns, self._time_ns))

    def unpack(self, archive: Path, target: Path) -> list[tuple[str, str]]:
        """An archive becomes a folder, and a gzip file a file. Returns what was left out, and why."""
        left_out: list[tuple[str, str]] = []
        with archive.open("rb") as packed:
            magic = packed.read(2)
        try:
            if magic == b"PK":
                self._write_all(self._zip_members(archive), target, left_out)
            elif magic != b"\x1f\x8b" or _is_compressed_tar(archive):
                self._write_all(self._tar_members(archive), target, left_out)
            else:
                with gzip.open(archive) as file:
                    self.write(file, target)
        except NotImplementedError as error:
            raise StoreError("the archive uses a kind of compression that is not read; unpack it first") from error
        except _DAMAGE as error:
            if not target.exists() or (target.is_file() and not target.stat().st_size):
                raise StoreError(_BROKEN) from error
            left_out.append(("the end", _BROKEN))
        return left_out

    def _check(self, size: int, members: int) -> None:
        if size > limits.SESSION_BYTES:
            raise LimitError(f"it unpacks to more than the limit of {limits.SESSION_BYTES // limits.MIB} MiB")
        if members > MEMBERS:
            raise LimitError(f"it holds more than the limit of {MEMBERS:,} files")

    def _write_all(self, members: Iterator[_Member], folder: Path, left_out: list[tuple[str, str]]) -> None:
        for name, file in members:
            self._members += 1
            self._check(self._size, self._members)
            steps = [_NOT_IN_NAMES.sub(_escape, step) for step in re.split(r"[/\\]", name) if step not in ("", ".")]
            target = folder.joinpath(*steps)
            if target.name.startswith("._"):  # macOS's record of a file's attributes
                continue
            if file is None:
                left_out.append((name, "links and devices are not unpacked"))
            elif not steps or ".." in steps or not target.resolve().is_relative_to(folder.resolve()):
                left_out.append((name, "the name leads out of the archive"))
            else:
                try:
                    self.write(file, target)
                except zipfile.BadZipFile:  # its checksum is wrong
                    left_out.append((name, _BROKEN))
                    target.unlink()
                except OSError as error:
                    if error.errno not in (errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL):
                        raise
                    left_out.append((name, describe(error)))
        folder.mkdir(exist_ok=True)

    def _zip_members(self, path: Path) -> Iterator[_Member]:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not _name_of(member).endswith(("/", "\\"))]
            self._check(self._size + sum(member.file_size for member in members), self._members + len(members))
            if any(member.flag_bits & 1 for member in members):
                raise StoreError("the archive has a password; unpack it first")
            for member in members:
                with archive.open(member) as file:
                    yield _name_of(member), None if stat.S_ISLNK(member.external_attr >> 16) else file

    def _tar_members(self, path: Path) -> Iterator[_Member]:
        with tarfile.open(path) as archive:
            for count, member in enumerate(archive):
                self._check(self._size + member.size, count)
                if not member.isdir():
                    yield member.name, archive.extractfile(member) if member.isfile() else None


def _is_compressed_tar(path: Path) -> bool:
    """`tarfile.is_tarfile` also tries the compressed bytes as a tar header, whose checksum can match by chance."""
    try:
        with tarfile.open(path, "r:gz"):
            return True
    except tarfile.TarError:
        return False


def _escape(character: re.Match[str]) -> str:
    """Percent-encodes a character, so that two different names do not become one."""
    return f"%{ord(character[0]) & 0xFF:02X}"


def _name_of(member: zipfile.ZipInfo) -> str:
    """Windows and macOS write names in the system's own encoding, and do not say so. zipfile takes that for CP437."""
    if member.flag_bits & _UTF8_NAME:
        return member.filename
    return member.orig_filename.encode("cp437").decode(locale.getencoding(), "surrogateescape")
