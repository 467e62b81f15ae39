"""One name for a folder or a file, however a session spelt it."""

import posixpath
import re
from functools import lru_cache

from ..model import MASK_LABEL

_DRIVE = re.compile(r"(?://[?.])?/?([A-Za-z]):(?=/|$)")


@lru_cache(maxsize=4096)
def project_of(directory: str) -> str:
    """Normalises a path. Mask labels lose their numbers, which differ by page, and backslashes become slashes."""
    path = MASK_LABEL.sub(r"[masked-\1]", directory).replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"{drive[1].upper()}:{path[drive.end() :]}"
    return path and posixpath.normpath(path)


def file_in(directory: str, path: str) -> str:
    path = project_of(path)
    is_whole = not directory or path.startswith(("/", "~")) or _DRIVE.match(path)
    return path if is_whole else posixpath.normpath(f"{project_of(directory)}/{path}")


def path_identity(path: str) -> str:
    """Equal for two results of `project_of` that name one place. Windows ignores case."""
    return path.lower() if path[1:2] == ":" or path.startswith("//") else path
