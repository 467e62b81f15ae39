"""Reading and locking a site. Its catalogue and state are checked against its checksums and ledger."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ..checksums import SUMS_FILE, digest, parse_sums, read_file
from ..errors import SiteError
from ..file_names import file_name
from ..intake.inventory import SessionRef
from ..json_bytes import decode_json, encode_json
from ..ledger import LEDGER_FILE, last_entry
from ..model import Record, Session
from ..output import lock_file, make_folder
from ..sources.sidecars import sidecar_listing
from . import transaction

FORMAT = 1
CATALOGUE_FILE, STATE_FILE, INDEX_FILE = "sessions.json", "state.json", "index.html"
LOCK_FILE = ".tracefolio.lock"
Stamps = dict[str, dict[str, str]]  # each file's size and time, by store and by a digest of the file's path


class SessionState(msgspec.Struct):
    """What the build has to remember about a session, beyond its catalogue entry."""

    stem: str = ""  # the name of its files, without an extension
    named_after: list[str] = []  # the start, title and id from which the stem was made
    settings_hash: str = ""  # of the settings that its pages were made with
    copies: dict[str, str] = {}  # by store, the fingerprint of its copy, which changes when the copy does
    origin: str = ""  # the store that its current state came from
    revisions: list[int] = []
    mentions: list[str] = []  # ids of the sessions that its page can link to
    links: dict[str, str] = {}  # those that its page does link to

    def files(self, extension: str) -> dict[int, str]:
        return {revision: file_name(self.stem, revision, extension) for revision in (0, *self.revisions)}

    @property
    def all_files(self) -> list[str]:
        return [*self.files("html").values(), *self.files("jsonl").values()]


class Tombstone(msgspec.Struct):
    """Digests that identify a removed session, so that later builds skip it."""

    name: str = ""
    messages: str = ""


class Segment(msgspec.Struct):
    """The files of the search index that cover one group of sessions."""

    keys: list[str]
    size: int  # of their text
    files: dict[str, str]  # the names of "text", "tallies" and perhaps "words"


class MergedRules(msgspec.Struct):
    """The rules by which another site had masked the sessions that were merged from it."""

    digests: Record | None
    keys: list[str]


class SiteState(msgspec.Struct):
    """The content of state.json."""

    settings_hash: str = ""
    states: dict[str, SessionState] = msgspec.field(default={}, name="kept")
    removed: dict[str, Tombstone] = {}
    aliases: dict[str, str] = {}  # from the new key of a session whose start time changed to its key in this site
    places: dict[str, list[str]] = {}  # the stores ever found in each searched path
    file_stamps: Stamps = {}  # as of the last build that read the whole store
    segments: list[Segment] = []
    merged_rules: dict[str, MergedRules] = {}  # by their digest
    replaced: list[str] = []  # digests of the releases, themes and options that the site used earlier


class Archive(SiteState, kw_only=True):
    """A site in memory: its state, catalogue, checksums and last ledger entry."""

    root: Path
    sums: dict[str, str] = {}
    last_build: Record = {}  # the ledger's last entry
    ledger_end: int = 0
    demo: bool = False
    settings: Record = {}
    entries: dict[str, Record] = {}  # the catalogue, by key
    unsaved: bool = False  # its state differs from state.json

    @property
    def head(self) -> str:
        return str(self.last_build.get("hash", ""))

    def files_in(self, folder: str) -> set[str]:
        """Every file in one of the site's folders, whoever wrote it, named as in `sums`."""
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
        about = encode_json({"format": FORMAT, "demo": self.demo, "settings": self.settings})
        return b'%s,"sessions":[\n%s\n]}\n' % (about[:-1], b",\n".join(map(encode_json, self.newest_first())))

    def state_bytes(self) -> bytes:
        return encode_json(SiteState(*(getattr(self, name) for name in SiteState.__struct_fields__)))


def is_site(root: Path) -> bool:
    return transaction.interrupted(root) or any((root / name).is_file() for name in (LEDGER_FILE, CATALOGUE_FILE))


def enclosing_site(folder: Path) -> Path | None:
    """The site that a folder is, or lies in."""
    folders = (folder.resolve(), *folder.resolve().parents)
    return next((each for each in folders if all((each / name).is_file() for name in (LEDGER_FILE, STATE_FILE))), None)


def read_catalogue(root: Path) -> tuple[bytes, Record]:
    """Raises for a newer format. A damaged file reads as empty, and `read_archive` reports it."""
    if root.exists() and not root.is_dir():
        raise SiteError(f"{root} is not a folder")
    data, catalogue = read_file(root, CATALOGUE_FILE), {}
    with suppress(ValueError, TypeError, RecursionError):
        catalogue = dict(decode_json(data))
    if isinstance(found := catalogue.get("format"), int) and found > FORMAT:
        raise SiteError(f"{root} is a site of format {found}, which needs a newer Tracefolio; nothing was changed")
    return data, catalogue


def read_archive(root: Path) -> Archive:
    catalogue_data, catalogue = read_catalogue(root)
    if not (root / LEDGER_FILE).exists() and not (root / STATE_FILE).exists():
        for name in (INDEX_FILE, CATALOGUE_FILE, SUMS_FILE):
            if (root / name).exists():
                raise SiteError(f"{root / name} is in the way: Tracefolio did not write it")
        return Archive(root=root)
    sums_data, state_data = read_file(root, SUMS_FILE), read_file(root, STATE_FILE)
    sums = parse_sums(sums_data)
    try:
        last_build, ledger_end = last_entry(root)
        recorded = sums | {SUMS_FILE: last_build["sums"]}
        for name, data in ((SUMS_FILE, sums_data), (CATALOGUE_FILE, catalogue_data), (STATE_FILE, state_data)):
            if recorded.get(name) != digest(data):
                raise SiteError(f"{name} is not as the last build left it")
    except SiteError as error:
        raise SiteError(f"{root}: {error}; restore it from a backup") from error
    state = decode_json(state_data)
    if isinstance(state["removed"], list):  # release 0.1.0 kept only the keys, and had another search index
        state |= {"removed": {key: {} for key in state["removed"]}, "segments": []}
    archive = Archive(root=root, sums=sums, **msgspec.structs.asdict(msgspec.convert(state, SiteState)))
    archive.last_build, archive.ledger_end = last_build, ledger_end
    archive.demo, archive.settings = catalogue["demo"], catalogue["settings"]
    archive.entries = {entry["key"]: entry for entry in catalogue["sessions"]}
    return archive


@contextmanager
def locked(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Locks the site against other builds, and first completes one that was interrupted."""
    make_folder(root)
    release = lock_file(root / LOCK_FILE, on_wait)
    try:
        transaction.finish(root)
        yield
    except OSError as error:
        error.filename = error.filename or str(root)  # a failed write does not say where
        raise
    finally:
        if not transaction.interrupted(root):
            transaction.finish(root)  # drops what a failed build had staged
        release()
