"""Reading a log with a table of record types."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from ..model import Record, Session
from .branches import TreeTranscript
from .values import Damage, as_text, as_time

# Each handler takes the transcript and a record's content. Bound methods would create a reference cycle.
Handlers = Mapping[str, Callable[[Any, Record], object]]


class LogTranscript(TreeTranscript):
    """Gives each record to the handler of its type, and keeps what is left of it in `raw`.

    A type that is in neither table becomes a visible notice.
    """

    HANDLERS: ClassVar[Handlers] = {}
    BOOKKEEPING: ClassVar[frozenset[str]] = frozenset()  # known types that no view shows

    def __init__(self, head: Session) -> None:
        super().__init__(head)
        self.record: Record = {}  # the one being read
        self.time = 0  # of that record; 0 if it has none

    def unwrap(self, record: Record) -> tuple[str, Record | None]:
        """The record's type, and the content that its handler gets. None if that is missing."""
        return as_text(record.get("type")) or "(no type)", record

    def time_of(self, record: Record) -> int:
        return as_time(record.get("timestamp"))

    def begin(self, kind: str, record: Record) -> bool:
        """Runs before each record's handler. If it returns False, the record is neither handled nor added to `raw`."""
        return True

    def read(self, records: Iterable[Record | Damage]) -> None:
        self.feed(records, self._read_record)

    def _read_record(self, record: Record) -> None:
        kind, content = self.unwrap(record)
        self.record, self.time = record, self.time_of(record)
        self.log(kind, self.time)
        if not self.begin(kind, record):
            return
        if content is None:
            self.damaged(Damage("a record has no content", label=kind), record).time = self.time
        elif handle := self.HANDLERS.get(kind):
            handle(self, content)
            self.keep(record)
        elif kind in self.BOOKKEEPING:
            self.keep(record)
        else:
            self.unknown(kind, record, self.time)
