"""What the findings consist of."""

from typing import Literal

from msgspec import Struct, field

from ...model import Message, Part
from ..rounds import Round
from ..totals import Totals

# A round's number, then positions from 1: of the message in the round, the part in the message, the step in the call.
Place = tuple[int, ...]
Located = tuple[Place, Message, Part]

IncidentKind = Literal["failure", "error", "loop", "correction", "stop", "risk", "context", "damage"]
FailureState = Literal["recovered", "unresolved"]
# hidden: a failure that the store recorded as a success. routine: recorded as failed, but only an answer or a retry.
Mark = Literal["failure", "hidden", "routine", "stop"]


class Incident(Struct):
    """One thing that happened, with all its occurrences."""

    kind: IncidentKind
    # Which sort of its kind. For a risk the action, such as "push"; for a failure "failed", "hidden" or "script".
    reason: str
    places: list[Place]
    quote: str = ""
    fact: str = ""  # of the notice that is quoted
    calls: list[str] = field(default_factory=list)  # call ids
    tool: str = ""
    subject: str = ""  # the first occurrence's command or path, shortened
    state: FailureState | None = None
    recovered_at: Place | None = None
    routine: bool = False
    abandoned: bool = False  # on a branch that the session left

    @property
    def rounds(self) -> list[int]:
        return list(dict.fromkeys(place[0] for place in self.places))

    @property
    def is_failure(self) -> bool:
        """Whether the page shows it in red, and the catalogue counts it."""
        return self.kind in ("failure", "error") and not self.routine


class Passage(Struct):
    """Words from the conversation, uncut."""

    text: str
    place: Place


class Findings(Struct):
    incidents: list[Incident]  # the most important first, routine ones last
    marks: dict[Place, Mark]  # of calls and notices; one with no mark went well
    asked: Passage | None  # the first real request
    last_words: Passage | None  # the last thing that the agent said
    changed: dict[str, list[tuple[Place, Message]]]  # by path, where each file was changed
    # The page, the tallies and the catalogue all need these, so they are worked out once.
    rounds: list[Round]  # with the inherited one
    parts: list[Located]  # of the session's own rounds
    totals: Totals

    @property
    def failures(self) -> int:
        return sum(incident.is_failure for incident in self.incidents)

    @property
    def unresolved(self) -> int:
        return sum(incident.is_failure and incident.state == "unresolved" for incident in self.incidents)


def place_name(place: Place) -> str:
    """The page's anchor for a place."""
    if len(place) == 3:  # by far the commonest
        return f"r{place[0]}-{place[1]}-{place[2]}"
    return f"round-{place[0]}" if len(place) == 1 else f"r{'-'.join(map(str, place))}"
