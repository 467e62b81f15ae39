"""Changing many files as one step. All are staged first; a journal then lets the next build finish what was begun."""

import json
import os
import shutil
from pathlib import Path, PureWindowsPath

from ..checksums import SUMS_FILE, digest, file_digest
from ..errors import SiteError
from ..ledger import LEDGER_FILE, entry_line
from ..model import Record
from ..output import write_whole

STAGING = ".tracefolio-staging"
_JOURNAL = "journal.json"


def interrupted(root: Path) -> bool:
    return (root / STAGING / _JOURNAL).exists()


def finish(root: Path) -> None:
    """Carries out the journal if there is one, and clears the staging folder. Safe to repeat."""
    staging = root / STAGING
    if interrupted(root):
        journal = json.loads((staging / _JOURNAL).read_bytes())
        for name, staged in journal["put"].items():
            source, target = _inside(staging, staged), _inside(root, name)
            if source.exists():
                target.parent.mkdir(exist_ok=True)
                source.replace(target)
        for name in journal["delete"]:
            _inside(root, name).unlink(missing_ok=True)
        if "ledger" in journal:
            _write_at(root / LEDGER_FILE, *journal["ledger"])
    if staging.exists():
        shutil.rmtree(staging)


def _write_at(path: Path, offset: int, text: str) -> None:
    # The file is first replaced by a copy if it is linked from a backup, or another user on a share owns it.
    if path.exists() and (path.is_symlink() or path.stat().st_nlink > 1 or not os.access(path, os.W_OK)):
        write_whole(path, path.read_bytes())
    with path.open("r+b" if path.exists() else "wb") as file:
        file.seek(offset)
        file.write(text.encode())
        file.truncate()


def _inside(root: Path, name: str) -> Path:
    # The name is parsed as a Windows path on every system, which also catches drive letters and backslashes.
    parsed = PureWindowsPath(name)
    if parsed.anchor or ".." in parsed.parts or ("/" in name and (root / name).parent.is_symlink()):
        raise SiteError(f"{name} would lie outside the site")
    return root / name


class Transaction:
    """Stages changes to a site. `sums` always lists the files that the site will have after the commit."""

    def __init__(self, root: Path, sums: dict[str, str], repair: bool = False) -> None:
        """With `repair`, files are compared with their bytes on disk, and not with their recorded digests."""
        self._repair = repair
        self.root, self.staging, self.sums = root, root / STAGING, dict(sums)
        self._before = sums
        self._staged: dict[str, str] = {}
        self.staging.mkdir()

    def put(self, name: str, data: bytes) -> None:
        """Stages a file, unless the site already has it with this content."""
        staged = digest(name.encode())[:16]
        self.adopt(name, staged, digest(data))
        if name in self._staged:
            (self.staging / staged).write_bytes(data)

    def adopt(self, name: str, staged: str, data_digest: str) -> None:
        """Like `put`, for a file that a worker left in the staging folder."""
        self.sums[name] = data_digest
        self._staged.pop(name, None)
        exists = (self.root / name).exists()
        if exists and name not in self._before:
            raise SiteError(f"{self.root / name} is in the way: Tracefolio did not write it")
        if not exists or data_digest != (file_digest(self.root / name) if self._repair else self._before[name]):
            self._staged[name] = staged

    def delete(self, name: str) -> None:
        self.sums.pop(name, None)
        self._staged.pop(name, None)

    def path_of(self, name: str) -> Path:
        """Where the file's newest content is now."""
        return self.staging / self._staged[name] if name in self._staged else _inside(self.root, name)

    @property
    def restored(self) -> int:
        return sum(self._before.get(name) == self.sums[name] for name in self._staged)

    @property
    def pending(self) -> bool:
        return bool(self._staged) or self.sums != self._before

    def commit(self, sums: bytes, entry: Record, ledger_end: int) -> None:
        (self.staging / SUMS_FILE).write_bytes(sums)
        put, delete = self._staged | {SUMS_FILE: SUMS_FILE}, [name for name in self._before if name not in self.sums]
        for name in (*put, *delete):
            _inside(self.root, name)
        line = "\n" * bool(ledger_end) + entry_line(entry).decode() + "\n"
        journal = {"put": put, "delete": delete, "ledger": [ledger_end, line]}
        write_whole(self.staging / _JOURNAL, json.dumps(journal).encode())
        finish(self.root)
