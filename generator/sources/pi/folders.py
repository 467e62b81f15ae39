"""Where pi and its relatives keep their sessions, and which files and folders are theirs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ...errors import StoreError
from ..probe import Probe
from ..store import Store, StorePlace, home_folder
from ..values import as_record, as_text, parse_json
from . import openclaw
from .headers import header_in, source_of
from .logs import PiStore, is_project_folder, logs_under

_LOGS_TRIED = 5


def _agent_folder() -> Path:
    return home_folder("PI_CODING_AGENT_DIR", ".pi", "agent")


def places() -> Iterator[StorePlace]:
    """An override adds a place and does not replace the default, where older sessions may remain."""
    yield StorePlace("pi", _agent_folder())
    if (override := home_folder("PI_CODING_AGENT_SESSION_DIR")) != Path.home():
        yield StorePlace("pi", override)
    with suppress(OSError, RuntimeError, ValueError, StoreError):
        settings = as_record(parse_json((_agent_folder() / "settings.json").read_bytes()))
        # A relative `sessionDir` differs from project to project, so it is not searched.
        if (configured := Path(as_text(settings.get("sessionDir"))).expanduser()).is_absolute():
            yield StorePlace("pi", configured)
    for home in _omp_homes():
        yield StorePlace("oh-my-pi", home)
    yield from openclaw.places()


def _omp_homes() -> list[Path]:
    name = os.environ.get("PI_CONFIG_DIR", "").strip() or ".omp"
    return [Path.home() / name, home_folder("XDG_DATA_HOME", ".local", "share") / "omp"]


def _omp_stores(home: Path) -> list[Store]:
    """Only the session folders, since the rest of the home holds credentials."""
    profiles = [(home, ""), *((profile, profile.name) for profile in sorted(home.glob("profiles/*")))]
    folders = ((root / name, label) for root, label in profiles for name in ("agent/sessions", "sessions"))
    return [PiStore("oh-my-pi", folder, label) for folder, label in folders if folder.is_dir()]


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if (claimed := openclaw.recognise(probe)) is not None:
        return claimed
    default = "oh-my-pi" if ".omp" in path.absolute().parts else "pi"
    if not probe.is_folder:
        is_log = header_in(probe.records, path) is not None
        return [PiStore(source_of(probe.records, default), path)] if is_log else None
    if path.name == ".omp" or path.parts[-2:] in ((".omp", "agent"), ("share", "omp")) or path in _omp_homes():
        return _omp_stores(path)
    for agent in (path, path / "agent") if path.name == ".pi" else (path,):
        if _is_agent_folder(agent):
            return [PiStore("pi", agent / "sessions")]
    return [PiStore(default, path)] if _is_sessions_folder(path) else None


def _is_agent_folder(path: Path) -> bool:
    if path.parts[-2:] == (".pi", "agent") or path == _agent_folder():
        return path.is_dir()
    has_settings = any((path / name).is_file() for name in ("auth.json", "settings.json", "models.json"))
    return has_settings and _is_sessions_folder(path / "sessions")


def _is_sessions_folder(path: Path) -> bool:
    """Other agents use similar folder names, so one of the first logs must have pi's header."""
    if not path.is_dir():
        return False
    projects = [path] if is_project_folder(path) else [e for e in path.iterdir() if not e.name.startswith(".")]
    if not all(map(is_project_folder, projects)):
        return False
    for log in islice(chain.from_iterable(map(logs_under, projects)), _LOGS_TRIED):
        with suppress(OSError, StoreError):
            if header_in(Probe(log).records, log) is not None:
                return True
    return False
