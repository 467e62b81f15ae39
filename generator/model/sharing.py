"""The sender's changes to an exported session: the chosen rounds, a title and notes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal


def round_ranges(numbers: Iterable[int], comma: str = ", ", dash: str = "–") -> str:
    """Ascending numbers written as ranges, as in "3, 21, 85–88"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return comma.join(f"{run[0]}{dash}{run[-1]}" if run[1:] else str(run[0]) for run in runs)


@dataclass(slots=True)
class Excerpt:
    first: int
    last: int
    total: int
    rounds: list[int] = field(default_factory=list)  # set only where some between the first and the last are missing

    def ranges(self, comma: str = ", ", dash: str = "–") -> str:
        if self.rounds:
            return round_ranges(self.rounds, comma, dash)
        return f"{self.first}{dash}{self.last}" if self.first < self.last else str(self.first)


@dataclass(slots=True)
class SenderNote:
    place: str  # within its own session, so without a subagent's prefix: "top", "round-7", "r7-3" or "r7-3-2"
    text: str

    @property
    def round(self) -> str:
        return self.place.removeprefix("round-").removeprefix("r").partition("-")[0]


@dataclass(slots=True)
class Sharing:
    titled: bool = False  # the session's title is the sender's
    notes: list[SenderNote] = field(default_factory=list)
    cut: bool = False  # rounds or parts were left out
    # By place, what the findings said in the whole session: a fixed word such as "recovered", never session text.
    verdicts: dict[str, str] = field(default_factory=dict)
    number: int = 0  # a subagent's position among all the subagents, which its places keep when others are left out


@dataclass(slots=True)
class ReviewItem:
    """Something for the sender to check, with all its occurrences."""

    state: Literal["masked", "left"]
    kind: str
    text: str  # for a masked value, its label
    count: int = 0
    places: list[str] = field(default_factory=list)
    context: str = ""  # the words around its first occurrence
