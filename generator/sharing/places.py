"""Places: the anchors of an exported page, such as round-7, r7-3, r7-3-2, or s1-r1-2 in the first subagent."""

import re
from collections.abc import Iterator, Sequence

from ..analysis.findings import Place, place_name
from ..analysis.rounds import split_rounds
from ..errors import TracefolioError
from ..model import Bookkeeping, Message, Part, Session, ToolCall

TOP = "top"  # the session as a whole

# A subagent's number, or 0 for the main session, and a place in it. An empty place is the whole session.
PagePlace = tuple[int, Place]

_NUMBER = "[0-9]{1,9}"
_PLACE = re.compile(rf"(?:s({_NUMBER})(?:-|$))?(?:round-({_NUMBER})|r({_NUMBER}(?:-{_NUMBER})+))?")


def parse_place(text: str) -> PagePlace:
    """Parses an anchor such as "r7-3", or a link to one as copied from the page."""
    name = text.rpartition("#")[2].strip()
    if name == TOP:
        return 0, ()
    if not name or not (found := _PLACE.fullmatch(name)):
        raise TracefolioError(f"{text!r} is not a place; use a round (round-7), a message (r7-3) or a part (r7-3-2)")
    return int(found[1] or 0), tuple(map(int, re.findall("[0-9]+", found[2] or found[3] or "")))


def anchor_name(number: int, place: Place) -> str:
    return "-".join(filter(None, (f"s{number}" if number else "", place_name(place) if place else ""))) or TOP


def numbered(sessions: Sequence[Session]) -> dict[int, Session]:
    """A session and its subagents, by the number that their places start with."""
    return {(n and each.sharing and each.sharing.number) or n: each for n, each in enumerate(sessions)}


def placed_messages(session: Session) -> Iterator[tuple[Place, Message]]:
    for round_ in split_rounds(session):
        for position, message in enumerate(round_.messages, 1):
            yield (round_.number, position), message


def placed_parts(parent: Place, parts: Sequence[Part]) -> Iterator[tuple[Place, Part]]:
    """Each part, followed by the steps inside it."""
    for position, part in enumerate(parts, 1):
        yield (*parent, position), part
        if isinstance(part, ToolCall):
            yield from placed_parts((*parent, position), part.steps)


def places_of(sessions: Sequence[Session]) -> set[PagePlace]:
    found: set[PagePlace] = set()
    for number, session in numbered(sessions).items():
        found.add((number, ()))
        for place, message in placed_messages(session):
            shown = [inner for inner, part in placed_parts(place, message.parts) if not isinstance(part, Bookkeeping)]
            found.add((number, place[:1]))
            if shown or message.entry or message.call:
                found.update((number, each) for each in (place, *shown))
    return found


def within(place: Place, outer: set[Place]) -> bool:
    """Whether the place is one of `outer`, or inside one of them."""
    return any(place[:length] in outer for length in range(len(place) + 1))
