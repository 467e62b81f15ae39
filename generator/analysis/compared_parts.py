"""Everything that a model received or did, as named texts that can be compared.

Every field of the model is compared unless it is listed here, so a new field is covered without a change.
"""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import Literal

from ..model import Bookkeeping, File, Injection, Json, Message, Notice, Part, Reasoning, Text, ToolCall, nested_parts
from ..model.sharing import round_ranges
from .hits import content_kind

Aspect = Literal[
    "prompt", "injections", "context", "commands", "model", "agent", "settings",
    "actions", "arguments", "results", "subagents", "errors", "events", "wording",
]  # fmt: skip

# Ids, times, costs and raw records, which differ even where a run is repeated exactly.
_BOOKKEEPING = {"id", "call_id", "time", "started", "ended", "usage", "cost", "raw", "extra", "inherited", "forks_from"}
_BOOKKEEPING |= {"round", "untimed"}
# These are compared as parts of their own, or by the code below.
_COVERED = {"parts", "files", "approvals", "steps", "shadowed_by", "branch", "model", "provider", "agent", "call"}
_ASPECTS: dict[str, Aspect] = {
    **dict.fromkeys(("prompt", "text", "attachment"), "prompt"),
    **dict.fromkeys(("reply", "reasoning"), "wording"),
    **dict.fromkeys(("compaction", "branch-summary"), "context"),
    **dict.fromkeys(("error", "abort", "cutoff"), "errors"),
    **dict.fromkeys(("step", "file"), "results"),
    "injection": "injections",
    "command": "commands",
    "tool": "actions",
    "setting": "settings",
}
_FIELD_ASPECTS: dict[str, Aspect] = {"unseen": "context", "undelivered": "context", "child": "subagents"}
_FIELD_ASPECTS |= {"model": "model", "agent": "agent"}
ARGUMENT = "argument:"
_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True, default=asdict).encode


@dataclass(eq=False, slots=True)
class ComparedPart:
    place: str  # prompt, injection, reply, tool, a notice's kind, ...
    aspect: Aspect  # the difference that is reported if the other run lacks this part
    texts: dict[str, str]  # by field; an argument's name starts with ARGUMENT
    part: Part | None = None

    @property
    def call(self) -> ToolCall | None:
        """Only the model's own call: not a person's command, nor a step inside a call."""
        return self.part if self.place == "tool" and isinstance(self.part, ToolCall) else None

    @property
    def picture(self) -> str:
        """An attached image, in Base64."""
        return self.part.base64 if isinstance(self.part, File) and "text" not in self.texts else ""

    def aspect_of(self, name: str) -> Aspect:
        if self.call:
            return "arguments" if name.startswith(ARGUMENT) else _FIELD_ASPECTS.get(name, "results")
        if isinstance(self.part, Notice):  # a compaction's token counts are not an input
            return "events" if self.aspect == "context" and name != "text" else self.aspect
        return _FIELD_ASPECTS.get(name, self.aspect)


def compared_parts(messages: Sequence[Message]) -> Iterator[list[ComparedPart]]:
    """A list for each message."""
    # The numbers of the messages and calls that were no longer sent, by the id of the message that replaced them.
    dropped: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    calls = [part for message in messages for part in nested_parts(message.parts) if isinstance(part, ToolCall)]
    for number, message in enumerate(messages, 1):
        dropped[message.shadowed_by]["messages"].append(number)
    for number, call in enumerate(calls, 1):
        dropped[call.shadowed_by]["calls"].append(number)
    settings: dict[str, str] = {}
    for message in messages:
        found = []
        if message.role == "assistant":
            named = {name: text for name in ("model", "provider", "agent") if (text := getattr(message, name))}
            given = _arguments(message.call.parameters) if message.call else {}
            if named | given not in (settings, {}):
                found.append(ComparedPart("settings", "settings", settings := named | given))
        found += (
            _compared(message, part, top) for top in message.parts for part in nested_parts([top]) if _has_content(part)
        )
        if message.id and message.id in dropped:
            ranges = {name: round_ranges(numbers) for name, numbers in dropped[message.id].items()}
            found.append(ComparedPart("dropped", "context", ranges))
        yield found


def _has_content(part: Part) -> bool:
    return bool(part.text) if isinstance(part, Text | Reasoning) else not isinstance(part, Bookkeeping)


def _compared(message: Message, part: Part, top: Part) -> ComparedPart:
    place, texts = content_kind(message, part), _texts(message) | _texts(part)
    match part:
        case ToolCall():
            place = "step" if part is not top else "command" if part.by_user else "tool"
            given = part.input if isinstance(part.input, dict) else {} if part.input is None else {"": part.input}
            texts = _arguments(given) | {name: texts[name] for name in texts if name not in ("input", "shape")}
        case Notice():
            place = part.kind
        case File():
            place = "attachment" if part is top and message.role != "assistant" else "file"
            texts.pop("data", "")
            if part.url.startswith("data:"):
                del texts["url"]
            texts |= _file_content(part)
            if "text" in texts:
                texts.pop("sha256", "")
        case Text() | Reasoning() if part is not top:
            place = "step"
        case Injection():
            texts["text"] = part.text
    return ComparedPart(place, _ASPECTS.get(place, "events"), texts, part)


def _texts(item: Message | Part) -> dict[str, str]:
    kind: type = type(item)
    return {
        name: value if isinstance(value, str) else _json(value)
        for name in _compared_fields(kind)
        if (value := getattr(item, name)) or type(value) in (int, float)
    }


@cache
def _compared_fields(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if each.name not in _BOOKKEEPING | _COVERED]


def _arguments(given: dict[str, Json]) -> dict[str, str]:
    """As JSON, so that "1" is not 1. A string of several lines, which looks like no other value, is left as it is."""
    return {
        ARGUMENT + name: value if isinstance(value, str) and "\n" in value else _json(value)
        for name, value in given.items()
    }


def _file_content(file: File) -> dict[str, str]:
    if not file.base64:
        return {"text": file.url} if file.url.startswith("data:") else {}
    with suppress(ValueError):
        if "\0" not in (text := base64.b64decode(file.base64, validate=True).decode()):
            return {"text": text}
    return {"sha256": file_digest(file)}


def file_digest(file: File) -> str:
    try:
        content = base64.b64decode("".join(file.base64.split()), validate=True)
    except ValueError:
        content = ascii(file.base64).encode()
    return hashlib.sha256(content).hexdigest()
