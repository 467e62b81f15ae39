"""Digests of the program's own code. They change with any edit, even if the version number does not."""

import hashlib
import os
from functools import cache
from pathlib import Path


@cache
def code_digest(*packages: str) -> str:
    """The digest of the named packages, or of the whole program if none is named."""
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
    """The packages' source in lower case. Any fixed word that they can add to a session occurs in it."""
    return b" ".join(code for package, code in _sources() if package in packages).decode().lower()
