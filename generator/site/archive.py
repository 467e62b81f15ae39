"""A site as it stands on disk: opened under a lock, and trusted only as far as its checksums and ledger agree."""

import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ..checksums import SUMS_FILE, digest, parse_sums, read_file
from ..errors import SiteError
from ..intake.inventory import SessionRef
from ..ledger import LEDGER_FILE, last_entry
from ..model import Record, Session
from ..sources.sidecars import sidecar_listing
from . import transaction
from .names import file_name

FORMAT = 1
CATALOGUE_FILE, STATE_FILE, INDEX_FILE = "sessions.json", "state.json", "index.html"
LOCK_FILE = ".tracefolio.lock"


@dataclass
class SessionState:
    """What the build has to remember about a session, beyond its catalogue entry."""

    stem: str = ""
    named_after: list[str] = field(default_factory=list)  # the start, title and id from which the stem was made
    settings_hash: str = ""  # of the settings that its pages were made with
    copies: dict[str, str] = field(default_factory=dict)  # fingerprints, by store
    origin: str = ""  # the store that its current state came from
    revisions: list[int] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)  # ids of the sessions that its page can link to
    links: dict[str, str] = field(default_factory=dict)  # those that its page does link to

    def files(self, extension: str) -> dict[int, str]:
        return {revision: file_name(self.stem, revision, extension) for revision in (0, *self.revisions)}

    @property
    def all_files(self) -> list[str]:
        return [*self.files("html").values(), *self.files("jsonl").values()]


@dataclass
class Tombstone:
    """Digests by which a removed session is known again."""

    name: str = ""
    messages: str = ""


@dataclass
class Segment:
    """Some sessions' part of the search index."""

    keys: list[str]
    size: int  # of their text
    files: dict[str, str]  # the names of "text", "tallies" and perhaps "words"


@dataclass
class Archive:
    root: Path
    sums: dict[str, str] = field(default_factory=dict)
    last_build: Record = field(default_factory=dict)  # the ledger's last entry
    ledger_end: int = 0
    demo: bool = False
    settings: Record = field(default_factory=dict)
    settings_hash: str = ""
    entries: dict[str, Record] = field(default_factory=dict)  # the catalogue, by key
    states: dict[str, SessionState] = field(default_factory=dict)
    removed: dict[str, Tombstone] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # for a session whose start moved, its key in this site
    places: dict[str, list[str]] = field(default_factory=dict)  # the stores ever found in each place
    stamps: dict[str, str] = field(default_factory=dict)  # by store, from when all its fingerprints were last taken
    segments: list[Segment] = field(default_factory=list)
    replaced: list[str] = field(
        default_factory=list
    )  # digests of the releases and themes that the site has moved on from

    @property
    def head(self) -> str:
        return str(self.last_build.get("hash", ""))

    def files_in(self, folder: str) -> set[str]:
        """What one of the site's folders holds on disk, ours or not, by the names that `sums` uses."""
        path = self.root / folder
        names = os.listdir(path) if path.is_dir() else ()  # noqa: PTH208 (names alone, for thousands of files)
        return {f"{folder}/{name}" for name in names}

    def ref(self, key: str, with_sidecar: bool = False) -> SessionRef:
        entry = self.entries[key]
        head = Session(entry["id"], entry["source"], entry["started_ms"], kind=entry["kind"], parent=entry["parent"])
        name = entry["sidecar"]
        return SessionRef(key, head, [sidecar_listing(self.root / name, key, self.sums.get(name, ""))] * with_sidecar)

    def newest_first(self) -> list[Record]:
        return sorted(self.entries.values(), key=lambda entry: (entry["started_ms"], entry["key"]), reverse=True)

    def catalogue_bytes(self) -> bytes:
        lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in self.newest_first())
        about = json.dumps({"format": FORMAT, "demo": self.demo, "settings": self.settings})
        return f'{about[:-1]}, "sessions": [\n{lines}\n]}}\n'.encode("utf-8", "backslashreplace")

    def state_bytes(self) -> bytes:
        state = {name: getattr(self, name) for name in ("settings_hash", "aliases", "places", "segments", "replaced")}
        state |= {"stamps": self.stamps, "kept": self.states, "removed": self.removed}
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
        last_build, ledger_end = last_entry(root)
        intact = {
            SUMS_FILE: last_build["sums"] == digest(sums_data),
            CATALOGUE_FILE: sums.get(CATALOGUE_FILE) == digest(catalogue_data),
            STATE_FILE: sums.get(STATE_FILE) == digest(state_data),
        }
        for name, is_intact in intact.items():
            if not is_intact:
                raise SiteError(f"{name} is not as the last build left it")
    except SiteError as error:
        raise SiteError(f"{root}: {error}; restore it from a backup") from error
    state = json.loads(state_data)
    removed = state["removed"]  # release 0.1.0 wrote a list of keys
    return Archive(
        root,
        sums,
        last_build,
        ledger_end,
        demo=catalogue["demo"],
        settings=catalogue["settings"],
        settings_hash=state.get("settings_hash", ""),
        entries={entry["key"]: entry for entry in catalogue["sessions"]},
        states=msgspec.convert(state["kept"], dict[str, SessionState]),
        removed={key: Tombstone(**removed[key] if isinstance(removed, dict) else {}) for key in removed},
        aliases=state.get("aliases", {}),
        places=state["places"],
        stamps=state.get("stamps", {}),
        segments=[Segment(**segment) for segment in state["segments"] if "files" in segment],
        replaced=state.get("replaced", []),
    )


@contextmanager
def locked(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the site against other builds, and first complete one that was interrupted."""
    from filelock import FileLock, Timeout

    read_catalogue(root)
    transaction.make_folder(root)
    lock = FileLock(root / LOCK_FILE)
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):  # filelock would go on with a mere marker
            lock.acquire(timeout=1)
    except Timeout:
        on_wait()
        lock.acquire()
    except (OSError, NotImplementedError, UserWarning) as error:
        if getattr(error, "filename", None):
            raise
        raise SiteError(
            f"{root} is on a mount that has no file locks, which a build needs to keep other builds out; "
            "mount it with locks, or choose another --out"
        ) from error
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
