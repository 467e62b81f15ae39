"""Finding the databases. Of the files around them only profiles.json is opened, for two of its fields."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import StoreError
from .. import sqlite
from ..probe import Probe
from ..values import as_list, as_record, as_text, parse_json
from .tables import EVENTS, MESSAGES

LAST_ACTIVE = " (last active)"
_DATABASE = Path("sessions", "sessions.db")
_MANIFEST = "profiles.json"
_MANIFEST_BYTES = 1 << 20
_ROOT_NAME = ".quickwork"
_ROOT_VARIABLES = ("QUICKWORK_HOME", "QUICKWORK_BASE")
# Names that only Quick uses, and common names that identify its folder only together with its database.
_OWN_NAMES = ("device_configuration_id", ".legacy_migrated")
_USUAL_NAMES = ("metrics", "agents.json", "mcp_config.json", "knowledge_storage", _MANIFEST)


class Profile(NamedTuple):
    database: Path
    name: str = ""
    active: bool = False
    manifest: Path | None = None

    @property
    def label(self) -> str:
        return self.name + LAST_ACTIVE if self.active else self.name


def usual_roots() -> list[Path]:
    named = (os.environ.get(variable, "").strip() for variable in _ROOT_VARIABLES)
    return [Path(value).expanduser() for value in named if value] or [Path.home() / _ROOT_NAME]


def find_profiles(probe: Probe) -> list[Profile] | None:
    """The profiles in a root, a profile's folder, its sessions folder or a database; None if it is none of these."""
    path = probe.path.resolve()
    if not probe.is_folder:
        return [_profile_of(path)] if _is_database(probe) else None
    if _is_root(path):
        return _profiles_under(path)
    if path.name == _DATABASE.parent.name and _may_be_database(path / _DATABASE.name):
        return [_profile_of(path / _DATABASE.name)]
    return None


def _is_database(probe: Probe) -> bool:
    if probe.tables & {EVENTS, MESSAGES}:
        return True
    if "sessions" not in probe.tables:
        return False
    with sqlite.snapshot(probe.path) as db:
        return "agent_mode" in sqlite.column_names(db, "sessions")


def _may_be_database(path: Path) -> bool:
    """True also for a file that cannot be opened, so that its error is reported and no file beside it is read."""
    if path.is_symlink() or not path.is_file():
        return False
    try:
        probe = Probe(path)
        return not probe.tables or _is_database(probe)
    except (OSError, StoreError):
        return True


def _is_root(folder: Path) -> bool:
    """A profile's folder is laid out like a root."""

    def holds(names: tuple[str, ...]) -> bool:
        return any(os.path.lexists(folder / name) for name in names)

    return (
        folder.name == _ROOT_NAME
        or holds(_OWN_NAMES)
        or bool(_manifest(folder)[0])
        or (holds(_USUAL_NAMES) and _may_be_database(folder / _DATABASE))
        or any(_may_be_database(base / _DATABASE) for base in _profile_folders(folder))
        or (folder.parent.name == "profiles" and _is_root(folder.parent.parent))
    )


def _profile_folders(root: Path) -> list[Path]:
    return sorted((root / "profiles").glob("*"))


def _manifest(root: Path) -> tuple[dict[str, str], str]:
    """Each profile's `data_path` by its id, and the id last active. The other fields are personal, and are not used."""
    path = root / _MANIFEST
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _MANIFEST_BYTES:
            return {}, ""
        manifest = as_record(parse_json(path.read_bytes()))
    except OSError:
        return {}, ""
    entries = map(as_record, as_list(manifest.get("entries")))
    paths = {as_text(entry.get("id")): as_text(entry.get("data_path")) for entry in entries}
    return {name: path for name, path in paths.items() if name and path}, as_text(manifest.get("last_active"))


def _candidates(root: Path) -> Iterator[Profile]:
    """Every place for a database, with links resolved. If a place comes twice, its first name is used."""
    paths, active = _manifest(root)
    bases = [(name, root / path.replace("\\", "/")) for name, path in paths.items()]
    bases += [(base.name, base) for base in _profile_folders(root)]
    for name, base in [*bases, ("legacy", root)]:
        try:
            # Skip a path on another Windows share, since resolving it would use the network.
            if base.drive == root.drive or not base.drive.startswith("\\\\"):
                yield Profile((base / _DATABASE).resolve(), name, name == active, root / _MANIFEST)
        except (OSError, ValueError, RuntimeError):
            continue


def _profiles_under(root: Path) -> list[Profile]:
    # Only this machine's own root may point outside itself. In a copied root, such a path leads to unrelated sessions.
    own = root in (usual.resolve() for usual in usual_roots())
    found: dict[Path, Profile] = {}
    for profile in _candidates(root):
        if (own or profile.database.is_relative_to(root)) and os.path.isfile(profile.database):  # noqa: PTH113 (never raises)
            found.setdefault(profile.database, profile)
    if root.parent.name == "profiles" and root / _DATABASE in found:
        found[root / _DATABASE] = _profile_of(root / _DATABASE)
    return sorted(found.values(), key=lambda profile: not profile.active)


def _profile_of(database: Path) -> Profile:
    """For a database that was reached without its root."""
    base = database.parent.parent
    root = base.parent.parent if base.parent.name == "profiles" else base
    return next((profile for profile in _candidates(root) if profile.database == database), Profile(database))
