"""Laying a conversation that forked out as one list."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from ..model import Injection, Message, Session
from .transcript import Transcript


class TreeTranscript(Transcript):
    """Each message follows the one at `tip`. A reader goes back in the conversation by moving that."""

    def __init__(self, head: Session) -> None:
        super().__init__(head)
        self.tip: int | None = None  # a position in the order of adding
        self.inherited = False  # whether what is added now came from the parent session
        self._parents: list[int | None] = []
        self._ids: set[str] = set()
        self._compactions: dict[int, Callable[[int], bool]] = {}

    def add(self, message: Message) -> Message:
        super().add(message)
        while message.id in self._ids:
            message.id += f"~{len(self._parents) + 1}"
        self._ids.add(message.id)
        message.inherited = self.inherited
        self._parents.append(self.tip)
        self.tip = len(self._parents) - 1
        return message

    def compact(self, keeps: Callable[[int], bool]) -> None:
        """The message at the tip takes the place of those before it, except at the positions that it `keeps`."""
        if self.tip is not None:
            self._compactions[self.tip] = keeps

    def finish(self) -> Session:
        """The session, which ended at the tip."""
        added = self.session.messages
        self.session.messages = lay_out(added, self._parents, self.tip)
        shadow_compacted(added, self._compactions)
        return self.session


def shadow_compacted(messages: Sequence[Message], compactions: Mapping[int, Callable[[int], bool]]) -> None:
    """Mark what each compaction took out of the model's context. By its position, each tells which others it keeps."""
    in_context: list[int] = []
    for position, message in enumerate(messages if compactions else ()):
        if message.branch:
            continue
        if keeps := compactions.get(position):
            for earlier in in_context:
                if not keeps(earlier):
                    messages[earlier].shadowed_by = messages[earlier].shadowed_by or message.id
            in_context = list(filter(keeps, in_context))
        if not message.unseen and not any(isinstance(part, Injection) and part.system for part in message.parts):
            in_context.append(position)


def lay_out(messages: Sequence[Message], parents: Sequence[int | None], leaf: int | None) -> list[Message]:
    """Order a tree of messages and number its abandoned branches.

    `parents[i]` is the position of the earlier message that message i follows, or None for a root, and `leaf` that of
    the message on which the session ended. Each abandoned branch comes in one piece, just before the message that was
    written in its place; branches of a branch follow it.
    """
    children: dict[int | None, list[int]] = {}
    for position, parent in enumerate(parents):
        children.setdefault(parent if parent is not None and parent < position else None, []).append(position)
    parent_of = {child: parent for parent, group in children.items() for child in group}
    path: list[int | None] = [leaf]
    while (step := path[-1]) is not None:
        path.append(parent_of[step])
    on_path = set(path)

    ordered: list[Message] = []
    branch = 0
    for step in reversed(path):
        if step is not None:
            ordered.append(messages[step])
        starts = deque(child for child in children.get(step, ()) if child not in on_path)
        while starts:
            position, branch = starts.popleft(), branch + 1
            fork = parent_of[position]
            messages[position].forks_from = "" if fork is None else messages[fork].id
            while True:
                messages[position].branch = branch
                ordered.append(messages[position])
                if position not in children:
                    break
                *others, position = children[position]
                starts.extend(others)
    return ordered


def abandon(messages: list[Message], start: int) -> None:
    """Mark what is still live from position `start` on as one more abandoned branch: a rewind of a straight log.

    Each call passes over all the messages. A log that may hold many rewinds needs a `TreeTranscript`.
    """
    undone = [message for message in messages[start:] if not message.branch]
    if not undone:
        return
    branch = max(message.branch for message in messages) + 1
    undone[0].forks_from = next((message.id for message in reversed(messages[:start]) if not message.branch), "")
    for message in undone:
        message.branch = branch
