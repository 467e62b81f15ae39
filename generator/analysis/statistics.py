"""Sessions' tallies added up by name. js/index-insights.js does the same for the index."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..model import Record
from .tallies import Grouping, Tally, row_identity

Tallied = tuple[Record, dict[str, Tally]]  # the fields that identify a session, and its tallies by row name


@dataclass(slots=True)
class Group:
    name: str
    total: Tally = field(default_factory=Tally)
    members: list[tuple[Record, Tally]] = field(default_factory=list)  # each session, and its part of the total

    @property
    def failure_rate(self) -> float:
        return self.total.failures / self.total.count


# The figure by which each grouping's rows are sorted. Other groupings are sorted by cost.
_WEIGHTS: dict[Grouping, Callable[[Group], float]] = {
    "tool": lambda group: group.failure_rate,
    "error": lambda group: len(group.members),
    "file": lambda group: len(group.members),
    "action": lambda group: group.total.count,
}


def grouped(by: Grouping, sessions: Iterable[Tallied]) -> list[Group]:
    groups: dict[str, Group] = {}
    for session, tallies in sessions:
        for name, tally in tallies.items():
            group = groups.setdefault(row_identity(by, name), Group(name))
            group.name = min(group.name, name)
            group.total.add(tally)
            group.members.append((session, tally))
    if by == "week":
        return sorted(groups.values(), key=lambda group: group.name, reverse=True)
    weight = _WEIGHTS.get(by, lambda group: (group.total.cost or 0) + (group.total.estimated_cost or 0))
    return sorted(groups.values(), key=lambda group: (-weight(group), -group.total.count, group.name))
