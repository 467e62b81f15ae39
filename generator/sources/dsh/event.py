"""One row of a log, under today's names whichever release wrote it."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from ...model import Json, Record
from ..values import as_int, as_list, as_record, as_text, as_time

_RENAMED = {
    "steering/message": "user/message",
    "tool/code-dispatch-start": "tool/ptc-dispatch-start",
    "tool/code-dispatch": "tool/ptc-dispatch",
    **{f"compact/{name}": f"compaction/{name}" for name in ("start", "summary", "prune", "end")},
}
ROLES = {
    "user/message": "user",
    "assistant/message": "assistant",
    "tool/result": "user",
    "system/message": "system",
    "developer/message": "developer",
}


@dataclass(slots=True)
class DshEvent:
    type: str
    seq: int
    time: int
    data: Record
    record: Record

    def text(self, key: str) -> str:
        return as_text(self.data.get(key))

    @property
    def message(self) -> Record:
        """The message is `data.message`, or `data` itself for a user's message and in pre-release logs."""
        inner = self.data.get("message")
        return inner if isinstance(inner, dict) else self.data

    @property
    def source(self) -> Record:
        return as_record(self.message.get("source") or self.message.get("provenance"))

    @property
    def label(self) -> str:
        return f"seq {self.seq} ({self.type})"

    @property
    def replaces(self) -> bool:
        return isinstance(self.record.get("surfaceOp"), dict)


def event_of(record: Record, seq: int) -> DshEvent:
    name, time = as_text(record.get("type")), as_time(record.get("time") or record.get("time0"))
    return DshEvent(_RENAMED.get(name, name), seq, time, as_record(record.get("data")), record)


class Seqs:
    """A list of seqs and inclusive ranges, as in `[3, [7, 9]]`. A range may be huge, so ranges are not expanded."""

    def __init__(self, written: Json) -> None:
        pairs = [item if isinstance(item, list) else [item, item] for item in as_list(written)]
        ends = (map(as_int, pair) for pair in pairs if len(pair) == 2)
        self.spans = sorted((first, last) for first, last in ends if first is not None and last is not None)
        self.sound = len(self.spans) == len(pairs) and all(first <= last for first, last in self.spans)

    @property
    def repeats(self) -> bool:
        return any(after[0] <= before[1] for before, after in pairwise(self.spans))

    def __contains__(self, seq: int) -> bool:
        position = bisect_right(self.spans, seq, key=lambda span: span[0])
        return position > 0 and seq <= self.spans[position - 1][1]
