"""Writing the one file that a command's --out names."""

import re
from pathlib import Path

from ..errors import SiteError
from .transaction import make_folder, write_whole

_HEAD_BYTES = 512


def write_own(path: Path, data: bytes, mark: str) -> None:
    """Replaces only an empty file, or one of the same kind, whose start matches the pattern `mark`."""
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
