"""Whether one tool call really failed."""

# ruff: noqa: E501
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ...model import Json, ToolCall
from .output import NAMES_NO_CAUSE, Reading, one_line, own_complaint, plain, read_output, reports_success, worded_lines
from .programs import FILTERS, Purpose, is_question, job_of, purpose_of
from .shell import Command, parse

# unknown: it may have worked, but its output was filtered away or it is still running.
CallResult = Literal["passed", "failure", "hidden", "routine", "stop", "unknown"]
Job = tuple[str, frozenset[str]]

_REFUSAL = re.compile(
    r"(?:Error: )?(?:\[Request interrupted|(?:The )?user (?:doesn't want to|(?:has )?(?:rejected|denied|declined|dismissed"
    r"|cancell?ed|refused))|用户(?:已)?(?:拒绝|取消))",
    re.IGNORECASE,
)
_SPEECH = re.compile(
    r"(?i)^(?:please|wait|no|nope|stop|don'?t|use|just|hold on|actually)[ ,]|\b(?:i|we|let'?s)\b |\?$|^(?:请|先|不要|别|等)|我"
)
_MACHINE = re.compile(
    r"(?i)^\S+: |error|fail|not found|no such|unable|cannot|could ?n.t|invalid|denied|required|provide|did you mean|错误|失败|重试"
)
# The agent's own program turned the call down, and said how to try again.
_FRICTION = re.compile(
    r"InputValidationError|Sibling tool call|Cancelled: parallel|Blocked: |.{0,40}is not running|No (?:task|shell) found"
    r"|(?:Error: )?No such tool|Validation failed for tool|.{0,60}invalid arguments|failed to parse function"
    r"|Skipped due to queued|write_stdin failed|Unknown skill|Agent type .* not found"
)
_NOT_THERE = re.compile(
    r"(?i)not (?:be )?found|no such file|not exist|(?:not|n't) find|ENOENT|EISDIR|(?:is|not) a directory|no match"
    r"|没有那个文件|不存在|找不到|未找到"
)
_FILE_FRICTION = re.compile(
    r"(?i)been read|read (?:it|the file|file)|modified since|been modified|\d+ (?:matches|occurrences)|multiple matches"
    r"|no changes|identical|exceeds|too large|beyond end|out of range|failed to find|unique|binary file|先读"
)
_BACKGROUND = re.compile(r"(?:running in background with ID:|running with (?:session|cell) ID|background job) ([\w-]+)")
_POLL_EXIT = re.compile(r"<exit_code>(-?\d{1,10})</exit_code>")
_ERROR_FLAG = re.compile(
    r'\s*\{.{0,2000}?"(?:is_?[eE]rror": ?true|(?:success|ok)": ?false|exit_code": ?[1-9])', re.DOTALL
)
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
_ABOUT_ERRORS = re.compile(r"(?i)err|fail")
_BROKEN_LINE = re.compile(r"\S*(?:sh|\(eval\)):.*(?:syntax error|parse error|unmatched|unexpected|command not found)")
_STOPPED_EARLY = (124, 130, 141, 143)  # by `timeout`, an interrupt, a closed pipe or a signal


@dataclass(slots=True)
class Judgement:
    result: CallResult
    quote: str = ""
    vague: bool = False  # the quote names no cause
    jobs: list[Job] = field(default_factory=list)  # what was tried, to be recognised when it is tried again
    purpose: Purpose = "run"
    commands: list[Command] = field(default_factory=list)
    launched_by: ToolCall | None = None  # for a poll, the call that started the work


class CallJudge:
    """Judges a session's calls in order, since one may poll the work that another left running."""

    def __init__(self) -> None:
        self._running: dict[str, tuple[ToolCall, Judgement]] = {}  # by a job's id, or the name of its log

    def judge(self, call: ToolCall) -> Judgement:
        commands = parse(_command_line(call)) if call.shape.kind == "shell" else []
        if call.outcome in ("refused", "interrupted") or (call.outcome == "failed" and _REFUSAL.match(call.output)):
            return Judgement("stop", commands=commands)
        if call.outcome == "failed" and call.exit_code is None and _is_typed(call.output):
            return Judgement("stop", call.output, commands=commands)
        if call.outcome in ("unfinished", "unrecorded"):
            return Judgement("unknown", commands=commands)
        if call.outcome == "failed" and _FRICTION.match(call.output):
            return Judgement("routine", one_line(call.output), purpose="quiet")
        if self._running and (polled := self._polled(call, commands)):
            return _poll(call, *polled)
        if call.shape.kind != "shell":
            return _tool(call)
        judgement = _shell(call, commands)
        if judgement.jobs and judgement.result in ("passed", "unknown"):
            self._note_running(call, judgement)
        return judgement

    def _note_running(self, call: ToolCall, judgement: Judgement) -> None:
        if started := _BACKGROUND.search(call.output, 0, 300):
            judgement.result = "unknown"
            self._running[started[1]] = call, judgement
        for command in judgement.commands:
            if command.writes and (started or command.then == "&") and purpose_of(command) == "check":
                self._running[_stem(command.writes)] = call, judgement

    def _polled(self, call: ToolCall, commands: list[Command]) -> tuple[ToolCall, Judgement] | None:
        if call.shape.kind == "read":
            names = [_stem(call.subject)]
        elif any(purpose_of(command) in ("check", "run") for command in commands):
            names = []
        else:
            names = [_stem(word) for command in commands for word in command.operands]
            if isinstance(call.input, dict):
                names += [str(value) for key, value in call.input.items() if key.lower().endswith("id")]
        return next((self._running[name] for name in names if name in self._running), None)


def _is_typed(output: str) -> bool:
    """Some agents record what the person typed on refusing a call as that call's error, with nothing to mark it."""
    if len(output) > 600 or "\n" in output.strip() or not _SPEECH.search(output):
        return False
    return not (_FRICTION.match(output) or _FILE_FRICTION.search(output) or _MACHINE.search(output))


def _stem(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".output")


def _command_line(call: ToolCall) -> str:
    """A script that runs several commands has them in its title."""
    return call.subject.replace(" · ", "\n") if isinstance(call.input, str) else call.subject


def _poll(call: ToolCall, launcher: ToolCall, launched: Judgement) -> Judgement:
    text = plain(call.output)
    reading, told = read_output(text), _POLL_EXIT.search(text)
    code = int(told[1]) if told else call.exit_code if not any(call.subject.split()[1:]) else None
    judgement = Judgement("unknown", jobs=launched.jobs, purpose=launched.purpose, launched_by=launcher)
    if call.subject == "\x03" and not reading.proof:
        code = None
    # Tests that are still running log errors on purpose, so a likely sign is not enough.
    sure = reading.proof == "sure" and launched.purpose == "check" and code != 0
    if (code and code not in _STOPPED_EARLY) or reading.proof == "summary" or sure:
        return _failed(judgement, "failure" if call.failed else "hidden", reading, text)
    if call.failed:
        judgement.result = "routine"
    elif code == 0 or reports_success(text):
        judgement.result = "passed"
    return judgement


def _tool(call: ToolCall) -> Judgement:
    kind = call.shape.kind
    changes = kind in ("edit", "write")
    name = "change" if changes else call.name
    target = call.subject or "".join(change.path for change in call.changes[:1])
    judgement = Judgement("passed", jobs=[(name, frozenset([target]))])
    judgement.purpose = "look" if kind in ("read", "search", "todo") else "run"
    if not call.failed and not (kind == "other" and _reports_error(call)):
        return judgement
    text = plain(_messages(call.output))
    start = text[:400]
    routine = kind == "todo" or (
        kind not in ("other", "subagent") and (_NOT_THERE.search(start) or _FILE_FRICTION.search(start))
    )
    first = "".join(worded_lines(text[:2000])[:1])
    reading = read_output(text)
    if routine or reading.rank > 4:  # a tool's message begins with the cause, and may go on to quote the file
        reading.quote, reading.rank = one_line(first), 4 if first else 99
    return _failed(judgement, "routine" if routine else "failure" if call.failed else "hidden", reading, text)


def _reports_error(call: ToolCall) -> bool:
    """For a tool that answers with JSON, or runs the code that it was given."""
    if _ERROR_FLAG.match(call.output):
        value = _json(call.output)
        return isinstance(value, dict) and bool(
            value.get("isError") or value.get("is_error") or value.get("exit_code")
        ) | (value.get("success") is False or value.get("ok") is False)
    return bool(call.shape.body) and "Traceback (most recent call last)" in call.output[:200]


def _json(text: str) -> Json:
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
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


def _shell(call: ToolCall, commands: list[Command]) -> Judgement:
    purposes = [purpose_of(command) for command in commands]
    working = [command for command, purpose in zip(commands, purposes, strict=True) if purpose in ("check", "run")]
    checks = [command for command, purpose in zip(commands, purposes, strict=True) if purpose == "check"]
    purpose: Purpose = "check" if checks else "run" if working or not commands else "look"
    judgement = Judgement("passed", jobs=list(map(job_of, checks or working)), purpose=purpose, commands=commands)
    if not working and not call.failed:
        return judgement
    text = plain("\n".join(map(_messages, call.output.split("\n"))) if isinstance(call.input, str) else call.output)
    if call.failed:
        reading = _reading(text, commands, working)
        return _failed(
            judgement, "routine" if _is_answer(call, commands, working, reading) else "failure", reading, text
        )

    masked = _with_hidden_exit(commands, working)
    # Where the line also prints a file, an error in the output may be that file's content.
    written = {command.writes for command in working} | {
        word for c in commands if c.program == "tee" for word in c.operands
    }
    shows_data = any(
        kind == "look" and not (command.piped or command.captured or command.writes) and written.isdisjoint(command.operands)
        for command, kind in zip(commands, purposes, strict=True)
    )  # fmt: skip
    if masked or checks or isinstance(call.input, str) or not shows_data:
        reading = _reading(text, masked, masked) if masked or "ail" in text or "AIL" in text else Reading()
        trusted = bool(checks) or not shows_data
        if trusted and (reading.proof == "summary" or (masked and reading.proof)):
            return _failed(judgement, "hidden", reading, text)
    if masked and not _shows_verdict(commands, masked, text):
        judgement.result = "unknown"
    return judgement


def _reading(text: str, commands: list[Command], working: list[Command]) -> Reading:
    """Where no compiler or test names the cause, a program of the line itself may."""
    reading = read_output(text)
    if reading.rank > 3 or not working:
        for speakers in (working, commands):
            if complaint := own_complaint(text, dict.fromkeys(command.program for command in speakers[:20])):
                return Reading(reading.proof or ("likely" if speakers is working else ""), 3, complaint)
    return reading


def _with_hidden_exit(commands: list[Command], working: list[Command]) -> list[Command]:
    """The line's exit code tells of a command only if nothing but `&&` leads from it to the end."""
    told = set()
    waiting = True  # for the last command of the pipeline that is being passed, from the right
    for command in reversed([command for command in commands if not command.captured]):
        if command.then == "|":
            continue
        if command.then == "&" or not (waiting or command.then == "&&"):
            break
        waiting = False
        told.add(id(command))
    return [command for command in working if id(command) not in told]


def _shows_verdict(commands: list[Command], masked: list[Command], text: str) -> bool:
    """Whether the output would have shown a failure. `| grep error` would, but `| grep cart` and `| wc -l` would not."""
    if reports_success(text):
        return True
    if any(command.writes or command.then == "&" for command in masked):
        return False
    for command in (command for command in commands if command.piped):
        asks_for_errors = (
            _ABOUT_ERRORS.search(command.text) and "-v" not in command.arguments and "-c" not in command.arguments
        )
        if command.program in FILTERS and not asks_for_errors:
            return False
        limit = "".join(filter(str.isdigit, command.text[:20])) or "10"
        if command.program == "head" and text.count("\n") + 1 >= int(limit):
            return False
    return True


def _is_answer(call: ToolCall, commands: list[Command], working: list[Command], reading: Reading) -> bool:
    """Whether a non-zero exit code only means "no match", "they differ", "it is not there" or "I was stopped"."""
    if not commands:
        return call.subject == "\x03"  # Ctrl+C, typed into a running command
    last = next((command for command in reversed(commands) if purpose_of(command) != "quiet"), commands[-1])
    code = call.exit_code or 1
    speaker = next((c for c in commands if reading.quote.startswith(f"{c.program}: ")), None)
    if speaker and purpose_of(speaker) == "look":
        return speaker.program not in ("diff", "cmp") and (
            is_question(speaker) or bool(_NOT_THERE.search(reading.quote))
        )
    if not working:
        broken = _BROKEN_LINE.match(reading.quote) or (reading.rank <= 2 and "--help" in last.arguments)
        return not broken and last.program not in ("exit", "false") and purpose_of(last) == "look"
    if reading.proof:
        return False
    if code in _STOPPED_EARLY:
        return code == 141 or (code == 124 and all(purpose_of(command) == "run" for command in working))
    if purpose_of(last) != "look":
        # `test -f x && make` that printed nothing stopped at the question.
        return not worded_lines(call.output[:500]) and any(is_question(c) and c.then == "&&" for c in commands)
    return reading.rank >= 99 or (last.piped and is_question(last) and code == 1)


def _failed(judgement: Judgement, result: CallResult, reading: Reading, text: str) -> Judgement:
    judgement.result, judgement.vague = result, reading.rank >= NAMES_NO_CAUSE
    judgement.quote = reading.quote or one_line("".join(worded_lines(text[-2000:])[-1:]))
    return judgement
