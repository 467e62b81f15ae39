"""One tool call: what kind it is, and how it went. Codex has no flag for failure."""

import re
import shlex

from ...model import Change, File, Json, Outcome, Record, Text, ToolCall, ToolShape
from ..blocks import content_parts
from ..tool_calls import SHELL, patch_changes, set_result, todo_list
from ..values import as_display, as_int, as_list, as_record, as_text, parse_json, unpacked

_SHAPES = {
    **dict.fromkeys(("shell", "shell_command", "local_shell", "container.exec"), SHELL),
    "exec_command": ToolShape("shell", "cmd"),
    "write_stdin": ToolShape("shell", "chars"),
    "apply_patch": ToolShape("edit", body="input"),
    "view_image": ToolShape("read", "path"),
    "read_file": ToolShape("read", "file_path"),
    "list_dir": ToolShape("search", "dir_path"),
    "grep_files": ToolShape("search", "pattern"),
    "web_search": ToolShape("search", "query"),
    "tool_search": ToolShape("search", "query"),
    "update_plan": ToolShape("todo"),
    "spawn_agent": ToolShape("subagent", "task_name", body="message"),
}
_EXTENSION_INPUTS = ("durationMs", "revisedPrompt")
_ITEM_OUTCOMES: dict[str, Outcome] = {"failed": "failed", "declined": "refused"}
# Matched against the lines above "Output:", so that a command's own output is never taken for its status.
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})\r?$", re.MULTILINE)
_HEADER_LINE = r"(?:(?:Chunk ID|Wall time|Exit code|Process|Script|Original token count|Total output lines)\b.*\n)"
_HEADER = re.compile(_HEADER_LINE + "{0,8}")
_OUTCOME_TEXTS: dict[Outcome, re.Pattern[str]] = {
    "interrupted": re.compile(r"(?:Wall time.*\n)?aborted(?: by user|$)|Script terminated"),
    "refused": re.compile(r"(?:(?:exec command|patch|user) rejected|rejected by user|user cancelled MCP)"),
    "failed": re.compile(
        r"Script (?:failed|error)|(?:apply_patch verification|exec_command|write_stdin|collab \w+) failed"
        r"|failed to parse function arguments|failed in sandbox|unsupported (?:custom tool )?call|execution error"
        r"|tool call error|unable to locate image|command timed out|patch detected without explicit call"
    ),
}
_TRUNCATED = re.compile(r"(?:tokens|chars) truncated…")
_PATCH_COMMAND = re.compile(
    r"(?:\A\s*|^|(?<=[;&] ))(?:cd [^\n;&]{1,500}&& )?apply_?patch +(?:<<-? *\S+\s*|['\"])(?=\*\*\* Begin Patch)",
    re.MULTILINE,
)
_PATCH_END, _PATCH_END_LENGTH = re.compile(r"\*\*\* End Patch\s*(?:\w+|['\"])?\s*\Z"), 200
# Older releases answer a patch that does not apply with bare text, and no exit code.
_PATCH_ERROR = re.compile(r"(?:error|invalid patch|invalid context|failed to)\b", re.IGNORECASE)
_SCRIPT_PATCH_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ((?:[^\\\n]|\\\\)++)")
_SCRIPT_TOOL = re.compile(r"""\btools\.(\w+)\((?:\s*\{\s*"?cmd"?\s*:\s*("(?:[^"\\\n]|\\.)*+"))?""")


def new_call(name: str, call_id: str, arguments: Json) -> ToolCall:
    call = ToolCall(name, call_id, arguments, shape=_SHAPES.get(name, ToolShape()))
    named = as_record(arguments)
    words = list(map(as_display, as_list(named.get("command"))))
    script = command_line(words) if words else call.subject if call.shape.kind == "shell" else ""
    if words[:1] in (["apply_patch"], ["applypatch"]):
        call.shape, call.changes = ToolShape("edit"), patch_changes(words[-1])
    elif (start := _PATCH_COMMAND.search(script)) and (changes := patch_changes(script[start.end() :])):
        call.changes, call.title = changes, script if words else ""
        if not start.start() and _PATCH_END.search(script[-_PATCH_END_LENGTH:]):  # the command is only a patch
            call.shape, call.title = ToolShape("edit"), ""
    elif name == "apply_patch":
        call.changes = patch_changes(as_text(arguments) or call.argument("input"))
    elif name == "update_plan":
        call.todos = todo_list(named.get("plan"), "step")
    elif is_script(call):
        used = _SCRIPT_TOOL.findall(arguments)
        actions = [as_text(parse_json(command)) if command else tool for tool, command in used]
        call.title = " · ".join(actions + _SCRIPT_PATCH_FILE.findall(arguments))
        call.shape = ToolShape("shell" if any(tool == "exec_command" for tool, _ in used) else "other")
    elif words:
        call.title = script
    return call


def is_script(call: ToolCall) -> bool:
    return call.name == "exec" and isinstance(call.input, str)


def command_line(command: Json) -> str:
    if not isinstance(command, list):
        return as_display(command)
    words = list(map(as_display, command))
    return words[-1] if len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command", "/c") else shlex.join(words)


def take_output(call: ToolCall, output: Json) -> None:
    wrapper = as_record(unpacked(output) if as_text(output).startswith('{"output"') else output)
    code = as_int(as_record(wrapper.get("metadata")).get("exit_code"))
    if code is not None or "content" in wrapper:
        output = wrapper.get("output", wrapper.get("content"))
    parts = content_parts(as_display(output) if isinstance(output, dict) else output)
    first = next((part for part in parts if isinstance(part, Text)), Text(""))
    start = first.text
    if start.startswith("Script completed\n") and start.endswith("Output:\n") and len(parts) > 1:
        parts.remove(first)  # it says "completed" even if a command failed
    set_result(call, parts)
    call.truncated = bool(_TRUNCATED.search(call.output))
    if code is None and call.shape.kind in ("shell", "edit"):
        header = _HEADER.match(start)
        code = int(exited[1]) if header and (exited := _EXIT.search(header[0])) else None
    call.exit_code = call.exit_code if code is None else code
    stated = next((outcome for outcome, pattern in _OUTCOME_TEXTS.items() if pattern.match(start)), None)
    is_edit = call.changes or call.shape.kind == "edit"
    is_patch_error = is_edit and call.exit_code is None and _PATCH_ERROR.match(start)
    call.outcome = stated or ("failed" if call.exit_code or is_patch_error or wrapper.get("success") is False else "ok")
    if call.name == "spawn_agent":
        call.child = call.child or as_text(as_record(unpacked(start)).get("agent_id"))


def item_outcome(item: Record) -> Outcome:
    result = as_record(item.get("result"))
    errors = item.get("error"), result.get("Err"), result.get("isError"), as_record(result.get("Ok")).get("isError")
    failed = as_int(item.get("exit_code")) or item.get("success") is False or any(errors)
    return _ITEM_OUTCOMES.get(as_text(item.get("status")), "failed" if failed else "ok")


def item_call(kind: str, item: Record) -> ToolCall:
    """A call made from an `item_completed` event, which logs what Codex's interface showed."""
    if kind == "CommandExecution":
        call = new_call("exec_command", "", {"cmd": command_line(item.get("command"))})
        call.output = as_display(item.get("aggregated_output"))
    elif kind == "FileChange":
        call = new_call("apply_patch", "", None)
        call.changes = [_change(path, as_record(change)) for path, change in as_record(item.get("changes")).items()]
        call.output = as_text(item.get("stdout")) + as_text(item.get("stderr"))
    elif kind == "ImageView":
        call = new_call("view_image", "", {"path": as_text(item.get("path"))})
    elif kind == "WebSearch" or item.get("kind") == "web.search":
        call = new_call("web_search", "", {"query": as_text(item.get("query"))})
        call.output = as_display(item.get("results"))
    elif kind == "Extension":
        arguments = {key: item[key] for key in _EXTENSION_INPUTS if key in item}
        call = ToolCall(as_text(item.get("kind")) or kind, input=arguments)
        call.files = [File("image/png", data=image)] if (image := as_text(item.get("result"))) else []
    else:
        name = ".".join(filter(None, (as_text(item.get(key)) for key in ("server", "tool"))))
        call = ToolCall(name or kind, "", item.pop("arguments", None))
        call.output = as_display(item.get("error") or item.get("result"))
    call.call_id, call.outcome = as_text(item.get("id")), item_outcome(item)
    call.exit_code = as_int(item.get("exit_code"))
    return call


def _change(path: str, change: Record) -> Change:
    content = as_text(change.get("content"))
    old, new = (content, "") if change.get("type") == "delete" else ("", content)
    return Change(path, as_text(change.get("unified_diff")), old, new)
