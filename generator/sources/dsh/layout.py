"""Where DSH puts a log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...model import Record
from .. import jsonl
from ..store import files_under, is_log_name

LOG_NAME = re.compile(r"session(?:\.v([1-9][0-9]{0,8}))?\.jsonl(?:\.zstd)?")
PROJECT_NAME = re.compile(r"--.+--|_no-cwd")
_LONGEST_KEY = 251


@dataclass(frozen=True, slots=True)
class DshLog:
    path: Path

    @property
    def generation(self) -> int | None:
        """None if the file has been renamed."""
        named = LOG_NAME.fullmatch(self.path.name)
        return int(named[1] or 0) if named else None

    @property
    def filed(self) -> bool:
        """Whether it lies in a session folder of a project folder."""
        return self.generation is not None and bool(PROJECT_NAME.fullmatch(self.path.parent.parent.name))

    @property
    def export(self) -> Path:
        """The top folder of the export, if the log is part of one."""
        folder = self.path.parent
        return folder.parents[1] if folder.parent.name == "subagents" else folder

    def peek(self, marker: bytes = b"") -> Iterator[Record]:
        return jsonl.peek_records(self.path, marker)


def logs_under(root: Path) -> list[DshLog]:
    """Each session's logs of its newest format. An upgrade leaves the older files in place, and they are stale."""
    folders: dict[Path, list[DshLog]] = {}
    for path in files_under(root, LOG_NAME.fullmatch):
        if not _is_upload(path):
            folders.setdefault(path.parent, []).append(DshLog(path))
    highest = {folder: max(log.generation or 0 for log in found) for folder, found in folders.items()}
    return [log for folder, found in folders.items() for log in found if log.generation == highest[folder]]


def unlisted_logs(root: Path) -> list[Path]:
    found = files_under(root, lambda name: is_log_name(name) and not LOG_NAME.fullmatch(name))
    return [path for path in found if not _is_upload(path)]


def _is_upload(path: Path) -> bool:
    """Whether it is a log that someone attached to a prompt, which is no session of this store."""
    return "files" in path.parts[-4:-2] and len(path.parts[-2]) == 64


def escaped(name: str) -> str:
    def units(found: re.Match[str]) -> str:
        return re.sub("....", r"~\g<0>", found[0].encode("utf-16-be", "surrogatepass").hex().upper())

    return re.sub(r"[^A-Za-z0-9._-]", units, name)


def unescaped(name: str) -> str:
    def text(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("~", "")).decode("utf-16-be", "surrogatepass")

    return re.sub(r"(?:~[0-9A-F]{4})+", text, name)


def project_key(directory: str) -> str:
    key = escaped(re.sub(r"[/\\:]+", "-", directory)).lstrip("-")[:_LONGEST_KEY]
    return f"--{key or 'root'}--" if directory else "_no-cwd"
