"""Telling what a person typed from everything else that is logged in the user's name."""

from ...model import Injection, Json, Notice, Part, Record, Text, ToolCall
from ..blocks import plain_part, text_of
from ..values import as_record, as_text
from .markup import FORK_RULES, command_line, injection, split_directive, split_injected, tagged
from .replies import read_result
from .state import ClaudeState
from .tools import finish_in_background, finish_shell_command, shell_command

_COMMAND = ("<command-name>", "<command-message>", "<command-args>")
_COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
_SHELL_OUTPUT = ("<bash-stdout>", "<bash-stderr>")
_MARKERS = (*_COMMAND, *_COMMAND_OUTPUT, *_SHELL_OUTPUT, "<bash-input>", "[Request interrupted by user")


def read_user(state: ClaudeState, blocks: list[Json]) -> None:
    results = [block for block in blocks if isinstance(block, dict) and block.get("type") == "tool_result"]
    for block in results:
        read_result(state, block)
    if results and len(results) == len(blocks):
        return
    parts = [part for block in blocks if as_record(block).get("type") != "tool_result" and (part := plain_part(block))]
    if state.record.get("isCompactSummary"):
        _read_summary(state, parts)
    elif state.session.kind == "subagent" and text_of(parts).startswith(FORK_RULES):
        _read_directive(state, parts)
    else:
        read_input(state, parts, _machine_origin(state, state.record) or ("tool-result" if results else ""))


def _read_directive(state: ClaudeState, parts: list[Part]) -> None:
    """A subagent that forks its parent starts with a copy of the parent's last reply, and then gets this brief."""
    state.inherit_so_far()
    _keep_whole(state.record, text := text_of(parts))
    state.add_input([*split_directive(text), *(part for part in parts if not isinstance(part, Text))], "brief")


def read_queued(state: ClaudeState, attachment: Record, blocks: list[Json]) -> None:
    """What arrived while a turn was running: a prompt, or a notification."""
    mode = as_text(attachment.get("commandMode"))
    origin = _machine_origin(state, attachment) or ("" if mode == "prompt" else mode)
    read_input(state, list(filter(None, map(plain_part, blocks))), origin, mid_turn=True)


def _machine_origin(state: ClaudeState, record: Record) -> str:
    """Empty if a person, or a subagent's parent, may have written it."""
    kind = as_text(as_record(record.get("origin")).get("kind"))
    if record.get("isMeta"):
        return "command" if state.command else "meta"
    if state.session.kind == "subagent" and not state.messages:
        return ""
    if kind not in ("", "human"):
        return kind
    if record.get("isSidechain") and state.session.kind != "subagent":
        return "subagent-brief"  # before 2.0, subagents wrote to the session's own log
    return "system" if record.get("promptSource") == "system" else ""


def read_input(state: ClaudeState, found: list[Part], origin: str, mid_turn: bool = False) -> None:
    record = state.record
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
        _follow_up(state, part)
    text = next((part for part in parts if isinstance(part, Text)), None)
    if text and not literal and text.text.startswith(_MARKERS):
        _read_marked(state, [part for part in parts if part is not text], text.text)
    elif origin or all(isinstance(part, (Injection, Notice)) for part in parts):
        state.add_aside("user", parts)
    else:
        human = as_record(record.get("origin")).get("kind") == "human"
        by_parent = state.session.kind == "subagent" and not human
        state.add_input(parts, "brief" if by_parent else "typed", mid_turn)


def _keep_whole(record: Record, text: str) -> None:
    """Text that is shown in another form stays in the sidecar as it was."""
    record.setdefault("tracefolio:text", []).append(text)


def _follow_up(state: ClaudeState, injected: Injection) -> None:
    if injected.origin == "command":
        state.command_reached_model()
    elif injected.origin == "task-notification":
        state.command = None  # the next reply answers this
        if call := state.calls.by_id.get(tagged(injected.text, "tool-use-id") or "\0"):
            finish_in_background(call, injected.text)


def _read_marked(state: ClaudeState, others: list[Part], text: str) -> None:
    _keep_whole(state.record, text)
    if text.startswith(_COMMAND):
        command: list[Part] = [*others, Text(command_line(text))]
        state.add_input(command, "command", mid_turn=state.record["type"] != "user")
        return
    if text.startswith("<bash-input>"):
        call = shell_command(text, state.time)
        if "<bash-stdout>" in text:
            finish_shell_command(call, text, state.time)
        state.add_input([*others, call], "command")
        return
    waiting = state.command.parts[-1] if state.command else None
    state.command = None
    if text.startswith(_SHELL_OUTPUT) and isinstance(waiting, ToolCall):
        finish_shell_command(waiting, text, state.time)
        state.add_aside("user", others)
    elif text.startswith("["):
        if isinstance(waiting, ToolCall) and waiting.outcome == "unfinished":
            waiting.outcome = "interrupted"
        state.add_aside("system", [Notice("abort", text=text), *others])
    else:
        printed = "\n".join(filter(None, (tagged(text, tag[1:-1]) for tag in (*_COMMAND_OUTPUT, *_SHELL_OUTPUT))))
        state.add_aside("system", [Notice("command", text=printed), *others] if printed else others)


def _read_summary(state: ClaudeState, parts: list[Part]) -> None:
    first = next((part for part in parts if isinstance(part, Text)), Text(""))
    rest: list[Part] = [
        injection(part.text, "compaction") if isinstance(part, Text) else part for part in parts if part is not first
    ]
    if state.compaction:
        state.compaction.text, state.compaction = first.text, None
    else:
        rest.insert(0, Notice("compaction", text=first.text))
    if rest:
        state.say("system", rest)
