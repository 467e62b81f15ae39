"""Every part of a conversation, with its place."""

from collections.abc import Sequence

from ...model import Message, Part, ToolCall
from ..rounds import Round
from .incidents import Located, Place


def parts_of(rounds: Sequence[Round]) -> list[Located]:
    """A call is followed by the steps inside it."""
    found: list[Located] = []
    for round_ in rounds:
        for position, message in enumerate(round_.messages, 1):
            _add_parts(found, (round_.number, position), message, message.parts)
    return found


def _add_parts(found: list[Located], outer: Place, message: Message, parts: list[Part]) -> None:
    for number, part in enumerate(parts, 1):
        place = (*outer, number)
        found.append((place, message, part))
        if isinstance(part, ToolCall) and part.steps:
            _add_parts(found, place, message, part.steps)
