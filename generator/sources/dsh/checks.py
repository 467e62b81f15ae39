"""The rules that a sound log keeps. They show consistency, not that nobody edited the file."""

from collections.abc import Callable, Iterator

from ...model import Json, Record
from ..values import as_int, as_list, as_record
from .event import ROLES, Event, Seqs
from .surface import Entry
from .tools import call_id_of, result_of

# The event that closes a pair, with the one that opens it and the key of their id.
_PAIRS = {
    "approval/decided": ("approval/asked", "id"),
    "command/done": ("command/run", "commandId"),
    "llm/retry-started": ("llm/retry", "retryId"),
    "compaction/end": ("compaction/start", "compactionId"),
}
_OPENERS = dict(_PAIRS.values())
_IN_A_STEP = ("assistant/message", "assistant/attempt", "tool/call", "tool/result")


class Order:
    """Follows seqs, turns, steps and pairs. After a fault it goes on from what the log says, so each is told once."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self.next_seq = 0
        self.after_damage = False  # rows may be missing, and that has been said
        self.in_turn = self._in_step = False
        self._turn = self._step = 0
        self._open: set[tuple[str, str]] = set()
        self._promised: Json = None

    def seq(self, record: Record) -> int:
        written = record.get("seq", record.get("seq0", self.next_seq))
        seq = written if type(written) is int and written >= 0 else self.next_seq
        if written != self.next_seq and not self.after_damage:
            if seq < self.next_seq:
                self._warn(f"seq {seq} is repeated after {self.next_seq - 1}; two processes may have written the log")
            else:
                self._warn(f"seq {self.next_seq} is missing")
        self.next_seq, self.after_damage = seq + 1, False
        return seq

    def follow(self, event: Event) -> None:
        if fault := self._nesting_fault(event):
            self._warn(f"event {event.seq} ({event.type}) {fault}")
        if key := _OPENERS.get(event.type):
            self._open.add((event.type, event.text(key)))
        elif event.type in _PAIRS:
            opener, key = _PAIRS[event.type]
            if (opener, event.text(key)) not in self._open:
                self._warn(f"event {event.seq} ({event.type}) follows no {opener} with its id")
            self._open.discard((opener, event.text(key)))
        if "surfaceOp" in event.record and event.type not in ROLES:
            self._warn(f"event {event.seq} ({event.type}) changes what the model sees, but is no known message")

    def _nesting_fault(self, event: Event) -> str:
        turn, step = as_int(event.data.get("turn")) or 0, as_int(event.data.get("step")) or 0
        here = (turn, step) == (self._turn, self._step)
        match event.type:
            case "turn/start":
                sound = not self.in_turn and turn == self._turn + 1
                self.in_turn, self._in_step, self._turn, self._step = True, False, turn, 0
            case "turn/end":
                sound = self.in_turn and not self._in_step and turn == self._turn
                self.in_turn = self._in_step = False
                if sound and as_record(event.data.get("reason")).get("kind") == "completed":
                    self._end_pairs()
            case "step/start":
                sound = self.in_turn and not self._in_step and (turn, step) == (self._turn, self._step + 1)
                self.in_turn, self._in_step, self._turn, self._step = True, True, turn, step
            case "step/end":
                sound, self._in_step = self._in_step and here, False
            case _:
                sound = event.type not in _IN_A_STEP or event.replaces or (self._in_step and here)
                if not sound:
                    self.in_turn, self._in_step, self._turn, self._step = True, True, turn, step
        if event.type == "turn/end":
            self._open = {pair for pair in self._open if pair[0] == "command/run"}
        return "" if sound else f"is out of order in turn {turn}" + (f", step {step}" if step else "")

    def _end_pairs(self) -> None:
        """A command may outlast a turn; the others cannot."""
        for opener, pair_id in sorted(self._open):
            if opener != "command/run":
                self._warn(f"{opener} {pair_id} was still open when its turn completed")

    def shadows(self, event: Event, seqs: list[int]) -> None:
        """A summary or a pruning names what the next event is going to replace."""
        if self._promised is not None and self._promised != seqs and event.type != "compaction/end":
            self._warn(f"event {event.seq} does not replace the events that the compaction before it names")
        announces = event.type in ("compaction/summary", "compaction/prune")
        self._promised = as_list(event.data.get("shadowedSeqs")) if announces else None


def surface_faults(event: Event, shadowed: list[Entry], head: Entry | None, version: int) -> Iterator[str]:
    """`head` was the first entry before this event."""
    if not event.replaces and event.record.get("surfaceOp") != "append":
        yield "does not say how it changes what the model sees"
    if event.replaces and not shadowed:
        yield "replaces a range that the model did not see"
    cited = Seqs(event.record.get("sourceEventSeqs"))
    if "sourceEventSeqs" in event.record:
        is_reply = event.type == "assistant/message"
        if is_reply and version >= 2:
            yield "is a reply that cites other events"
        elif not cited.sound or cited.repeats or not (cited.spans or is_reply):
            yield "has a malformed list of source events"
        elif cited.spans and cited.spans[-1][1] >= event.seq:
            yield "cites an event that is not before it"
    if any(old.event.seq not in cited for old in shadowed):
        yield "does not cite every event that it replaces"
    if shadowed and event.type == "tool/result" and [_frame(old.event) for old in shadowed] != [_frame(event)]:
        yield "changes more than the content of one result"
    replaces_prompt = head and head.event.type == "system/message" and shadowed[:1] == [head]
    if replaces_prompt and (event.type != "system/message" or len(shadowed) > 1):
        yield "replaces the system prompt with something else"


def _frame(event: Event) -> Json:
    facts = (event.data.get("turn"), event.data.get("step"), event.message.get("id"), result_of(event).get("isError"))
    return event.type, call_id_of(event), facts
