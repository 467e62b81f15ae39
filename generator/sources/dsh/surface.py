"""The surface: the list of messages that the model sees, which events append to and replace stretches of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...model import Message, ToolCall
from ..values import as_int, as_record
from .event import DshEvent


@dataclass(slots=True, eq=False)
class SurfaceEntry:
    event: DshEvent
    rank: int  # increases along the list; seqs do not after a replacement
    message: Message | None = None  # the message that shows this event
    call: ToolCall | None = None  # for a result
    before: SurfaceEntry | None = None
    after: SurfaceEntry | None = None


class Surface:
    """A linked list, so that a replacement costs only what it removes."""

    def __init__(self) -> None:
        self.first: SurfaceEntry | None = None
        self._last: SurfaceEntry | None = None
        self._by_seq: dict[int, SurfaceEntry] = {}  # the later entry, if a seq was written twice

    def __del__(self) -> None:
        """Entries that point at each other would keep the whole session in memory until the garbage collector runs."""
        for entry in self:
            entry.before = None

    def __iter__(self) -> Iterator[SurfaceEntry]:
        entry = self.first
        while entry:
            yield entry
            entry = entry.after

    def apply(self, event: DshEvent) -> tuple[SurfaceEntry, list[SurfaceEntry]]:
        """The new entry and those that it shadows. A replacement of an unknown range is appended."""
        shadowed = self._span(event)
        if shadowed:
            entry = SurfaceEntry(event, shadowed[0].rank, before=shadowed[0].before, after=shadowed[-1].after)
        else:
            entry = SurfaceEntry(event, self._last.rank + 1 if self._last else 0, before=self._last)
        for old in shadowed:
            old.before = old.after = None
            if self._by_seq.get(old.event.seq) is old:
                del self._by_seq[old.event.seq]
        if entry.before:
            entry.before.after = entry
        else:
            self.first = entry
        if entry.after:
            entry.after.before = entry
        else:
            self._last = entry
        self._by_seq[event.seq] = entry
        return entry, shadowed

    def _span(self, event: DshEvent) -> list[SurfaceEntry]:
        operation = as_record(event.record.get("surfaceOp"))
        seqs = (as_int(operation.get(f"{end}Seq", operation.get(end))) for end in ("start", "end"))
        entry, last = (None if seq is None else self._by_seq.get(seq) for seq in seqs)
        span = []
        while entry and last and entry.rank <= last.rank:
            span.append(entry)
            entry = entry.after
        return span
