"""A session's events, in file order. A subagent's work becomes the steps of the call that started it."""

import re
from dataclasses import replace
from typing import ClassVar

from ...model import (
    Approval,
    File,
    Injection,
    Json,
    Message,
    Notice,
    NoticeKind,
    Part,
    Reasoning,
    Record,
    Role,
    Session,
    Text,
    ToolCall,
    Usage,
)
from ..log_transcript import Handlers, LogTranscript
from ..values import as_display, as_int, as_list, as_record, as_text, drop_held, take_display, take_text
from .sessions import fork_parent
from .spending import Spending, usage_of
from .tools import finish_call, start_call

_DETAILS = {"branch": "git branch", "headCommit": "git commit", "repository": "repository"}
_TAG = re.compile(r"<(\w{1,40})>")
_DATE = re.compile(r"^<current_datetime>[^<]*</current_datetime>")
_SHELL_ID = re.compile(r"shellId:? ([\w-]{1,60})")
# By type: the kind of notice, its fact, and the key of its value.
_SETTINGS: dict[str, tuple[NoticeKind, str, str]] = {
    "session.mode_changed": ("setting", "mode", "newMode"),
    "session.permissions_changed": ("setting", "allow all tools", "allowAllPermissionMode"),
    "session.context_changed": ("setting", "working folder", "cwd"),
    "subagent.selected": ("setting", "agent", "agentName"),
    "session.context_cleared": ("info", "context cleared", ""),
    "session.truncation": ("info", "dropped from the context", "performedBy"),
}
# Events that repeat others, or that only drive the program's own screen.
_HIDDEN_PREFIXES = ("model.", "hook.", "external_tool.", "session.canvas.", "session.schedule_", "tool_search.", "mcp.")


class CopilotTranscript(LogTranscript):
    BOOKKEEPING = frozenset(
        {
            *("assistant.turn_start", "assistant.turn_end", "assistant.usage", "assistant.intent"),
            *("subagent.configured", "subagent.completed", "subagent.deselected", "session.compaction_start"),
            *("session.usage_checkpoint", "session.task_complete", "session.plan_changed", "session.handoff"),
            *("session.workspace_file_changed", "session.remote_steerable_changed", "session.session_limits_changed"),
            *("session.autopilot_objective_changed", "session.title_changed", "session.idle", "session.usage_info"),
        }
    )

    def __init__(self, head: Session) -> None:
        super().__init__(head)
        self.inherited = head.kind == "fork"
        self.spending = Spending()
        self.model = self.previous_id = self.system_prompt = self.thought = ""
        self.spawners: dict[str, ToolCall] = {}  # by agent id
        self.spawner: ToolCall | None = None  # of the event being read, if that is a subagent's
        self.assets: dict[str, File] = {}
        self.open_calls: list[ToolCall] = []  # since the run began or was last interrupted
        self.background: dict[str, ToolCall] = {}  # by shell id
        self.synthetic: dict[str, str] = {}  # by id, the name of each call that the program made, not the model
        self.notified = False  # whether the latest message is a notification
        self.request: Message | None = None  # holds a request's usage until its reply comes

    def unwrap(self, record: Record) -> tuple[str, Record | None]:
        data = record.get("data", {})
        return super().unwrap(record)[0], data if isinstance(data, dict) else None

    def begin(self, kind: str, record: Record) -> bool:
        drop_held(record, parentId=self.previous_id)
        self.previous_id, data = as_text(record.get("id")), as_record(record.get("data"))
        spawner = self.calls.by_id.get(as_text(data.get("parentToolCallId")) or "\0")
        self.spawner = self.spawners.get(as_text(record.get("agentId"))) or spawner
        if self.inherited and fork_parent(record, self.session.id):
            self._add_unanswered_request()
            self.inherited = False
        if kind.startswith(_HIDDEN_PREFIXES):
            self.keep(record)
            return False
        return True

    def _add(self, role: Role, parts: list[Part]) -> Message:
        message = Message(as_text(self.record.get("id")), role, self.time, parts)
        if self.spawner:
            self.spawner.steps += parts
            return message
        message.unseen, self.notified = bool(parts) and isinstance(parts[0], Notice), False
        return self.add(message)

    def _add_usage(self, model: str, usage: Usage) -> Message:
        return self.add(Message("", "system", self.time, model=model, usage=usage, unseen=True))

    def _start(self, data: Record) -> None:
        self.check_session_id(as_text(data.get("sessionId")))
        context = as_record(data.get("context"))
        facts = {"version": data.get("copilotVersion")} | {name: context.get(key) for key, name in _DETAILS.items()}
        self.session.details |= {name: text for name, value in facts.items() if (text := as_text(value))}
        self.model, self.open_calls = as_text(data.get("selectedModel")) or self.model, []
        self.spending.start_run()

    def _prompt(self, data: Record) -> None:
        typed, sent = take_display(data, "content"), as_text(data.get("transformedContent"))
        files = [self._file(attachment) for attachment in as_list(data.get("attachments"))]
        origin = as_text(data.get("source")) or ("autopilot" if data.get("isAutopilotContinuation") else "")
        if self.record.get("agentId"):
            if not (self.spawner and typed == self.spawner.argument("prompt")):
                self._add("user", [Injection(sent or typed, "brief")])
        elif origin not in ("", "user"):
            self._add("user", [Injection(sent or typed, origin), *files])
        else:
            sent = _DATE.sub("", sent, 1)  # every prompt starts with the date, which repeats its timestamp
            start = sent.find(typed) if typed else -1
            before, after = (sent[:start], sent[start + len(typed) :]) if start >= 0 else (sent, "")
            parts = [*_injected(before), *([Text(typed)] if typed else []), *files, *_injected(after)]
            self._add("user", parts).entry = "typed"

    def _file(self, reference: Json) -> File:
        named = as_record(reference)
        file = self.assets.get(as_text(named.get("assetId"))) or File(as_text(named.get("mimeType")))
        name = as_text(named.get("path") or named.get("filePath") or named.get("displayName"))
        return replace(file, name=name, data=file.data or take_text(named, "data"))

    def _asset(self, data: Record) -> None:
        file = File(as_text(data.get("mimeType")), data=as_text(data.get("data")))
        self.assets[as_text(data.get("assetId"))] = file

    def _system_prompt(self, data: Record) -> None:
        text = as_display(data.get("content"))
        if self.spawner:  # a subagent's system prompt is not sent to the session's own model
            self._add("system", [Notice("info", text=text, fact="system prompt")])
        elif text != self.system_prompt:
            self.system_prompt = text
            self._add("system", [Injection(text, "system-prompt", system=True)])

    def _skill(self, data: Record) -> None:
        self._add("system", [Injection(take_display(data, "content"), "skill", as_text(data.get("name")))])

    def _notification(self, data: Record) -> None:
        about = as_record(data.get("kind"))
        self._add("system", [Injection(take_display(data, "content"), "notification", as_text(about.get("type")))])
        self.notified = True
        call, code = self.background.pop(as_display(about.get("shellId")), None), as_int(about.get("exitCode"))
        if call and code:
            call.exit_code, call.outcome = code, "failed"

    def _reasoning(self, data: Record) -> None:
        if (text := as_text(data.get("content"))) and text != self.thought:
            self.thought = text
            self._add("assistant", [Reasoning(text)])

    def _reply(self, data: Record) -> None:
        requests = list(map(as_record, as_list(data.get("toolRequests"))))
        if self.notified and not (data.get("content") or data.keys() & {"model", "apiCallId", "outputTokens"}):
            self.synthetic |= {as_text(each.get("toolCallId")): as_text(each.get("name")) for each in requests}
            return
        thought, text = take_text(data, "reasoningText"), take_display(data, "content")
        parts: list[Part] = [Reasoning(thought)] if thought not in ("", self.thought) else []
        parts += [Text(text)] if text else []
        self.thought = "" if thought == self.thought else thought
        parts += [self._open(start_call(each, "name", self.time)) for each in requests]
        reply = self._add("assistant", parts)
        reply.model = as_text(data.get("model")) or self.model
        if self.spawner:
            return
        if self.request:
            reply.usage, self.request = self.request.usage, None
        elif not self.spending.itemised and "outputTokens" in data:
            # The count gets a message of its own. On the reply, the page would show a request with no input.
            self._add_usage(reply.model, self.spending.count(reply.model, {"outputTokens": data["outputTokens"]}))

    def _open(self, call: ToolCall) -> ToolCall:
        self.open_calls.append(call)
        return self.calls.open(call)

    def _execution(self, data: Record) -> None:
        call_id = as_text(data.get("toolCallId"))
        if call := self.calls.by_id.get(call_id):
            drop_held(data, arguments=call.input, toolName=call.name)
        elif call_id not in self.synthetic:  # the reply that asked for it is lost
            self._add("assistant", [self._open(start_call(data, "toolName", self.time))])

    def _command(self, data: Record) -> None:
        call = start_call(data, "toolName", self.time)
        call.by_user = True
        self._add("user", [self._open(call)]).entry = "command"

    def _result(self, data: Record) -> None:
        call_id, result, time = as_text(data.get("toolCallId")), as_record(data.get("result")), self.time
        if call_id in self.synthetic:
            self._add("system", [Injection(take_display(result, "content"), "notification", self.synthetic[call_id])])
            return
        files = [self._file(each) for each in as_list(result.get("binaryResultsForLlm"))]

        def finish(call: ToolCall) -> None:
            finish_call(call, data, time)
            call.files += files

        call = self.calls.answer(call_id, finish)
        if call and call.shape.kind == "shell" and call.exit_code is None and (shell := _SHELL_ID.search(call.output)):
            self.background[shell[1]] = call

    def _permission(self, data: Record) -> None:
        call_id = data.get("toolCallId") or as_record(data.get("permissionRequest")).get("toolCallId")
        if not (call := self.calls.by_id.get(as_text(call_id))):
            return
        answer = as_text(as_record(data.get("result")).get("kind"))
        call.approvals = [each for each in call.approvals if each.decision != "pending"]
        if not answer:
            call.approvals.append(Approval("pending", time=self.time))
        else:
            allowed, said = answer.startswith("approved"), as_text(data["result"].get("feedback"))
            call.approvals.append(Approval("allowed" if allowed else "refused", answer, reason=said, time=self.time))
            call.outcome = "refused" if call.outcome == "interrupted" and not allowed else call.outcome

    def _abort(self, data: Record) -> None:
        self._add("system", [Notice("abort", as_text(data.get("reason")))])
        if not self.spawner:
            for call in self.open_calls:
                call.outcome = "interrupted" if call.outcome == "unfinished" else call.outcome
            self.open_calls = []

    def _subagent(self, data: Record) -> None:
        if call := self.calls.by_id.get(as_text(data.get("toolCallId"))):
            self.spawners[as_text(self.record.get("agentId")) or call.call_id] = call

    def _error(self, data: Record) -> None:
        label = as_text(data.get("errorType") or data.get("agentName"))
        self._add("system", [Notice("error", label, as_display(data.get("message") or data.get("error")))])

    def _info(self, data: Record) -> None:
        label = as_text(data.get("infoType") or data.get("warningType"))
        self._add("system", [Notice("info", label, take_display(data, "message"))])

    def _model_change(self, data: Record) -> None:
        model = as_text(data.get("newModel") or data.get("chosenModel"))
        if not self.record.get("agentId") and model not in ("", "auto", self.model):
            if self.model not in ("", "auto") and self.messages:
                self._add("system", [Notice("model", model)])
            self.model = model

    def _setting(self, data: Record) -> None:
        kind, fact, key = _SETTINGS[self.record["type"]]
        self._add("system", [Notice(kind, as_text(data.get(key)), fact=fact)])

    def _compaction(self, data: Record) -> None:
        if data.get("success") is False:
            self._error(data)
            return
        tokens = {key: data[key] for key in ("preCompactionTokens", "postCompactionTokens") if key in data}
        trigger, summary = as_text(data.get("trigger")), take_display(data, "summaryContent")
        self._add("system", [Notice("compaction", trigger, summary, tokens or None)]).unseen = False
        if not self.spawner:
            self.compact()
        if used := as_record(data.get("compactionTokensUsed")):  # the run's totals leave these tokens out
            self._add_usage(as_text(used.get("model")) or self.model, usage_of(used))

    def _usage(self, data: Record) -> None:
        self.spending.itemised, model = True, as_text(as_record(data.get("usage")).get("model")) or self.model
        usage = self.spending.count(model, data.get("usage"))
        if self.record.get("agentId"):
            self._add_usage(model, usage)
        else:
            self._add_unanswered_request()
            self.request = Message("", "system", self.time, model=model, usage=usage, unseen=True)

    def _add_unanswered_request(self) -> None:
        """Keeps the usage of a request that got no reply."""
        if self.request:
            self.add(self.request)
        self.request = None

    def finish(self) -> Session:
        self._add_unanswered_request()
        return super().finish()

    def _shutdown(self, data: Record) -> None:
        for model, usage in self.spending.remainders(data):
            self._add_usage(model, usage)

    HANDLERS: ClassVar[Handlers] = {
        **dict.fromkeys(("session.start", "session.resume"), _start),
        "user.message": _prompt,
        "session.binary_asset": _asset,
        "system.message": _system_prompt,
        "skill.invoked": _skill,
        "system.notification": _notification,
        "assistant.reasoning": _reasoning,
        "assistant.message": _reply,
        "tool.execution_start": _execution,
        "tool.user_requested": _command,
        "tool.execution_complete": _result,
        **dict.fromkeys(("permission.requested", "permission.completed"), _permission),
        "abort": _abort,
        "subagent.started": _subagent,
        **dict.fromkeys(("session.error", "subagent.failed"), _error),
        **dict.fromkeys(("session.info", "session.warning"), _info),
        **dict.fromkeys(("session.model_change", "session.auto_mode_resolved"), _model_change),
        **dict.fromkeys(_SETTINGS, _setting),
        "session.compaction_complete": _compaction,
        "session.usage_record": _usage,
        "session.shutdown": _shutdown,
    }


def _injected(text: str) -> list[Part]:
    tag = _TAG.search(text)
    return [Injection(text.strip(), tag[1] if tag else "transformedContent")] if text.strip() else []
