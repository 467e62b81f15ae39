"""Marking inherited, reverted and compacted messages, once the whole conversation has been read."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import takewhile

from ...model import Message, Notice, Record, Session, ToolCall
from ..branches import abandon
from ..transcript import Transcript, shadow_compacted
from ..values import as_record, as_text, as_time
from .instructions import INSTRUCTION_ID_PREFIX

_COPY_ID = re.compile(r"msg_.+_\d+")
_CLOCK_ID = re.compile("msg_([0-9a-f]{9})[0-9a-f]{3}[0-9A-Za-z]{14}")
_CLOCK_PERIOD = 1 << 36
_FORKING_MS = 600_000
_GENERATED_ID_PREFIXES = (INSTRUCTION_ID_PREFIX, "record-")


def mark_messages(transcript: Transcript, own: Record) -> Transcript:
    """`own` is the session's row, or its object in a file."""
    session = transcript.session
    logged = (message for message in session.messages if not message.id.startswith(_GENERATED_ID_PREFIXES))
    for message in takewhile(lambda message: _is_copy(message, session), logged):
        message.inherited = True
    _mark_cut_off_replies(session.messages)
    _revert(session.messages, as_record(own.get("revert")))
    shadow_compacted(session.messages, dict(_compactions(session.messages)))
    _shadow_pruned_outputs([message for message in session.messages if not message.branch])
    return transcript


def _is_copy(message: Message, session: Session) -> bool:
    if session.kind == "fork" and session.parent:
        return bool(_COPY_ID.fullmatch(message.id)) or 0 < message.time < session.started
    if not 0 < message.time < session.started:
        return False
    # In 1.x a copied message keeps its time, but its new id encodes the time of the fork. This finds renamed forks.
    clock = _CLOCK_ID.fullmatch(message.id)
    return session.kind == "fork" or bool(clock and (int(clock[1], 16) - session.started) % _CLOCK_PERIOD < _FORKING_MS)


def _mark_cut_off_replies(messages: list[Message]) -> None:
    """An unfinished reply that is not the last was cut off by a crash, and is no longer running."""
    replies = [message for message in messages if message.role == "assistant"]
    for reply in replies[:-1]:
        if reply.running and any(isinstance(as_record(record).get("time"), dict) for record in reply.raw):
            reply.parts.append(Notice("cutoff", fact="the reply was never finished"))
        reply.running = False


def _revert(messages: list[Message], revert: Record) -> None:
    """Undone messages stay in the store until the next prompt."""
    position = next((i for i, message in enumerate(messages) if message.id == revert.get("messageID")), None)
    if position is None:
        return
    message, part_id = messages[position], as_text(revert.get("partID"))
    if cut := next((i for i, part in enumerate(message.parts) if as_record(part.extra).get("id") == part_id), 0):
        position += 1
        rest = Message(f"{message.id}~{part_id}", message.role, message.time, message.parts[cut:])
        rest.agent, rest.model, rest.provider = message.agent, message.model, message.provider
        messages.insert(position, rest)
        del message.parts[cut:]
    abandon(messages, position)


def _compactions(messages: list[Message]) -> Iterator[tuple[int, Callable[[int], bool]]]:
    """A summary replaces what came before it, except for a tail that it may name."""
    positions = {message.id: position for position, message in enumerate(messages)}
    for position, message in enumerate(messages):
        for part in message.parts:
            if isinstance(part, Notice) and part.kind == "compaction" and part.text:
                metadata = as_record(as_record(next(iter(message.raw), None)).get("metadata"))
                tail = as_text(as_record(part.extra).get("tail_start_id") or metadata.get("keepID"))
                yield position, range(positions.get(tail, position), position).__contains__


def _shadow_pruned_outputs(messages: list[Message]) -> None:
    for message in messages:
        for call in message.parts:
            if isinstance(call, ToolCall):
                time = as_record(as_record(as_record(call.extra).get("state")).get("time"))
                if pruned := as_time(time.get("compacted")):
                    following = bisect_left(messages, pruned, key=lambda other: other.time)
                    call.shadowed_by = messages[following].id if following < len(messages) else ""
