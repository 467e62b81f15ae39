"""Counts and sums over a session's own work."""

from collections.abc import Iterable
from itertools import takewhile

from msgspec import Struct, field

from ..model import Message, Session, ToolCall, Usage


class Totals(Struct):
    prompts: int = 0
    tool_calls: int = 0
    tool_errors: int = 0  # as the store recorded them; the findings say which really failed
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    models: list[str] = field(default_factory=list)
    ended: int = 0


def calls_by_model(message: Message) -> list[ToolCall]:
    """The tool calls that the model made, as opposed to a person's shell commands."""
    return [part for part in message.parts if isinstance(part, ToolCall) and not part.by_user]


def add_up(messages: Iterable[Message]) -> Totals:
    totals, times = Totals(), [0]
    spent = totals.usage
    for message in messages:
        totals.prompts += message.entry == "typed"
        times += message.time, message.ended
        for call in calls_by_model(message):
            totals.tool_calls += 1
            totals.tool_errors += call.failed
            times.append(call.ended)
        if usage := message.usage:
            spent.input += usage.input
            spent.output += usage.output
            spent.reasoning += usage.reasoning
            spent.cache_read += usage.cache_read
            spent.cache_write += usage.cache_write
        if message.cost is not None:
            totals.cost = (totals.cost or 0) + message.cost
        if message.role == "assistant" and message.model and message.model not in totals.models:
            totals.models.append(message.model)
    totals.ended = max(times)
    return totals


class SiblingForks:
    """For forks whose parent is missing: counts each inherited message only in the first fork that has it."""

    def __init__(self) -> None:
        self._seen: set[tuple[object, ...]] = set()

    def add(self, session: Session) -> None:
        """Sets `counted_by_sibling`. Copies get new ids and times, so messages are matched by position and usage."""
        inherited = enumerate(takewhile(lambda message: session.parent_absent and message.inherited, session.messages))
        marks = [(session.parent, n, m.role, len(m.parts), m.usage and m.usage.total, m.cost) for n, m in inherited]
        session.counted_by_sibling = len(list(takewhile(self._seen.__contains__, marks)))
        self._seen.update(marks)


def session_totals(session: Session) -> Totals:
    """Totals over all branches. Inherited messages count only if no parent or sibling fork counts them."""
    messages = session.messages[session.counted_by_sibling :]
    totals = add_up([message for message in messages if session.parent_absent or not message.inherited])
    if session.cost is not None:
        totals.cost = session.cost
    return totals
