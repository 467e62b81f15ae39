"""Where OpenCode, Kilo and DeepWorks keep their stores, and telling those stores from other files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..probe import Probe
from ..store import Store, StorePlace, app_data_folders, file_inside, home_folder

# Each kind of store is imported where one is found, which keeps start-up fast on machines that have none.
if TYPE_CHECKING:
    from .database import DatabaseStore

# For each DeepWorks environment: the app's folder, and the engine's folder inside it.
_DEEPWORKS = {
    "prod": ("com.deepexi.deepworks", "deepworks-engine-data"),
    "dev": ("com.deepexi.deepworks.test.dev", "deepworks-dev-data"),
    "test": ("com.deepexi.deepworks.test", "deepworks-engine-data"),
}
_ENV_OF_APP = {app: env for env, (app, _) in _DEEPWORKS.items()}
_ENGINES = {engine for _, engine in _DEEPWORKS.values()}
_PROGRAMS = ("opencode", "kilo")  # also the names of the source, data folder, database and *_DB variable
# One of these marks OpenCode's own data folder, as opposed to a folder with a copied database.
_OWN_FILES = ("auth.json", "mcp-auth.json", "log", "snapshot", "tool-output", "worktree")


def _usual_folder(program: str) -> Path:
    return home_folder("XDG_DATA_HOME", ".local", "share") / program


def _named_database(program: str) -> Path | None:
    name = os.environ.get(f"{program.upper()}_DB", "").strip()
    return None if name in ("", ":memory:") else _usual_folder(program) / name


def places() -> Iterator[StorePlace]:
    for name in _PROGRAMS:
        yield StorePlace(name, _usual_folder(name))
        if override := _named_database(name):
            yield StorePlace(name, override)
    for env, (app, _) in _DEEPWORKS.items():
        for base in app_data_folders():
            yield StorePlace("deepworks", _data_folder(base / app, env), env)


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if probe.is_folder:
        return _recognise_folder(path)
    if {"session", "message"} <= probe.tables or {"session_v2", "session_message"} <= probe.tables:
        return [_database(path)]
    from .export import ExportStore, is_export

    return [ExportStore(_owner(path)[0], path)] if is_export(probe.head) else None


def _is_tree(folder: Path) -> bool:
    return (folder / "session").is_dir() and any(folder.glob("session/*/ses*.json"))


def _recognise_folder(folder: Path) -> list[Store] | None:
    if env := _ENV_OF_APP.get(folder.name.lower()):
        data = _data_folder(folder, env)
        return (_stores_in(data) or None) if data.resolve().is_relative_to(folder.resolve()) else None
    if _is_tree(folder):
        return [_tree(folder)]
    if not any((folder / name).exists() for name in _OWN_FILES):
        return None
    return _stores_in(folder) or ([] if folder.name in _PROGRAMS and (folder / "auth.json").exists() else None)


def _data_folder(app: Path, env: str) -> Path:
    return app / _DEEPWORKS[env][1] / "xdg" / "data" / "opencode"


def _stores_in(data: Path) -> list[Store]:
    storage = data / "storage"
    return [*_databases(data), *([_tree(storage)] if _is_tree(storage) and not storage.is_symlink() else [])]


def _databases(data: Path) -> list["DatabaseStore"]:
    paths = (path for program in _PROGRAMS for path in sorted(data.glob(f"{program}*.db")))
    return [_database(path) for path in paths if file_inside(data, path)]


def _database(path: Path) -> "DatabaseStore":
    from .database import DatabaseStore

    source, env = _owner(path)
    program, _, channel = path.stem.partition("-")
    return DatabaseStore(source, path, env or (channel if program in _PROGRAMS else ""))


def _tree(storage: Path) -> Store:
    from .tree import TreeStore

    source, env = _owner(storage)
    return TreeStore(source, storage, env, _databases(storage.absolute().parent))


def _owner(path: Path) -> tuple[str, str]:
    """The source and the DeepWorks environment. Nothing inside a store tells the programs apart."""
    in_kilo_folder = path.absolute().parent.name == "kilo" and (path.suffix == ".db" or path.name == "storage")
    has_kilo_name = path.suffix == ".db" and path.stem.partition("-")[0] == "kilo"
    if in_kilo_folder or has_kilo_name or path == _named_database("kilo"):
        return "kilo", ""
    names = [name.lower() for name in (*path.resolve().parts, *path.absolute().parts)]
    env = next((_ENV_OF_APP[name] for name in reversed(names) if name in _ENV_OF_APP), "")
    return "deepworks" if env or not _ENGINES.isdisjoint(names) else "opencode", env
