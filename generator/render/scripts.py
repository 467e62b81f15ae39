"""Joins a theme's JavaScript modules into one script, since a page opened from disk can load no module."""

import re
from collections.abc import Callable, Iterable

_IMPORT = re.compile(r'^import (?:(\{[^}]*\}) from )?"\./([^"]+)";', re.MULTILINE)
_COMMENT = re.compile(r"^ *// .*\n", re.MULTILINE)  # the minifier would keep these
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function\*?|const|class) (\w+))", re.MULTILINE)


def joined_script(names: Iterable[str], read: Callable[[str], str]) -> str:
    """Each file runs once, in a scope of its own, after the files that it imports."""
    modules: dict[str, str] = {}
    started: set[str] = set()

    def add(name: str) -> None:
        if name in started:
            return
        started.add(name)
        text = _COMMENT.sub("", read(name))
        for _, imported in _IMPORT.findall(text):
            add(f"js/{imported}")
        text = _IMPORT.sub(lambda found: f'const {found[1]} = $["js/{found[2]}"];' if found[1] else "", text)
        exports = ",".join(_EXPORT.findall(text))
        modules[name] = f'$["{name}"] = (() => {{\n{_EXPORT.sub("", text)}\nreturn {{{exports}}};}})();'

    for name in names:
        add(name)
    return "(() => {'use strict'; const $ = {};\n" + "\n".join(modules.values()) + "\n})()"
