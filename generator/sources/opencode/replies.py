"""What 1.x and 2.x record alike about a model's reply: tokens, cost, and how it ended."""

from collections.abc import Sequence
from dataclasses import astuple

from ...model import Json, Message, Notice, NoticeKind, Record, Usage
from ..values import as_count, as_display, as_int, as_number, as_record, as_text, as_time

_ERROR_KINDS: dict[str, NoticeKind] = {
    "MessageAbortedError": "abort",
    "aborted": "abort",
    "MessageOutputLengthError": "cutoff",
}


def add_spending(message: Message, record: Record, early: bool = False, steps: Sequence[Record] = ()) -> None:
    """Sets cost and usage. OpenCode's record has the cost of all steps but only the last step's tokens."""
    # OpenCode records 0 for a model that its price list lacks.
    message.cost = as_number(record.get("cost")) or None
    usages = [astuple(_usage(step, early)) for step in steps] if len(steps) > 1 else []
    usage = max(_usage(record, early), Usage(*map(sum, zip(*usages, strict=True))), key=lambda usage: usage.total)
    message.usage = usage if usage.total else None


def _usage(record: Record, early: bool) -> Usage:
    """`early` releases count reasoning as part of the output. A recorded total, if any, shows which way it was done."""
    tokens = as_record(record.get("tokens"))
    cache = as_record(tokens.get("cache"))
    counts = (*map(tokens.get, ("input", "output", "reasoning")), cache.get("read"), cache.get("write"))
    usage = Usage(*map(as_count, counts))
    total = as_int(tokens.get("total"))
    included = total == usage.total or (early and total != usage.total + usage.reasoning)
    if not included or usage.reasoning > usage.output:
        usage.output += usage.reasoning
    return usage


def add_ending(message: Message, record: Record) -> None:
    message.ended = as_time(as_record(record.get("time")).get("completed"))
    if error := record.get("error"):
        message.parts.append(error_notice(error))
    elif record.get("finish") == "length":
        message.parts.append(Notice("cutoff", fact="the reply hit the token limit"))
    message.running = not (message.ended or error or record.get("finish"))


def error_notice(error: Json) -> Notice:
    """From `{name, data: {message, ...}}` in 1.x, or `{type, message, ...}` in 2.x."""
    if not isinstance(error, dict):
        return Notice("error", text=as_display(error))
    fields = dict(as_record(error.get("data")) or error)
    name = as_text(error.get("name")) or as_text(fields.pop("type", None))
    status = as_int(fields.get("statusCode") or fields.get("status"))
    text = as_display(fields.pop("message", None))
    return Notice(_ERROR_KINDS.get(name, "error"), f"{name} {status}" if status else name, text, fields or None)
