"""A session's entries, as a tree of messages."""

from collections.abc import Callable
from typing import ClassVar

from ...model import Injection, Json, Message, Notice, NoticeKind, Part, Record, Role, Session, ToolCall
from ..log_transcript import Handlers, LogTranscript
from ..values import (
    Damage,
    as_count,
    as_display,
    as_int,
    as_list,
    as_number,
    as_record,
    as_text,
    as_time,
    drop_held,
    take_text,
    take_usage,
)
from .headers import title_after
from .messages import answer, injected, prompt_parts, reply_parts, shell_command

_USAGE_KEYS = ("input", "output", "reasoning", "cacheRead", "cacheWrite")


class PiTranscript(LogTranscript):
    BOOKKEEPING = frozenset({"title", "title_change", "session_info", "credential_pin", "ttsr_injection"})

    def __init__(self, head: Session, is_copy: Callable[[Record], bool] = lambda entry: False) -> None:
        super().__init__(head)
        self.is_copy = is_copy
        self.tips: dict[str, int | None] = {}  # by entry id, the last message up to and including that entry
        self.starts: dict[str | int, int] = {}  # by entry id and by line, how many messages came before it
        self.targets: dict[str, Message | ToolCall] = {}  # by entry id, the message or call made from it
        self.bookmarks: dict[str, str] = {}
        self.id, self.line = "", 0
        # An OpenClaw "side" entry does not move the tip. An entry whose parent is `append_parent` follows the tip.
        self.is_side_entry, self.tip_before = False, self.tip
        self.append_parent: Json = ""

    def unwrap(self, record: Record) -> tuple[str, Record | None]:
        if record.get("type") != "message":
            return super().unwrap(record)
        role = as_text(as_record(record.get("message")).get("role"))
        return (f"message/{role}", record["message"]) if role else ("message", None)

    def begin(self, kind: str, record: Record) -> bool:
        self.inherited = kind != "session" and self.is_copy(record)
        self.session.title = title_after(self.session.title, record)
        if kind == "title":  # oh-my-pi's fixed-width line before the header; it is not in the tree
            return True
        self._follow_parent(record)
        self.id = self.append_parent = as_text(record.get("id"))
        self.starts[self.id] = self.starts[self.line] = len(self.messages)
        self.line += 1
        return True

    def finish(self) -> Session:
        self.tip = self.tip_before if self.is_side_entry else self.tip
        for target, label in self.bookmarks.items():
            if label and (position := self.tips.get(target)) is not None:
                self.messages[position].parts.append(Notice("info", label, fact="bookmark"))
        return super().finish()

    def _follow_parent(self, entry: Record) -> None:
        """Moves the tip to the entry's parent. If none is named (version 1) or found, it follows the previous line."""
        self.tips[self.id] = self.tip  # set late, so that a damaged line's notice stays in the chain
        drop_held(entry, parentId=self.id)
        parent = entry.get("parentId", self.id)
        self.tip = self.tip_before = self.tip_before if self.is_side_entry else self.tip
        self.is_side_entry = entry.get("appendMode") == "side" and entry.get("type") != "leaf"
        if parent == self.append_parent and not self.is_side_entry:
            return
        if parent is None:
            self.tip = self.tip if len(self.tips) <= 2 else None
        elif isinstance(parent, str) and parent in self.tips:
            self.tip = self.tips[parent]
        elif not self.follows_damage:  # else the damaged line is the cause
            self.damaged(Damage("an entry's parent is missing"))

    def _add(self, role: Role, parts: list[Part], usage: Json = None) -> Message:
        message = self.targets[self.id] = self.add(Message(self.id, role, self.time, parts))
        drop_held(self.record, id=message.id)
        if isinstance(usage, dict):
            message.usage = take_usage(usage, _USAGE_KEYS)
            message.usage.reasoning = message.usage.reasoning or as_count(usage.get("reasoningTokens"))
            message.usage.cache_write_1h = as_count(usage.get("cacheWrite1h"))
            message.cost = as_number(as_record(usage.get("cost")).get("total"))
            drop_held(usage, totalTokens=message.usage.total)
            drop_held(as_record(usage.get("cost")), total=message.cost)
        return message

    def _note(self, kind: NoticeKind, label: str, fact: str = "", usage: Json = None, data: Json = None) -> Message:
        message = self._add("system", [Notice(kind, label, data=data, fact=fact)], usage)
        message.unseen = True
        return message

    def _header(self, entry: Record) -> None:
        if self.messages:
            self.check_session_id(as_text(entry.get("id")))
        self.session.details["format version"] = as_display(entry.get("version", 1))

    def _prompt(self, message: Record) -> None:
        if message.get("synthetic") is True:  # written by oh-my-pi, not by the person
            self._add("user", injected(message, "synthetic"))
            return
        prompt = self._add("user", prompt_parts(message))
        origins = {part.origin for part in prompt.parts if isinstance(part, Injection)}
        is_brief = (self.session.kind == "subagent" and not self.inherited) or origins & {"subagent", "heartbeat"}
        prompt.entry = "brief" if is_brief else "typed"

    def _reply(self, message: Record) -> None:
        reply = self._add("assistant", reply_parts(message, self.time, self.calls), message.get("usage"))
        reply.model, reply.provider = take_text(message, "model"), take_text(message, "provider")
        reply.time, reply.ended = as_time(message.get("timestamp")) or self.time, self.time
        drop_held(message, timestamp=reply.time)
        self.drop_unchanged(message, ("api",))

    def _result(self, message: Record) -> None:
        call = answer(message, self.time, self.calls)
        if isinstance(message.get("usage"), dict):
            self._add("system", [], message["usage"]).unseen = True
        if call:
            self.targets[self.id] = call

    def _command(self, message: Record) -> None:
        command = self._add("user", [shell_command(message)])
        command.entry, command.unseen = "command", message.get("excludeFromContext") is True

    def _system_prompt(self, message: Record) -> None:
        parts = injected(message, "system-prompt", system=True)
        for name, text in as_record(message.get("sections")).items():
            parts += [Injection(as_display(text), "system-prompt", name, system=True)] if text else []
        if parts:
            self._add("system", parts)

    def _extension_text(self, entry: Record) -> None:
        self._add("user", injected(entry, "extension", as_text(entry.get("customType"))))

    def _model_change(self, entry: Record) -> None:
        if self.tip is not None:  # else it is the session's first model, which each reply names
            names = (as_text(entry.get(key)) for key in ("provider", "modelId", "model"))
            self._note("model", "/".join(filter(None, names)))

    def _thinking_change(self, entry: Record) -> None:
        if self.tip is not None:
            self._note("setting", as_display(entry.get("thinkingLevel")), "thinking level")

    def _summary(self, entry: Record, kind: NoticeKind = "branch-summary") -> None:
        data = {key: entry.pop(key) for key in ("tokensBefore", "details") if key in entry}
        self._add("system", [Notice(kind, "", as_display(entry.get("summary")), data or None)], entry.get("usage"))

    def _compaction(self, entry: Record) -> None:
        self._summary(entry, "compaction")
        first_kept = as_text(entry.get("firstKeptEntryId")) or as_int(entry.get("firstKeptEntryIndex"))
        if first_kept is not None and (start := self.starts.get(first_kept)) is not None:
            self.compact(lambda position: position >= start)

    def _context_edit(self, entry: Record) -> None:
        target, replacement = self.targets.get(as_text(entry.get("targetId"))), entry.pop("replacement", None)
        parts = target.parts if isinstance(target, Message) and replacement is None else []
        if isinstance(target, Message) and any(isinstance(part, Notice) and part.kind == "error" for part in parts):
            target.unseen = True  # a failed attempt that pi retried; its error is already shown
            return
        fact = "dropped from the context" if replacement is None else "replaced in the context"
        edit = self._note("info", "", fact, data=replacement)
        if target:
            target.shadowed_by = edit.id

    def _mode_change(self, entry: Record) -> None:
        self._note("setting", as_text(entry.get("mode")), "mode")

    def _tier_change(self, entry: Record) -> None:
        if self.tip is not None:
            self._note("setting", "", "service tier", data=entry.get("serviceTier"))

    def _subagent_setup(self, entry: Record) -> None:
        self._add("system", [Injection(take_text(entry, "systemPrompt"), "system-prompt", system=True)])

    def _developer_text(self, message: Record) -> None:
        self._add("system", injected(message, "developer"))

    def _mentioned_files(self, message: Record) -> None:
        files = map(as_record, as_list(message.get("files")))
        self._add("user", [Injection(take_text(file, "content"), "file", as_text(file.get("path"))) for file in files])

    def _reset(self, entry: Record) -> None:
        self._add("system", [Notice("compaction", fact="context cleared")])
        start = self.starts.get(as_text(entry.get("firstKeptEntryId")) or -1, len(self.messages))
        self.compact(lambda position: position >= start)

    def _leaf(self, entry: Record) -> None:
        """OpenClaw records a move in the tree. A null target is its root."""
        target = entry.get("targetId", self.id)
        self.tip = None if target is None else self.tips.get(as_text(target), self.tip_before)
        self.append_parent = entry.get("appendParentId", target)

    def _custom(self, entry: Record) -> None:
        """Most `custom` entries hold an extension's state. OpenClaw's failed requests are shown, except for aborts."""
        error = as_text(as_record(entry.get("data")).get("error"))
        if entry.get("customType") == "openclaw:prompt-error" and error != "aborted":
            self._add("system", [Notice("error", text=error)]).unseen = True

    def _label(self, entry: Record) -> None:
        self.bookmarks[as_text(entry.get("targetId"))] = as_text(entry.get("label"))

    def _usage(self, entry: Record) -> None:
        message = self._note("info", as_text(entry.get("kind") or entry.get("purpose")), "usage", entry.get("usage"))
        message.model, message.provider = as_text(entry.get("model")), as_text(entry.get("provider"))

    HANDLERS: ClassVar[Handlers] = {
        "session": _header,
        "message/user": _prompt,
        "message/assistant": _reply,
        "message/toolResult": _result,
        "message/bashExecution": _command,
        "message/system": _system_prompt,
        "message/custom": _extension_text,
        "message/hookMessage": _extension_text,
        "custom_message": _extension_text,
        "model_change": _model_change,
        "thinking_level_change": _thinking_change,
        "branch_summary": _summary,
        "compaction": _compaction,
        "context_edit": _context_edit,
        "label": _label,
        "custom": _custom,
        "usage": _usage,
        # The rest are oh-my-pi's and OpenClaw's.
        "message/developer": _developer_text,
        "message/fileMention": _mentioned_files,
        "message/pythonExecution": _command,
        "model_usage": _usage,
        "mode_change": _mode_change,
        "service_tier_change": _tier_change,
        "session_init": _subagent_setup,
        "reset_boundary": _reset,
        "reset": _reset,
        "leaf": _leaf,
    }
