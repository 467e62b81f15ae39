"""`assistant` records, of which one reply has one for each block, and the results of its calls."""

from ...model import Injection, Json, Message, Notice, NoticeKind, Part, Record, Text, ToolCall, Usage
from ..blocks import plain_part
from ..values import as_count, as_list, as_record, as_text, drop_held, take_usage
from .heads import SYNTHETIC
from .markup import trailing_reminder
from .state import ClaudeState
from .tools import finish_call, start_call

_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_BAD_ENDINGS: dict[str, NoticeKind] = {
    "max_tokens": "cutoff",
    "model_context_window_exceeded": "cutoff",
    "refusal": "error",
}
_USAGE_KEYS = ("input_tokens", "output_tokens", "", "cache_read_input_tokens", "cache_creation_input_tokens")
_BILLED_APART = ("advisor_message", "compaction")  # steps of a request that its own usage leaves out
_UNCHANGING = ("id", "type", "stop_reason", "stop_sequence", "stop_details", "usage")


def read_reply(state: ClaudeState, body: Record, blocks: list[Json]) -> None:
    model = as_text(body.get("model"))
    if model == SYNTHETIC or state.record.get("isApiErrorMessage"):
        _read_synthetic(state, blocks)
        return
    reply_id = as_text(body.get("id"))
    is_copy = reply_id in state.parent.replies
    message = state.replies.get(reply_id)
    if message is None:
        state.command_reached_model()
        state.rewinds.work()
        message = state.say("assistant", [])
        message.model = model
        if is_copy and not state.has_replied:
            state.inherit_so_far()
        state.has_replied |= not message.inherited
        if reply_id:
            state.replies[reply_id] = message
    message.ended = state.time
    for block in blocks:
        _add_block(state, message, block)
    if (counts := as_record(body.get("usage"))) and (message.inherited or not is_copy):
        _count_usage(message, counts)
        if "iterations" in counts:
            _count_other_steps(state, message, counts)
    reason = as_text(body.get("stop_reason"))
    if reason in _BAD_ENDINGS:
        ending = Notice(_BAD_ENDINGS[reason], reason)
        message.parts = [*(part for part in message.parts if part != ending), ending]
    drop_held(body, model=message.model)
    state.drop_unchanged(body, _UNCHANGING)


def _add_block(state: ClaudeState, message: Message, block: Json) -> None:
    kind = as_text(as_record(block).get("type"))
    if kind in _CALL_BLOCKS:
        known = state.calls.by_id.get(as_text(block.get("id")))
        if not (known and known.call_id and any(part is known for part in message.parts)):
            message.parts.append(state.calls.open(start_call(block, state.time)))
    elif kind.endswith("_tool_result"):  # the provider ran the tool itself
        _answer(state, block, {})
    elif part := plain_part(block):
        message.parts.append(part)


def _count_usage(message: Message, counts: Record) -> None:
    """Every line repeats the usage, and early ones may hold a placeholder."""
    if message.usage is None or as_count(counts.get("output_tokens")) >= message.usage.output:
        message.usage = _usage(counts)


def _usage(counts: Record) -> Usage:
    usage = take_usage(counts, _USAGE_KEYS)
    if details := counts.get("output_tokens_details"):
        usage.reasoning = as_count(as_record(details).get("thinking_tokens"))
    if details := counts.get("cache_creation"):
        usage.cache_write_1h = as_count(as_record(details).get("ephemeral_1h_input_tokens"))
    return usage


def _count_other_steps(state: ClaudeState, reply: Message, counts: Record) -> None:
    """Each gets a message of its own, since an advisor is another model with another price."""
    for number, step in enumerate(as_list(counts.get("iterations"))):
        if as_record(step).get("type") in _BILLED_APART:
            name = f"{reply.id}/{number}"
            if name not in state.replies:
                state.replies[name] = state.notice("info", step["type"], time=state.time, fact="usage")
            spend = state.replies[name]
            spend.model, spend.usage = as_text(step.get("model")) or reply.model, _usage(dict(step))
            spend.inherited = reply.inherited


def _read_synthetic(state: ClaudeState, blocks: list[Json]) -> None:
    record = state.record
    failed = bool(record.get("isApiErrorMessage"))
    label = as_text(record.get("apiErrorType")) or as_text(record.get("error"))
    parts: list[Part] = [
        Notice("error" if failed else "info", label, part.text) if isinstance(part, Text) else part
        for part in filter(None, map(plain_part, blocks))
    ]
    if failed:
        state.command_reached_model()
        parts = parts or [Notice("error", label)]
    state.say("assistant" if failed else "system", parts).unseen = failed


def _answer(state: ClaudeState, block: Record, record: Record) -> ToolCall | None:
    time, log = state.time, state.locator.log
    return state.calls.answer(
        as_text(block.get("tool_use_id")), lambda call: finish_call(call, block, record, time, log)
    )


def read_result(state: ClaudeState, block: Record) -> None:
    call = _answer(state, block, state.record)
    if call and (reminder := trailing_reminder(call.output)) and reminder not in state.reminders:
        state.reminders.add(reminder)  # some versions append the same one to every file that is read
        state.add(Message("", "system", state.time, [Injection(reminder, "system-reminder", call.name)]))
