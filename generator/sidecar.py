"""The sidecar format, in both directions. docs/formats.md describes it."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from datetime import tzinfo
from functools import cache, lru_cache
from itertools import compress
from operator import attrgetter, ne
from typing import Any, NamedTuple, get_args, get_type_hints

import msgspec

from .json_bytes import encode_json
from .locales import iso_time
from .model import (
    Approval,
    BasePart,
    Bookkeeping,
    File,
    Injection,
    Json,
    Message,
    Notice,
    Part,
    Reasoning,
    Record,
    Session,
    Text,
    ToolCall,
    ToolShape,
    Usage,
)
from .model.relative_records import relative_of

FORMAT = 1

_hints = cache(get_type_hints)

# For each class: its `type` in a sidecar, and OpenCode's key for each field that has one. The rest go under `facts`.
_OPENCODE_NAMES: dict[type, tuple[str, dict[str, str]]] = {
    Text: ("text", {"text": "text"}),
    Injection: ("text", {"text": "text"}),
    Reasoning: ("reasoning", {"text": "text"}),
    File: ("file", {"mime": "mime", "name": "filename", "url": "url", "data": "data"}),
    ToolCall: ("tool", {"name": "tool", "call_id": "callID"}),
    Notice: ("notice", {}),
    Approval: ("approval", {}),
    Bookkeeping: ("bookkeeping", {}),
}
_CLASS_OF_TYPE = {type_name: kind for kind, (type_name, _) in _OPENCODE_NAMES.items() if kind is not Injection}
_CLASS_OF_NAME = {kind.__name__.lower(): kind for kind in _OPENCODE_NAMES}
_STATUS = {"ok": "completed", "unrecorded": "completed", "unfinished": "running"}
# Some programs split lines at these characters, so they are escaped.
_LINE_BREAKS = {each.encode(): b"\\u%04x" % ord(each) for each in "\u2028\u2029\x85"}
_PART_LISTS = ("parts", "steps", "files", "approvals")


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def _struct(first: Sequence[tuple[str, object]], own: Sequence[Field[Any]], last: Sequence[str]) -> Any:
    """A Struct type whose JSON omits fields at their defaults. msgspec does that several times faster than Python."""
    defaults = [*first, *[(field.name, _default(field)) for field in own], *[(name, None) for name in last]]
    return msgspec.defstruct("Written", [(name, Any, default) for name, default in defaults], omit_defaults=True)


# A line starts with these keys, of which only `session` may be absent. The message's other fields follow.
_FIRST_KEYS = ("session", "mid", "time", "role", "agent", "model", "system", "parts")
_LATER_FIELDS = [field for field in fields(Message) if field.name not in ("id", *_FIRST_KEYS)]
_line_values = attrgetter(*[field.name for field in _LATER_FIELDS])
_Line = _struct(
    [(key, None if key == "session" else msgspec.UNSET) for key in _FIRST_KEYS], _LATER_FIELDS, ["system_facts"]
)
_Usage, _usage_values = _struct([], fields(Usage), []), attrgetter(*[field.name for field in fields(Usage)])
# A call's `facts` are its fields that are not written elsewhere.
_CALL_FACTS = [
    field
    for field in fields(ToolCall)
    if field.name not in ("extra", "name", "call_id", "input", "output", "outcome", "shape")
]
_CallFacts = _struct([("outcome", None), ("shape", None)], _CALL_FACTS, ["extra"])
_call_values = attrgetter(*[field.name for field in _CALL_FACTS])
_CALL_LISTS = [field.name for field in _CALL_FACTS if field.default_factory is list]  # lists of model objects
_call_lists = attrgetter(*_CALL_LISTS)


def sidecar_lines(session: Session, zone: tzinfo, subagents: Sequence[Session] = ()) -> Iterator[bytes]:
    lines = _lines(session, zone)
    if subagents:
        lines[0].session["subagents"] = [_lines(subagent, zone) for subagent in subagents]
    return (_encoded(line) + b"\n" for line in lines)


def _encoded(line: object) -> bytes:
    data = encode_json(line)
    for character, escape in _LINE_BREAKS.items():
        if character[-1] in data:  # one byte is far quicker to look for than three
            data = data.replace(character, escape)
    return data


def _lines(session: Session, zone: tzinfo) -> list[Any]:
    lines = [_line(message, zone) for message in session.messages or [Message("", "system", session.started)]]
    own = {name: getattr(session, name) for name in ("key", "id", "source", "kind", "title", "parent", "directory")}
    own |= _non_default_fields(session) | {"started": iso_time(session.started, zone)}
    own.pop("messages", None)
    lines[0].session = {"format": FORMAT, **own}
    return lines


def _line(message: Message, zone: tzinfo) -> Any:
    time, parts = iso_time(message.time, zone), message.parts
    line = _Line(None, message.id, time, message.role, message.agent, message.model, None, [], *_line_values(message))
    if message.usage:
        line.usage = _Usage(*_usage_values(message.usage))
    if message.call:
        line.call = _non_default_fields(message.call)
    if message.cost is not None:
        line.cost = float(message.cost)
    if parts and type(parts[0]) is Injection and parts[0].system:
        line.system_facts = _non_default_fields(parts[0])
        line.system, parts = line.system_facts.pop("text"), parts[1:]
    line.parts = list(map(_part, parts))
    return line


def _part(part: BasePart) -> Record:
    if type(part) is ToolCall:
        return _call(part)
    if type(part) is Text and part.text and not part.extra:
        return {"type": "text", "text": part.text}
    kind = type(part)
    type_name, names = _OPENCODE_NAMES[kind]
    facts = _non_default_fields(part)
    extra = dict(facts.pop("extra", ()))
    written = {"type": extra.pop("type", type_name)}
    for name, key in names.items():
        if name in facts:
            written[key] = facts.pop(name)
    if kind is Injection:
        extra.pop("synthetic", None)
        written["synthetic"] = True
    if _implied_class(written["type"]) is not kind:
        facts["is"] = kind.__name__.lower()
    if clashes := _add_extra(written, extra, names.values()):
        facts["extra"] = clashes
    if facts:
        written["facts"] = facts
    return written


def _call(call: ToolCall) -> Record:
    facts = _CallFacts(call.outcome, _shape(call.shape), *_call_values(call))
    if any(lists := _call_lists(call)):
        for name, items in zip(_CALL_LISTS, lists, strict=True):
            setattr(facts, name, list(map(_plain, items)))
    state = {"status": _STATUS.get(call.outcome, "error"), "input": call.input, "output": call.output}
    written = {"type": "tool", "tool": call.name, "callID": call.call_id, "state": state}
    if call.extra:
        extra = dict(call.extra)
        if extra.get("type") == "tool":
            del extra["type"]
        if isinstance(extra.get("state"), dict):
            state |= extra.pop("state") | {"input": call.input, "output": call.output}
        facts.extra = _add_extra(written, extra, ()) or None
    written["facts"] = facts
    return written


@lru_cache(maxsize=256)
def _shape(shape: ToolShape) -> Record | None:
    return _non_default_fields(shape) or None


def _add_extra(written: Record, extra: Record, reserved: Iterable[str]) -> Record:
    """Returns the fields that could not be added, since the format has those keys itself."""
    clashes = {key: extra.pop(key) for key in (*reserved, "facts", *written) if key in extra}
    written |= extra
    return clashes


def _implied_class(part_type: Json) -> type:
    return _CLASS_OF_TYPE.get(part_type, Bookkeeping) if isinstance(part_type, str) else Bookkeeping


class _Layout(NamedTuple):
    names: list[str]
    values: Callable[[object], tuple[object, ...]]
    defaults: list[object]
    nested: list[str]  # the fields that hold other model objects, except `messages`, which `_lines` writes


@cache
def _layout(kind: type) -> _Layout:
    def is_model(hint: object) -> bool:
        return is_dataclass(hint) or any(map(is_model, get_args(hint)))

    names = [field.name for field in fields(kind)]
    defaults = list(map(_default, fields(kind)))
    nested = [name for name in names if name != "messages" and is_model(_hints(kind)[name])]
    # "__class__" is added because attrgetter returns a tuple only for two or more names.
    return _Layout(names, attrgetter(*names, "__class__"), defaults, nested)


def _non_default_fields(item: object) -> Record:
    """The fields that differ from their defaults, as plain JSON data."""
    kind: type = type(item)
    names, values_of, defaults, nested = _layout(kind)
    values = values_of(item)
    found = dict(compress(zip(names, values), map(ne, values, defaults)))  # noqa: B905
    for name in nested:
        if (value := found.get(name)) is not None:
            found[name] = list(map(_plain, value)) if isinstance(value, list) else _plain(value)
    return found


def _plain(item: object) -> Record:
    return _part(item) if isinstance(item, BasePart) else _non_default_fields(item)


def drop_records(raw: list[Json], superseded: list[Json], ids: Container[str]) -> None:
    """Deletes the records of the relatives with these ids. A session has some if its family shares one log."""
    for items in (raw, *(entry.get("raw", []) for entry in superseded if isinstance(entry, dict))):
        items[:] = [item for item in items if relative_of(item) not in ids]


def without_records(sidecar: bytes, ids: Container[str]) -> bytes:
    first, newline, rest = sidecar.partition(b"\n")
    line = json.loads(first)
    drop_records(line["session"].get("raw", []), line["session"].get("superseded", []), ids)
    return _encoded(line) + newline + rest


def session_from(own: Record, started: int) -> Session:
    """A session without its messages, from the `session` object of a first line."""
    session: Session = _from_fields(
        Session, {name: own[name] for name in own if name != "messages"} | {"started": started}
    )
    return session


def message_from(line: Record, time: int) -> Message:
    """Raises ValueError, TypeError or the like where the line does not have the format's shape."""
    message: Message = _from_fields(Message, line | {"id": line["mid"], "time": time})
    if line.get("system") is not None:
        facts = line.get("system_facts", {}) | {"text": line["system"], "system": True}
        message.parts.insert(0, _from_fields(Injection, facts))
    return message


def _part_from(written: Record) -> Part:
    extra = dict(written)
    values = dict(extra.pop("facts", ()))
    kind = _CLASS_OF_NAME[values["is"]] if "is" in values else _implied_class(extra.get("type"))
    type_name, names = _OPENCODE_NAMES[kind]
    if extra.get("type") == type_name:
        del extra["type"]
    values |= {name: extra.pop(key) for name, key in names.items() if key in extra}
    if kind is ToolCall:
        state = extra["state"] = dict(extra["state"])
        values |= {"input": state.pop("input", None), "output": state.pop("output", "")}
        if state in ({}, {"status": _STATUS.get(values.get("outcome", ""), "error")}):  # only what `_part` added
            del extra["state"]
    elif kind is Injection:
        extra.pop("synthetic", None)
    values["extra"] = extra | values.get("extra", {}) or None
    part: Part = _from_fields(kind, values)
    return part


def _from_fields(kind: type, values: Record) -> Any:
    hints = _hints(kind)
    checked = {
        name: list(map(_part_from, value)) if name in _PART_LISTS else msgspec.convert(value, hints[name])
        for name, value in values.items()
        if name in hints
    }
    return kind(**checked)
