"""Replacing repeated values in `raw` with references.

A long value that the session holds elsewhere becomes `{"same_as": message id, "at": path}`. The path leads from that
message to the value, as in `["parts", 2, "output"]`. An empty id stands for the session itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.json import encode

from ..model import File, Json, Message, Notice, Part, Record, Session, ToolCall
from .values import as_list, as_record, as_text

_SHORTEST = 100  # about the length of a reference

# The path so far and one more step, which is cheaper to make than a list. The first step is a message id.
_Path = tuple["_Path | None", str | int]


def reference(message_id: str, *steps: str | int) -> Record:
    return {"same_as": message_id, "at": list(steps)}


def drop_repeats(session: Session) -> None:
    """Call it once, when messages and parts have their final ids and places."""
    values = _RepeatFinder()
    for message in session.messages:
        values.visit_parts(message.parts, ((None, message.id), "parts"))
    values.repeats.clear()  # only values in `raw` are replaced, never those in parts
    values.visit(session.raw, ((None, ""), "raw"))
    for message in session.messages:
        values.visit(message.raw, ((None, message.id), "raw"))
    for node, key, path in values.repeats:
        node[key] = reference(*_steps(path))


def _steps(path: _Path | None) -> list[Any]:
    steps = []
    while path:
        path, step = path
        steps.append(step)
    return steps[::-1]


class _RepeatFinder:
    """Remembers where each long value was first seen, and lists the places where it is seen again.

    An object or a list is compared only with the last one under the same key, which is far cheaper than hashing it.
    """

    def __init__(self) -> None:
        self._texts: dict[str, _Path] = {}
        self._last: dict[str, tuple[Json, _Path]] = {}
        self._seen: dict[int, _Path] = {}  # by identity, since a part may share an object with its record
        self.repeats: list[tuple[Json, str | int, _Path]] = []

    def visit(self, node: Json, path: _Path) -> None:
        for key, value in node.items() if type(node) is dict else enumerate(node):
            kind = type(value)
            if kind is str:
                if len(value) >= _SHORTEST:
                    place = path, key
                    if (first := self._texts.setdefault(value, place)) is not place:
                        self.repeats.append((node, key, first))
            elif (kind is dict or kind is list) and value:
                place = path, key
                first = self._seen.setdefault(id(value), place)
                if type(key) is str and first is place:
                    last = self._last.get(key)
                    if last and last[0] == value and _is_same_and_long(last[0], value):
                        first = last[1]
                    else:
                        self._last[key] = value, place
                if first is place:
                    self.visit(value, place)
                else:
                    self.repeats.append((node, key, first))

    def visit_parts(self, parts: Sequence[Part], path: _Path) -> None:
        for position, part in enumerate(parts):
            place = path, position
            if isinstance(part, ToolCall):
                self.visit({"output": part.output, "input": part.input, "meta": part.meta}, place)
                for number, change in enumerate(part.changes):
                    self.visit({"patch": change.patch, "new": change.new}, ((place, "changes"), number))
                if part.files or part.steps:
                    self.visit_parts(part.files, (place, "files"))
                    self.visit_parts(part.steps, (place, "steps"))
            elif isinstance(part, File):
                self.visit({"data": part.data, "url": part.url}, place)
            elif isinstance(part, Notice):
                self.visit({"text": part.text, "data": part.data}, place)
            elif len(text := getattr(part, "text", "")) >= _SHORTEST:
                self._texts.setdefault(text, (place, "text"))


def _is_same_and_long(one: Json, other: Json) -> bool:
    """Whether two values are long and have the same JSON. `==` is not enough, since it treats 1, 1.0 and True alike."""
    try:
        written = encode(one)
        return len(written) >= _SHORTEST and written == encode(other)
    except UnicodeEncodeError:  # a lone surrogate
        return False


def holders_of(session: Session) -> dict[str, Message | Session]:
    return {"": session, **{message.id: message for message in session.messages}}


def restored(value: Json, holders: Mapping[str, Message | Session]) -> Json:
    """A copy of a value from `raw` with its repeats put back. A reference that leads nowhere stays as it is."""
    if isinstance(value, list):
        return [restored(item, holders) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"same_as", "part"}:  # how release 0.1.0 referred to the text of a part
        paths = (reference(value["same_as"], "parts", value["part"], name) for name in ("text", "output"))
        return next((text for path in paths if (text := _target(path, holders)) is not None), value)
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
