"""The start of a file, read once and shared by the readers while they check whether it is in their format."""

from functools import cached_property
from itertools import islice
from pathlib import Path

from ..errors import StoreError
from ..model import Record
from . import jsonl, sqlite
from .values import NOT_UTF8, Damage

_HEAD_BYTES = 4096
_FIRST_LINES = 20


class Probe:
    """Nothing is opened until a reader asks for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_folder = path.is_dir()

    @cached_property
    def head(self) -> bytes:
        if self.is_folder:
            return b""
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def tables(self) -> set[str]:
        """Empty unless this is a SQLite database."""
        if not self.head.startswith(sqlite.MAGIC):
            return set()
        with sqlite.snapshot(self.path) as db:
            return sqlite.table_names(db)

    @cached_property
    def records(self) -> list[Record]:
        """The readable ones among the first lines. Empty unless this is a JSON Lines log, plain or compressed."""
        if not self.head or self.head.startswith(sqlite.MAGIC):
            return []
        with self.path.open("rb") as file:
            first = list(jsonl.parsed(islice(jsonl.lines(file), _FIRST_LINES)))
        records = [record for record in first if not isinstance(record, Damage)]
        if not records and any(isinstance(line, Damage) and line.undecoded.startswith(b'{"') for line in first):
            raise StoreError(NOT_UTF8)
        if not records and len(first) == 1 and b'}\r{"' in self.head:
            raise StoreError("its lines end in carriage returns alone; save it with line feeds")
        return records
