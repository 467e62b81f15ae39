"""Which rounds and parts of a session and its subagents are to be left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..analysis.findings import Place
from ..analysis.findings.walk import parts_of
from ..analysis.rounds import Round, own_rounds, split_rounds
from ..errors import TracefolioError
from ..model import Session, ToolCall, round_ranges
from .places import PagePlace, numbered, within

RoundRanges = Sequence[tuple[int, int]]


@dataclass(slots=True)
class Selection:
    """Which rounds and parts of one session are kept."""

    session: Session
    rounds: list[Round]
    absent: set[int] = field(default_factory=set)  # rounds that are not in the excerpt
    dropped: set[Place] = field(default_factory=set)  # places that are replaced by an omission mark
    keep_context: set[Place] = field(default_factory=set)  # from --keep: injections and notices here stay

    def keeps(self, place: Place) -> bool:
        return place[0] not in self.absent and not within(place, self.dropped)

    @property
    def whole(self) -> bool:
        return not self.absent and not self.dropped


def select(sessions: Sequence[Session], ranges: RoundRanges, drops: Iterable[PagePlace]) -> dict[int, Selection]:
    """A selection for each session, by its number. A subagent's round is kept only if the call that caused it is."""
    selections = {number: Selection(each, split_rounds(each)) for number, each in numbered(sessions).items()}
    for number, place in drops:
        selections[number].dropped.add(place)
    main = selections[0]
    if ranges:
        main.absent = {round_.number for round_ in main.rounds} - _chosen(main, ranges)
    waiting = {each.session.id: each for each in selections.values() if each is not main}
    parents = [main]
    for parent in parents:
        calls = _spawning_calls(parent.rounds)
        for child in [each for each in waiting.values() if each.session.id in calls]:
            _cut_with_parent(waiting.pop(child.session.id), parent, calls[child.session.id])
            parents.append(child)
    # No call names the remaining subagents, so their work may belong to a round that is left out.
    for child in waiting.values() if main.absent else ():
        child.absent = {round_.number for round_ in child.rounds}
    if not all(each.whole for each in selections.values()):
        for child in selections.values():
            if child is not main and child.rounds and not child.rounds[0].number:
                _leave_out(child, 0, absent=bool(main.absent))  # round 0 is a copy of the parent's conversation
    return selections


def _chosen(main: Selection, ranges: RoundRanges) -> set[int]:
    numbers = [round_.number for round_ in own_rounds(main.rounds)]
    for first, last in ranges:
        if not any(first <= number <= last for number in numbers):
            held = f"round{'s' if numbers[1:] else ''} {round_ranges(numbers, dash='-')}" if numbers else "none"
            raise TracefolioError(f"session {main.session.id} has no round {first}; it has {held}")
    return {number for number in numbers if any(first <= number <= last for first, last in ranges)}


def _spawning_calls(rounds: list[Round]) -> dict[str, list[Place]]:
    """By a subagent's id, the places of the calls that started or resumed it."""
    calls: dict[str, list[Place]] = {}
    for place, _, part in parts_of(rounds):
        if isinstance(part, ToolCall) and part.child:
            calls.setdefault(part.child, []).append(place)
    return calls


def _cut_with_parent(child: Selection, parent: Selection, calls: list[Place]) -> None:
    """Leaves out each of a subagent's rounds whose cause in the parent is left out.

    A subagent can be resumed. If it has as many rounds as calls, the nth round answers the nth call.
    """
    rounds = own_rounds(child.rounds)
    for position, round_ in enumerate(rounds):
        causes = [calls[position]] if len(calls) == len(rounds) or not position else _causes(round_, parent, calls)
        if not all(map(parent.keeps, causes)):
            _leave_out(child, round_.number, absent=any(place[0] in parent.absent for place in causes))


def _causes(round_: Round, parent: Selection, calls: list[Place]) -> list[Place]:
    """The parent's places that may have led to a subagent's round for which no call is on record."""
    began = (round_.opener or round_.messages[0]).time
    starts = [((each.opener or each.messages[0]).time, each.number) for each in parent.rounds]
    latest = max((time for time, _ in starts if time <= began), default=0)
    numbers = {number for time, number in starts if not latest or not time or time == latest}
    return [*((number,) for number in numbers), *(place for place in calls if place[0] in numbers)]


def _leave_out(selection: Selection, number: int, absent: bool) -> None:
    if absent:
        selection.absent.add(number)
    else:
        selection.dropped.add((number,))
