"""SHA256SUMS, in the form that `sha256sum -c` reads."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

SUMS_FILE = "SHA256SUMS"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write_with_digest(path: Path, pieces: Iterable[bytes]) -> str:
    content = hashlib.sha256()
    with path.open("wb", buffering=1 << 17) as file:
        for piece in pieces:
            content.update(piece)
            file.write(piece)
    return content.hexdigest()


def read_file(root: Path, name: str) -> bytes:
    """A site's file that is missing reads as empty, which then fails its check."""
    try:
        return (root / name).read_bytes()
    except FileNotFoundError:
        return b""


def file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def format_sums(sums: Mapping[str, str]) -> bytes:
    return "".join(f"{value}  {name}\n" for name, value in sorted(sums.items())).encode()


def parse_sums(data: bytes) -> dict[str, str]:
    return {
        line[66:].decode("utf-8", "replace"): line[:64].decode("ascii", "replace") for line in data.splitlines() if line
    }
