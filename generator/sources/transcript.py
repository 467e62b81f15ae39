"""Assembling a session record by record, so that nothing is dropped and one bad record spoils nothing else."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..errors import LimitError
from ..model import Json, Message, Notice, NoticeKind, Record, Session
from . import limits
from .values import Damage

# What a reader runs into when a record has a shape that the format never had.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


class Transcript:
    def __init__(self, head: Session) -> None:
        self.session = replace(head, messages=[], files=[], details=dict(head.details), events={}, raw=[])
        self._damaged = 0

    def feed(self, records: Iterable[Record | Damage], handle: Callable[[Record], object]) -> None:
        for record in records:
            if isinstance(record, Damage):
                self.damaged(record)
                continue
            try:
                handle(record)
            except SHAPE_ERRORS as error:
                self.damaged(Damage(f"a record has an unexpected shape ({type(error).__name__})"), record)

    def count(self, event_type: str, times: int = 1) -> None:
        self.session.events[event_type] = self.session.events.get(event_type, 0) + times

    def add(self, message: Message) -> Message:
        message.id = message.id or f"record-{len(self.session.messages) + 1}"
        self.session.messages.append(message)
        return message

    def keep(self, record: Json) -> None:
        """File a record that no view shows with the latest message, for the sidecar."""
        (self.session.messages[-1] if self.session.messages else self.session).raw.append(record)

    def notice(self, kind: NoticeKind, label: str = "", text: str = "", data: Json = None, time: int = 0) -> Message:
        return self.add(Message("", "system", time, [Notice(kind, label, text, data)], unseen=True))

    def unknown(self, event_type: str, record: Json, time: int = 0) -> Message:
        return self.notice("unknown", event_type, data=record, time=time)

    def damaged(self, damage: Damage, record: Json = None) -> Message:
        self._damaged += 1
        if self._damaged > limits.DAMAGED_RECORDS:
            raise LimitError(f"the session has more than the limit of {limits.DAMAGED_RECORDS:,} damaged records")
        return self.notice("damaged", damage.reason, damage.text, record)
