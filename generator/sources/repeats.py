"""Keeping a long text or an image once, however often a log repeats it."""

from ..model import File, Injection, Json, Message, Notice, Part, Reasoning, Record, Text, ToolCall, nested_parts

_SHORTEST = 80


class Repeats:
    """In the records that it watches, a string that the session holds elsewhere becomes `{"same_as": message id}`."""

    def __init__(self) -> None:
        self._strings: dict[str, str] = {}
        self._places: list[tuple[Json, Json, str]] = []

    def watch(self, record: Record, message_id: str) -> None:
        """Equal strings share their memory from now on. No part may hold a list or an object of this record."""
        pending: list[Json] = [record]
        while pending:
            node = pending.pop()
            for key, value in node.items() if type(node) is dict else enumerate(node):
                if type(value) is str:
                    if len(value) >= _SHORTEST:
                        node[key] = self._strings.setdefault(value, value)
                        self._places.append((node, key, message_id))
                elif type(value) is dict or type(value) is list:
                    pending.append(value)

    def drop(self, messages: list[Message]) -> None:
        holders = {
            text: message.id
            for message in reversed(messages)
            for part in nested_parts(message.parts)
            for text in _texts(part)
        }
        for node, key, message_id in self._places:
            if node[key] in holders:
                node[key] = {"same_as": holders[node[key]]}
            else:
                holders[node[key]] = message_id


def _texts(part: Part) -> list[str]:
    match part:
        case Text() | Reasoning() | Injection() | Notice():
            return [part.text]
        case File():
            return [part.url, part.data]
        case ToolCall():
            patches = (change.patch for change in part.changes)
            return [part.output, part.input if isinstance(part.input, str) else "", *patches]
    return []
