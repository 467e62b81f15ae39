"""Whether a tool call really failed."""

import json
import re
from collections.abc import Iterator
from functools import cache

from ...model import Json, ToolCall
from .judge_shell import judge_shell
from .judgement import STOPPED_EARLY, Judgement
from .output import UNQUOTABLE, Reading, one_line, plain, proof_in, read_output, reports_success, worded_lines
from .programs import commands_on
from .shell import Command
from .tables import pattern

_POLL_EXIT = re.compile(r"<exit_code>(-?\d{1,10})</exit_code>")
_ERROR_FLAGS = ('rror":', 'success":', '"ok":', 'exit_code":')
_MESSAGE_KEYS = (
    "error",
    "stderr",
    "message",
    "errorMessage",
    "detail",
    "text",
    "content",
    "output",
    "stdout",
    "result",
)
_LARGEST_JSON = 100_000


class CallJudge:
    """Judges a session's calls in order, since one may poll the work that another left running."""

    def __init__(self) -> None:
        self._running: dict[str, tuple[ToolCall, Judgement]] = {}  # by the work's id, or the name of its log
        self._parse = cache(commands_on)  # an agent runs the same line many times

    def judge(self, call: ToolCall) -> Judgement:
        script = isinstance(call.input, str)  # a script lists its commands in its title, and its output is JSON
        shell = call.shape.kind == "shell"
        commands = self._parse(call.subject.replace(" · ", "\n") if script else call.subject) if shell else []
        if call.outcome in ("refused", "interrupted"):
            return Judgement("stop", commands=commands)
        if call.outcome in ("unfinished", "unrecorded"):
            return Judgement("unknown", commands=commands)
        if call.outcome == "failed" and (turned_down := _turned_down(call)):
            return turned_down
        if self._running and (polled := self._polled(call, commands)):
            return _judge_poll(call, *polled)
        if not shell:
            return _judge_tool(call)
        output = "\n".join(map(_messages, call.output.split("\n"))) if script else call.output
        judgement = judge_shell(call, commands, output)
        if judgement.jobs and judgement.result in ("passed", "unknown"):
            self._note_running(call, judgement)
        return judgement

    def _note_running(self, call: ToolCall, judgement: Judgement) -> None:
        if started := pattern("calls", "background", 0).search(call.output, 0, 300):
            judgement.result = "unknown"
            self._running[started[1]] = call, judgement
        for command in judgement.commands if judgement.result == "unknown" else ():
            if command.writes not in ("", "/dev/null") and command.purpose == "check":
                self._running[_stem(command.writes)] = call, judgement

    def _polled(self, call: ToolCall, commands: list[Command]) -> tuple[ToolCall, Judgement] | None:
        if call.shape.kind == "read":
            names = [_stem(call.subject)]
        elif any(command.purpose in ("check", "run") for command in commands):
            names = []
        else:
            names = [_stem(word) for command in commands for word in command.operands]
            if isinstance(call.input, dict):
                names += [str(value) for key, value in call.input.items() if key.lower().endswith("id")]
        return next((self._running[name] for name in names if name in self._running), None)


def _stem(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".output")


def _turned_down(call: ToolCall) -> Judgement | None:
    """The judgement on a call that is recorded as failed but was rejected before it ran. None for any other call."""
    output = call.output[:1000]
    if pattern("calls", "refusal").match(output):
        return Judgement("stop")
    if pattern("calls", "friction", 0).match(output):
        return Judgement("routine", one_line(output), purpose="quiet")
    bare = call.exit_code is None and len(output) < 600 and "\n" not in output.strip()
    if bare and _holds(output, "speech") and not _holds(output, "machine", "absent", "retry"):
        return Judgement("stop", output)
    return None


def _holds(text: str, *keys: str) -> bool:
    return any(pattern("calls", key).search(text) for key in keys)


def _judge_poll(call: ToolCall, launcher: ToolCall, launched: Judgement) -> Judgement:
    judgement = Judgement("unknown", jobs=launched.jobs, purpose=launched.purpose, launched_by=launcher)
    text = plain(call.output)
    told = _POLL_EXIT.search(text)
    # The exit code of `tail build.log` is not the build's, and neither is that after Ctrl+C.
    code = int(told[1]) if told else None if call.subject.strip() else call.exit_code
    proof = proof_in(text)
    # Tests that are still running may log errors on purpose, so only a sure sign of failure counts.
    sure = proof == "sure" and launched.purpose == "check"
    if (code and code not in STOPPED_EARLY) or proof == "summary" or sure:
        return judgement.failed("failure" if call.failed else "hidden", read_output(text), text)
    if call.failed:
        judgement.result = "routine"
    elif code == 0 or reports_success(text):
        judgement.result = "passed"
    return judgement


def _judge_tool(call: ToolCall) -> Judgement:
    kind = call.shape.kind
    target = call.subject or "".join(change.path for change in call.changes[:1])
    judgement = Judgement("passed", jobs=[("change" if kind in ("edit", "write") else call.name, frozenset([target]))])
    judgement.purpose = "look" if kind in ("read", "search", "todo") else "run"
    if not call.failed and not (kind == "other" and _reports_error(call)):
        return judgement
    text = plain(_messages(call.output))
    routine = kind == "todo" or (kind not in ("other", "subagent") and _holds(text[:400], "absent", "retry"))
    reading = read_output("" if routine else text)
    if reading.rank > 4:  # a tool's message begins with the cause, and may go on to quote the file
        first = one_line("".join(worded_lines(text[:600])[:1]))
        reading = Reading("", 4 if first else UNQUOTABLE, first)
    return judgement.failed("routine" if routine else "failure" if call.failed else "hidden", reading, text)


def _reports_error(call: ToolCall) -> bool:
    """Whether the result reports an error.

    Used for a tool that answers with JSON, or runs the code that it is given.
    """
    output = call.output
    if (
        output.startswith("{")
        and any(flag in output for flag in _ERROR_FLAGS)
        and isinstance(said := _json(output), dict)
    ):
        flagged = said.get("isError") or said.get("is_error") or said.get("exit_code")
        return bool(flagged) or said.get("success") is False or said.get("ok") is False
    return bool(call.shape.body) and "Traceback (most recent call last)" in output[:200]


def _json(text: str) -> Json:
    try:
        return json.loads(text) if text.startswith(("{", "[")) and len(text) < _LARGEST_JSON else None
    except (ValueError, RecursionError):
        return None


def _messages(output: str) -> str:
    """The words inside a result that is JSON."""
    return "\n".join(_strings(_json(output), 5)) or output


def _strings(value: Json, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield from list(_strings(_json(value), depth - 1) if depth > 0 else ()) or [value]
    elif depth > 0 and isinstance(value, dict | list):
        for inner in value if isinstance(value, list) else map(value.get, _MESSAGE_KEYS):
            yield from _strings(inner, depth - 1)
