"""What a reader has to provide."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..errors import StoreError
from ..model import Request, Session
from . import limits

if TYPE_CHECKING:
    from .prefilter import Prefilter
    from .probe import Probe

SAME_START = 10_000  # ms; if two sessions start within this time, one may be a copy of the other
RECEIVED_LOGS = (".jsonl.gz", ".jsonl.txt", ".ndjson")


@dataclass(slots=True)
class Listing:
    """A session as far as it is known without reading its messages."""

    store: Store
    # Has id, source, start, kind, parent and directory, exactly as `load` will give them. Its title may be empty.
    head: Session
    locator: Any = None  # whatever the store needs to load it; it is pickled for worker processes
    fingerprint: str = ""  # changes when the session does; made of sizes, counts and times, never of content
    size: int = 0  # approximate, in bytes; used to divide the work among processes
    stands_in_for: str = ""  # if this source also has a session with this id, that one is read instead
    other_files: list[Path] = field(default_factory=list)  # of a stand-in: the other stand-ins for its session


class Skipped(StoreError):
    """A file that was left unread on purpose. It is only a warning, and the store does not count as damaged."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} was skipped: {reason}")
        self.path = path


class NoSession(Skipped):
    """A log in which its store found no session. It may be another agent's."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "it holds no session")


class LogEvent(NamedTuple):
    """One record of a log."""

    type: str
    time: int
    message: str  # id of the latest message once the record was read; empty before the first


@dataclass
class Store(ABC):
    """A database, a folder of logs or one file. It is pickled for workers, so keep it small and hold no file open."""

    source: str
    path: Path
    label: str = ""  # distinguishes the stores of one source: a profile, a channel or an environment
    host: Path | None = field(default=None, kw_only=True)  # the other agent's store in which this one log was found
    IN_BROWSER_PROFILE: ClassVar[bool] = False  # if so, no other file of the folder around it is opened

    @abstractmethod
    def listings(self) -> Iterable[Listing | StoreError]:
        """Every session, cheaply. A file that cannot be listed yields its error and does not stop the rest."""

    @abstractmethod
    def load(self, listing: Listing) -> Session:
        """One whole session, from a listing that has been prepared."""

    @abstractmethod
    def files(self) -> Iterable[Path]:
        """The files to watch: while none changes in size or time, no session has changed. They need not exist."""

    @abstractmethod
    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        """Those of the prepared listings that cannot be ruled out without loading them."""

    @abstractmethod
    def schema(self) -> Mapping[str, Iterable[str]]:
        """The column names of each table and the key names of each event type. No values."""

    def prepare(self, listings: list[Listing]) -> None:  # noqa: B027
        """Fill in the fingerprints, sizes and locators that are too slow to compute in `listings`."""

    def stamps(self) -> dict[str, str]:
        """The size and time of each file that is not empty, by its path."""
        stamps = ((str(path), *file_stamp([path])) for path in self.files())
        return {name: stamp for name, stamp, size in stamps if size}

    def listings_of_files(self, files: list[Path]) -> list[Listing] | None:
        """The listings of only these files, or None if listing them needs other files too.

        One of them may still be a copy of a session that started within `SAME_START`. Only `listings` can tell.
        """
        return None

    def events(self, listing: Listing) -> list[LogEvent] | None:
        """The session's records in log order. None if the store keeps no such order."""
        return None


@dataclass(frozen=True, slots=True)
class StorePlace:
    """Where a source usually keeps a store. The path need not exist."""

    source: str
    path: Path
    env: str = ""  # the value of --env that selects it


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    title: str
    cannot_record: str  # one sentence on what the agent does not write to its store
    when_missing: str = ""  # a likely reason for finding no store, or an empty one


@dataclass(frozen=True, slots=True)
class Reader:
    """One format. Several sources may share it."""

    sources: tuple[Source, ...]
    places: Callable[[], Iterable[StorePlace]]
    # The stores in a file or folder of this format, else None. Discovery does not descend into a recognised folder.
    recognise: Callable[[Probe], list[Store] | None]
    # Rebuilds model calls from a loaded and redacted session, which may have come from a sidecar.
    requests: Callable[[Session], Iterator[Request]] | None = field(default=None)
    # Given a store's path, the logs among its sessions that it does not list. Not needed if it lists every `.jsonl`.
    unlisted_logs: Callable[[Path], Iterable[Path]] | None = field(default=None)


def is_log_name(name: str) -> bool:
    return name.endswith((".jsonl", ".jsonl.zst", ".jsonl.zstd", *RECEIVED_LOGS))


def home_folder(variable: str, *default: str) -> Path:
    """The folder that an environment variable names, or else the default one under the user's home."""
    value = os.environ.get(variable, "").strip()
    return Path(value).expanduser() if value else Path.home().joinpath(*default)


def app_data_folders() -> list[Path]:
    """Where desktop apps keep their data on Windows, macOS and Linux."""
    usual = (Path.home() / name for name in ("AppData/Roaming", "Library/Application Support", ".config"))
    chosen = home_folder("APPDATA", "AppData", "Roaming"), home_folder("XDG_CONFIG_HOME", ".config")
    return list(dict.fromkeys([*chosen, *usual]))


def file_stamp(paths: Iterable[Path]) -> tuple[str, int]:
    """A fingerprint of some files' sizes and times, and their total size. A missing file counts as empty."""
    size = times = 0
    for path in paths:
        try:
            status = path.stat()
        except OSError:
            continue
        if status.st_size:
            size, times = size + status.st_size, times + status.st_mtime_ns
    return f"{size:x}-{times:x}", size


def file_inside(root: Path, path: Path) -> bool:
    """Whether this is a regular file that lies under `root` once links are followed."""
    try:
        return _resolves_inside(root, path) and path.is_file()
    except (OSError, ValueError, RuntimeError):
        return False


def _resolves_inside(root: Path, path: Path) -> bool:
    return path.resolve().is_relative_to(root.resolve())


def read_whole(path: Path) -> bytes:
    """Reads a file that holds one record, and applies the size limit of a record."""
    limits.check_record(path.stat().st_size)
    return path.read_bytes()


def read_attachment(path: Path) -> str:
    """In Base64. Empty for a file that is past the limit."""
    return b64encode(path.read_bytes()).decode() if path.stat().st_size <= limits.ATTACHMENT_BYTES else ""


def files_under(root: Path, wanted: Callable[[str], object], depth: int = -1) -> Iterator[Path]:
    """Regular files below a folder whose names are wanted, in a fixed order. No link is followed out of it.

    With a `depth` of 1, the folders in it are searched, but not the folders in those.
    """
    for entry in _entries_under(root, depth):
        if wanted(entry.name) and (entry.is_file(follow_symlinks=False) or file_inside(root, Path(entry.path))):
            yield Path(entry.path)


def links_out_of(root: Path) -> Iterator[Path]:
    """The symbolic links to folders and logs that `files_under` leaves out."""
    for link in (Path(entry.path) for entry in _entries_under(root) if entry.is_symlink()):
        if (link.is_dir() or (".jsonl" in link.suffixes and link.is_file())) and not _resolves_inside(root, link):
            yield link


def _entries_under(root: Path, depth: int = -1) -> Iterator[os.DirEntry[str]]:
    folders = [(os.fspath(root), depth)]
    while folders:
        folder, depth = folders.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif depth:
                folders.append((entry.path, depth - 1))
