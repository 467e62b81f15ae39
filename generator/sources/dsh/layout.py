"""Where DSH puts a log, and how to open one: on disk or inside an exported ZIP."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TYPE_CHECKING

from ...errors import StoreError
from ...model import Record
from .. import jsonl
from ..store import files_under

if TYPE_CHECKING:
    from zipfile import ZipFile

LOG_NAME = re.compile(r"session(?:\.v([1-9][0-9]{0,8}))?\.jsonl(?:\.zstd)?")
PROJECT_NAME = re.compile(r"--.+--|_no-cwd")
_LONGEST_KEY = 251


@dataclass(frozen=True, slots=True)
class Log:
    path: Path
    member: str = ""  # its name in the ZIP at `path`

    @property
    def place(self) -> PurePath:
        return PurePosixPath(self.member) if self.member else self.path

    @property
    def generation(self) -> int | None:
        """None if the file has been renamed."""
        named = LOG_NAME.fullmatch(self.place.name)
        return int(named[1] or 0) if named else None

    @property
    def filed(self) -> bool:
        """Whether it lies in a session folder of a project folder."""
        return self.generation is not None and bool(PROJECT_NAME.fullmatch(self.place.parent.parent.name))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if not self.member:
            with self.path.open("rb") as file:
                yield file
        else:
            with open_zip(self.path) as archive, archive.open(self.member) as member:
                yield member

    def peek(self, marker: bytes = b"") -> Iterator[Record]:
        with self.open() as file:
            yield from jsonl.peek_in(file, marker)


@contextmanager
def open_zip(path: Path) -> Iterator["ZipFile"]:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise StoreError(f"the ZIP file cannot be read ({error})") from error


def logs_under(folder: Path) -> list[Log]:
    return _newest(map(Log, files_under(folder, LOG_NAME.fullmatch)))


def logs_in_zip(path: Path) -> list[Log]:
    with open_zip(path) as archive:
        return _newest(Log(path, name) for name in archive.namelist() if LOG_NAME.fullmatch(name.rpartition("/")[2]))


def _newest(logs: Iterable[Log]) -> list[Log]:
    """An upgrade leaves the older generations behind, frozen. A plain and a compressed file are both copies."""
    folders: dict[str, list[Log]] = {}
    for log in logs:
        if not _is_upload(log.place):
            folders.setdefault(os.fspath(log.place)[: -len(log.place.name)], []).append(log)
    highest = {folder: max(log.generation or 0 for log in found) for folder, found in folders.items()}
    return [log for folder, found in folders.items() for log in found if log.generation == highest[folder]]


def _is_upload(place: PurePath) -> bool:
    """A person may have attached a log to a prompt."""
    return "files" in place.parts[-4:-2] and len(place.parts[-2]) == 64


def escaped(name: str) -> str:
    def units(found: re.Match[str]) -> str:
        return re.sub("....", r"~\g<0>", found[0].encode("utf-16-be", "surrogatepass").hex().upper())

    return re.sub(r"[^A-Za-z0-9._-]", units, name)


def unescaped(name: str) -> str:
    def text(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("~", "")).decode("utf-16-be", "surrogatepass")

    return re.sub(r"(?:~[0-9A-F]{4})+", text, name)


def project_key(directory: str) -> str:
    key = escaped(re.sub(r"[/\\:]+", "-", directory)).lstrip("-")[:_LONGEST_KEY]
    return f"--{key or 'root'}--" if directory else "_no-cwd"
