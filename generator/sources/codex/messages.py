"""Prompts and replies. Codex logs each twice: as the model saw it, and as the interface showed it."""

from dataclasses import dataclass

from ...model import Entry, Injection, Message, Part, Reasoning, Record, Text, ToolCall, Usage
from ..blocks import content_parts, text_of
from ..branches import TreeTranscript
from ..values import as_text
from . import inputs


@dataclass(slots=True)
class _Unpaired:
    """A user message of which only one of the two records has been read."""

    message: Message
    parts: list[Part]
    kinds: list[str]
    follows: int | None
    shown: bool = False


class CodexInputs:
    def __init__(self, tree: TreeTranscript) -> None:
        self.tree = tree
        self.last: _Unpaired | None = None
        self.system_prompt = ""
        self.rounds: list[int | None] = []  # for each prompt not undone, the tip that undoing it restores
        self.turn_start: list[int | None] = []  # the tip at the turn's start, until its first prompt is read

    def set_system_prompt(self, text: str, time: int) -> None:
        if text and text != self.system_prompt:
            self.system_prompt = text
            self.tree.add(Message("", "system", time, [Injection(text, "base_instructions", system=True)]))

    def add_sent(self, item: Record, time: int, has_events: bool) -> None:
        """A message as the model saw it. It counts as injected unless something says that it was typed."""
        parts, kinds, role = content_parts(item.get("content")), inputs.kinds_of(item), as_text(item.get("role"))
        text, last, follows = text_of(parts), self.last, self.tree.tip
        if role != "user":
            if len(parts) != 1 or text != self.system_prompt:
                self.tree.add(Message("", "system", time, inputs.as_injections(parts, kinds, role)))
            return
        self.last = None
        if last and last.shown and last.message.entry != "command" and _same_words(last.parts, parts):
            last.message.parts = inputs.as_prompt(parts, kinds)
            return
        command = inputs.shell_command(text) if "user.text" not in kinds else None
        if command and last and last.shown and last.message.entry == "command":
            return
        message = self.tree.add(Message("", "user", time, inputs.as_injections(parts, kinds, role)))
        self.last = _Unpaired(message, parts, kinds, follows)
        if command:
            message.parts, message.entry = [command], "command"
        elif any(kind.startswith("user.") for kind in kinds) or (not has_events and inputs.is_old_prompt(text)):
            self._mark_typed(self.last)

    def add_shown(self, event: Record, time: int) -> None:
        """A prompt as the interface showed it."""
        parts, last = inputs.shown_prompt(event), self.last
        self.last = None
        if not last or last.shown or not (last.message.entry == self._entry_kind() or _same_words(parts, last.parts)):
            follows = self.tree.tip
            last = self.last = _Unpaired(self.tree.add(Message("", "user", time)), parts, [], follows, shown=True)
        self._mark_typed(last)

    def command(self, call: ToolCall, time: int) -> None:
        """A `!` command as the interface showed it."""
        last, follows = self.last, self.tree.tip
        self.last = None
        if not last or last.shown or last.message.entry != "command":
            self.last = _Unpaired(
                self.tree.add(Message("", "user", time, [call], "command")), [call], [], follows, True
            )

    def add_agent_message(self, item: Record, time: int) -> None:
        is_task = text_of(content_parts(item.get("content"))).startswith("Message Type: NEW_TASK")
        is_brief = self._entry_kind() == "brief" and (is_task or bool(self.turn_start and not self.rounds))
        message = Message("", "user", time, inputs.agent_message_parts(item, is_brief), "brief" if is_brief else "")
        if is_brief:
            self._open_round(self.tree.tip)
        self.tree.add(message)

    def set_goal(self, objective: str, time: int) -> None:
        self._open_round(self.tree.tip)
        self.tree.add(Message("", "user", time, [Text(objective)], "brief"))

    def undo(self, count: int) -> None:
        if count and self.rounds:
            self.tree.tip = self.rounds[-count:][0]
            del self.rounds[-count:]

    def _entry_kind(self) -> Entry:
        return "brief" if self.tree.session.kind == "subagent" and not self.tree.inherited else "typed"

    def _mark_typed(self, pending: _Unpaired) -> None:
        if pending.message.entry != self._entry_kind():
            pending.message.parts = inputs.as_prompt(pending.parts, pending.kinds)
            pending.message.entry = self._entry_kind()
            self._open_round(pending.follows)

    def _open_round(self, follows: int | None) -> None:
        self.rounds.append(self.turn_start.pop() if self.turn_start else follows)


def _same_words(shown: list[Part], sent: list[Part]) -> bool:
    words, whole = ("".join(text_of(inputs.as_prompt(parts, [])).split()) for parts in (shown, sent))
    return words == whole or (bool(words) and whole.endswith(words))


class CodexReplies:
    """One message for each model response, whose items come a line at a time."""

    def __init__(self, tree: TreeTranscript) -> None:
        self.tree = tree
        self.model = self.provider = ""
        self.latest: Message | None = None  # within the turn
        self.is_open = False
        self._inexact_reply: Message | None = None  # the reply whose usage came from a `token_count` event
        self._reply_texts: set[str] = set()
        self._only_shown: dict[type, list[Part]] = {}  # shown in the interface, and not yet seen as a response item

    def add_parts(self, parts: list[Part], time: int) -> Message:
        reply = self.latest
        if not reply or not self.is_open or reply is not self.tree.session.messages[-1]:
            reply = Message("", "assistant", time, model=self.model, provider=self.provider)
            self.latest, self.is_open = self.tree.add(reply), True
        reply.parts += parts
        reply.ended = max(reply.ended, time)
        for part in parts:
            if isinstance(part, Text | Reasoning):
                self._reply_texts.add(part.text.strip())
                self._only_shown.pop(type(part), None)
        return reply

    def add_shown(self, kind: type[Text | Reasoning], texts: list[str]) -> None:
        self._only_shown.setdefault(kind, []).extend(
            kind(text) for text in texts if text.strip() and text.strip() not in self._reply_texts
        )

    def set_usage(self, usage: Usage | None, time: int, exact: bool) -> None:
        """The count may come before a response's items, among them, or after its tools have run."""
        if usage is None:
            return
        reply = self.latest
        if reply is None or (reply.usage and not (exact and reply is self._inexact_reply)):
            self.is_open = False
            reply = self.add_parts([], time)
        reply.usage, self._inexact_reply = usage, None if exact else reply

    def end_turn(self, time: int) -> Message | None:
        """Adds the text that only the interface logged, and returns its message, if any."""
        unmatched = [*self._only_shown.pop(Reasoning, ()), *self._only_shown.pop(Text, ())]
        reply = self.add_parts(unmatched, time) if unmatched else None
        self.latest, self.is_open = None, False
        self._reply_texts.clear()
        return reply
