"""Finding stores, in their usual places or under the paths that the user named."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import StoreError, describe
from . import received
from .logs import LogStore
from .probe import Probe
from .registry import READERS, reader_of
from .store import RECEIVED_LOGS, Listing, NoSession, Store, StorePlace, files_under, is_log_name

_STORE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".json", ".jsonl", ".zst", ".zstd")
_LOG_SUFFIXES = (*_STORE_SUFFIXES, *RECEIVED_LOGS)
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
_UNREAD_ARCHIVES = (".7z", ".rar", ".xz", ".bz2")
# Files with the suffixes added here are rarely logs, so an unreadable one is skipped without an error.
SUFFIXES = (*_LOG_SUFFIXES, *_UNREAD_ARCHIVES, *_ARCHIVES, ".gz", ".txt", ".log", ".out")
_INDEXES = ("history.jsonl", "session_index.jsonl")  # at the top of agents' folders; they hold no session
_NAMES_SHOWN = 8
_SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__"}


@dataclass(slots=True)
class SearchedPlace:
    """The stores and errors that a search of one path found."""

    place: StorePlace
    named: bool  # whether the user gave the path; if so, finding nothing there is an error
    stores: list[Store] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    no_store_error: str = ""  # the error for a named path that holds no store
    skipped: dict[str, list[str]] = field(default_factory=dict)  # the files that were left unread, by reason

    def skip(self, name: object, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(str(name))

    def warnings(self) -> Iterator[str]:
        for reason, names in self.skipped.items():
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            yield f"skipped {', '.join(names[:_NAMES_SHOWN])}{more}: {reason}"


def usual_places(env: str | None = None) -> list[StorePlace]:
    places = dict.fromkeys(place for reader in READERS for place in reader.places())
    return [place for place in places if env is None or place.env == env]


def discover(paths: Iterable[Path], env: str | None = None, skip: Path | None = None) -> list[SearchedPlace]:
    """Search the named paths, or else the usual places. `skip` is the site being built, which is not its own input."""
    paths = [received.standard_input() if path == received.STANDARD_INPUT else path for path in paths]
    searches = [SearchedPlace(StorePlace("", path), named=True) for path in paths]
    searches = searches or [SearchedPlace(place, named=False) for place in usual_places(env)]
    seen: set[tuple[Path, type]] = set()
    skipped = skip.resolve() if skip else None
    for search in searches:
        found = list(_stores_under(search, skipped)) if os.path.exists(search.place.path) else []  # noqa: PTH110 (never raises)
        for store in found:
            if (identity := (store.path.resolve(), type(store))) not in seen:
                seen.add(identity)
                search.stores.append(store)
        if search.named and not found and not search.errors and search.place.path.resolve() != skipped:
            search.no_store_error = f"{received.origin_of(search.place.path)}: {_why_nothing(search.place.path)}"
    return searches


def listings_of(store: Store) -> Iterator[Listing | StoreError]:
    """The store's sessions, and those of any other agent's log that was put among its own."""
    for found in store.listings():
        if not isinstance(found, NoSession):
            yield found
            continue
        with suppress(OSError, StoreError):  # an unreadable file that no store listed
            for foreign_store in _recognise(Probe(found.path)) or ():
                foreign_store.host = store.path
                yield from () if isinstance(store, type(foreign_store)) else listings_of(foreign_store)


def _why_nothing(path: Path) -> str:
    if not path.exists():
        return "no such file or folder"
    if path.is_dir():
        return "no session store in this folder"
    if not path.is_file():
        return "not a regular file; to read a pipe, name - and send it to standard input"
    if not path.stat().st_size:
        return "the file is empty"
    return "no session store in this archive" if received.is_packed(Probe(path)) else _why_unread(path)


def _why_unread(path: Path) -> str:
    if path.name.lower().endswith(_UNREAD_ARCHIVES):
        return "only .zip, .tar.gz and .gz are unpacked; unpack it first"
    return "not a session store that Tracefolio knows"


def _stores_under(search: SearchedPlace, skipped: Path | None) -> Iterator[Store]:
    pending, asked_for = [search.place.path], received.origin_of(search.place.path)
    unlisted: set[Path] = set()
    while pending:
        path = pending.pop()
        try:
            probe = Probe(path)
            if path.resolve() == skipped if probe.is_folder else not path.is_file():
                continue
            renamed = not probe.is_folder and received.is_renamed(path)
            may_unpack = search.named or is_log_name(path.name)
            stores = None if renamed else _recognise(probe)
            if stores is not None:
                yield from stores
                if probe.is_folder:
                    pending += (more := _unlisted_in(path, stores, search.named))
                    unlisted.update(more)
            elif probe.is_folder:
                pending.extend(sorted(_candidates(path), reverse=True))
            elif renamed or (may_unpack and (received.is_packed(probe) or received.is_indented(probe))):
                unpacked = received.unpack(probe)
                pending.append(unpacked.path)
                for name, reason in unpacked.left_out:
                    search.skip(f"{name} of {unpacked.origin}", reason)
            elif search.named and (origin := received.origin_of(path)) != asked_for:
                search.skip(origin, _why_unread(path))
        except (OSError, StoreError) as error:
            origin = received.origin_of(path)
            # An unlisted file in an agent's usual folder may belong to a hook, so failing to read it is no error.
            is_log = origin.name.lower().endswith(_LOG_SUFFIXES) and (search.named or origin not in unlisted)
            if origin == asked_for or path.is_dir() or is_log:
                search.errors.append(f"{origin}: {describe(error)}")
            else:
                search.skip(origin, describe(error))


def _recognise(probe: Probe) -> list[Store] | None:
    answers = (reader.recognise(probe) for reader in READERS)
    return next((stores for stores in answers if stores is not None), None)


def _unlisted_at_top(agent_folder: Path, stores: list[Store]) -> set[Path]:
    """The archives and logs at the top of an agent's folder that its stores do not list."""
    kinds: tuple[str, ...] = (*RECEIVED_LOGS, *_ARCHIVES)
    lists_top = any(isinstance(store, LogStore) and agent_folder in store.folders() for store in stores)
    if not lists_top and not any(store.IN_BROWSER_PROFILE for store in stores):
        kinds += (".jsonl",)
    found = {
        path for path in _candidates(agent_folder) if path.name.lower().endswith(kinds) and path.name not in _INDEXES
    }
    return found - {path for store in stores for path in store.files()} if found else found


def _unlisted_in(agent_folder: Path, stores: list[Store], named: bool) -> list[Path]:
    """The logs among an agent's sessions that its stores do not list.

    The top of its folder holds private files, so it is searched only if the user named the folder.
    """
    found = _unlisted_at_top(agent_folder, stores) if named else set()
    for store in stores:
        if (reader := reader_of(store.source)) and reader.unlisted_logs:
            found.update(reader.unlisted_logs(store.path))
        elif isinstance(store, LogStore):
            for folder in store.folders():
                found.update(files_under(folder, lambda name: name.endswith(RECEIVED_LOGS)))
    return sorted(found, reverse=True)


def _candidates(folder: Path) -> Iterator[Path]:
    """Links are not followed: they could lead out of the folder that was named."""
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in _SKIPPED_FOLDERS:
                yield Path(entry.path)
        elif entry.is_file(follow_symlinks=False) and entry.name.lower().endswith(SUFFIXES):
            yield Path(entry.path)
