"""Telling what a person typed from everything else that is logged in the user's name."""

from ...model import Injection, Json, Notice, Part, Record, Text, ToolCall
from ..blocks import plain_part, text_of
from ..values import as_record, as_text
from .markup import FORK_RULES, command_line, injection, split_directive, split_injected, tagged
from .replies import read_result
from .thread import Thread
from .tools import finish_in_background, finish_shell_command, shell_command

_COMMAND = ("<command-name>", "<command-message>", "<command-args>")
_COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
_SHELL_OUTPUT = ("<bash-stdout>", "<bash-stderr>")
_MARKERS = (*_COMMAND, *_COMMAND_OUTPUT, *_SHELL_OUTPUT, "<bash-input>", "[Request interrupted by user")


def read_user(thread: Thread, blocks: list[Json]) -> None:
    results = [block for block in blocks if isinstance(block, dict) and block.get("type") == "tool_result"]
    for block in results:
        read_result(thread, block)
    if results and len(results) == len(blocks):
        return
    parts = [part for block in blocks if as_record(block).get("type") != "tool_result" and (part := plain_part(block))]
    if thread.record.get("isCompactSummary"):
        _read_summary(thread, parts)
    elif thread.session.kind == "subagent" and text_of(parts).startswith(FORK_RULES):
        _read_directive(thread, parts)
    else:
        read_input(thread, parts, _machine_origin(thread, thread.record) or ("tool-result" if results else ""))


def _read_directive(thread: Thread, parts: list[Part]) -> None:
    """A subagent that forks its parent starts with a copy of the parent's last reply, and then gets this brief."""
    thread.inherit_so_far()
    _keep_whole(thread.record, text := text_of(parts))
    thread.add_input([*split_directive(text), *(part for part in parts if not isinstance(part, Text))], "brief")


def read_queued(thread: Thread, attachment: Record, blocks: list[Json]) -> None:
    """What arrived while a turn was running: a prompt, or a notification."""
    mode = as_text(attachment.get("commandMode"))
    origin = _machine_origin(thread, attachment) or ("" if mode == "prompt" else mode)
    read_input(thread, list(filter(None, map(plain_part, blocks))), origin, mid_turn=True)


def _machine_origin(thread: Thread, record: Record) -> str:
    """Empty if a person, or a subagent's parent, may have written it."""
    kind = as_text(as_record(record.get("origin")).get("kind"))
    if record.get("isMeta"):
        return "command" if thread.command else "meta"
    if thread.session.kind == "subagent" and not thread.messages:
        return ""
    if kind not in ("", "human"):
        return kind
    if record.get("isSidechain") and thread.session.kind != "subagent":
        return "subagent-brief"  # before 2.0, subagents wrote to the session's own log
    return "system" if record.get("promptSource") == "system" else ""


def read_input(thread: Thread, found: list[Part], origin: str, mid_turn: bool = False) -> None:
    record = thread.record
    literal = record.get("promptSource") == "typed"
    parts: list[Part] = []
    for part in found:
        if not isinstance(part, Text):
            parts.append(part)
        elif origin or (not literal and part.text.startswith("Stop hook feedback:")):
            parts.append(injection(part.text, origin))
        else:
            pieces = split_injected(part.text)
            if literal and not (pieces and isinstance(pieces[-1], Text)):
                pieces = [part]  # a person pasted it
            if len(pieces) != 1 or getattr(pieces[0], "text", None) != part.text:
                _keep_whole(record, part.text)
            parts += pieces
    injected = [part for part in parts if isinstance(part, Injection)]
    for part in injected:
        _follow_up(thread, part)
    text = next((part for part in parts if isinstance(part, Text)), None)
    if text and not literal and text.text.startswith(_MARKERS):
        _read_marked(thread, [part for part in parts if part is not text], text.text)
    elif origin or all(isinstance(part, (Injection, Notice)) for part in parts):
        thread.add_aside("user", parts)
    else:
        human = as_record(record.get("origin")).get("kind") == "human"
        by_parent = thread.session.kind == "subagent" and not human
        thread.add_input(parts, "brief" if by_parent else "typed", mid_turn)


def _keep_whole(record: Record, text: str) -> None:
    """Text that is shown in another form stays in the sidecar as it was."""
    record.setdefault("tracefolio:text", []).append(text)


def _follow_up(thread: Thread, injected: Injection) -> None:
    if injected.origin == "command":
        thread.command_reached_model()
    elif injected.origin == "task-notification":
        thread.command = None  # the next reply answers this
        if call := thread.calls.by_id.get(tagged(injected.text, "tool-use-id") or "\0"):
            finish_in_background(call, injected.text)


def _read_marked(thread: Thread, others: list[Part], text: str) -> None:
    _keep_whole(thread.record, text)
    if text.startswith(_COMMAND):
        command: list[Part] = [*others, Text(command_line(text))]
        thread.add_input(command, "command", mid_turn=thread.record["type"] != "user")
        return
    if text.startswith("<bash-input>"):
        call = shell_command(text, thread.time)
        if "<bash-stdout>" in text:
            finish_shell_command(call, text, thread.time)
        thread.add_input([*others, call], "command")
        return
    waiting = thread.command.parts[-1] if thread.command else None
    thread.command = None
    if text.startswith(_SHELL_OUTPUT) and isinstance(waiting, ToolCall):
        finish_shell_command(waiting, text, thread.time)
        thread.add_aside("user", others)
    elif text.startswith("["):
        if isinstance(waiting, ToolCall) and waiting.outcome == "unfinished":
            waiting.outcome = "interrupted"
        thread.add_aside("system", [Notice("abort", text=text), *others])
    else:
        printed = "\n".join(filter(None, (tagged(text, tag[1:-1]) for tag in (*_COMMAND_OUTPUT, *_SHELL_OUTPUT))))
        thread.add_aside("system", [Notice("command", text=printed), *others] if printed else others)


def _read_summary(thread: Thread, parts: list[Part]) -> None:
    first = next((part for part in parts if isinstance(part, Text)), Text(""))
    rest: list[Part] = [
        injection(part.text, "compaction") if isinstance(part, Text) else part for part in parts if part is not first
    ]
    if thread.compaction:
        thread.compaction.text, thread.compaction = first.text, None
    else:
        rest.insert(0, Notice("compaction", text=first.text))
    if rest:
        thread.say("system", rest)
