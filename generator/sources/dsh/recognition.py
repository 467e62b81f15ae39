"""Recognising DSH's folders and files."""

import os
from pathlib import Path

from ..probe import Probe
from ..store import Store, file_inside, home_folder
from .header import SOURCE, is_header
from .layout import LOG_NAME, PROJECT_NAME, DshLog
from .store import SessionStore, SqliteStore

_APPLICATION_ID = b"DSHP"
_HOME_MARKS = ("storages", "attachments", "profiles", "settings.yaml", ".credentials.yaml")
_BESIDE_A_LOG = ("session.lock", "subagents", "media", "files")


def usual_home() -> Path:
    return home_folder("DSH_HOME", ".dsh")


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if probe.is_folder:
        if _is_home(path):
            return [SessionStore(SOURCE, path / "sessions"), *_databases(path)]
        folder = path.resolve()
        claimed = _is_root(folder) or _is_project(folder) or _is_session(folder)
        return [SessionStore(SOURCE, path)] if claimed else None
    if _is_database(probe):
        return [SqliteStore(SOURCE, path)]
    has_header = bool(probe.records) and is_header(probe.records[0])
    return [SessionStore(SOURCE, path)] if has_header or DshLog(path.resolve()).filed else None


def _is_home(folder: Path) -> bool:
    if folder.name == ".dsh":
        return True
    marked = folder == usual_home() or any(os.path.lexists(folder / mark) for mark in _HOME_MARKS)
    return marked and (folder / "sessions").is_dir() and any(map(_is_project, _entries(folder / "sessions")))


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".")]


def _is_root(folder: Path) -> bool:
    entries = _entries(folder)
    return all(PROJECT_NAME.fullmatch(path.name) for path in entries) and any(map(_is_project, entries))


def _is_project(folder: Path) -> bool:
    """pi's project folders have the same kind of name, but hold logs where DSH's hold session folders."""
    return bool(PROJECT_NAME.fullmatch(folder.name)) and any(
        LOG_NAME.fullmatch(path.name) for path in folder.glob("*/session*.jsonl*")
    )


def _is_session(folder: Path) -> bool:
    """One session's folder or an unpacked export, with nothing else in it."""
    entries = [path for path in _entries(folder) if path.name not in _BESIDE_A_LOG and path.suffix != ".tmp"]
    return all(LOG_NAME.fullmatch(path.name) and file_inside(folder, path) for path in entries) and any(
        _has_header(DshLog(path)) for path in entries
    )


def _has_header(log: DshLog) -> bool:
    return is_header(next(log.peek(), {}))


def _is_database(probe: Probe) -> bool:
    return probe.head.startswith(b"SQLite") and probe.head[68:72] == _APPLICATION_ID


def _databases(home: Path) -> list[Store]:
    found = (path for pattern in ("session*", "sessions/*") for path in sorted(home.glob(pattern)))
    files = (path for path in found if path.suffix in (".db", ".sqlite", ".sqlite3") and file_inside(home, path))
    return [SqliteStore(SOURCE, path) for path in files if _is_database(Probe(path))]
