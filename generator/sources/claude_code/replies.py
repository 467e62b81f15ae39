"""`assistant` records, of which one reply has one for each block, and the results of its calls."""

from ...model import Injection, Json, Message, Notice, NoticeKind, Part, Record, Text, Usage
from ..blocks import plain_part
from ..values import as_count, as_record, as_text
from .heads import SYNTHETIC
from .markup import trailing_reminder
from .thread import Thread
from .tools import finish_call, start_call

_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_BAD_ENDINGS: dict[str, NoticeKind] = {
    "max_tokens": "cutoff",
    "model_context_window_exceeded": "cutoff",
    "refusal": "error",
}


def read_reply(thread: Thread, record: Record, body: Record, blocks: list[Json]) -> None:
    model = as_text(body.get("model"))
    if model == SYNTHETIC or record.get("isApiErrorMessage"):
        _read_synthetic(thread, record, blocks)
        return
    reply_id = as_text(body.get("id"))
    message = thread.replies.get(reply_id)
    if message is None:
        thread.command_reached_model()
        thread.rewinds.work()
        message = thread.add("assistant", [], record)
        message.model = model
        if reply_id:
            thread.replies[reply_id] = message
    else:
        message.raw.append(record)
    message.ended = thread.time
    _count_usage(message, body)
    for block in blocks:
        _add_block(thread, message, block)
    reason = as_text(body.get("stop_reason"))
    if reason in _BAD_ENDINGS:
        ending = Notice(_BAD_ENDINGS[reason], reason)
        message.parts = [*(part for part in message.parts if part != ending), ending]


def _add_block(thread: Thread, message: Message, block: Json) -> None:
    kind = as_text(as_record(block).get("type"))
    if kind in _CALL_BLOCKS:
        known = thread.calls.get(as_text(block.get("id")))
        if known is None or known[1] is not message:
            call = start_call(block, thread.time)
            message.parts.append(call)
            if call.call_id:
                thread.calls[call.call_id] = call, message
    elif kind.endswith("_tool_result") and (known := thread.calls.get(as_text(block.get("tool_use_id")))):
        finish_call(known[0], block, {}, thread.time, thread.log)  # the provider ran the tool itself
    elif part := plain_part(block):
        message.parts.append(part)


def _count_usage(message: Message, body: Record) -> None:
    """Every line repeats the usage, and early ones may hold a placeholder."""
    usage = as_record(body.get("usage"))
    if message.usage and usage == message.raw[0]["message"].get("usage"):
        del body["usage"]
    elif usage and (message.usage is None or as_count(usage.get("output_tokens")) >= message.usage.output):
        message.usage = Usage(
            as_count(usage.get("input_tokens")),
            as_count(usage.get("output_tokens")),
            as_count(as_record(usage.get("output_tokens_details")).get("thinking_tokens")),
            as_count(usage.get("cache_read_input_tokens")),
            as_count(usage.get("cache_creation_input_tokens")),
            as_count(as_record(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        )


def _read_synthetic(thread: Thread, record: Record, blocks: list[Json]) -> None:
    failed = bool(record.get("isApiErrorMessage"))
    label = as_text(record.get("apiErrorType")) or as_text(record.get("error"))
    parts: list[Part] = [
        Notice("error" if failed else "info", label, part.text) if isinstance(part, Text) else part
        for part in filter(None, map(plain_part, blocks))
    ]
    if failed:
        thread.command_reached_model()
        parts = parts or [Notice("error", label)]
    thread.add("assistant" if failed else "system", parts, record).unseen = failed


def read_result(thread: Thread, record: Record, block: Record) -> Message:
    """Returns the message that now holds the result."""
    call, message = thread.calls.get(as_text(block.get("tool_use_id")), (None, None))
    if call is None or message is None or call.outcome != "unfinished":
        label = "a second result for one call" if call else "a tool result whose call is not in the log"
        return thread.transcript.notice("damaged", label, data=block, time=thread.time)
    finish_call(call, block, record, thread.time, thread.log)
    if (reminder := trailing_reminder(call.output)) and reminder not in thread.reminders:
        thread.reminders.add(reminder)  # some versions append the same one to every file that is read
        thread.transcript.add(Message("", "system", thread.time, [Injection(reminder, "system-reminder", call.name)]))
    return message
