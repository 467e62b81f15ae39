"""Creating output folders, writing files atomically, and locking."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from .errors import SiteError

_HEAD_BYTES = 512
_folder_mode = 0o777


def keep_private() -> None:
    """From now on, only the user can read the files and folders that this process creates."""
    global _folder_mode
    _folder_mode = 0o700  # Windows has no umask, but honours this mode
    os.umask(0o077)


def make_folder(path: Path) -> None:
    """Sessions are private, so a new folder gets a .gitignore that ignores everything in it."""
    if not path.is_dir():
        path.mkdir(_folder_mode, parents=True, exist_ok=True)
        (path / ".gitignore").write_bytes(b"*\n")


def write_whole(path: Path, data: bytes) -> None:
    write_together({path: [data]})


def write_together(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """No file is replaced until all are written, so an error such as a full disk leaves no partial file."""
    partials = {path: path.with_name(f".tracefolio-{os.getpid()}-{n}.tmp") for n, path in enumerate(contents)}
    try:
        for path, partial in partials.items():
            with partial.open("wb", buffering=1 << 20) as file:
                file.writelines(contents[path])
        for path, partial in partials.items():
            partial.replace(path)
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)


def write_own(path: Path, data: bytes, mark: str) -> None:
    """Overwrites a file only if it is empty, or its start matches the pattern `mark` of this command's output."""
    target = path.resolve()
    if target.is_file():
        with target.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head and not re.match(mark.encode(), head, re.DOTALL):
            raise SiteError(f"{path} is in the way: this command did not write it")
    elif target.exists():
        raise SiteError(f"{path} is not a plain file; --out takes the name of one")
    make_folder(target.parent)
    write_whole(target, data)


def lock_file(path: Path, on_wait: Callable[[], None]) -> Callable[[], None]:
    """Waits for the lock, and returns the function that releases it."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        # On a mount without locks, filelock only warns and falls back to a marker file, which is not reliable.
        with warnings.catch_warnings(action="error", category=UserWarning):
            lock.acquire(timeout=1)
    except Timeout:
        on_wait()
        lock.acquire()
    except (OSError, NotImplementedError, UserWarning) as error:
        if getattr(error, "filename", None):
            raise
        raise SiteError(
            f"{path.parent} is on a mount that has no file locks, which a build needs to keep other builds out; "
            "mount it with locks, or choose another --out"
        ) from error
    return lock.release
