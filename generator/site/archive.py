"""A site as it stands on disk: opened under a lock, and trusted only as far as its checksums and ledger agree."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..checksums import SUMS_FILE, digest, parse_sums, read_file
from ..errors import SiteError
from ..ledger import LEDGER_FILE, parse_ledger, vouches_for
from ..model import Record
from . import transaction
from .names import file_name

FORMAT = 1
CATALOGUE_FILE, STATE_FILE, INDEX_FILE = "sessions.json", "state.json", "index.html"
LOCK_FILE = ".tracefolio.lock"


@dataclass
class Kept:
    """What the build has to remember about a session, beyond its catalogue entry."""

    stem: str = ""
    named_after: list[str] = field(default_factory=list)  # the start, title and id from which the stem was made
    look: str = ""  # of the settings that its pages were made with
    copies: dict[str, str] = field(default_factory=dict)  # fingerprints, by store
    origin: str = ""  # the store that its current state came from
    revisions: list[int] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)  # ids of the sessions that its page can link to
    links: dict[str, str] = field(default_factory=dict)  # those that its page does link to
    has_secrets: bool = True  # it, or its lineage, showed a value that a relative must mask too

    def files(self, extension: str) -> dict[int, str]:
        return {revision: file_name(self.stem, revision, extension) for revision in (0, *self.revisions)}

    @property
    def all_files(self) -> list[str]:
        return [*self.files("html").values(), *self.files("jsonl").values()]


@dataclass
class Segment:
    """Some sessions' part of the search index."""

    keys: list[str | None]  # by slot; None where a session has left
    shards: list[list[str]]  # each one's first term and file name


@dataclass
class Archive:
    root: Path
    sums: dict[str, str] = field(default_factory=dict)
    ledger: list[Record] = field(default_factory=list)
    demo: bool = False
    settings: Record = field(default_factory=dict)
    look: str = ""
    entries: dict[str, Record] = field(default_factory=dict)  # the catalogue, by key
    kept: dict[str, Kept] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    places: dict[str, list[str]] = field(default_factory=dict)  # the stores ever found in each place
    segments: list[Segment] = field(default_factory=list)

    @property
    def head(self) -> str:
        return str(self.ledger[-1]["hash"]) if self.ledger else ""

    def files_in(self, folder: str) -> set[str]:
        """What one of the site's folders holds on disk, ours or not, by the names that `sums` uses."""
        path = self.root / folder
        names = os.listdir(path) if path.is_dir() else ()  # noqa: PTH208 (names alone, for thousands of files)
        return {f"{folder}/{name}" for name in names}

    def newest_first(self) -> list[Record]:
        return sorted(self.entries.values(), key=lambda entry: (entry["started_ms"], entry["key"]), reverse=True)

    def catalogue_bytes(self) -> bytes:
        lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in self.newest_first())
        about = json.dumps({"format": FORMAT, "demo": self.demo, "settings": self.settings})
        return f'{about[:-1]}, "sessions": [\n{lines}\n]}}\n'.encode("utf-8", "backslashreplace")

    def state_bytes(self) -> bytes:
        state = {name: getattr(self, name) for name in ("look", "kept", "removed", "places", "segments")}
        return json.dumps(state, default=vars, sort_keys=True, separators=(",", ":")).encode()


def is_site(root: Path) -> bool:
    return transaction.interrupted(root) or any((root / name).is_file() for name in (LEDGER_FILE, CATALOGUE_FILE))


def enclosing_site(folder: Path) -> Path | None:
    """The site that a folder is, or lies in."""
    folders = (folder.resolve(), *folder.resolve().parents)
    return next((each for each in folders if all((each / name).is_file() for name in (LEDGER_FILE, STATE_FILE))), None)


def read_catalogue(root: Path) -> tuple[bytes, Record]:
    """Refuses a newer format. Whether the file is intact is for the checksums to say."""
    if root.exists() and not root.is_dir():
        raise SiteError(f"{root} is not a folder")
    data, catalogue = read_file(root, CATALOGUE_FILE), {}
    with suppress(ValueError, TypeError, RecursionError):
        catalogue = dict(json.loads(data))
    if isinstance(found := catalogue.get("format"), int) and found > FORMAT:
        raise SiteError(f"{root} is a site of format {found}, which needs a newer Tracefolio; nothing was changed")
    return data, catalogue


def read_archive(root: Path) -> Archive:
    catalogue_data, catalogue = read_catalogue(root)
    if not (root / LEDGER_FILE).exists() and not (root / STATE_FILE).exists():
        for name in (INDEX_FILE, CATALOGUE_FILE, SUMS_FILE):
            if (root / name).exists():
                raise SiteError(f"{root / name} is in the way: Tracefolio did not write it")
        return Archive(root)
    sums_data, state_data = read_file(root, SUMS_FILE), read_file(root, STATE_FILE)
    sums = parse_sums(sums_data)
    try:
        ledger = parse_ledger(read_file(root, LEDGER_FILE))
        intact = {
            SUMS_FILE: vouches_for(ledger, sums_data),
            CATALOGUE_FILE: sums.get(CATALOGUE_FILE) == digest(catalogue_data),
            STATE_FILE: sums.get(STATE_FILE) == digest(state_data),
        }
        for name, is_intact in intact.items():
            if not is_intact:
                raise SiteError(f"{name} is not as the last build left it")
    except SiteError as error:
        raise SiteError(f"{root}: {error}; restore it from a backup") from error
    state = json.loads(state_data)
    return Archive(
        root,
        sums,
        ledger,
        demo=catalogue["demo"],
        settings=catalogue["settings"],
        look=state["look"],
        entries={entry["key"]: entry for entry in catalogue["sessions"]},
        kept={key: Kept(**kept) for key, kept in state["kept"].items()},
        removed=state["removed"],
        places=state["places"],
        segments=[Segment(**segment) for segment in state["segments"]],
    )


@contextmanager
def locked(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the site against other builds, and first complete one that was interrupted."""
    from filelock import FileLock, Timeout

    read_catalogue(root)
    transaction.make_folder(root)
    lock = FileLock(root / LOCK_FILE)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        transaction.finish(root)
        yield
    except OSError as error:
        error.filename = error.filename or str(root)  # a failed write does not say where
        raise
    finally:
        if not transaction.interrupted(root):
            transaction.finish(root)  # drops what a failed build had staged
        lock.release()
