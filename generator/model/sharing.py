"""What a sender did to a session before passing it on."""

from dataclasses import dataclass


@dataclass(slots=True)
class Excerpt:
    first: int
    last: int
    total: int
