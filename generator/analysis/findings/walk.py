"""Every part of a conversation, with its place."""

from collections.abc import Iterator, Sequence

from ...model import Message, Part, ToolCall
from ..rounds import Round
from .incidents import Place

Located = tuple[Place, Message, Part]


def parts_of(rounds: Sequence[Round]) -> Iterator[Located]:
    """A call is followed by the steps inside it."""
    for round_ in rounds:
        for position, message in enumerate(round_.messages, 1):
            yield from _inside((round_.number, position), message, message.parts)


def _inside(place: Place, message: Message, parts: list[Part]) -> Iterator[Located]:
    for number, part in enumerate(parts, 1):
        yield (*place, number), message, part
        if isinstance(part, ToolCall) and part.steps:
            yield from _inside((*place, number), message, part.steps)
