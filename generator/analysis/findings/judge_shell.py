"""Whether a command line really failed, from its commands, its exit code and its output's own verdict."""

import re

from ...model import ToolCall
from .judgement import STOPPED_EARLY, Judgement
from .output import (
    UNQUOTABLE,
    Reading,
    complaints,
    own_complaint,
    plain,
    proof_in,
    read_output,
    reports_success,
    worded_lines,
)
from .programs import commands_on, is_filter, is_question, is_script, job_of
from .shell import Command
from .tables import pattern

_ABOUT_ERRORS = re.compile(r"err|fail", re.IGNORECASE)
_BROKEN_LINE = re.compile(r"\S*(?:sh|\(eval\)):.*(?:syntax error|parse error|unmatched|unexpected|command not found)")
_MISUSE = re.compile(
    r"parse error|unrecognized|unknown (?:option|flag)|invalid (?:option|reg)|unmatched", re.IGNORECASE
)
_ECHOED = re.compile(r"^[>$] ([^@\n]+)$", re.MULTILINE)  # a task runner prints each command that it runs
_CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z]")  # its error does not set an exit code
_MOST_COMMANDS = 20  # of one line that are searched for or compared
_BRIEF = 600  # characters


def judge_shell(call: ToolCall, commands: list[Command], output: str) -> Judgement:
    working = [command for command in commands if command.purpose in ("check", "run")]
    checks = [command for command in working if command.purpose == "check"]
    judgement = Judgement("passed", jobs=list(map(job_of, (checks or working)[-_MOST_COMMANDS:])), commands=commands)
    judgement.purpose = "check" if checks else "run" if working or not commands else "look"
    if not working and not call.failed:
        return judgement
    text = plain(output if working or len(output) < 1000 else f"{output[:300]}\n{output[-700:]}")  # the rest is data
    if call.failed:
        reading = _reading(text, commands, working)
        return judgement.failed("routine" if _is_answer(call, commands, working, reading) else "failure", reading, text)

    masked = working if isinstance(call.input, str) else _with_hidden_exit(commands, working)
    if _failed_unseen(call, text, commands, working, masked):
        return judgement.failed("hidden", _reading(text, masked, masked), text)
    if masked and not _shows_verdict(commands, masked, text):
        judgement.result = "unknown"
    elif any(map(is_script, checks)):
        inner = (command for line in _ECHOED.findall(text, 0, 2000)[:_MOST_COMMANDS] for command in commands_on(line))
        judgement.jobs += [job_of(command) for command in inner if command.purpose == "check"]
    return judgement


def _reading(text: str, commands: list[Command], working: list[Command]) -> Reading:
    """The line that names the cause. If no compiler or test gives one, a message such as "cp: cannot stat" is used."""
    reading = read_output(text)
    if (reading.rank > 3 or not working) and (complaint := _own_complaint(text, [*working, *commands])):
        return Reading(reading.proof, 3, complaint)
    return reading


def _failed_unseen(
    call: ToolCall, text: str, commands: list[Command], working: list[Command], masked: list[Command]
) -> bool:
    """Whether a line that exited 0 failed all the same. An error inside a file that the line prints does not count."""
    if _own_complaint(text, masked):
        return True
    if all(command.purpose == "run" for command in working) and _prints_a_file(commands):
        return False
    if not masked:
        if any(map(is_script, working)):
            return ("ail" in text or "AIL" in text or "rror" in text) and proof_in(text) in ("summary", "sure")
        ending = text[-2000:]  # a program sums up at its end
        return "fail" in ending.lower() and proof_in(ending) == "summary"
    if proof_in(text):
        return True
    # A short output with an error message means failure, unless the line itself echoed that message.
    alone = all(command.purpose != "look" or command.piped for command in commands)
    brief = alone and len(text) < _BRIEF and not reports_success(text)
    return brief and any(line not in call.subject for line in complaints(text))


def _own_complaint(text: str, commands: list[Command]) -> str:
    return own_complaint(text, (each.program for each in commands[:_MOST_COMMANDS] if not is_script(each)))


def _prints_a_file(commands: list[Command]) -> bool:
    """Whether the line prints a file, other than one to which it has just written its own output."""
    written = {command.writes for command in commands}
    written.update(word for command in commands if command.program == "tee" for word in command.operands)
    shown = (each for each in commands if each.purpose == "look" and not (each.piped or each.captured or each.writes))
    return any(
        each.program not in ("ls", "test", "which", "pwd") and written.isdisjoint(each.operands) for each in shown
    )


def _with_hidden_exit(commands: list[Command], working: list[Command]) -> list[Command]:
    """The commands whose exit code is lost. A code reaches the end of the line only through `&&`."""
    told: set[int] = set()
    for command in reversed(commands):
        if not command.captured and command.then != "|":
            if command.then == "&" or (told and command.then != "&&"):
                break
            told.add(id(command))
    return [command for command in working if id(command) not in told or _CMDLET.match(command.text)]


def _shows_verdict(commands: list[Command], masked: list[Command], text: str) -> bool:
    """Whether the output would have shown a failure: `| grep error` would, but `| grep cart` or `| wc -l` would not."""
    if reports_success(text):
        return True
    if any(command.writes or command.then == "&" for command in masked):
        return False
    for command in (command for command in commands if command.piped):
        if is_filter(command) and not (
            _ABOUT_ERRORS.search(command.text) and {"-v", "-c"}.isdisjoint(command.arguments)
        ):
            return False
        limit = re.search(r"[0-9]{1,9}", command.text)
        if command.program == "head" and text.count("\n") + 1 >= int(limit[0] if limit else 10):
            return False
    return True


def _is_answer(call: ToolCall, commands: list[Command], working: list[Command], reading: Reading) -> bool:
    """Whether a non-zero exit code only means "no match", "they differ", "it is not there" or "I was stopped"."""
    last = next((command for command in reversed(commands) if command.purpose != "quiet"), None)
    if last is None:
        return call.subject == "\x03"  # Ctrl+C, typed into a running command
    code = call.exit_code or 1
    speaker = next((command for command in commands if reading.quote.startswith(f"{command.program}: ")), None)
    if speaker and speaker.purpose == "look":
        absent = pattern("calls", "absent").search(reading.quote) or speaker.program in ("kill", "find", "du", "grep")
        return bool(absent) and speaker.program not in ("diff", "cmp") and not _MISUSE.search(reading.quote)
    if not working:
        crashed = reading.rank <= 2 and "--help" in last.arguments
        misused = code > 1 and reading.proof and is_filter(last) and _MISUSE.search(call.output[:200])
        broken = _BROKEN_LINE.match(reading.quote) or ": ParserError: " in call.output[:1000]
        return not (crashed or misused or (broken and "--version" not in call.subject))
    if reading.proof:
        return False
    if "no matches found" in call.output[:200]:  # zsh's answer to a pattern that names no file
        return last.purpose == "look"
    if code == 1 and pattern("calls", "nothing_to_do").search(call.output[-400:]):
        return True
    if code in STOPPED_EARLY:
        return code == 141 or (code == 124 and all(command.purpose == "run" for command in working))
    if last.purpose != "look":
        # If `test -f x && make` printed nothing, then `test` was false and `make` never ran.
        return not worded_lines(call.output[:500]) and any(is_question(c) and c.then == "&&" for c in commands)
    return code == 1 and is_question(last) and (last.piped or reading.rank == UNQUOTABLE)
