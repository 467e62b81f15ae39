"""Spotting rewinds, which leave no marker: an input has the same parent as an earlier one.

Parent links also fork at parallel calls, stray through progress records, and name records that were never written.
So file order rules, and a link counts only where it clearly goes back to the end of an earlier turn.
"""

from msgspec import Struct

from ...model import Message, Record
from ..branches import lay_out
from ..values import as_count, as_record, as_text


class Link(Struct, gc=False):
    anchor: str  # the record itself or, for context and ticks, the nearest ancestor that is neither
    anchor_turn: int
    turn: int
    lead_in: int | None  # position of the first message in this turn's unbroken run of context


_ROOT = Link("", 0, 0, None)


class Rewinds:
    def __init__(self) -> None:
        self.links: dict[str, Link] = {}
        self.caveats: set[str] = set()  # uuids of the warnings that go before the output of a local command
        self._starts = [0]  # position of each turn's first message
        self._answered: set[str] = set()  # anchors that an input has followed
        self._continued: set[int] = set()  # turns that another follows
        self._jumps: dict[int, int | None] = {}
        self._last_work = 0  # the latest turn with a prompt or a reply
        self._prompt_index = 0

    def step(self, uuid: str) -> None:
        """A record of the conversation itself."""
        turn = len(self._starts) - 1
        self.links[uuid] = Link(uuid, turn, turn, None)

    def work(self) -> None:
        self._last_work = len(self._starts) - 1

    def aside(self, uuid: str, record: Record, position: int) -> None:
        """Context or a tick, which may stand between an input and the reply that it follows."""
        parent, turn = self._parent(record), len(self._starts) - 1
        if parent is None:
            self.step(uuid)
        else:
            lead_in = parent.lead_in if parent.turn == turn and parent.lead_in is not None else position
            self.links[uuid] = Link(parent.anchor, parent.anchor_turn, turn, lead_in)

    def open_turn(self, record: Record, position: int, may_rewind: bool) -> None:
        parent, follows = self._parent(record), len(self._starts) - 1
        index = as_count(as_record(record.get("turnPosition")).get("promptIndex"))
        # Having no parent is a rewind to the very start, unless the prompts' numbering just goes on.
        if parent and may_rewind and (parent.anchor or index <= max(self._prompt_index, 1)) and self._goes_back(parent):
            if parent.turn == follows and parent.lead_in is not None:
                position = max(parent.lead_in, self._starts[-1] + 1)
            follows = parent.anchor_turn
            end = self._starts[follows + 1]
            self._jumps[position] = end - 1 if end else None
        if parent:
            self._answered.add(parent.anchor)
        if (parent_id := as_text(record.get("parentUuid"))) in self.caveats:
            self.links.pop(parent_id, None)  # 1.0 makes one caveat the parent of every later command
        self._prompt_index = index or self._prompt_index
        self._continued.add(follows)
        self._starts.append(position)

    def _goes_back(self, parent: Link) -> bool:
        """To where an earlier input was given, or to the tip of a branch that had been left."""
        known_point = parent.anchor in self._answered or parent.anchor_turn not in self._continued
        return known_point and parent.anchor_turn < self._last_work

    def _parent(self, record: Record) -> Link | None:
        parent = record.get("parentUuid", "")
        return _ROOT if parent is None else self.links.get(as_text(parent) or "\0")

    def arrange(self, messages: list[Message]) -> list[Message]:
        if not self._jumps:
            return messages
        parents = [self._jumps.get(position, position - 1 if position else None) for position in range(len(messages))]
        return lay_out(messages, parents, len(messages) - 1)
