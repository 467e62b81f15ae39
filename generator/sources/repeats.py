"""Keeping repeats out of `raw`.

A long value that the session holds elsewhere becomes `{"same_as": message id, "at": path}`. The path leads from that
message to the value, as in `["parts", 2, "output"]`. An empty id stands for the session itself.
"""

from collections.abc import Iterator, Mapping

from msgspec.json import encode

from ..model import File, Json, Message, Notice, Part, Record, Session, ToolCall
from .values import as_list, as_record, as_text

_SHORTEST = 100  # about the length of a reference

_Path = tuple[str | int, ...]  # a message id, then the steps from that message


def reference(message_id: str, *steps: str | int) -> Record:
    return {"same_as": message_id, "at": list(steps)}


def drop_repeats(session: Session) -> None:
    """Call it once, when messages and parts have their final ids and places."""
    values = _Values()
    for message in session.messages:
        for path, value in _held(message.parts, (message.id, "parts")):
            values.visit({path[-1]: value}, path[:-1])
    values.repeats.clear()  # parts stay whole
    values.visit(session.raw, ("", "raw"))
    for message in session.messages:
        values.visit(message.raw, (message.id, "raw"))
    for node, key, (message_id, *steps) in values.repeats:
        node[key] = reference(str(message_id), *steps)


class _Values:
    """Remembers where each long value was first seen, and lists the places where it is seen again."""

    def __init__(self) -> None:
        self._first: dict[str | int, tuple[_Path, Json]] = {}
        self.repeats: list[tuple[Json, str | int, _Path]] = []

    def visit(self, node: Json, path: _Path) -> None:
        for key, value in node.items() if type(node) is dict else enumerate(node):
            kind = type(value)
            if kind is str:
                if len(value) < _SHORTEST:
                    continue
                mark = value
            elif (kind is not dict and kind is not list) or not (mark := _hash_if_long(value)):
                continue
            first = self._first.get(mark)
            if first and first[1] == value:
                self.repeats.append((node, key, first[0]))
                continue
            self._first[mark] = (*path, key), value
            if kind is not str:
                self.visit(value, (*path, key))


def _hash_if_long(value: Json) -> int:
    try:
        written = encode(value)
    except UnicodeEncodeError:  # a lone surrogate
        written = ascii(value).encode()
    return hash(written) if len(written) >= _SHORTEST else 0


def _held(parts: list[Part] | list[File], path: _Path) -> Iterator[tuple[_Path, Json]]:
    """The values of parts that a record may repeat."""
    for position, part in enumerate(parts):
        names: tuple[str, ...] = ("text",)
        if isinstance(part, ToolCall):
            names = ("output", "input", "meta")
            for number, change in enumerate(part.changes):
                yield (*path, position, "changes", number, "patch"), change.patch
                yield (*path, position, "changes", number, "new"), change.new
            yield from _held(part.files, (*path, position, "files"))
            yield from _held(part.steps, (*path, position, "steps"))
        elif isinstance(part, File):
            names = ("data", "url")
        elif isinstance(part, Notice):
            names = ("text", "data")
        for name in names:
            if value := getattr(part, name, None):
                yield (*path, position, name), value


def holders_of(session: Session) -> dict[str, Message | Session]:
    return {"": session, **{message.id: message for message in session.messages}}


def restored(value: Json, holders: Mapping[str, Message | Session]) -> Json:
    """A copy of a value from `raw` with its repeats put back. A reference that leads nowhere stays as it is."""
    if isinstance(value, list):
        return [restored(item, holders) for item in value]
    if not isinstance(value, dict):
        return value
    if (target := _target(value, holders)) is not None:
        return restored(target, holders) if value["at"][0] == "raw" else target
    return {key: restored(item, holders) for key, item in value.items()}


def _target(value: Record, holders: Mapping[str, Message | Session]) -> Json:
    if value.keys() != {"same_as", "at"} or not as_list(value["at"]):
        return None
    found: Json = holders.get(as_text(value["same_as"]))
    try:
        for step in value["at"]:
            found = found[step] if isinstance(found, (dict, list)) else getattr(found, step)
    except (AttributeError, LookupError, TypeError):
        return None
    return found if isinstance(found, (str, dict, list)) and "same_as" not in as_record(found) else None
