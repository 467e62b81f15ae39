"""Small stores in the real formats, written on demand and read by the real readers."""

from pathlib import Path


def write_demo(home: Path) -> None:
    from . import dsh, opencode, quick

    for module in (opencode, dsh, quick):
        module.write(home)
