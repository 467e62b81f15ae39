"""Pairing tool calls with their results, whichever is logged first."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from ..model import Message, Notice, Part, ToolCall


class _EarlyResult(NamedTuple):
    finish: Callable[[ToolCall], object]
    after: Message | None


class CallPairs:
    def __init__(self, latest: Callable[[], Message | None] = lambda: None) -> None:
        """`latest` gives the newest message. A result whose call never comes is shown after it."""
        self.by_id: dict[str, ToolCall] = {}  # of calls that share an id, the last
        self._latest = latest
        self._waiting: dict[str, list[tuple[ToolCall, object]]] = {}  # each with its reply's id or start time
        self._early: dict[str, list[_EarlyResult]] = {}

    def open(self, call: ToolCall, reply: str = "") -> ToolCall:
        """Register a call. A result that was logged before it is applied now.

        `reply` is the id of its message. Without one, calls that started together count as one reply's.
        """
        is_new = call.call_id not in self.by_id
        self.by_id[call.call_id] = call
        if is_new and (early := self._early.get(call.call_id)):
            early.pop(0).finish(call)
        else:
            self._waiting.setdefault(call.call_id, []).append((call, reply or call.started))
        return call

    def answer(
        self, call_id: str, finish: Callable[[ToolCall], object], cited: ToolCall | None = None
    ) -> ToolCall | None:
        """Runs `finish` on the call and returns it. If the call is not logged yet, `finish` runs when it is.

        Some providers use one id for many calls. The result then goes to the latest reply's first waiting call.
        Pass `cited` if the log identifies the call by more than its id.
        """
        if not (waiting := self._waiting.get(call_id)):
            self._early.setdefault(call_id, []).append(_EarlyResult(finish, self._latest()))
            return None
        call, _ = waiting.pop(_index_of_answered(waiting, cited) if len(waiting) > 1 else 0)
        finish(call)
        return call

    def unpaired_results(self) -> Iterator[tuple[Message | None, list[Part]]]:
        """For each result without a call: the message that it follows, and the parts that show it."""
        for call_id, results in self._early.items():
            fact = "a second result for one call" if call_id in self.by_id else "a result has no call"
            for finish, after in results:
                call = ToolCall("", call_id)
                finish(call)
                yield after, [Notice("damaged", "", call.output, call.meta, fact), *call.files, *call.steps]


def _index_of_answered(waiting: list[tuple[ToolCall, object]], cited: ToolCall | None) -> int:
    exact = (place for place, (call, _) in enumerate(waiting) if call is cited)
    together = (place for place, (_, reply) in enumerate(waiting) if reply == waiting[-1][1])
    return next(chain(exact, together))
