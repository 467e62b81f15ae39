"""Digests of the program's own code. They change with it, whether or not anyone raises the version."""

import hashlib
import os
from functools import cache
from pathlib import Path


@cache
def code_digest(*packages: str) -> str:
    """Of the named packages, or of the whole program."""
    root, code = Path(__file__).parent, hashlib.sha256()
    for package in packages or ("",):
        for folder, inner, names in os.walk(root / package):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for name in sorted(names):
                if name.endswith((".py", ".json", ".toml")):
                    code.update(Path(folder, name).read_bytes().replace(b"\r\n", b"\n"))
    return code.hexdigest()[:12]


@cache
def code_text(*packages: str) -> str:
    """In lower case. It has every word that those packages can add to a session, so no list has to be kept current."""
    files = (path for name in packages for path in (Path(__file__).parent / name).rglob("*.py"))
    return " ".join(path.read_text(encoding="utf-8") for path in files).lower()
