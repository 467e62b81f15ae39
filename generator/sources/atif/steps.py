"""A trajectory's steps, as messages."""

import re
from typing import ClassVar

from ...model import (
    File,
    Injection,
    Json,
    Message,
    Notice,
    Part,
    Reasoning,
    Record,
    Role,
    Session,
    Text,
    ToolCall,
    Usage,
)
from ..blocks import as_injections, content_parts, plain_part, split_text, take_parts
from ..log_transcript import Handlers, LogTranscript
from ..store import read_attachment
from ..tool_calls import set_result
from ..values import Damage, as_count, as_list, as_number, as_record, as_text, as_usage, take_text
from .documents import AtifLocator, file_beside, results_of
from .tools import set_outcome, start_call

_USAGE_KEYS = ("prompt_tokens", "completion_tokens", "", "cached_tokens", "")
# Context that agents inject as a user message.
_INJECTED = re.compile(
    r"\s*<(environment_context|user_instructions|system-reminder|session_context|turn_aborted|task-notification"
    r"|subagent_notification|local-command-\w+)>|# (AGENTS\.md) instructions"
)
_TASK_START, _TASK_END = "\nTask Description:\n", "\nCurrent terminal state:"


class AtifTranscript(LogTranscript):
    def __init__(self, head: Session, at: AtifLocator) -> None:
        super().__init__(head)
        self.at = at
        self.model = ""
        self.documents = 0
        self.continues = ""  # the file that the latest document names as its continuation
        self.step_texts: set[str] = set()  # the text of each step so far, which a continuation may copy
        self.has_prompt = False

    def unwrap(self, record: Record) -> tuple[str, Record | None]:
        return as_text(record.get("source")) or "(no source)", record

    def begin(self, kind: str, record: Record) -> bool:
        metrics = as_record(record.get("metrics"))
        for key in ("prompt_token_ids", "completion_token_ids"):  # token ids encode the text, and cannot be redacted
            metrics.pop(key, None)
        is_copy, text = record.get("is_copied_context") is True, as_text(record.get("message"))
        self.inherited = is_copy and self.documents == 1
        if is_copy and not self.inherited:
            if text not in self.step_texts:
                self._add_step("system", as_injections(self._parts(record, "message"), "hand-over", kind))
            self.keep(record)
        self.step_texts.add(text)
        return self.inherited or not is_copy

    def finish(self) -> Session:
        if self.continues and not self.at.sidechain:
            self.damaged(Damage("the file that continues this one is missing", label=self.continues))
        return super().finish()

    def _add_step(self, role: Role, parts: list[Part]) -> Message:
        step = as_count(self.record.get("step_id"))
        return self.add(Message(f"step-{self.documents}-{step}" if step else "", role, self.time, parts))

    def _parts(self, holder: Record, key: str) -> list[Part]:
        return take_parts(holder, key, self._part)

    def _part(self, block: Json) -> Part | None:
        source = as_record(as_record(block).get("source"))
        if "path" not in source:
            return plain_part(block)
        file = File(as_text(source.get("media_type")), as_text(source["path"]))
        if path := file_beside(self.at.files[0], file.name):
            file.size, file.data = path.stat().st_size, read_attachment(path)
        return file

    def _trajectory(self, document: Record) -> None:
        del document["source"]
        self.documents += 1
        self.model = as_text(as_record(document.get("agent")).get("model_name"))
        self.continues = as_text(document.get("continued_trajectory_ref"))
        if notes := take_text(document, "notes"):
            self.notice("info", text=notes, fact="notes")

    def _user(self, step: Record) -> None:
        is_terminus = self.session.details.get("agent", "").startswith("terminus")
        parts = self._parts(step, "message")
        if is_terminus and self.has_prompt:  # it runs unattended, so only its first prompt is a person's
            parts = as_injections(parts, "hand-over")
        elif is_terminus and len(parts) == 1 and isinstance(parts[0], Text) and _TASK_START in parts[0].text:
            step["message"] = parts[0].text
            parts = _around_task(parts[0].text)
        else:
            parts = [_injection_or_text(part) for part in parts]
        message = self._add_step("user", parts)
        if any(isinstance(part, (Text, File)) for part in parts):
            message.entry = "brief" if self.session.kind == "subagent" and not self.inherited else "typed"
            self.has_prompt = not self.inherited
        self._observations(step, [])

    def _system(self, step: Record) -> None:
        parts = self._parts(step, "message")
        change = as_record(as_record(step.get("extra")).get("context_management"))
        if change.get("type") in ("compaction", "pruning"):
            text, others = split_text(parts)
            self._add_step("system", [Notice("compaction", text=text), *others])
            if change.get("boundary") == "replace":
                self.compact()
        elif parts:
            self._add_step("system", as_injections(parts, "system", system=not self.has_prompt))
        self._observations(step, [])

    def _agent(self, step: Record) -> None:
        model, parts = take_text(step, "model_name") or self.model, self._parts(step, "message")
        if model == "<synthetic>":
            text, others = split_text(parts)
            notice = Notice("error" if text.startswith("API Error") else "info", model, text)
            self._add_step("system", [notice, *others]).unseen = True
            return
        thought = take_text(step, "reasoning_content")
        calls = [start_call(as_record(call), self.time) for call in as_list(step.get("tool_calls"))]
        reply = self._add_step("assistant", [*([Reasoning(thought)] if thought else []), *parts, *calls])
        reply.model = model
        if metrics := as_record(step.get("metrics")):
            reply.usage = _usage(metrics, self.session.details.get("agent", ""))
            if not as_text(as_record(metrics.get("extra")).get("cost_source")).endswith("estimate"):
                reply.cost = as_number(metrics.get("cost_usd")) or None
        self._observations(step, calls)

    def _observations(self, step: Record, calls: list[ToolCall]) -> None:
        """Adds a step's results. One that names no call is the terminal after all the calls, so it goes to the last."""
        by_id, extra = {call.call_id: call for call in calls}, as_record(step.get("extra"))
        unattached: list[Part] = []
        for result in results_of(step):
            named = as_text(result.get("source_call_id"))
            call = by_id.get(named) if named else next(reversed(calls), None)
            children = [self._child(as_record(each)) for each in as_list(result.get("subagent_trajectory_ref"))]
            if call and call.outcome == "unrecorded":
                self._answer(call, result, extra if len(calls) == 1 else {}, extra)
                call.child = next((child for child, _ in children if child), call.child)
                call.steps += [notice for child, notice in children if child != call.child or not child]
            else:
                text, others = split_text(self._parts(result, "content"))
                unattached += [*([Notice("info", named, text, fact="observation")] if text else []), *others]
                unattached += [notice for _, notice in children]
        if unattached:
            self.add(Message("", "system", self.time, unattached))

    def _child(self, reference: Record) -> tuple[str, Notice]:
        names = [name for key in ("trajectory_id", "trajectory_path") if (name := as_text(reference.get(key)))]
        if child := next(filter(None, map(self.at.children.get, names)), ""):
            return child, Notice("info", child, fact="subagent")
        label = names[-1] if names else as_text(reference.get("session_id"))
        return "", Notice("info", label, fact="a subagent's file is missing")

    def _answer(self, call: ToolCall, result: Record, fallback: Record, step_extra: Record) -> None:
        extra = as_record(result.get("extra")) or fallback  # before ATIF 1.7, only steps had `extra`
        metadata = as_record(extra.get("tool_result_metadata"))
        # Claude Code's converter repeats a result's text in `content`, but keeps the original.
        original = as_record(metadata.get("raw_tool_result"))
        parts = content_parts(original["content"]) if "content" in original else self._parts(result, "content")
        set_result(call, parts)
        set_outcome(call, extra, as_record(step_extra.get("tool_call_details")).get(call.call_id))
        if agent := as_text(as_record(metadata.get("tool_use_result")).get("agentId")):
            call.child = f"agent-{agent}"

    HANDLERS: ClassVar[Handlers] = {"trajectory": _trajectory, "user": _user, "system": _system, "agent": _agent}


def _injection_or_text(part: Part) -> Part:
    if not isinstance(part, Text) or not (mark := _INJECTED.match(part.text)):
        return part
    is_whole = not mark[1] or part.text.rstrip().endswith(">")  # else something typed follows it
    return Injection(part.text, mark[1] or mark[2]) if is_whole else part


def _around_task(text: str) -> list[Part]:
    """Terminus sends its instructions, the task and the terminal's screen as one message."""
    before, start, rest = text.partition(_TASK_START)
    task, end, screen = rest.rpartition(_TASK_END) if _TASK_END in rest else (rest, "", "")
    parts: list[Part] = [Injection(before + start, "instructions"), Text(task.strip())]
    return [*parts, Injection((end + screen).strip(), "terminal")] if end else parts


def _usage(metrics: Record, agent: str) -> Usage:
    usage, extra = as_usage(metrics, _USAGE_KEYS), as_record(metrics.get("extra"))
    usage.reasoning = as_count(extra.get("reasoning_output_tokens") or extra.get("reasoning_tokens"))
    usage.cache_write = as_count(extra.get("cache_creation_input_tokens") or extra.get("cache_write_input_tokens"))
    usage.input = max(usage.input - usage.cache_read - usage.cache_write, 0)
    if agent == "opencode":  # its converter leaves these two out of the totals
        usage.output += usage.reasoning
        usage.cache_write += as_count(extra.get("cache_write_tokens"))
    return usage
