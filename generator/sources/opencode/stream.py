"""What `opencode run --format json` prints: each part of a reply, once it is finished."""

from pathlib import Path
from typing import ClassVar

from ...model import Message, Reasoning, Record, Session, Text
from ..blocks import take_parts
from ..log_transcript import Handlers, LogTranscript
from ..values import as_record, as_text, take_display
from .replies import add_spending, error_notice
from .tools import v1_call


class OpenCodeStream(LogTranscript):
    def __init__(self, head: Session, path: Path) -> None:
        super().__init__(head)
        self.replies: dict[str, Message] = {}  # those whose step has not finished

    def _reply(self, record: Record) -> Message:
        reply_id = as_text(record["part"].get("messageID"))
        if reply_id not in self.replies:
            self.replies[reply_id] = self.add(Message(reply_id, "assistant", self.time))
        self.drop_unchanged(record, ("sessionID",))
        return self.replies[reply_id]

    def _words(self, record: Record) -> None:
        reply, text = self._reply(record), take_display(record["part"], "text")
        reply.parts += [Reasoning(text) if record["type"] == "reasoning" else Text(text)] if text else []

    def _tool(self, record: Record) -> None:
        reply, part = self._reply(record), record["part"]
        if "partID" in part:  # 2.x, which has the call's id in `id` and its metadata one level further down
            metadata = as_record(as_record(part.get("state")).get("metadata"))
            part["callID"] = part.pop("id", "")
            metadata |= as_record(metadata.pop("metadata", None))
        reply.parts.append(v1_call(record.pop("part")))

    def _finish_step(self, record: Record) -> None:
        reply = self._reply(record)
        reply.ended = self.time
        add_spending(reply, record["part"])
        del self.replies[as_text(record["part"].get("messageID"))]

    def _error(self, record: Record) -> None:
        self.add(Message("", "system", self.time, [error_notice(record.get("error"))], unseen=True))

    def _prompt(self, record: Record) -> None:
        self.add(Message("", "user", self.time, take_parts(record, "parts"), "typed"))

    HANDLERS: ClassVar[Handlers] = {
        "step_start": _reply,
        **dict.fromkeys(("text", "reasoning"), _words),
        "tool_use": _tool,
        "step_finish": _finish_step,
        "error": _error,
        "user": _prompt,
    }


TRANSCRIPT = OpenCodeStream
