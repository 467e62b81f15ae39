"""What a site knows of a session's earlier states."""

from dataclasses import dataclass, field
from typing import Literal

Content = Literal["prompt", "reply", "reasoning", "injection", "call", "attachment", "event"]


@dataclass(slots=True)
class Loss:
    """One difference between the current session and a revision, such as a reply in round 3 that is gone."""

    round: int
    what: Content
    fate: Literal["changed", "gone", "added"]


@dataclass(slots=True)
class Revision:
    number: int
    losses: list[Loss] = field(default_factory=list)
