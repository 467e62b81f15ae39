"""The demo's stores. `make demo-stores` writes the text files beside this module, from `tests/demo/`.

Each holds a store's files, every one under a line `==> PATH <==`, and a database as SQL. The paths are not shipped
as real files because they are hidden, not ASCII, or too long for Windows.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

# The made-up secrets are joined at run time, so that secret scanners do not flag the package.
_SECRETS = {"${DEMO_PASSWORD}": "".join(("Vq7", "tern", "42xLm")), "${DEMO_TOKEN}": "_".join(("ghp", "d3Mo" * 9))}


def write_demo(home: Path) -> None:
    for store in files(__name__).iterdir():
        if store.name.endswith(".txt"):
            _unpack(store.read_text(encoding="utf-8"), home)


@contextmanager
def temporary_demo() -> Iterator[Path]:
    with TemporaryDirectory(prefix="tracefolio-demo-") as home:
        write_demo(Path(home))
        yield Path(home)


def _unpack(text: str, home: Path) -> None:
    for placeholder, secret in _SECRETS.items():
        text = text.replace(placeholder, secret)
    _, *pieces = re.split(r"^==> (.+) <==\n", text, flags=re.MULTILINE)
    for name, content in zip(pieces[::2], pieces[1::2], strict=True):
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as db:
                db.executescript(f"PRAGMA synchronous = OFF; BEGIN; {content} COMMIT;")
        else:
            path.write_bytes(content.encode())
