"""A log's message lines, in file order.

The log's `$set` and `$patch` lines maintain the model's context. Replaying them would lose whatever was compacted,
refused or failed, so they are not replayed.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from ...model import Injection, Message, Notice, NoticeKind, Part, Reasoning, Record, Role, Session, Text, Usage
from ..blocks import text_of
from ..log_transcript import Handlers, LogTranscript
from ..tool_calls import user_command
from ..values import as_count, as_list, as_record, as_text, as_time, take_text
from .chats import title_after
from .content import CONTEXT, parts_of
from .tools import read_call

_INJECTED = re.compile(r"\s*<(session_context|loaded_context|hook_context)>|\[System: |System: Please continue\.$")
_FILES_MARK = "--- Content from referenced files ---"
_INTERRUPTED_REPLY = "[The previous response was interrupted before it completed.]"
_COMMAND_START = "I ran the following shell command:\n```sh\n"
_COMMAND_RESULT = "\n```\n\nThis produced the following result:\n```\n"
_EXIT = re.compile(r"Command exited with code (-?[0-9]{1,10})\.")
_COPYING_MS = 2000  # lines within this time of a summary may be copies of the turns that it kept


class GeminiTranscript(LogTranscript):
    BOOKKEEPING = frozenset({"$patch"})

    def __init__(self, head: Session, saved: Mapping[str, Path]) -> None:
        super().__init__(head)
        self.saved = saved
        self.by_id: dict[str, Message | None] = {}  # None for a line that shows nothing
        self.last_writes: dict[str, Record] = {}  # each reply's last record; it is logged again as it grows
        self.before: dict[str, int | None] = {}  # for each user line, the tip that a rewind to it restores
        self.prompts: dict[str, tuple[int, int | None]] = {}  # by text: its position, and the tip before it
        self.seen_context: set[str] = set()  # the context and summaries, which every snapshot repeats
        self.summary: Message | None = None  # the latest summary, while copies of the kept turns follow it
        self.kept_from: list[int] = []  # positions of the prompts that the latest compaction kept
        self.undone: int | None = None  # the tip before a rewind, until the next message

    def unwrap(self, record: Record) -> tuple[str, Record | None]:
        operation = next((key for key in record if key.startswith("$")), "")
        if "type" in record or not (operation or "sessionId" in record):
            return super().unwrap(record)
        return operation or "header", record

    def begin(self, kind: str, record: Record) -> bool:
        if self.session.kind == "main":
            self.session.title = title_after(self.session.title, record)
        late = self.summary and self.time - self.summary.time > _COPYING_MS
        if late or kind not in ("user", "gemini", "$set") or record.get("tokens"):
            self.summary = None
        if kind == "error" and self.undone is not None:  # the program rewound because the request failed
            self.tip = self.undone
        if "type" in record:
            self.undone = None
        return True

    def finish(self) -> Session:
        for message_id, record in self.last_writes.items():
            if reply := self.by_id[message_id]:
                self._fill(reply, record)
        return super().finish()

    def _add_or_update(self, record: Record, role: Role, parts: list[Part]) -> Message:
        """Adds a message, or updates it in place if its id was logged before."""
        message_id = as_text(record.get("id"))
        message = self.by_id.get(message_id) if message_id else None
        if message is None:
            message = self.by_id[message_id] = self.add(Message(message_id, "user", as_time(record.get("timestamp"))))
        message.role, message.parts = role, parts
        return message

    def _header(self, record: Record) -> None:
        self.check_session_id(as_text(record.get("sessionId")))

    def _user(self, record: Record) -> None:
        message_id, parts = as_text(record.get("id")), parts_of(record.get("content"))
        text, typed = text_of(parts), parts_of(record.get("displayContent"))
        if not typed and (text.startswith(CONTEXT) or _is_summary(text)):
            self._context_or_summary(record, text)
        elif self.summary:
            self._copy(message_id, parts)
        else:
            self.before.setdefault(message_id, self.tip)
            if parts:
                self.prompts[text_of(parts[:1])] = len(self.messages), self.tip
                self._input(record, parts, typed)

    def _input(self, record: Record, parts: list[Part], typed: list[Part]) -> None:
        text = text_of(parts)
        if text.startswith(_COMMAND_START) and _COMMAND_RESULT in text and len(parts) == 1:
            command, _, output = text.removeprefix(_COMMAND_START).partition(_COMMAND_RESULT)
            code = int(exited[1]) if (exited := _EXIT.match(output)) else None
            call = user_command("run_shell_command", command, output.removesuffix("\n```"), code)
            self._add_or_update(record, "user", [call]).entry = "command"
            return
        is_result = any("functionResponse" in as_record(item) for item in as_list(record.get("content")))
        if is_result:  # the call's own record has the files that came with it
            self.by_id.setdefault(as_text(record.get("id")), None)
            parts = [Injection(part.text, "tool-result") for part in parts if isinstance(part, Text)]
        if parts:
            message = self._add_or_update(record, "user", _typed_and_injected(parts, typed))
            if not all(isinstance(part, (Injection, Notice)) for part in message.parts):
                message.entry = "brief" if self.session.kind == "subagent" else "typed"

    def _context_or_summary(self, record: Record, text: str) -> None:
        if text in self.seen_context:
            return
        self.seen_context.add(text)
        is_context = text.startswith(CONTEXT)
        part: Part = Injection(text, "session_context") if is_context else Notice("compaction", text=text)
        message = self.add(Message(as_text(record.get("id")), "system", as_time(record.get("timestamp")), [part]))
        if not is_context:
            kept_from: list[int] = []
            self.summary, self.kept_from = message, kept_from
            self.compact(lambda position: bool(kept_from) and position >= kept_from[0])

    def _copy(self, message_id: str, parts: list[Part]) -> None:
        """A compaction copies the turns that it keeps under new ids, so the original is found by its text."""
        self.by_id[message_id] = None
        if parts and (original := self.prompts.get(text_of(parts[:1]))):
            self.kept_from.append(original[0])
            self.before[message_id] = original[1]

    def _reply(self, record: Record) -> None:
        message_id = as_text(record.get("id")) or f"record-{len(self.messages) + 1}"
        if self.summary:
            return
        if not record.get("tokens") and text_of(parts_of(record.get("content"))) == _INTERRUPTED_REPLY:
            self._add_or_update(record, "system", [Notice("info", _INTERRUPTED_REPLY)])
            return
        if not self.by_id.get(message_id):
            self.by_id[message_id] = self.add(Message(message_id, "assistant", as_time(record.get("timestamp"))))
        self.last_writes[message_id] = record

    def _fill(self, reply: Message, record: Record) -> None:
        content = parts_of(take_text(record, "content") or record.get("content"))
        thoughts = [_thought(as_record(thought)) for thought in as_list(record.get("thoughts"))]
        calls = [read_call(as_record(call), reply.time, self.saved) for call in as_list(record.get("toolCalls"))]
        reply.parts = [*thoughts, *(part for part in content if not (thoughts and isinstance(part, Reasoning))), *calls]
        reply.model = take_text(record, "model")
        if tokens := as_record(record.get("tokens")):
            counts = map(tokens.get, ("input", "cached", "tool", "output", "thoughts"))
            sent, cached, tool, output, thinking = map(as_count, counts)
            reply.usage = Usage(max(sent - cached, 0) + tool, output + thinking, thinking, cached)

    def _notice(self, record: Record) -> None:
        if text := text_of(parts_of(record.get("content"))):
            kind: NoticeKind = "error" if record["type"] == "error" else "info"
            notice = Notice("abort" if text == "Request cancelled." else kind, text=text)
            self._add_or_update(record, "system", [notice]).unseen = True

    def _set(self, record: Record) -> None:
        """Reads what only a `$set` snapshot has: the context, a summary, and new replies with their prompts."""
        messages = list(map(as_record, as_list(as_record(record["$set"]).get("messages"))))
        new = [bool(each.get("tokens")) and as_text(each.get("id")) not in self.by_id for each in messages]
        for position, message in enumerate(messages):
            if new[position]:
                self.summary = None
                self._reply(message)
            elif message.get("type") == "user" and as_text(message.get("id")) not in self.by_id:
                text, is_answered = text_of(parts_of(message.get("content"))), any(new[position + 1 : position + 2])
                self.summary = None if is_answered else self.summary
                if is_answered or self.summary or text.startswith(CONTEXT) or _is_summary(text):
                    self._user(message)
        if messages:
            self.summary = None

    def _rewind(self, record: Record) -> None:
        """A person's rewind targets a user message. Other rewinds are the program's own, and are ignored."""
        if (target := as_text(record["$rewindTo"])) in self.before:
            self.undone, self.tip = self.tip, self.before[target]

    HANDLERS: ClassVar[Handlers] = {
        "header": _header,
        "user": _user,
        "gemini": _reply,
        **dict.fromkeys(("info", "warning", "error"), _notice),
        "$set": _set,
        "$rewindTo": _rewind,
    }


def _is_summary(text: str) -> bool:
    return text.lstrip().startswith(("<state_snapshot>", "<scratchpad>")) and "<state_snapshot>" in text


def _thought(thought: Record) -> Reasoning:
    subject, description = as_text(thought.get("subject")), as_text(thought.get("description"))
    return Reasoning(f"**{subject}**\n\n{description}" if subject else description)


def _typed_and_injected(sent: list[Part], typed: list[Part]) -> list[Part]:
    """What was typed, and then what the program sent with it or in its place."""
    parts: list[Part] = [part for part in typed if isinstance(part, Text)]
    files: Injection | None = None
    for part in sent:
        if not isinstance(part, Text):
            parts.append(part)
        elif files:
            files.text += part.text
        elif part.text.strip() == _FILES_MARK:
            parts.append(files := Injection(part.text, "referenced files"))
        elif injected := _INJECTED.match(part.text):
            parts.append(Injection(part.text, injected[1] or "system"))
        elif not typed:
            parts.append(part)
        elif part not in typed:
            parts.append(Injection(part.text, "command"))
    return parts
