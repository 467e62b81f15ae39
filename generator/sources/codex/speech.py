"""The two sides of a thread. Each thing said is logged twice: as the model saw it, and as the interface showed it."""

from dataclasses import dataclass

from ...model import Entry, Injection, Message, Part, Reasoning, Record, Text, ToolCall, Usage
from ..blocks import content_parts, text_of
from ..branches import TreeTranscript
from ..values import as_text
from . import inputs


@dataclass(slots=True)
class _Heard:
    """A message in the user's name that has been logged in one form so far."""

    message: Message
    parts: list[Part]
    kinds: list[str]
    follows: int | None
    announced: bool = False


class CodexInputs:
    def __init__(self, tree: TreeTranscript) -> None:
        self.tree = tree
        self.last: _Heard | None = None
        self.system_prompt = ""
        self.rounds: list[int | None] = []  # for each prompt in force, the message that undoing it goes back to
        self.turn_start: list[int | None] = []  # that message for the turn's first prompt, until it comes

    def instruct(self, text: str, time: int) -> None:
        if text and text != self.system_prompt:
            self.system_prompt = text
            self.tree.add(Message("", "system", time, [Injection(text, "base_instructions", system=True)]))

    def hear(self, item: Record, time: int, has_events: bool) -> None:
        """A message as the model saw it. It counts as injected unless something says that it was typed."""
        parts, kinds, role = content_parts(item.get("content")), inputs.kinds_of(item), as_text(item.get("role"))
        text, last, follows = text_of(parts), self.last, self.tree.tip
        if role != "user":
            if len(parts) != 1 or text != self.system_prompt:
                self.tree.add(Message("", "system", time, inputs.as_injections(parts, kinds, role)))
            return
        self.last = None
        if last and last.announced and last.message.entry != "command" and _same_words(last.parts, parts):
            last.message.parts = inputs.as_prompt(parts, kinds)
            return
        command = inputs.shell_command(text) if "user.text" not in kinds else None
        if command and last and last.announced and last.message.entry == "command":
            return
        message = self.tree.add(Message("", "user", time, inputs.as_injections(parts, kinds, role)))
        self.last = _Heard(message, parts, kinds, follows)
        if command:
            message.parts, message.entry = [command], "command"
        elif any(kind.startswith("user.") for kind in kinds) or (not has_events and inputs.is_old_prompt(text)):
            self._confirm(self.last)

    def announce(self, event: Record, time: int) -> None:
        """A prompt as the interface showed it."""
        parts, last = inputs.announced_prompt(event), self.last
        self.last = None
        if not last or last.announced or not (last.message.entry == self._opener() or _same_words(parts, last.parts)):
            follows = self.tree.tip
            last = self.last = _Heard(self.tree.add(Message("", "user", time)), parts, [], follows, announced=True)
        self._confirm(last)

    def command(self, call: ToolCall, time: int) -> None:
        """A `!` command as the interface showed it."""
        last, follows = self.last, self.tree.tip
        self.last = None
        if not last or last.announced or last.message.entry != "command":
            self.last = _Heard(self.tree.add(Message("", "user", time, [call], "command")), [call], [], follows, True)

    def mail(self, item: Record, time: int) -> None:
        is_task = text_of(content_parts(item.get("content"))).startswith("Message Type: NEW_TASK")
        is_brief = self._opener() == "brief" and (is_task or bool(self.turn_start and not self.rounds))
        message = Message("", "user", time, inputs.mail_parts(item, is_brief), "brief" if is_brief else "")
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

    def _opener(self) -> Entry:
        return "brief" if self.tree.session.kind == "subagent" and not self.tree.inherited else "typed"

    def _confirm(self, heard: _Heard) -> None:
        if heard.message.entry != self._opener():
            heard.message.parts, heard.message.entry = inputs.as_prompt(heard.parts, heard.kinds), self._opener()
            self._open_round(heard.follows)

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
        self._guessed: Message | None = None  # has its usage from a running total
        self._said: set[str] = set()
        self._echoes: dict[type, list[Part]] = {}  # shown in the interface, and not yet seen as a response item

    def say(self, parts: list[Part], time: int) -> Message:
        reply = self.latest
        if not reply or not self.is_open or reply is not self.tree.session.messages[-1]:
            reply = Message("", "assistant", time, model=self.model, provider=self.provider)
            self.latest, self.is_open = self.tree.add(reply), True
        reply.parts += parts
        reply.ended = max(reply.ended, time)
        for part in parts:
            if isinstance(part, Text | Reasoning):
                self._said.add(part.text.strip())
                self._echoes.pop(type(part), None)
        return reply

    def echo(self, kind: type[Text | Reasoning], texts: list[str]) -> None:
        self._echoes.setdefault(kind, []).extend(
            kind(text) for text in texts if text.strip() and text.strip() not in self._said
        )

    def spend(self, usage: Usage | None, time: int, exact: bool) -> None:
        """The count may come before a response's items, among them, or after its tools have run."""
        if usage is None:
            return
        reply = self.latest
        if reply is None or (reply.usage and not (exact and reply is self._guessed)):
            self.is_open = False
            reply = self.say([], time)
        reply.usage, self._guessed = usage, None if exact else reply

    def end_turn(self, time: int) -> Message | None:
        """Shows what only the interface logged, and returns the message for that."""
        unmatched = [*self._echoes.pop(Reasoning, ()), *self._echoes.pop(Text, ())]
        reply = self.say(unmatched, time) if unmatched else None
        self.latest, self.is_open = None, False
        self._said.clear()
        return reply
