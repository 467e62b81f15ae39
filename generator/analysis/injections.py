"""Everything in a session that reached the model without being typed."""

from dataclasses import dataclass

from ..model import Injection, Message, Session, nested_parts
from .rounds import split_rounds


@dataclass(slots=True)
class Injected:
    number: int  # from 1, within the session
    round: int
    message: Message
    part: Injection
    repeats: "Injected | None"  # the first with the very same text

    @property
    def size(self) -> int:
        """In bytes of UTF-8."""
        return len(self.part.text.encode("utf-8", "surrogatepass"))

    @property
    def knowledge(self) -> bool:
        return bool(self.part.selected) or self.part.origin == "knowledge"


def injections_of(session: Session) -> list[Injected]:
    found: list[Injected] = []
    firsts: dict[str, Injected] = {}
    for round_ in split_rounds(session):
        for message in round_.messages:
            for part in nested_parts(message.parts):
                if isinstance(part, Injection):
                    found.append(Injected(len(found) + 1, round_.number, message, part, firsts.get(part.text)))
                    firsts.setdefault(part.text, found[-1])
    return found
