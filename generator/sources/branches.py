"""Ordering a conversation with branches as one list."""

from collections import deque
from collections.abc import Sequence

from ..model import Message, Session
from .transcript import Transcript


class TreeTranscript(Transcript):
    """Each message follows the one at `tip`. A reader handles a rewind by setting `tip`."""

    def __init__(self, head: Session) -> None:
        super().__init__(head)
        self.tip: int | None = None  # a position in the order of adding
        self._parents: list[int | None] = []

    def add(self, message: Message) -> Message:
        self._parents.append(self.tip)
        self.tip = len(self._parents) - 1
        return super().add(message)

    def arranged(self) -> list[Message]:
        """The path to the tip is the conversation. Every other path is an abandoned branch."""
        return lay_out(self.session.messages, self._parents, self.tip)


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
    """Marks the messages from position `start` on as a new abandoned branch, unless they are on one already.

    Each call passes over all the messages. A log that may hold many rewinds needs a `TreeTranscript`.
    """
    undone = [message for message in messages[start:] if not message.branch]
    if not undone:
        return
    branch = max(message.branch for message in messages) + 1
    undone[0].forks_from = next((message.id for message in reversed(messages[:start]) if not message.branch), "")
    for message in undone:
        message.branch = branch
