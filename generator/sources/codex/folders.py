"""Where Codex keeps its threads, and which files and folders are its own."""

from pathlib import Path

from ..probe import Probe
from ..store import Store, StorePlace, home_folder
from .rollouts import SESSION_FOLDERS, header_of, is_rollout_name, logs_under


def places() -> list[StorePlace]:
    return [StorePlace("codex", home_folder("CODEX_HOME", ".codex"))]


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if probe.is_folder:
        if path.name == ".codex" or path == places()[0].path or _is_home(path):
            return [_store(path, path, is_home=True)]
        if not _holds_only_rollouts(path):
            return None
    elif not probe.records or (header_of(probe.records[0]) is None and not is_rollout_name(path.name)):
        return None
    folder = path.absolute() if probe.is_folder else path.absolute().parent
    # Other files of the thread, its parent and its title lie elsewhere in the home.
    for above in (folder, *folder.parents[:3]):
        if above.name in SESSION_FOLDERS and all(map(str.isdigit, folder.relative_to(above).parts)):
            return [_store(path, above.parent, is_home=True)]
    return [_store(path, folder, is_home=False)]


def _store(path: Path, root: Path, is_home: bool) -> Store:
    from .threads import CodexStore  # imported late, to keep start-up fast

    return CodexStore("codex", path, root=root, is_home=is_home)


def _is_home(path: Path) -> bool:
    folders = [path / name for name in SESSION_FOLDERS]
    marks = ("config.toml", "auth.json", "session_index.jsonl", "history.jsonl")
    if not any(is_rollout_name(next(logs_under(folder), folder).name) for folder in folders if folder.is_dir()):
        return False
    return any((path / name).is_file() for name in marks) or set(path.iterdir()) <= set(folders)


def _holds_only_rollouts(folder: Path) -> bool:
    """Directly, or in folders named by date."""
    pending, found = [folder], False
    while pending:
        for entry in pending.pop().iterdir():
            if is_rollout_name(entry.name):
                found = True
            elif entry.name.isdigit() and entry.is_dir() and not entry.is_symlink():
                pending.append(entry)
            elif not entry.name.startswith(".") or entry.is_dir():
                return False
    return found
