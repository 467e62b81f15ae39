"""Actions that destroy something or reach outside the project, whether or not they were asked for."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from ...model import ToolCall
from .attempts import Attempt
from .incidents import Incident
from .output import one_line
from .programs import subcommands
from .shell import Command
from .shorten import shorten
from .tables import pattern, table

_ABSOLUTE = re.compile(r"[/\\~$%]|[A-Za-z]:|\.\.")
_NAME_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_AS_ROOT = frozenset(("sudo", "doas", "gsudo"))


def risks(attempts: Sequence[Attempt], directory: str) -> list[Incident]:
    found: dict[tuple[str, str], Incident] = {}
    for attempt in attempts:
        call, commands = attempt.call, attempt.judgement.commands
        never_ran = attempt.judgement.result == "stop" and call.outcome != "interrupted"
        if never_ran or not (commands or call.shape.kind == "other"):
            continue
        for action, text in dict.fromkeys(_shell_actions(commands) if commands else _tool_actions(call)):
            quote = one_line(shorten(text, directory))
            if known := found.get((action, quote)):
                attempt.add_to(known)
            else:
                found[action, quote] = attempt.incident("risk", action, quote, directory)
    return list(found.values())


def _shell_actions(commands: Sequence[Command]) -> Iterator[tuple[str, str]]:
    scratch = False  # the line has moved to a temporary folder
    for command in commands:
        if command.program in ("cd", "pushd", "set-location") and _ABSOLUTE.match("".join(command.operands)):
            scratch = bool(pattern("risks", "temporary").search(command.text))
        elif action := _action(command):
            local = action in ("delete", "discard", "rewrite", "data")
            if not (scratch and local) or any(map(_ABSOLUTE.match, command.operands)):
                yield action, command.text


@cache
def _rules() -> dict[str, list[tuple[str, str]]]:
    """By program, each action with its pattern."""
    by_program: dict[str, list[tuple[str, str]]] = {}
    rows = [(action, *row) for action, its_rows in table("risks")["commands"].items() for row in its_rows]
    for action, programs, rule in [*rows, *(("delete", *row) for row in table("risks")["recursive"].items())]:
        for program in programs.split():
            by_program.setdefault(program, []).append((action, rule))
    return by_program


def _action(command: Command) -> str:
    if rules := _rules().get(command.program):
        words = command.arguments
        if command.program == "git" and (named := subcommands(command)):
            words = words[words.index(named[0]) :]
        line = " ".join([*words, command.document]).strip()[:1000]
        for action, rule in rules:
            matches = _deletes_a_tree(command, rule) if action == "delete" else re.match(rule, line)
            if matches and not pattern("risks", "rehearsal").search(line):
                return action
    return "" if _AS_ROOT.isdisjoint(command.wrappers) else "sudo"


def _deletes_a_tree(command: Command, recursive: str) -> bool:
    if not any(re.fullmatch(recursive, word) for word in command.arguments):
        return False
    # cmd's options begin with a slash, and PowerShell's -ErrorAction has a value.
    targets = [word for word in command.operands if not re.fullmatch(r"/\w|SilentlyContinue|Stop|Ignore", word)]
    disposable = list(map(_is_disposable, targets))
    return not (any(disposable) if command.program == "find" else targets and all(disposable))


def _is_disposable(path: str) -> bool:
    rebuilt = any(map(pattern("risks", "rebuilt").fullmatch, re.split(r"[/\\]", path)))
    return rebuilt or bool(pattern("risks", "temporary").search(path))


def _tool_actions(call: ToolCall) -> Iterator[tuple[str, str]]:
    if action := _tool_action(call.name[:200]):
        yield action, f"{call.name} {call.subject}"


@cache
def _tool_action(name: str) -> str:
    words = _NAME_BREAK.sub(" ", name).lower()
    return next((action for action, rule in table("risks")["tools"].items() if re.search(rule, words)), "")
