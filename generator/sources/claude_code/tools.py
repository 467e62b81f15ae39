"""Tool calls and their results."""

import re
from pathlib import Path

from ...model import Approval, Json, Outcome, Record, ToolCall, ToolShape
from ..blocks import attachment
from ..tool_calls import SHELL, edit_changes, todo_list
from ..transcript import damage_parts
from ..values import as_display, as_record, as_text, take_display, take_text
from .layout import saved_output
from .markup import tagged

_SUBAGENT = ToolShape("subagent", "description", "prompt")
_SHAPES = {
    "Bash": SHELL,
    "PowerShell": SHELL,
    "Read": ToolShape("read", "file_path"),
    "NotebookRead": ToolShape("read", "notebook_path"),
    "Write": ToolShape("write", "file_path", "content"),
    "Edit": ToolShape("edit", "file_path", old="old_string", new="new_string"),
    "MultiEdit": ToolShape("edit", "file_path"),
    "NotebookEdit": ToolShape("write", "notebook_path", "new_source"),
    "Grep": ToolShape("search", "pattern"),
    "Glob": ToolShape("search", "pattern"),
    "LS": ToolShape("search", "path"),
    "WebSearch": ToolShape("search", "query"),
    "web_search": ToolShape("search", "query"),
    "ToolSearch": ToolShape("search", "query"),
    "TodoWrite": ToolShape("todo"),
    "Agent": _SUBAGENT,
    "Task": _SUBAGENT,
    "WebFetch": ToolShape("other", "url"),
    "Skill": ToolShape("other", "skill"),
    "SlashCommand": ToolShape("other", "command"),
    "TaskCreate": ToolShape("other", "subject"),
    "ExitPlanMode": ToolShape("other", body="plan"),
}
_OTHER = ToolShape()
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?[0-9]{1,10})\b")
_NOT_COMPLETED = re.compile(r"^Command (?:timed out after |failed: |killed: )", re.MULTILINE)
_SAVED_TO = re.compile(r"saved to: (.+)")
_REFUSALS = ("The user doesn't want to", "Permission to use ", "Permission for this ")


def start_call(block: Record, time: int) -> ToolCall:
    name = take_display(block, "name") or "?"
    call = ToolCall(name, take_text(block, "id"), block.pop("input", None), shape=_SHAPES.get(name, _OTHER))
    call.started = time
    if name == "MultiEdit":
        call.changes = edit_changes(call, "old_string", "new_string")
    elif name == "TodoWrite":
        call.todos = todo_list(as_record(call.input).get("todos"))
    return call


def shell_command(text: str, time: int) -> ToolCall:
    return ToolCall("Bash", input={"command": tagged(text, "bash-input")}, shape=SHELL, started=time, by_user=True)


def finish_shell_command(call: ToolCall, text: str, time: int) -> None:
    errors = tagged(text, "bash-stderr")
    call.output = "\n".join(filter(None, (tagged(text, "bash-stdout"), errors)))
    call.outcome, call.ended = "ok", time
    if code := _EXIT_CODE.match(errors):
        call.outcome, call.exit_code = "failed", int(code[1])
    elif _NOT_COMPLETED.search(errors):
        call.outcome = "failed"


def finish_call(call: ToolCall, block: Record, record: Record, time: int, log: Path) -> None:
    result = as_record(record.get("toolUseResult"))
    call.output, call.ended = _take_output(call, block), time
    call.outcome = _outcome(call.output, block, record, result)
    if call.outcome != "ok" and (code := _EXIT_CODE.match(call.output)):
        call.exit_code = int(code[1])
    if call.output.startswith("<tool_use_error>") and call.output.endswith("</tool_use_error>"):
        block["output"], call.output = call.output, tagged(call.output, "tool_use_error")
    elif call.output.startswith("<persisted-output>"):
        _restore_output(call, block, result, log)
    if agent := as_text(result.get("agentId")):
        call.child = f"agent-{agent}"
    if decision := as_record(record.get("permissionDecision")):
        _add_approval(call, decision)
    _drop_repeats(call, result)


def finish_in_background(call: ToolCall, notification: str) -> None:
    """The call's own result said only that the work had been launched."""
    call.meta = {tag: text for tag in ("status", "summary", "result") if (text := tagged(notification, tag))}
    if call.meta.get("status") == "failed":
        call.outcome = "failed"


def _take_output(call: ToolCall, block: Record) -> str:
    content: Json = block.get("content")
    if isinstance(as_record(content).get("text"), str):
        return take_text(content, "text")
    if not isinstance(content, list):
        return take_display(block, "content")
    texts = []
    for item in content:
        if file := attachment(item):
            call.files.append(file)
        elif isinstance(as_record(item).get("text"), str):
            texts.append(take_text(item, "text") if len(content) == 1 else item["text"])
        else:
            texts.append(as_display(item))
    return "\n".join(texts)


def _outcome(output: str, block: Record, record: Record, result: Record) -> Outcome:
    if result.get("interrupted") is True:
        return "interrupted"
    if not (block.get("is_error") or as_text(as_record(block.get("content")).get("type")).endswith("_error")):
        return "ok"
    if record.get("toolCallEnded") == "stopped_during_run" or output.startswith("[Request interrupted"):
        return "interrupted"
    return "refused" if record.get("toolDenialKind") or output.startswith(_REFUSALS) else "failed"


def _restore_output(call: ToolCall, block: Record, result: Record, log: Path) -> None:
    named = _SAVED_TO.search(call.output)
    whole = saved_output(log, as_text(result.get("persistedOutputPath")) or (named[1].strip() if named else ""))
    if not isinstance(whole, str):
        call.truncated = True
        call.steps += damage_parts(whole) if whole else []
    else:
        block["output"], call.output = call.output, whole
        call.meta = {"sent_to_model": block["output"]}


def _add_approval(call: ToolCall, decision: Record) -> None:
    """A call that a standing rule allowed involved nobody, so it stays in `raw`."""
    allowed, source = decision.get("decision") == "accept", as_text(decision.get("source"))
    if not allowed or source != "config":
        reason = as_text(decision.get("reasonType"))
        call.approvals.append(Approval("allowed" if allowed else "refused", by=source, reason=reason))


def _drop_repeats(call: ToolCall, result: Record) -> None:
    """`toolUseResult` holds the output, the arguments and an image's bytes a second time."""
    known = [call.output, *as_record(call.input).values()]
    for key in [key for key, value in result.items() if isinstance(value, str) and value and value in known]:
        del result[key]
    if call.files and as_record(result.get("file")).get("base64") == call.files[0].data:
        del result["file"]["base64"]
