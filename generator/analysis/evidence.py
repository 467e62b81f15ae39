"""The values that a site must not lose ("evidence"): every field of a message, except those listed below."""

from binascii import a2b_base64
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import NamedTuple

from ..model import (
    Approval,
    Content,
    File,
    Injection,
    Json,
    Message,
    Notice,
    Part,
    Reasoning,
    Session,
    Text,
    ToolCall,
    nested_parts,
)

# Fields that a reader computes from other records. They change as a session grows, and are not evidence.
DERIVED = {
    *("entry", "running", "inherited", "undelivered", "unseen", "shadowed_by", "branch", "forks_from"),
    *("shape", "outcome", "withheld", "context_known", "untimed", "round"),
}
# Fields that agents update in place or record late. A change is not a rewrite; the old value goes to `superseded`.
_BOOKKEEPING = {
    *("id", "agent", "provider", "usage", "call", "raw", "extra"),
    *("title", "started", "ended", "child", "truncated", "size", "sha256"),
}
_NESTED = {"parts", "steps", "files", "approvals"}
_RESULT = {"output", "meta", "changes", "exit_code"}
_CONTENT_OF: dict[type, Content] = {
    Reasoning: "reasoning",
    Injection: "injection",
    ToolCall: "call",
    File: "attachment",
}


class Piece(NamedTuple):
    what: Content
    field: str
    text: str
    round: int
    message: Message
    final: bool  # false if the agent may still replace this value

    @property
    def places(self) -> tuple[Hashable, ...]:
        return (self.what, self.field, self.message.time), (self.what, self.field, self.round), self.field


def changed_messages(earlier: Session, later: Session) -> tuple[list[Message], list[Message]]:
    """Each copy's messages without those that the other has unchanged, which are most of them."""
    by_id = {message.id: message for message in later.messages}
    same = {id(each) for old in earlier.messages if by_id.get(old.id) == old for each in (old, by_id.pop(old.id))}
    return [m for m in earlier.messages if id(m) not in same], [m for m in later.messages if id(m) not in same]


def unsettled_messages(earlier: Session, later: Session) -> set[int]:
    """The `id()`s of `earlier`'s last reply and the messages after it, if `later` has more records.

    A reader has to guess how an unfinished log ends, so these messages may change when the log grows.
    """
    if not Counter(earlier.events) < Counter(later.events):
        return set()
    start = max((at for at, message in enumerate(earlier.messages) if message.role == "assistant"), default=0)
    return set(map(id, earlier.messages[start:]))


def is_cut(session: Session) -> bool:
    """Whether this is an export from which its sender left something out."""
    return bool(session.excerpt or (session.sharing and session.sharing.cut))


def is_damaged(message: Message) -> bool:
    return any(type(part) is Notice and part.kind == "damaged" for part in message.parts)


def pieces(message: Message, round_: int) -> Iterator[Piece]:
    speech: Content = "reply" if message.role == "assistant" else "prompt"
    for part in nested_parts(message.parts):
        what = speech if type(part) is Text else _CONTENT_OF.get(type(part), "event")
        for field, text in _values(part):
            yield Piece(what, field, text, round_, message, not (message.running or _is_provisional(part, field)))
    if any(type(part) in (Text, Reasoning, ToolCall) for part in message.parts) and not message.running:
        for field, text in _values(message):
            yield Piece(speech, field, text, round_, message, True)


def _is_provisional(part: Part, field: str) -> bool:
    match part:
        case ToolCall(outcome="unfinished"):
            return field in _RESULT
        case Approval(decision="pending") | Notice(kind="damaged" | "omitted"):  # half-written or left out
            return True
    return False


def _values(item: Message | Part) -> Iterator[tuple[str, str]]:
    kind: type = type(item)
    for field in _evidence_fields(kind):
        if value := getattr(item, field):
            if type(item) is File and field in ("data", "url"):
                yield "bytes" if item.base64 else field, attachment_text(value)
            else:
                yield field, value if type(value) is str else "\n".join(_scalars(value))
    if type(item) is ToolCall and item.outcome != "unfinished":
        # These are two pieces because a background command can be found to have failed after it has returned.
        yield "returned", item.call_id or item.name
        if item.failed:
            yield item.outcome, item.call_id or item.name


@cache
def _evidence_fields(kind: type) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in DERIVED | _BOOKKEEPING | _NESTED]


def _scalars(value: Json) -> Iterator[str]:
    pending = [value]
    while pending:
        node = pending.pop()
        if type(node) is dict:
            pending += [each for pair in reversed(node.items()) for each in reversed(pair)]
        elif type(node) is list:
            pending += reversed(node)
        elif is_dataclass(node):
            pending += [getattr(node, field.name) for field in reversed(fields(node))]
        else:
            yield str(node)


def attachment_text(written: str) -> str:
    """A text file is masked inside its Base64, so it is compared as text. Any other is compared as bare Base64."""
    payload = written.partition(";base64,")[2] or written
    try:
        return a2b_base64(payload, strict_mode=True).decode()
    except ValueError:
        return payload
