"""Tool calls and their results."""

import re

from ...model import Change, Record, ToolCall, ToolShape
from ..tool_calls import SHELL, patch_changes
from ..values import as_display, as_int, as_record, as_text, take_display, take_text

_SHAPES = {
    **dict.fromkeys(("bash", "powershell", "local_shell"), SHELL),
    "view": ToolShape("read", "path"),
    "create": ToolShape("write", "path", body="file_text"),
    **dict.fromkeys(("edit", "str_replace"), ToolShape("edit", "path", old="old_str", new="new_str")),
    "apply_patch": ToolShape("edit"),
    **dict.fromkeys(("grep", "rg", "glob"), ToolShape("search", "pattern")),
    "web_search": ToolShape("search", "query"),
    "task": ToolShape("subagent", "description", body="prompt"),
    "web_fetch": ToolShape("other", "url"),
    "skill": ToolShape("other", "skill"),
    "report_intent": ToolShape("other", "intent"),
    "task_complete": ToolShape("other", body="summary"),
}
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_EXIT = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?[0-9]{1,10})>")


def start_call(request: Record, name_key: str, time: int) -> ToolCall:
    name, arguments = take_text(request, name_key), request.pop("arguments", None)
    call = ToolCall(name, take_text(request, "toolCallId"), arguments, shape=_SHAPES.get(name, ToolShape()))
    call.started = time
    if name == "apply_patch":
        call.changes = patch_changes(as_text(arguments) or call.argument("input") or call.argument("patch"))
    return call


def finish_call(call: ToolCall, data: Record, time: int) -> None:
    result, error = as_record(data.get("result")), data.get("error")
    texts = take_display(result, "content"), as_display(as_record(error).get("message", error))
    call.output, call.ended = "\n".join(filter(None, texts)), time
    call.exit_code = as_int(as_record(data.get("shellExecution")).get("exitCode"))
    if call.exit_code is None and (call.shape is SHELL or call.name in _POLLS):
        exited = _EXIT.fullmatch(call.output.rstrip().rpartition("\n")[2])
        call.exit_code = int(exited[1]) if exited else None
    if data.get("success") is False:
        call.outcome = "refused" if as_record(error).get("code") in ("denied", "rejected") else "failed"
    else:
        call.outcome = "failed" if call.exit_code else "ok"
    call.truncated = call.output.startswith("Output too large")
    if call.shape.old and not call.failed and "\n@@ " in as_text(result.get("detailedContent")):
        call.changes = [Change(call.subject, take_text(result, "detailedContent"))]
