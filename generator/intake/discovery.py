"""Finding stores, in their usual places or under the paths that the user named."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import StoreError, describe
from ..sources.probe import Probe
from ..sources.registry import READERS
from ..sources.store import Place, Store

_STORE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".json", ".jsonl", ".zst", ".zstd", ".zip")
_SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__"}


@dataclass(slots=True)
class SearchedPlace:
    """What one place turned out to hold."""

    place: Place
    named: bool  # by the user, so finding nothing there is an error
    stores: list[Store] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    emptiness: str = ""  # why a named place gave nothing, though it could be searched


def usual_places(env: str | None = None) -> list[Place]:
    places = dict.fromkeys(place for reader in READERS for place in reader.places())
    return [place for place in places if env is None or place.env == env]


def discover(paths: Iterable[Path], env: str | None = None, skip: Path | None = None) -> list[SearchedPlace]:
    """Search the named paths, or else the usual places. `skip` is the site being built, which is not its own input."""
    searches = [SearchedPlace(Place("", path), named=True) for path in paths]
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
            search.emptiness = f"{search.place.path}: {_why_nothing(search.place.path)}"
    return searches


def _why_nothing(path: Path) -> str:
    if not path.exists():
        return "no such file or folder"
    return "no session store in this folder" if path.is_dir() else "not a session store that Tracefolio knows"


def _stores_under(search: SearchedPlace, skipped: Path | None) -> Iterator[Store]:
    pending = [search.place.path]
    while pending:
        path = pending.pop()
        try:
            probe = Probe(path)
            if probe.is_folder and path.resolve() == skipped:
                continue
            claims = (reader.recognise(probe) for reader in READERS) if probe.is_folder or path.is_file() else ()
            stores = next((claim for claim in claims if claim is not None), None)
            if stores is not None:
                yield from stores
            elif probe.is_folder:
                pending.extend(sorted(_candidates(path), reverse=True))
        except (OSError, StoreError) as error:
            search.errors.append(f"{path}: {describe(error)}")


def _candidates(folder: Path) -> Iterator[Path]:
    """Links are not followed: they could lead out of the folder that was named."""
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in _SKIPPED_FOLDERS:
                yield Path(entry.path)
        elif entry.is_file(follow_symlinks=False) and entry.name.lower().endswith(_STORE_SUFFIXES):
            yield Path(entry.path)
