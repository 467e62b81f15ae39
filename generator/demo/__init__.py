"""Small stores in the real formats, written on demand and read by the real readers."""

from pathlib import Path

from .dsh import write as write_dsh
from .opencode import write as write_opencode
from .quick import write as write_quick


def write_demo(home: Path) -> None:
    for write in (write_opencode, write_dsh, write_quick):
        write(home)
