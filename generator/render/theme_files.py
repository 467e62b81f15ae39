"""Which file supplies each part of the theme. Apart from `theme`, so that an idle rebuild loads no renderer."""

from importlib import import_module
from pathlib import Path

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
