"""What each type of record adds to the conversation."""

import re
from typing import ClassVar

from ...model import Json, Message, Notice, Part, Reasoning, Record, Session, Text
from ..blocks import as_injections, content_parts, text_of
from ..log_transcript import Handlers, LogTranscript
from ..tool_calls import user_command
from ..values import as_count, as_display, as_list, as_record, as_text, as_time
from . import calls, record_types
from .inputs import annotations, as_prompt
from .messages import CodexInputs, CodexReplies
from .rollouts import header_of, payload_of
from .tools import item_call
from .usage import UsageCounter

_ENVELOPES = ("response_item", "event_msg")
_UNCHANGING = ("thread_id", "turn_id", "root_turn_id", "session_id", "rate_limits")
_PLAN = re.compile(r"^<proposed_plan>\n", re.MULTILINE)


class CodexTranscript(LogTranscript):
    BOOKKEEPING = record_types.BOOKKEEPING

    def __init__(self, head: Session) -> None:
        super().__init__(head)
        self.inputs, self.replies = CodexInputs(self), CodexReplies(self)
        self.tools, self.usage = calls.CodexCalls(self.calls), UsageCounter()
        self.turn = self.goal = ""
        self.turn_failed = self.in_turn = False

    TURN_STARTS = frozenset({"event_msg/task_started", "event_msg/turn_started"})

    def unwrap(self, record: Record) -> tuple[str, Record | None]:
        """Most records wrap their content in `payload`. Those of the oldest logs do not."""
        kind, payload = as_text(record.get("type")), record.get("payload")
        if "payload" not in record and kind not in _ENVELOPES:
            if header_of(record) is record:
                return "session_meta", record
            if "timestamp" in record:
                return kind or "(no type)", None if kind in self.HANDLERS else record
            return f"response_item/{kind}" if kind else as_text(record.get("record_type")) or "(no type)", record
        if not isinstance(payload, dict):
            return kind, None
        if kind == "event_msg" and payload.get("type") == "item_completed":
            item = as_record(payload.get("item"))
            return f"item/{as_text(item.get('type'))}", item
        return f"{kind}/{as_text(payload.get('type'))}" if kind in _ENVELOPES else kind or "(no type)", payload

    def keep(self, record: Json) -> None:
        self.drop_unchanged(payload_of(record), _UNCHANGING)
        super().keep(record)

    def resume_at(self, tip: int | None) -> None:
        self.tip, self.inputs.last = tip, None
        self.inputs.rounds.clear()
        if tip is None:
            self.inputs.system_prompt = ""

    def end_file(self) -> None:
        """Codex logs each message twice. If the last has only one record so far, it is marked as running."""
        if (last := self.inputs.last) and not last.message.entry and self.unwrap(self.record)[0].endswith("/message"):
            last.message.running = True
        if reply := self.replies.end_turn(self.time):
            reply.running = True

    def finish(self) -> Session:
        del self.inputs, self.replies  # they refer back to this, which would keep the session in memory
        return super().finish()

    def _header(self, header: Record) -> None:
        instructions = header.get("base_instructions")
        self.inputs.set_system_prompt(as_text(instructions) or as_text(as_record(instructions).get("text")), self.time)
        self.replies.provider = as_text(header.get("model_provider"))
        if header.get("id") == self.session.id:
            git = as_record(header.get("git"))
            facts = {
                "version": header.get("cli_version"),
                "client": header.get("originator"),
                "git branch": git.get("branch"),
                "git commit": git.get("commit_hash"),
                "agent": header.get("agent_nickname") or as_record(header.get("source")).get("subagent"),
            }
            self.session.details |= {name: as_text(value) for name, value in facts.items() if as_text(value)}

    def _context(self, context: Record) -> None:
        model = as_text(context.get("model")) or self.replies.model
        if self.replies.model not in ("", model):
            self.notice("model", model, time=self.time)
        self.replies.model = model

    def _turn_started(self, event: Record) -> None:
        self.replies.end_turn(self.time)
        self.turn, self.turn_failed, self.inputs.last = as_text(event.get("turn_id")), False, None
        self.inputs.turn_start, self.in_turn = [self.tip], True

    def _turn_ended(self, event: Record) -> None:
        reply = self.replies.latest
        self.replies.end_turn(self.time)
        self.inputs.turn_start, self.in_turn = [], False
        if error := event.get("error"):
            self._notice_event({"type": "error", "message": as_record(error).get("message") or error})
        if event["type"] == "turn_aborted":
            # The notice goes on the stopped reply. The note that Codex sends the model belongs to the next prompt.
            stopped = reply or self.add(Message("", "system", self.time, unseen=True))
            stopped.parts.append(Notice("abort", as_text(event.get("reason"))))

    def _notice_event(self, event: Record) -> None:
        kind = record_types.NOTICES[event["type"]]
        if kind != "error" or not self.turn_failed:
            text = as_display(event.get("message") or event.get("summary") or event.get("to_model"))
            self.notice(kind, "" if text else event["type"], text, time=self.time)
        self.turn_failed |= kind == "error"

    def _review_started(self, event: Record) -> None:
        self.notice("setting", as_text(event.get("user_facing_hint")), time=self.time, fact="review started")

    def _review_ended(self, event: Record) -> None:
        self.notice("setting", data=event.get("review_output"), time=self.time, fact="review ended")

    def _goal(self, event: Record) -> None:
        """A new goal starts work as a prompt does, unless the model sets it during a turn."""
        goal = as_record(event.get("goal"))
        objective, status = as_text(goal.get("objective")), as_text(goal.get("status"))
        if objective not in ("", self.goal) and not self.in_turn:
            self.inputs.set_goal(objective, self.time)
        elif objective != self.goal or status != "active":
            self.notice("setting", status, "" if objective == self.goal else objective, time=self.time, fact="goal")
        self.goal = objective

    def _spoken(self, item: Record) -> None:
        if text := as_text(item.get("text")):
            self.notice("info", as_text(item.get("role")), text, time=self.time, fact="spoken")

    def _rolled_back(self, event: Record) -> None:
        self.replies.end_turn(self.time)
        self.inputs.undo(as_count(event.get("num_turns")))

    def _message(self, item: Record) -> None:
        if item.get("role") == "assistant":
            is_summary = as_record(self.record.get("metadata")).get("compaction_output") is True
            self.replies.is_open &= not is_summary
            parts = [piece for part in content_parts(item.get("content")) for piece in _with_plan_apart(part)]
            self._add_to_reply(parts).running = is_summary
        else:
            self.inputs.add_sent(item, self.time, has_events="payload" in self.record)

    def _prompt(self, event: Record) -> None:
        self.replies.end_turn(self.time)
        self.turn_failed = False
        self.inputs.add_shown(event, self.time)

    def _agent_message(self, item: Record) -> None:
        self.inputs.add_agent_message(item, self.time)

    def _add_to_reply(self, parts: list[Part]) -> Message:
        self.inputs.last = None
        return self.replies.add_parts(parts, self.time)

    def _reasoning(self, item: Record) -> None:
        parts = content_parts(item.get("summary")) + content_parts(item.get("content"))
        self._add_to_reply([Reasoning(part.text) if isinstance(part, Text) else part for part in parts])

    def _reply_shown(self, event: Record) -> None:
        content = event.get("message") or event.get("content") or event.get("text")
        self.replies.add_shown(Text, [text_of(content_parts(content))])

    def _reasoning_shown(self, event: Record) -> None:
        texts = [event.get("text"), *as_list(event.get("summary_text")), *as_list(event.get("raw_content"))]
        self.replies.add_shown(Reasoning, list(map(as_text, texts)))

    def _call(self, item: Record) -> None:
        self._add_to_reply([self.tools.start(item, as_text(annotations(item).get("turn_id")) or self.turn, self.time)])

    def _output(self, item: Record) -> None:
        self.replies.is_open = False
        if "call_id" not in item and (origin := as_text(item.get("name"))):  # injected context, logged as an output
            self.add(Message("", "system", self.time, as_injections(content_parts(item.get("output")), origin)))
        else:
            self.tools.answer(item, self.time)

    def _run_item(self, item: Record) -> None:
        if self.tools.update(as_text(item.get("id")), item):
            return
        event, step = self.record["payload"], item_call(item["type"], item)
        step.started, step.ended = as_time(event.get("started_at_ms")), as_time(event.get("completed_at_ms"))
        if item.get("source") == "user_shell":
            self.inputs.command(user_command("shell", step.subject, step.output, step.exit_code), self.time)
            return
        in_script = self.tools.add_to_script(step, as_text(event.get("turn_id")) or self.turn)
        if not in_script and item["type"] != "WebSearch":  # a search has a response item of its own
            changes = {change.path: change.patch or change.new or change.old for change in step.changes}
            facts = {"input": step.input or changes, "outcome": step.outcome}
            self.notice("info", step.name, step.output, facts, self.time, fact="ran outside any logged call")

    def _call_ended(self, event: Record) -> None:
        self.tools.update(as_text(event.get("call_id") or event.get("event_id") or event.get("id")), event)

    def _usage(self, record: Record) -> None:
        self.replies.set_usage(self.usage.from_record(record), self.time, exact=True)

    def _token_count(self, event: Record) -> None:
        self.replies.set_usage(self.usage.from_count(event), self.time, exact=False)

    def _compacted(self, record: Record) -> None:
        summary, reply = as_display(record.get("message")), self.replies.latest
        notice = Notice("compaction", text=summary, fact="" if summary else "the summary is not readable")
        # The response that wrote the summary is logged just before, with its usage.
        if reply and self.replies.is_open and reply is self.messages[-1] and _is_summary_of(reply, summary):
            reply.role, reply.running = "system", False
            reply.parts = [*(part for part in reply.parts if not isinstance(part, Text)), notice]
        else:
            self.add(Message("", "system", self.time, [notice]))
        self.replies.end_turn(self.time)
        if isinstance(history := record.get("replacement_history"), list):
            inputs = (item for item in map(as_record, history) if item.get("role") in ("user", "developer"))
            parts = [part for item in inputs for part in content_parts(item.get("content"))]
            kept = {part.text for part in parts + as_prompt(parts, []) if isinstance(part, Text)}
            messages = self.messages
            self.compact(lambda position: _is_among(messages[position], kept))

    HANDLERS: ClassVar[Handlers] = {
        "session_meta": _header,
        "turn_context": _context,
        "token_usage_record": _usage,
        "compacted": _compacted,
        "response_item/message": _message,
        "response_item/reasoning": _reasoning,
        "response_item/agent_message": _agent_message,
        **dict.fromkeys([f"response_item/{name}" for name in record_types.COMPACTIONS], _compacted),
        **dict.fromkeys([f"response_item/{name}" for name in calls.CALLS + calls.SERVER_CALLS], _call),
        **dict.fromkeys([f"response_item/{name}" for name in calls.OUTPUTS], _output),
        **dict.fromkeys(TURN_STARTS, _turn_started),
        "event_msg/task_complete": _turn_ended,
        "event_msg/turn_complete": _turn_ended,
        "event_msg/turn_aborted": _turn_ended,
        "event_msg/thread_rolled_back": _rolled_back,
        "event_msg/token_count": _token_count,
        "event_msg/user_message": _prompt,
        "event_msg/agent_message": _reply_shown,
        "event_msg/agent_reasoning": _reasoning_shown,
        "event_msg/agent_reasoning_raw_content": _reasoning_shown,
        **dict.fromkeys([f"event_msg/{name}_end" for name in record_types.END_EVENTS], _call_ended),
        **dict.fromkeys([f"event_msg/{name}" for name in record_types.NOTICES], _notice_event),
        "event_msg/entered_review_mode": _review_started,
        "event_msg/exited_review_mode": _review_ended,
        "event_msg/thread_goal_updated": _goal,
        "event_msg/sub_agent_activity": _call_ended,
        "inter_agent_communication": _agent_message,
        "realtime_item": _spoken,
        "item/EnteredReviewMode": _review_started,
        "item/ExitedReviewMode": _review_ended,
        "item/Plan": _reply_shown,
        "item/ImageGeneration": _call_ended,
        "item/UserMessage": _prompt,
        "item/AgentMessage": _reply_shown,
        "item/Reasoning": _reasoning_shown,
        "item/SubAgentActivity": _call_ended,
        "item/CollabAgentToolCall": _call_ended,
        **dict.fromkeys([f"item/{name}" for name in record_types.RUN_ITEMS], _run_item),
    }


def _with_plan_apart(part: Part) -> list[Part]:
    """In plan mode, a reply marks its plan with tags."""
    if not isinstance(part, Text) or not (start := _PLAN.search(part.text)):
        return [part]
    plan, _, after = part.text[start.end() :].partition("</proposed_plan>")
    before = content_parts(part.text[: start.start()].strip())
    return [*before, Notice("info", fact="proposed plan"), *content_parts(plan.strip()), *content_parts(after.strip())]


def _is_summary_of(reply: Message, summary: str) -> bool:
    if not all(isinstance(part, Text | Reasoning) for part in reply.parts):
        return False
    text = text_of(reply.parts)
    return not reply.parts or (bool(text) and f"\n{summary}".endswith(f"\n{text}"))


def _is_among(message: Message, texts: set[str]) -> bool:
    return message.role != "assistant" and any(getattr(part, "text", None) in texts for part in message.parts)
