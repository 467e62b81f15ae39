"""A session that 2.x copied from the 1.x tables.

The copy lacks injections and other parts. So the 2.x log decides which messages exist, but each copied message is
read from its 1.x original. The session is then the same before and after the upgrade.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, replace

from ...model import Bookkeeping, File, Injection, Message, Notice, Record, ToolCall
from ..branches import abandon
from ..transcript import Transcript
from ..values import Damage, as_list, as_record, as_text, as_time
from . import v1, v2


def read_upgraded(
    transcript: Transcript, stored: list[v1.StoredMessage], records: Iterable[Record | Damage], upgrade_time: int
) -> None:
    old = Transcript(transcript.session)
    v1.read_messages(old, stored)
    records = list(records)
    copied = {as_text(as_record(record).get("id")) for record in records}
    originals = {message.id: message for message in old.session.messages}
    pending, log, messages = deque(originals.values()), v2.MessageLog(transcript), transcript.session.messages
    undone = [] if "" in copied else _undone(old.session.messages, copied, upgrade_time)

    def add_old_only(time: float) -> None:
        """Adds messages that only the old tables have: the copy skips some, and 1.x may have gone on writing."""
        while pending and pending[0].id not in copied and pending[0].time <= time:
            transcript.add(pending.popleft())
            if undone and messages[-1] is undone[-1]:
                abandon(messages, len(messages) - len(undone))

    def read(record: Record) -> None:
        time = as_time(as_record(record.get("time")).get("created"))
        if original := originals.pop(as_text(record.get("id")), None):
            while pending and (earlier := pending.popleft()) is not original:
                originals.pop(earlier.id, None)
                transcript.add(earlier)
            if _same_content(original, record):
                transcript.log(as_text(record.get("type")), time)
                _keep_copy(transcript.add(original), record)
            else:
                log.read(record)
                _add_dropped_parts(messages[-1], original)
        elif messages and _was_split_off(messages[-1], record, time):
            transcript.log("synthetic", time)
            _keep_copy(messages[-1], record)
        else:
            add_old_only(float("inf") if undone else time)
            log.read(record)

    transcript.feed(records, read)
    add_old_only(float("inf"))


def _undone(old: list[Message], copied: set[str], upgrade_time: int) -> list[Message]:
    """The last old messages, if the upgrade copied them and a revert in 2.x has since deleted the copies."""
    end = max((position + 1 for position, message in enumerate(old) if message.id in copied), default=0)
    tail = old[end:]
    for position, message in enumerate(tail):
        if any(as_record(part.extra).get("type") == "text" for part in message.parts) and message.entry == "typed":
            return tail[position:] if tail[-1].time < upgrade_time else []
    return []


def _same_content(original: Message, copy: Record) -> bool:
    kind = copy.get("type")
    if kind == "user":  # the copy may end in a note about attachments that the upgrade dropped
        text = "".join(as_text(copy.get("text")).partition("[Attachment unavailable")[0].split())
        return text == "".join(v1.typed_text(original).split())
    if kind != "assistant":
        return bool(original.parts)
    content = list(map(as_record, as_list(copy.get("content"))))
    text = "".join(as_text(part.get("text")) for part in content if part.get("type") == "text")
    calls = sum(part.get("type") == "tool" for part in content)
    return text == v1.typed_text(original) and calls == sum(isinstance(part, ToolCall) for part in original.parts)


def _was_split_off(prompt: Message, record: Record, time: int) -> bool:
    """Whether the record is the extra row into which the upgrade moved the prompt's synthetic parts."""
    if record.get("type") != "synthetic" or prompt.role != "user" or time != prompt.time:
        return False
    texts = [part.text for part in prompt.parts if isinstance(part, Injection) and not part.system]
    return bool(texts) and "".join("".join(texts).split()) == "".join(as_text(record.get("text")).split())


def _keep_copy(original: Message, copy: Record) -> None:
    # The original's parts hold these documents, so `raw` need not repeat them.
    documents = {p.base64 for p in original.parts if isinstance(p, File) and not p.mime.startswith("image/")}
    for file in map(as_record, as_list(copy.get("files"))):
        if as_text(file.get("data")) in documents:
            file.pop("data", None)
    original.raw.append(copy)


def _add_dropped_parts(copy: Message, original: Message) -> None:
    """Adds the parts that the upgrade dropped to a copy that was edited afterwards, and so is shown itself."""
    copy.raw += original.raw
    for part in original.parts:
        if isinstance(part, Injection) and part.system:
            copy.parts.insert(0, part)
        elif isinstance(part, Bookkeeping) or (isinstance(part, Notice) and part.kind in ("info", "damaged")):
            copy.parts.append(part)
        elif not isinstance(part, File):
            copy.raw.append(asdict(replace(part, files=[]) if isinstance(part, ToolCall) else part))
