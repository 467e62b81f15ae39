"""Checks that a log is consistent. A log that passes may still have been edited."""

from collections.abc import Callable, Iterator

from ...model import Json, Record
from ..values import as_int, as_list, as_record
from .event import ROLES, DshEvent, Seqs
from .surface import SurfaceEntry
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


class OrderChecker:
    """Checks seqs, turns, steps and pairs. After a fault it adopts the log's numbers, so as to report it only once."""

    def __init__(self, warn: Callable[[str, str], None]) -> None:
        self._warn = warn
        self.next_seq = 0
        self.after_damage = False  # rows may be missing, and the damage is already reported
        self.in_turn = self._in_step = False
        self._turn = self._step = 0
        self._open: set[tuple[str, str]] = set()
        self._to_be_replaced: Json = None

    def seq(self, record: Record) -> int:
        written = as_int(record.get("seq", record.get("seq0", self.next_seq)))
        seq = written if written is not None and written >= 0 else self.next_seq
        if written != self.next_seq and not self.after_damage:
            if seq < self.next_seq:
                self._warn("an event's number is repeated; two processes may have written the log", f"seq {seq}")
            else:
                self._warn("an event is missing", f"seq {self.next_seq}")
        self.next_seq, self.after_damage = seq + 1, False
        return seq

    def follow(self, event: DshEvent) -> None:
        if not self._nests(event):
            self._warn("an event is out of order among the turns and steps", event.label)
        if key := _OPENERS.get(event.type):
            self._open.add((event.type, event.text(key)))
        elif event.type in _PAIRS:
            opener, key = _PAIRS[event.type]
            if (opener, event.text(key)) not in self._open:
                self._warn("an event ends something that did not start", event.label)
            self._open.discard((opener, event.text(key)))
        if "surfaceOp" in event.record and event.type not in ROLES:
            self._warn("an event changes what the model sees, but is no known message", event.label)

    def _nests(self, event: DshEvent) -> bool:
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
        return sound

    def _end_pairs(self) -> None:
        """Warns of pairs that are still open at the end of a turn. Only a command may run on after it."""
        for opener, pair_id in sorted(self._open):
            if opener != "command/run":
                self._warn("still open when its turn completed", f"{opener} {pair_id}")

    def shadows(self, event: DshEvent, seqs: list[int]) -> None:
        """A summary or a pruning names what the next event is going to replace."""
        if self._to_be_replaced is not None and self._to_be_replaced != seqs and event.type != "compaction/end":
            self._warn("an event does not replace what the compaction before it names", event.label)
        announces = event.type in ("compaction/summary", "compaction/prune")
        self._to_be_replaced = as_list(event.data.get("shadowedSeqs")) if announces else None


def surface_faults(
    event: DshEvent, shadowed: list[SurfaceEntry], head: SurfaceEntry | None, version: int
) -> Iterator[str]:
    """`head` is the first entry of the surface as it was before this event."""
    if not event.replaces and event.record.get("surfaceOp") != "append":
        yield "an event does not say how it changes what the model sees"
    if event.replaces and not shadowed:
        yield "an event replaces a range that the model did not see"
    cited = Seqs(event.record.get("sourceEventSeqs"))
    if "sourceEventSeqs" in event.record:
        is_reply = event.type == "assistant/message"
        if is_reply and version >= 2:
            yield "a reply cites other events"
        elif not cited.sound or cited.repeats or not (cited.spans or is_reply):
            yield "an event has a malformed list of source events"
        elif cited.spans and cited.spans[-1][1] >= event.seq:
            yield "an event cites an event that is not before it"
    if any(old.event.seq not in cited for old in shadowed):
        yield "an event does not cite every event that it replaces"
    if shadowed and event.type == "tool/result" and [_identity(old.event) for old in shadowed] != [_identity(event)]:
        yield "an event changes more than the content of one result"
    replaces_prompt = head and head.event.type == "system/message" and shadowed[:1] == [head]
    if replaces_prompt and (event.type != "system/message" or len(shadowed) > 1):
        yield "an event replaces the system prompt with something else"


def _identity(event: DshEvent) -> Json:
    facts = (event.data.get("turn"), event.data.get("step"), event.message.get("id"), result_of(event).get("isError"))
    return event.type, call_id_of(event), facts
