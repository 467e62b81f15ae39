"""Recognising Claude Code's home, its `projects` folder, one project's folder, or one log."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...errors import StoreError
from ...model import Record
from ..probe import Probe
from ..store import Store, StorePlace, app_data_folders, home_folder
from .heads import SOURCE, in_chain
from .layout import UUID
from .store import ClaudeStore, DesktopStore

_HOME_MARKS = (".credentials.json", ".claude.json", "history.jsonl", "settings.json", "shell-snapshots", "statsig")
_SLUG = re.compile("(-|[A-Za-z]--)[A-Za-z0-9-]*")
_LOG_NAME = re.compile(rf"({UUID.pattern}|agent-.+)\.jsonl")
_PROJECT_ENTRY = re.compile(rf"{_LOG_NAME.pattern}|{UUID.pattern}|memory|sessions-index\.json|\.DS_Store")
# A log may open with any number of these; the key tells them from another program's record of the same type.
_OPENING_KEYS = {
    "summary": "leafUuid",
    "file-history-snapshot": "snapshot",
    "queue-operation": "sessionId",
    "permission-mode": "sessionId",
    "custom-title": "sessionId",
    "ai-title": "sessionId",
    "fork-context-ref": "parentSessionId",
}
_TRIES = 20
_DESKTOP_SESSIONS = "local-agent-mode-sessions"


def usual_home() -> Path:
    return home_folder("CLAUDE_CONFIG_DIR", ".claude")


def places() -> Iterator[StorePlace]:
    yield StorePlace(SOURCE, usual_home())
    packages = home_folder("LOCALAPPDATA", "AppData", "Local") / "Packages"  # for an app from the Microsoft Store
    for base in (*app_data_folders(), *sorted(packages.glob("Claude_*/LocalCache/Roaming"))):
        yield StorePlace(SOURCE, base / "Claude" / _DESKTOP_SESSIONS)


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if not probe.is_folder:
        return [ClaudeStore(SOURCE, path)] if _is_log(probe) else None
    for desktop in (path, path / _DESKTOP_SESSIONS):  # the folder around it is a browser profile, with its cookies
        if desktop.name == _DESKTOP_SESSIONS and desktop.is_dir():
            return [DesktopStore(SOURCE, desktop, "Claude Desktop")]
    projects = path / "projects"
    if path == usual_home():
        return [ClaudeStore(SOURCE, projects)] if projects.is_dir() else []
    if projects.is_dir() and not projects.is_symlink() and _is_home(path):
        return [ClaudeStore(SOURCE, projects)]
    return [ClaudeStore(SOURCE, path)] if _is_projects(path) or _is_project(path) else None


def _is_home(folder: Path) -> bool:
    marked = any((folder / name).exists() for name in _HOME_MARKS)
    return folder.name == ".claude" or (marked and _is_projects(folder / "projects"))


def _is_projects(folder: Path) -> bool:
    names = _names_if_all(folder, _SLUG)
    return any(_is_project(folder / name) for name in names[:_TRIES] if not (folder / name).is_symlink())


def _is_project(folder: Path) -> bool:
    logs = (folder / name for name in _names_if_all(folder, _PROJECT_ENTRY) if _LOG_NAME.fullmatch(name))
    verdicts = _verdicts(islice(logs, _TRIES))
    if _SLUG.fullmatch(folder.resolve().name):
        return any(verdicts)
    return set(verdicts) == {True}  # other agents name their logs alike, and a person may have put them together


def _verdicts(logs: Iterable[Path]) -> Iterator[bool]:
    """Whether each is Claude Code's. One that cannot be read is reported when the folder is listed or searched."""
    for log in logs:
        with suppress(OSError, StoreError):
            if log.is_file() and not log.is_symlink() and (probe := Probe(log)).records:
                yield _is_log(probe)


def _names_if_all(folder: Path, pattern: re.Pattern[str]) -> list[str]:
    """Empty if the folder holds anything else, which might be another agent's."""
    names = [entry.name for entry in os.scandir(folder)] if folder.is_dir() else []
    return sorted(names) if all(map(pattern.fullmatch, names)) else []


def _is_log(probe: Probe) -> bool:
    return any(map(_is_ours, probe.records))


def _is_ours(record: Record) -> bool:
    if in_chain(record):
        return "uuid" in record and ("parentUuid" in record or "sessionId" in record)
    return _OPENING_KEYS.get(str(record.get("type"))) in record
