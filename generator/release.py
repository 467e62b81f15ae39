"""Digests of the program's own code. They change with it, whether or not anyone raises the version."""

import hashlib
import os
from functools import cache
from pathlib import Path


@cache
def code_digest(*packages: str) -> str:
    """Of the named packages, or of the whole program."""
    chosen = (code for package, code in _sources() if package in packages or not packages)
    return hashlib.sha256(b"".join(chosen).replace(b"\r\n", b"\n")).hexdigest()[:12]


@cache
def _sources() -> list[tuple[str, bytes]]:
    """Each file's top package and content."""
    root, found = Path(__file__).parent, []
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        package = "".join(Path(folder).relative_to(root).parts[:1])
        for name in sorted(names):
            if name.endswith((".py", ".json", ".toml")):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123  (a Path triples the time)
                    found.append((package, file.read()))
    return found


@cache
def code_text(*packages: str) -> str:
    """In lower case. It has every word that those packages can add to a session, so no list has to be kept current."""
    return b" ".join(code for package, code in _sources() if package in packages).decode().lower()
