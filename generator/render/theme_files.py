"""Which file supplies each part of the theme. Apart from `theme`, so that an idle rebuild loads no renderer."""

import os
from importlib import import_module
from pathlib import Path

from ..checksums import digest
from ..errors import TracefolioError

LANGUAGES = ("en", "zh-CN")
_FOLDERS = ("templates", "css", "js", "strings")


class ThemeError(TracefolioError):
    """A file of the user's theme cannot be used, so no page can be made."""


def read_theme_file(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ThemeError(f"{path}: not UTF-8 text") from error


def theme_files(override: Path | None) -> dict[str, Path]:
    """Paths by name within the theme, such as "css/variables.css". A file in `override` replaces the built-in one."""
    return _files_in(_built_in()) | (_files_in(override) if override else {})


def theme_digest(folder: Path | None) -> str:
    """Of the files that the folder supplies, or of the built-in theme. Line ends differ between checkouts."""
    files = sorted(_files_in(folder or _built_in()).items())
    return digest(b"\0".join(name.encode() + path.read_bytes().replace(b"\r\n", b"\n") for name, path in files))[:12]


def _built_in() -> Path:
    return Path(import_module("tracefolio.themes").__path__[0]) / "dark"


def _files_in(root: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for folder, _, names in sorted(step for name in _FOLDERS for step in os.walk(root / name)):
        prefix = Path(folder).relative_to(root).as_posix()
        files |= {f"{prefix}/{name}": path for name in sorted(names) if (path := Path(folder, name)).is_file()}
    return files
