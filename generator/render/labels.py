"""A theme's labels, by file and key, as in `t.session.round`."""

import tomllib
from pathlib import Path
from string import Formatter
from typing import Any

from .theme_files import ThemeError, read_theme_file, theme_files


def load_labels(language: str, override: Path | None) -> dict[str, dict[str, Any]]:
    """A theme's own files need hold only the labels that they change. English fills the gaps of another language."""
    labels: dict[str, dict[str, Any]] = {}
    layers = [theme_files(None), theme_files(override)] if override else [theme_files(None)]
    named = (item for layer in layers for item in layer.items())
    paths = {path: name.split("/")[1] for name, path in named if name.startswith("strings/") and name.endswith(".toml")}
    for wanted in dict.fromkeys(("en", language)):
        for path in (path for path, its_language in paths.items() if its_language == wanted):
            try:
                _merge(labels.setdefault(path.stem, {}), tomllib.loads(read_theme_file(path)))
            except ValueError as error:
                raise ThemeError(f"{path}: {error}") from error
    return labels


def _merge(labels: dict[str, Any], given: dict[str, Any]) -> None:
    for key, value in given.items():
        known = labels.setdefault(key, value)
        if type(known) is not type(value):
            raise ValueError(f"{key} is not of the same type as the built-in label")
        if isinstance(value, dict):
            _merge(known, value)
        elif isinstance(value, str) and (unknown := _blanks(value) - _blanks(known)):
            raise ValueError(f"{key} has no blank {{{min(unknown)}}} to fill")
        else:
            labels[key] = value


def _blanks(label: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(label) if name is not None}
