"""A session's entries, as a tree of messages."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from ...model import Injection, Json, Message, Notice, NoticeKind, Part, Record, Role, Session, ToolCall
from ..branches import TreeTranscript
from ..repeats import Repeats
from ..values import Damage, as_display, as_int, as_number, as_record, as_text, as_time, as_usage
from .messages import Calls, injected, prompt_parts, shell_command

_USAGE_KEYS = ("input", "output", "reasoning", "cacheRead", "cacheWrite")


def title_after(title: str, entry: Record) -> str:
    """The latest name counts, on whichever branch, and an empty one clears it."""
    key = {"session_info": "name", "title": "title"}.get(as_text(entry.get("type")))
    return as_text(entry.get(key)) if key else title


class Entries:
    def __init__(self, head: Session, is_copy: Callable[[Record], bool]) -> None:
        self.tree = TreeTranscript(head)
        self.is_copy = is_copy
        self.repeats = Repeats()
        self.calls = Calls()
        self.messages = self.tree.session.messages
        self.tips: dict[str, int | None] = {}  # by entry id, the last message up to and including that entry
        self.starts: dict[str | int, int] = {}  # by entry id and by line, how many messages came before it
        self.targets: dict[str, Message | ToolCall] = {}  # what an entry became
        self.bookmarks: dict[str, str] = {}
        self.id, self.time, self.line, self.added = "", 0, 0, 0

    def read(self, entries: Iterable[Record | Damage]) -> Session:
        self.tree.feed(entries, self._entry)
        for target, label in self.bookmarks.items():
            if label and (position := self.tips.get(target)) is not None:
                self.messages[position].parts.append(Notice("info", f"bookmark: {label}"))
        self.repeats.drop(self.messages)
        return self.tree.finish()

    def _entry(self, entry: Record) -> None:
        tree, kind = self.tree, as_text(entry.get("type"))
        role = as_text(as_record(entry.get("message")).get("role")) if kind == "message" else ""
        name = f"{kind}/{role}" if role else kind or "(no type)"
        tree.count(name)
        tree.inherited = kind != "session" and self.is_copy(entry)
        tree.session.title = title_after(tree.session.title, entry)
        self._follow_parent(entry)
        self.id, self.time = as_text(entry.get("id")), as_time(entry.get("timestamp"))
        self.starts[self.id] = self.starts[self.line] = len(self.messages)
        self.line += 1
        if handle := self._HANDLERS.get(name):
            handle(self, entry["message"] if role else entry)
            tree.keep(entry)
            self.repeats.watch(entry, self.messages[-1].id if self.messages else "")
        elif kind == "message" and not role:
            tree.damaged(Damage("a message has no role"), entry)
        else:
            tree.unknown(name, entry, self.time)
        self.added = len(self.messages)

    def _follow_parent(self, entry: Record) -> None:
        """Version 1 has no links. There, and where one is broken, an entry follows the line before it."""
        self.tips[self.id] = self.tree.tip  # only now, so that the notice of a damaged line stays in the chain
        parent = entry.get("parentId", self.id)
        if parent is None:
            self.tree.tip = self.tree.tip if len(self.tips) <= 2 else None
        elif isinstance(parent, str) and parent in self.tips:
            self.tree.tip = self.tips[parent]
        elif len(self.messages) == self.added:  # else the damaged line just reported is the cause
            self.tree.damaged(Damage("an entry's parent is missing, so it is shown after the line before it"))

    def _add(self, role: Role, parts: list[Part], usage: Json = None) -> Message:
        message = self.targets[self.id] = self.tree.add(Message(self.id, role, self.time, parts))
        if isinstance(usage, dict):
            message.usage = as_usage(usage, _USAGE_KEYS)
            message.cost = as_number(as_record(usage.get("cost")).get("total"))
        return message

    def _note(self, kind: NoticeKind, label: str, usage: Json = None, data: Json = None) -> Message:
        message = self._add("system", [Notice(kind, label, data=data)], usage)
        message.unseen = True
        return message

    def _bookkeeping(self, entry: Record) -> None:
        pass

    def _header(self, entry: Record) -> None:
        self.tree.session.details["format version"] = as_display(entry.get("version", 1))

    def _prompt(self, message: Record) -> None:
        is_brief = self.tree.session.kind == "subagent" and not self.tree.inherited
        self._add("user", prompt_parts(message.get("content"))).entry = "brief" if is_brief else "typed"

    def _reply(self, message: Record) -> None:
        reply = self._add("assistant", self.calls.reply_parts(message, self.time), message.get("usage"))
        reply.model, reply.provider = as_text(message.get("model")), as_text(message.get("provider"))
        reply.time, reply.ended = as_time(message.get("timestamp")) or self.time, self.time

    def _result(self, message: Record) -> None:
        call, strays = self.calls.answer(message, self.time)
        if strays or isinstance(message.get("usage"), dict):
            self._add("system", strays, message.get("usage")).unseen = not strays
        if call:
            self.targets[self.id] = call

    def _command(self, message: Record) -> None:
        command = self._add("user", [shell_command(message)])
        command.entry, command.unseen = "command", message.get("excludeFromContext") is True

    def _system_prompt(self, message: Record) -> None:
        parts = injected(message.get("content"), "system-prompt", system=True)
        for name, text in as_record(message.get("sections")).items():
            parts += [Injection(as_display(text), "system-prompt", name, system=True)] if text else []
        if parts:
            self._add("system", parts)

    def _extension_text(self, entry: Record) -> None:
        self._add("user", injected(entry.get("content"), "extension", as_text(entry.get("customType"))))

    def _model_change(self, entry: Record) -> None:
        if self.tree.tip is not None:  # else it is the session's first model, which each reply names
            names = (as_text(entry.get(key)) for key in ("provider", "modelId", "model"))
            self._note("model", "/".join(filter(None, names)))

    def _thinking_change(self, entry: Record) -> None:
        if self.tree.tip is not None:
            self._note("setting", f"thinking level: {as_display(entry.get('thinkingLevel'))}")

    def _summary(self, entry: Record, kind: NoticeKind = "branch-summary") -> None:
        data = {key: entry.pop(key) for key in ("tokensBefore", "details") if key in entry}
        self._add("system", [Notice(kind, "", as_display(entry.get("summary")), data or None)], entry.get("usage"))

    def _compaction(self, entry: Record) -> None:
        self._summary(entry, "compaction")
        first_kept = as_text(entry.get("firstKeptEntryId")) or as_int(entry.get("firstKeptEntryIndex"))
        if first_kept is not None and (start := self.starts.get(first_kept)) is not None:
            self.tree.compact(lambda position: position >= start)

    def _context_edit(self, entry: Record) -> None:
        target, replacement = self.targets.get(as_text(entry.get("targetId"))), entry.pop("replacement", None)
        parts = target.parts if isinstance(target, Message) and replacement is None else []
        if isinstance(target, Message) and any(isinstance(part, Notice) and part.kind == "error" for part in parts):
            target.unseen = True  # a failed attempt that pi retried; its error is already shown
            return
        action = "dropped from" if replacement is None else "replaced in"
        edit = self._note("info", f"an earlier entry was {action} the model's context", data=replacement)
        if target:
            target.shadowed_by = edit.id

    def _label(self, entry: Record) -> None:
        self.bookmarks[as_text(entry.get("targetId"))] = as_text(entry.get("label"))

    def _spend(self, entry: Record) -> None:
        message = self._note("info", f"usage: {as_text(entry.get('kind'))}", entry.get("usage"))
        message.model, message.provider = as_text(entry.get("model")), as_text(entry.get("provider"))

    _HANDLERS: ClassVar[dict[str, Callable[["Entries", Record], None]]] = {
        "session": _header,
        "title": _bookkeeping,
        "session_info": _bookkeeping,
        "custom": _bookkeeping,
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
        "usage": _spend,
    }
