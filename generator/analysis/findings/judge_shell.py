"""Whether a command line really failed, from its commands, its exit code and its output's own verdict."""

import re

from ...model import ToolCall
from .judgement import STOPPED_EARLY, Judgement
from .output import UNQUOTABLE, Reading, own_complaint, plain, proof_in, read_output, reports_success, worded_lines
from .programs import is_filter, is_question, is_script, job_of, purpose_of
from .shell import Command, parse
from .tables import pattern

_ABOUT_ERRORS = re.compile(r"err|fail", re.IGNORECASE)
_BROKEN_LINE = re.compile(r"\S*(?:sh|\(eval\)):.*(?:syntax error|parse error|unmatched|unexpected|command not found)")
_MISUSE = re.compile(
    r"parse error|unrecognized|unknown (?:option|flag)|invalid (?:option|reg)|unmatched", re.IGNORECASE
)
_ECHOED = re.compile(r"^[>$] ([^@\n]+)$", re.MULTILINE)  # a task runner prints each command that it runs
_CMDLET = re.compile(r"[A-Z][a-z]+-[A-Z]")  # its error does not set an exit code
_MOST_SPEAKERS = 20


def judge_shell(call: ToolCall, commands: list[Command], output: str) -> Judgement:
    purposes = list(map(purpose_of, commands))
    working = [command for command, purpose in zip(commands, purposes, strict=True) if purpose in ("check", "run")]
    checks = [command for command, purpose in zip(commands, purposes, strict=True) if purpose == "check"]
    judgement = Judgement("passed", jobs=list(map(job_of, checks or working)), commands=commands)
    judgement.purpose = "check" if checks else "run" if working or not commands else "look"
    if not working and not call.failed:
        return judgement
    text = plain(output if working or len(output) < 1000 else f"{output[:300]}\n{output[-700:]}")  # the rest is data
    if call.failed:
        reading = _reading(text, commands, working)
        return judgement.failed("routine" if _is_answer(call, commands, working, reading) else "failure", reading, text)

    masked = working if isinstance(call.input, str) else _with_hidden_exit(commands, working)
    looking = [command for command, purpose in zip(commands, purposes, strict=True) if purpose == "look"]
    complains = own_complaint(text, (each.program for each in masked[:_MOST_SPEAKERS] if not is_script(each)))
    if complains or _reports_failure(text, working, masked, bool(checks), _prints_a_file(commands, looking)):
        return judgement.failed("hidden", _reading(text, masked, masked), text)
    if masked and not _shows_verdict(commands, masked, text):
        judgement.result = "unknown"
    elif any(map(is_script, checks)):
        inner = (command for line in _ECHOED.findall(text, 0, 2000)[:_MOST_SPEAKERS] for command in parse(line))
        judgement.jobs += [job_of(command) for command in inner if purpose_of(command) == "check"]
    return judgement


def _reading(text: str, commands: list[Command], working: list[Command]) -> Reading:
    """Where no compiler or test names the cause, a program of the line itself may."""
    reading = read_output(text)
    if reading.rank > 3 or not working:
        speakers = (each.program for each in [*working, *commands][:_MOST_SPEAKERS] if not is_script(each))
        if complaint := own_complaint(text, speakers):
            return Reading(reading.proof, 3, complaint)
    return reading


def _reports_failure(text: str, working: list[Command], masked: list[Command], checks: bool, prints_file: bool) -> bool:
    """For a line that exited 0. Where it also prints a file, an error in the output may be that file's content."""
    if (prints_file and not checks) or not (masked or "ail" in text or "AIL" in text or "rror" in text):
        return False
    proof = proof_in(text)
    if proof == "likely":
        return bool(masked)
    return proof == "summary" or (proof == "sure" and (bool(masked) or any(map(is_script, working))))


def _prints_a_file(commands: list[Command], looking: list[Command]) -> bool:
    """A file that the line has just written holds the line's own output."""
    written = {command.writes for command in commands}
    written.update(word for command in commands if command.program == "tee" for word in command.operands)
    shown = (each for each in looking if not (each.piped or each.captured or each.writes))
    return any(
        each.program not in ("ls", "test", "which", "pwd") and written.isdisjoint(each.operands) for each in shown
    )


def _with_hidden_exit(commands: list[Command], working: list[Command]) -> list[Command]:
    """The line's exit code tells of a command only if nothing but `&&` leads from it to the end."""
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
    last = next((command for command in reversed(commands) if purpose_of(command) != "quiet"), None)
    if last is None:
        return call.subject == "\x03"  # Ctrl+C, typed into a running command
    code = call.exit_code or 1
    speaker = next((command for command in commands if reading.quote.startswith(f"{command.program}: ")), None)
    if speaker and purpose_of(speaker) == "look":
        absent = pattern("calls", "absent").search(reading.quote) or speaker.program in ("kill", "find", "du", "grep")
        return bool(absent) and speaker.program not in ("diff", "cmp") and not _MISUSE.search(reading.quote)
    if not working:
        crashed = reading.rank <= 2 and "--help" in last.arguments
        misused = code > 1 and reading.proof and is_filter(last) and _MISUSE.search(call.output[:200])
        unknown = _BROKEN_LINE.match(reading.quote) and "--version" not in call.subject
        return not (crashed or misused or unknown)
    if reading.proof:
        return False
    if "no matches found" in call.output[:200]:  # zsh's answer to a pattern that names no file
        return purpose_of(last) == "look"
    if code == 1 and pattern("calls", "nothing_to_do").search(call.output[-400:]):
        return True
    if code in STOPPED_EARLY:
        return code == 141 or (code == 124 and all(purpose_of(command) == "run" for command in working))
    if purpose_of(last) != "look":
        # `test -f x && make` that printed nothing stopped at the question.
        return not worded_lines(call.output[:500]) and any(is_question(c) and c.then == "&&" for c in commands)
    return code == 1 and is_question(last) and (last.piped or reading.rank == UNQUOTABLE)
