"""What pi's messages hold: prompts, replies, and calls with their results."""

import re

from ...model import Change, Injection, Json, Notice, NoticeKind, Part, Record, Text, ToolCall, ToolShape
from ..blocks import as_injections, content_parts, plain_part, take_parts
from ..pairing import CallPairs
from ..tool_calls import SHELL, edit_changes, set_result, user_command
from ..values import as_count, as_int, as_list, as_record, as_text, as_time, drop_held, take_display, take_text

_SHAPES = {
    **dict.fromkeys(("bash", "powershell", "exec"), SHELL),
    "read": ToolShape("read", "path"),
    "write": ToolShape("write", "path", body="content"),
    "edit": ToolShape("edit", "path", old="oldText", new="newText"),
    "grep": ToolShape("search", "pattern"),
    "find": ToolShape("search", "pattern"),
    "ls": ToolShape("search", "path"),
    "subagent": ToolShape("subagent", "agent", body="task"),
    "sessions_spawn": ToolShape("subagent", "label", body="task"),
    "web_search": ToolShape("search", "query"),
    "web_fetch": ToolShape("other", "url"),
}
_ENDINGS: dict[str, NoticeKind] = {"error": "error", "aborted": "abort", "length": "cutoff"}
_EXIT = re.compile(r"Command exited with code (-?\d{1,10})")
_ABORTED = ("Command aborted", "Operation aborted")
# Context that OpenClaw sends before a chat message, or alone. The regex group's name is the injection's origin.
_PREAMBLE = re.compile(
    r"(?:(?P<timestamp>\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^]\n]{0,20}\]) (?=\S)"
    r"|(?P<system>System(?: \(untrusted\))?: \[\d{4}-\d\d-\d\d \d\d:\d\d.*(?:\nSystem.*)*+)\n\n"
    r"|(?P<channel>[A-Z].{0,60} \(untrusted[^)\n]{0,40}\):\n```json\n(?s:.*?)\n```|\[System: [^]]*\])"
    r"|(?P<subagent>\[Subagent Context\] .*(?:\n\n\[Subagent Task\]:)?)"
    r"|(?P<bootstrap>\[Bootstrap pending\](?:\n.+)++)"
    r"|(?P<heartbeat>\[OpenClaw heartbeat poll\]))\s*"
)
_EXPANSION = re.compile(r'<(skill|file) name="([^"\n]*)"[^>\n]*>')


def prompt_parts(message: Record) -> list[Part]:
    parts = content_parts(message.get("content"))
    pieces = [piece for part in parts for piece in (_expanded(part.text) if isinstance(part, Text) else [part])]
    return take_parts(message, "content") if pieces == parts else pieces  # text that was split stays whole in `raw`


def _expanded(text: str) -> list[Part]:
    """pi puts a skill's body and attached files in front of what was typed, and OpenClaw its own context."""
    parts: list[Part] = []
    start, command = 0, ""
    while (preamble := _PREAMBLE.match(text, start)) and (origin := preamble.lastgroup):
        parts.append(Injection(preamble[origin], origin))
        start = preamble.end()
    while (opening := _EXPANSION.match(text, start)) and (end := text.find(f"</{opening[1]}>", start)) > 0:
        end += len(opening[1]) + 3
        parts.append(Injection(text[start:end], opening[1], opening[2]))
        command = f"/skill:{opening[2]}" if opening[1] == "skill" else command
        start = end
        while text.startswith("\n", start):
            start += 1
    typed = text[start:] or command
    return [*parts, Text(typed)] if typed else parts


def injected(holder: Record, origin: str, label: str = "", system: bool = False) -> list[Part]:
    return as_injections(take_parts(holder, "content"), origin, label, system)


def shell_command(message: Record) -> ToolCall:
    tool, key = ("python", "code") if message.get("role") == "pythonExecution" else ("bash", "command")
    command, output = take_display(message, key), take_display(message, "output")
    call = user_command(tool, command, output, as_int(message.get("exitCode")))
    if message.get("cancelled") is True:
        call.outcome = "interrupted"
    call.truncated = message.get("truncated") is True
    return call


def reply_parts(message: Record, time: int, calls: CallPairs) -> list[Part]:
    def part_of(block: Json) -> Part | None:
        return calls.open(_call(block, time)) if as_record(block).get("type") == "toolCall" else plain_part(block)

    parts = take_parts(message, "content", part_of)
    if ending := _ENDINGS.get(as_text(message.get("stopReason"))):
        parts.append(Notice(ending, text=take_display(message, "errorMessage")))
    return parts


def _call(block: Record, time: int) -> ToolCall:
    name, arguments = take_text(block, "name"), block.pop("arguments", None)
    call = ToolCall(name, take_text(block, "id"), arguments, shape=_SHAPES.get(name, ToolShape()), started=time)
    if name == "edit":
        call.changes = edit_changes(call, "oldText", "newText")
    return call


def answer(result: Record, time: int, calls: CallPairs) -> ToolCall | None:
    def finish(call: ToolCall) -> None:
        set_result(call, take_parts(result, "content"))
        call.ended = time
        if duration := as_count(result.get("durationMs")):
            call.started = as_time(time - duration) or call.started
        _set_outcome(call, result.get("isError") is True)
        _set_outcome_from_details(call, as_record(result.get("details")))
        if call.name == "read" and not call.failed and not call.files:
            call.first_line = as_count(as_record(call.input).get("offset")) or 1
        drop_held(result, toolName=call.name, isError=call.failed)
        _add_details(call, result)

    return calls.answer(as_text(result.get("toolCallId")), finish)


def _set_outcome(call: ToolCall, failed: bool) -> None:
    last_line = call.output.rstrip().rpartition("\n")[2]
    call.outcome = "ok" if not failed else "interrupted" if last_line in _ABORTED else "failed"
    if failed and (code := _EXIT.fullmatch(last_line)):
        call.exit_code = int(code[1])


def _set_outcome_from_details(call: ToolCall, details: Record) -> None:
    """OpenClaw leaves `isError` false when a tool fails. `process` reports on a command in the background."""
    if call.argument("action") in ("kill", "remove"):  # the status is that of the command which it stopped
        return
    if (call.shape == SHELL or call.name == "process") and (code := as_int(details.get("exitCode"))):
        call.exit_code = code
    failed = call.exit_code or details.get("status") in ("failed", "error") or as_text(details.get("error"))
    if failed and call.outcome == "ok":
        call.outcome = "failed"


def _add_details(call: ToolCall, result: Record) -> None:
    details = as_record(result.get("details"))
    call.truncated = as_record(details.get("truncation")).get("truncated") is True
    runs = [run for run in map(as_record, as_list(details.get("results"))) if isinstance(run.get("messages"), list)]
    if call.name == "edit" and (patch := as_text(details.get("patch"))):
        call.changes = [Change(call.subject, patch)]
    elif runs:
        call.steps += [part for run in runs for part in _run_parts(run)]
        call.meta = [{key: run.pop(key) for key in list(run) if key not in ("messages", "task")} for run in runs]
    elif call.shape.kind == "other":
        call.meta = result.pop("details", None)
    if nested := result.pop("nestedCalls", None):
        call.meta = {"details": call.meta, "nestedCalls": nested} if call.meta else {"nestedCalls": nested}


def _run_parts(run: Record) -> list[Part]:
    """A subagent's whole conversation, which is stored in the result of the call that started it."""
    calls, agent = CallPairs(), as_text(run.get("agent"))
    parts: list[Part] = []
    for message in map(as_record, run["messages"]):
        role, time = as_text(message.get("role")), as_time(message.get("timestamp"))
        if role == "assistant":
            parts += reply_parts(message, time, calls)
        elif role == "toolResult":
            answer(message, time, calls)
        else:
            shown = take_parts(message, "content")
            parts += [Notice("info", f"{role} → {agent}", p.text) if isinstance(p, Text) else p for p in shown]
    return parts + [part for _, stray in calls.unpaired_results() for part in stray]
