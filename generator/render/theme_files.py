"""Which file supplies each part of the theme. Apart from `theme`, so that an idle rebuild loads no renderer."""

import hashlib
from importlib import import_module
from pathlib import Path

LANGUAGES = ("en", "zh-CN")
_FOLDERS = ("templates", "css", "js", "strings")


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


def theme_digest(override: Path | None) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(theme_files(override).items()):
        digest.update(f"{name}\0".encode() + path.read_bytes())
    return digest.hexdigest()[:16]
