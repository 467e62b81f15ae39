"""The judgement on one tool call."""

from typing import Literal, Self

from msgspec import Struct, field

from ...model import ToolCall
from .output import NAMES_NO_CAUSE, Reading, one_line, worded_lines
from .programs import Invocation
from .shell import Command, Purpose

# unknown: it may have worked, but its output was filtered away or it is still running.
CallResult = Literal["passed", "failure", "hidden", "routine", "stop", "unknown"]

STOPPED_EARLY = (124, 130, 141, 143)  # exit codes: by `timeout`, an interrupt, a closed pipe or a signal


class Judgement(Struct):
    result: CallResult
    quote: str = ""
    vague: bool = False  # the quote names no cause
    jobs: list[Invocation] = field(default_factory=list)  # what was tried, to be recognised when it is tried again
    purpose: Purpose = "run"
    commands: list[Command] = field(default_factory=list)
    launched_by: ToolCall | None = None  # for a poll, the call that started the work

    def failed(self, result: CallResult, reading: Reading, text: str) -> Self:
        self.result, self.vague = result, reading.rank >= NAMES_NO_CAUSE
        self.quote = reading.quote or one_line("".join(worded_lines(text[-600:])[-1:]).strip("="))
        return self
