"""A message and its parts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Json = Any
Record = dict[str, Json]

# What a masked value becomes, as in "[masked-email-2]": its kind, and its number within the page.
MASK_LABEL = re.compile(r"\[masked-([a-z]+(?:-[a-z]+)*)-([0-9]{1,9})\]")

Role = Literal["user", "assistant", "system"]
# typed: a person's prompt. brief: a subagent's task or a scheduled run's objective. Both open a round.
# command: a built-in slash command or a "!" shell command, which is shown but opens nothing.
Entry = Literal["", "typed", "brief", "command"]
ToolKind = Literal["shell", "read", "write", "edit", "search", "todo", "subagent", "other"]
# unfinished: no result yet. unrecorded: the store keeps no results.
Outcome = Literal["ok", "failed", "refused", "interrupted", "unfinished", "unrecorded"]
NoticeKind = Literal[
    "error",  # the provider or the agent failed
    "abort",  # someone stopped the run
    "cutoff",  # the reply hit the token limit, or the process died during it
    "retry",
    "compaction",  # text is the summary, if there is one
    "branch-summary",
    "model",  # a switch of model
    "setting",  # a switch of agent, mode, permission or folder
    "command",  # what a slash command printed
    "hook",
    "memory",  # a write to the agent's long-term memory
    "info",
    "omitted",  # the sender left something out here
    "damaged",  # a record that could not be read, or a broken consistency rule
    "unknown",  # an event or part that the reader does not know; label is its type
]


@dataclass(slots=True)
class Usage:
    """Token counts that do not overlap, except that `reasoning` is the part of `output` spent on thinking."""

    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour, at a higher price

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.context + self.output


@dataclass(slots=True, kw_only=True)
class BasePart:
    # An OpenCode part's other fields, under OpenCode's names. The sidecar writes them on the part itself.
    # Unused fields of any other format go to `Message.raw`.
    extra: Record | None = None


@dataclass(slots=True)
class Text(BasePart):
    text: str


@dataclass(slots=True)
class Reasoning(BasePart):
    text: str


@dataclass(slots=True)
class Injection(BasePart):
    """Text in the model's context that nobody typed."""

    text: str
    origin: str = ""  # who put it there, in the store's words: "agent-instructions", "knowledge"
    label: str = ""  # one line that distinguishes it from others of that origin, such as a path
    system: bool = False  # sent as, or appended to, the system prompt
    selected: list[str] = field(default_factory=list)  # knowledge workspaces that the user picked in the host app


@dataclass(slots=True)
class File(BasePart):
    """An attachment. Its bytes are in `data` or in a `data:` URL, whichever the store used, or are absent."""

    mime: str = ""
    name: str = ""
    url: str = ""
    data: str = ""  # bare Base64
    size: int | None = None
    sha256: str = ""
    folder: str = ""  # for a workspace file, which part of the workspace holds it
    withheld: bool = False  # the bytes were left out because they cannot be redacted

    @property
    def base64(self) -> str:
        return self.url.partition(";base64,")[2] if self.url.startswith("data:") else self.data


@dataclass(slots=True)
class Notice(BasePart):
    """An event that is neither text nor a tool call, such as an error or a compaction."""

    kind: NoticeKind
    label: str = ""  # one line in the store's words, or the value that goes with `fact`
    text: str = ""
    data: Json = None  # shown as readable fields under the text
    fact: str = ""  # what the reader found, as a fixed name that the theme translates: "thinking level"

    @property
    def heading(self) -> str:
        """The fact and the label as one line of English, for output that has no theme."""
        return ": ".join(filter(None, (self.fact, self.label)))


@dataclass(slots=True)
class Approval(BasePart):
    """A request for permission and its answer. It is in `ToolCall.approvals`, or a part if its call is unknown."""

    decision: Literal["allowed", "refused", "pending"]
    scope: str = ""
    by: str = ""
    reason: str = ""
    time: int = 0


@dataclass(slots=True)
class Bookkeeping(BasePart):
    """An OpenCode part, such as `step-start`, that the sidecar keeps and no view shows. It is all in `extra`."""


@dataclass(frozen=True, slots=True)
class ToolShape:
    """What kind of tool this is, and the names of the arguments that a page shows in a special way."""

    kind: ToolKind = "other"
    subject: str = ""  # the command, path, pattern or description
    body: str = ""  # the content written, the brief or the program
    old: str = ""
    new: str = ""


@dataclass(slots=True)
class Change:
    """A change to one file: a unified diff or apply_patch section, or else the text before and after."""

    path: str
    patch: str = ""
    old: str = ""
    new: str = ""


@dataclass(slots=True)
class Todo:
    text: str
    status: Literal["pending", "in_progress", "completed", "cancelled"] = "pending"


@dataclass(slots=True)
class ToolCall(BasePart):
    """A call together with its result."""

    name: str
    call_id: str = ""
    input: Json = None
    output: str = ""
    outcome: Outcome = "unfinished"
    shape: ToolShape = ToolShape()
    title: str = ""  # shown as the subject if no single argument describes the call
    exit_code: int | None = None
    started: int = 0
    ended: int = 0
    first_line: int = 0  # where a file read starts, if its output is bare lines that the view should number
    changes: list[Change] = field(default_factory=list)  # set only if the arguments that `shape` names do not give them
    todos: list[Todo] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    approvals: list[Approval] = field(default_factory=list)
    steps: list[Part] = field(default_factory=list)  # what ran inside this call; not counted as the model's calls
    meta: Json = None  # a structured result worth showing
    child: str = ""  # id of the session that this call spawned
    by_user: bool = False  # a person's "!" command
    truncated: bool = False  # the agent cut the output before storing it
    shadowed_by: str = ""  # id of the message after which the model no longer saw this output in full

    @property
    def failed(self) -> bool:
        return self.outcome in ("failed", "refused", "interrupted")

    def argument(self, name: str) -> str:
        value = self.input.get(name) if name and isinstance(self.input, dict) else None
        return value if isinstance(value, str) else ""

    @property
    def subject(self) -> str:
        return self.argument(self.shape.subject) or self.title


Part = Text | Reasoning | Injection | File | Notice | Approval | Bookkeeping | ToolCall


@dataclass(slots=True)
class Stream:
    """One block of a reply, in the pieces in which it arrived. The pieces are redacted as one text."""

    kind: Literal["text", "reasoning", "arguments"]
    pieces: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # of each piece, in ms from the start of the model call


@dataclass(slots=True)
class ModelCall:
    """What is known about the request behind a reply."""

    parameters: Record = field(default_factory=dict)
    first_token_ms: int | None = None
    latency_ms: int | None = None
    streams: list[Stream] = field(default_factory=list)
    # True if the request held exactly the earlier messages that were neither `unseen` nor shadowed by then.
    context_known: bool = False


@dataclass(slots=True)
class Message:
    id: str
    role: Role
    time: int = 0
    parts: list[Part] = field(default_factory=list)
    entry: Entry = ""
    agent: str = ""
    model: str = ""
    provider: str = ""
    ended: int = 0
    usage: Usage | None = None
    cost: float | None = None  # US dollars; None is unknown, not free
    call: ModelCall | None = None
    untimed: bool = False  # the store recorded no time, so `time` is that of the message before
    running: bool = False  # still being written when the store was read, so its content may yet change
    inherited: bool = False  # copied from the parent session, and left out of totals
    undelivered: bool = False  # a prompt that never reached the model
    unseen: bool = False  # never part of a request, such as a failed attempt or a notice for the user alone
    shadowed_by: str = ""  # id of the later message that replaced this one in the model's context
    branch: int = 0  # 0 is the path that the session ended on; abandoned branches count from 1
    forks_from: str = ""  # on a branch's first message, the id of the message that it follows
    raw: list[Json] = field(default_factory=list)  # whatever else the store recorded
    round: int = 0  # set by an export that leaves things out, so that anchors keep their round numbers


@dataclass(slots=True)
class Request:
    """One model call, rebuilt."""

    config: Record
    tools: Json
    system: Json
    messages: list[Json]


def nested_parts(parts: list[Part]) -> Iterator[Part]:
    """Each part, followed by what a call holds: its approvals, files and inner steps."""
    for part in parts:
        yield part
        if isinstance(part, ToolCall) and (part.approvals or part.files or part.steps):
            yield from part.approvals
            yield from part.files
            yield from nested_parts(part.steps)
