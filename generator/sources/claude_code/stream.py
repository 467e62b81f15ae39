"""What `claude -p --output-format stream-json` prints, which claude-code-action saves as an array."""

from dataclasses import astuple
from pathlib import Path
from typing import ClassVar, Literal

from ...model import (
    Injection,
    Json,
    Message,
    ModelCall,
    Notice,
    Part,
    Reasoning,
    Record,
    Session,
    Stream,
    Text,
    ToolCall,
    Usage,
)
from ...model.relative_records import relative_record
from ..blocks import plain_part, split_text, take_parts
from ..log_transcript import Handlers, LogTranscript
from ..streams import stream_time, subagent_of
from ..values import as_count, as_display, as_list, as_number, as_record, as_text, as_usage, take_text
from .events import event_notice
from .heads import SYNTHETIC
from .markup import split_injected
from .tools import finish_call, start_call

_USAGE_KEYS = ("input_tokens", "output_tokens", "", "cache_read_input_tokens", "cache_creation_input_tokens")
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_DETAILS = {"claude_code_version": "version", "permissionMode": "permission mode"}
# By the type of a delta: what it is a piece of, and the key that holds it.
_DELTAS: dict[str, tuple[Literal["text", "reasoning", "arguments"], str]] = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("reasoning", "thinking"),
    "input_json_delta": ("arguments", "partial_json"),
}


class ClaudeStream(LogTranscript):
    BOOKKEEPING = frozenset(
        {
            *("rate_limit_event", "tool_progress", "tool_use_summary", "auth_status", "prompt_suggestion"),
            *("control_request", "control_response", "control_cancel_request", "keep_alive"),
        }
    )

    def __init__(self, head: Session, path: Path) -> None:
        super().__init__(head)
        self.path = path
        self.agent = head.id if head.kind == "subagent" else ""
        self.replies: dict[str, Message] = {}  # by the API's message id
        self.arriving: Message | None = None  # the reply whose pieces are being printed
        self.pieces: dict[Json, Stream] = {}  # of that reply, by block, until the whole block comes
        self.briefs: dict[str, str] = {}  # by call id
        self.children: dict[str, str] = {}
        self.stated = Usage()  # the sum of the results' usage
        self.counted: list[Usage] = []  # what the messages hold
        self.last_text = ""

    def time_of(self, record: Record) -> int:
        return stream_time(record)

    def begin(self, kind: str, record: Record) -> bool:
        agent, call_id = subagent_of(record), as_text(record.get("parent_tool_use_id"))
        if agent:
            self.children[call_id] = agent
        if agent != self.agent:
            for block in map(as_record, as_list(as_record(record.get("message")).get("content"))):
                self.briefs[as_text(block.get("id"))] = as_text(as_record(block.get("input")).get("prompt"))
            if kind != "stream_event":  # its pieces could split a secret, and the whole record follows
                self.session.raw.append(relative_record(agent or as_text(record.get("session_id")), record))
            return False
        if agent and not self.messages and kind != "user" and (brief := self.briefs.get(call_id)):
            self.add(Message("", "user", self.time, [Text(brief)], "brief"))  # a background one is not sent its own
        self.drop_unchanged(record, ("session_id", "parent_tool_use_id", "agent_id"))
        return True

    def finish(self) -> Session:
        self._end_pieces()
        for call_id, child in self.children.items():
            if call := self.calls.by_id.get(call_id):
                call.child = child
        return super().finish()

    def _reply_for(self, body: Record) -> Message:
        reply_id = as_text(body.get("id"))
        if not (reply_id and reply_id in self.replies):
            reply = self.add(Message(reply_id, "assistant", self.time, model=as_text(body.get("model"))))
            reply.usage = as_usage(body.get("usage"), _USAGE_KEYS)
            self.replies[reply_id] = reply
            self.counted.append(reply.usage)
        return self.replies[reply_id]

    def _assistant(self, record: Record) -> None:
        body = record["message"]
        if body.get("model") == SYNTHETIC:
            self.last_text, others = split_text(take_parts(body, "content"))
            failed = record.get("is_api_error_message") or record.get("error") or self.last_text.startswith("API Error")
            label = as_text(record.get("api_error_type") or record.get("error"))
            self.notice("error" if failed else "info", label, self.last_text, time=self.time).parts += others
            return
        reply = self._reply_for(body)
        reply.time, reply.ended = reply.time or self.time, self.time
        parts = take_parts(body, "content", self._block)
        reply.parts += parts
        self.last_text, self.pieces = split_text(parts)[0] or self.last_text, {}
        self._count_output(reply, body.get("usage"))

    def _block(self, block: Json) -> Part | None:
        kind = as_text(as_record(block).get("type"))
        if kind in _CALL_BLOCKS:
            return self.calls.open(start_call(block, self.time))
        if not kind.endswith("tool_result"):
            return plain_part(block)
        record, time, path = self.record, self.time, self.path
        metas = map(as_record, as_list(record.get("tool_result_meta")))
        meta = next((each for each in metas if each.get("id") == block.get("tool_use_id")), {})
        # The envelope of the agent's own log has the same facts under other names.
        facts = {"toolUseResult": record.get("tool_use_result"), "toolDenialKind": meta.get("non_execution_kind")}

        def finish(call: ToolCall) -> None:
            finish_call(call, block, facts, time, path)

        self.calls.answer(as_text(block.get("tool_use_id")), finish)
        return None

    def _count_output(self, reply: Message, counts: Json) -> None:
        """A reply's first count is only a placeholder."""
        if reply.usage:
            reply.usage.output = max(reply.usage.output, as_count(as_record(counts).get("output_tokens")))

    def _user(self, record: Record) -> None:
        body = record["message"]
        beside_result = any(as_record(block).get("type") == "tool_result" for block in as_list(body.get("content")))
        found = take_parts(body, "content", self._block)
        texts = [part.text for part in found if isinstance(part, Text)]
        parts: list[Part]
        if beside_result or record.get("isSynthetic") or record.get("isMeta"):
            parts = [Injection(part.text, "meta") if isinstance(part, Text) else part for part in found]
        else:
            parts = [
                each for part in found for each in (split_injected(part.text) if isinstance(part, Text) else [part])
            ]
            record |= {"tracefolio:text": texts} if parts != found else {}
        if parts:
            message = self.add(Message(take_text(record, "uuid"), "user", self.time, parts))
            if any(isinstance(part, Text) for part in parts):
                message.entry = "brief" if self.agent else "typed"

    def _system(self, record: Record) -> None:
        subtype = as_text(record.get("subtype"))
        if subtype == "init":
            self.session.details |= {name: text for key, name in _DETAILS.items() if (text := as_text(record.get(key)))}
        elif subtype == "compact_boundary":
            self.notice("compaction", data=record.pop("compact_metadata", None), time=self.time).unseen = False
            self.compact()
        elif subtype == "api_retry":
            fields = {key: record[key] for key in ("attempt", "max_retries", "error_status") if key in record}
            self.notice("retry", as_display(record.get("error")), data=fields, time=self.time)
        elif subtype == "task_notification":
            self._end_task(record)
        elif subtype == "hook_response":
            if text := as_text(record.get("output")) or as_text(record.get("stdout")) + as_text(record.get("stderr")):
                self.notice("hook", as_text(record.get("hook_name")), text, time=self.time)
        elif subtype != "permission_denied" and (notice := event_notice(record, subtype)):  # its call says so too
            self.add(Message("", "system", self.time, [notice], unseen=True))

    def _end_task(self, record: Record) -> None:
        """Work in the foreground reports through its call's result, which is still to come."""
        call = self.calls.by_id.get(as_text(record.get("tool_use_id")))
        if call and call.outcome != "unfinished":
            self.notice(
                "info", as_text(record.get("status")), take_text(record, "summary"), None, self.time, "background task"
            )

    def _event(self, record: Record) -> None:
        event = record["event"]
        delta = as_record(event.get("delta"))
        if event.get("type") == "message_start":
            self._end_pieces()
            self.arriving = self._reply_for(event["message"])
        elif delta.get("type") in _DELTAS:
            kind, key = _DELTAS[delta["type"]]
            reply = self.arriving = self.arriving or self._reply_for({})
            reply.call = reply.call or ModelCall()
            if (index := as_count(event.get("index"))) not in self.pieces:
                reply.call.streams.append(self.pieces.setdefault(index, Stream(kind)))
            self.pieces[index].pieces.append(take_text(delta, key))
        elif event.get("type") == "message_delta" and self.arriving:
            self._count_output(self.arriving, event.get("usage"))

    def _end_pieces(self) -> None:
        """A job that is killed leaves pieces whose whole block never came."""
        for stream in self.pieces.values():
            if self.arriving and stream.kind != "arguments":
                self.arriving.parts.append((Text if stream.kind == "text" else Reasoning)("".join(stream.pieces)))
                self.arriving.running = True
        self.pieces = {}

    def _result(self, record: Record) -> None:
        text, subtype = as_text(record.get("result")), as_text(record.get("subtype"))
        is_new = text.strip() != "" and not text.strip().endswith(self.last_text.strip() or "\0")
        parts: list[Part] = []
        if subtype.startswith("error") or (record.get("is_error") and (is_new or not text)):
            reasons = [*map(as_display, as_list(record.get("errors"))), *([text] if is_new else [])]
            parts = [Notice("error", as_text(record.get("terminal_reason")) or subtype, "\n".join(reasons))]
        elif is_new:  # without --verbose, this record is all there is
            self.add(Message("", "assistant", self.time, [Text(text)]))
        self.session.cost = as_number(record.get("total_cost_usd")) or self.session.cost
        # Only a result has the true counts. What the replies lack of them is put here.
        self.stated = _sum([self.stated, as_usage(record.get("usage"), _USAGE_KEYS)])
        counted = _sum(self.counted)
        missing = Usage(*(max(a - b, 0) for a, b in zip(astuple(self.stated), astuple(counted), strict=True)))
        self.counted = [counted, missing]
        if parts or missing.total:
            model = next((reply.model for reply in reversed(self.replies.values())), "")
            self.add(Message("", "system", self.time, parts, model=model, usage=missing, unseen=True))

    HANDLERS: ClassVar[Handlers] = {
        "assistant": _assistant,
        "user": _user,
        "system": _system,
        "stream_event": _event,
        "result": _result,
    }


def _sum(usages: list[Usage]) -> Usage:
    return Usage(*map(sum, zip(*map(astuple, usages), strict=True)))


TRANSCRIPT = ClaudeStream
