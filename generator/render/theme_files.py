"""Which file supplies each part of the theme. Apart from `theme`, so that an idle rebuild loads no renderer."""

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
    built_in = Path(import_module("tracefolio.themes").__path__[0]) / "dark"
    return {
        path.relative_to(root).as_posix(): path
        for root in filter(None, (built_in, override))
        for folder in _FOLDERS
        for path in sorted((root / folder).rglob("*"))
        if path.is_file()
    }


def theme_digest(folder: Path | None) -> str:
    """Of the files that the folder supplies, or of the built-in theme. Line ends differ between checkouts."""
    files = sorted(pair for pair in theme_files(folder).items() if not folder or pair[1].is_relative_to(folder))
    contents = (name.encode() + path.read_bytes().replace(b"\r\n", b"\n") for name, path in files)
    return digest(b"\0".join(contents))[:12]
