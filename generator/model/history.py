"""What a site knows of a session's earlier states."""

from dataclasses import dataclass, field
from typing import Literal

Content = Literal["prompt", "reply", "reasoning", "injection", "call", "attachment"]


@dataclass(slots=True)
class Loss:
    """Finished content of a revision that the current session no longer has."""

    round: int
    what: Content
    fate: Literal["changed", "gone"]


@dataclass(slots=True)
class Revision:
    number: int
    losses: list[Loss] = field(default_factory=list)
