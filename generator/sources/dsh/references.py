"""A text that a part holds is not stored again in `raw`. It becomes `{"same_as": message id, "part": position}`."""

from ...model import Injection, Json, Message, Notice, Part, Reasoning, Record, Text, ToolCall
from ..values import as_int, as_list, as_record, as_text


def _text_of(part: Part) -> str:
    if isinstance(part, Text | Reasoning | Injection | Notice):
        return part.text
    return part.output if isinstance(part, ToolCall) else ""


def refer(places: list[tuple[Record, str]], messages: list[Message]) -> None:
    holders = {
        _text_of(part): (message.id, position)
        for message in reversed(messages)
        for position, part in enumerate(message.parts)
    }
    for record, key in places:
        if (text := as_text(record.get(key))) and text in holders:
            record[key] = dict(zip(("same_as", "part"), holders[text], strict=True))


def resolved(value: Json, messages: dict[str, Message]) -> Json:
    """The text that a reference stands for. Any other value is itself."""
    holder = messages.get(as_text(as_record(value).get("same_as")))
    position = as_int(as_record(value).get("part"))
    if holder is None or position is None or not 0 <= position < len(holder.parts):
        return value
    return _text_of(holder.parts[position])


def restored(block: Json, messages: dict[str, Message]) -> Json:
    """A copy of a message or a block, as the log had it."""
    if not isinstance(block, dict):
        return block
    copy = dict(block)
    if "text" in copy:
        copy["text"] = resolved(copy["text"], messages)
    if as_list(copy.get("content")):
        copy["content"] = [restored(inner, messages) for inner in copy["content"]]
    return copy
