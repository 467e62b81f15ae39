"""What a command is for, by the tables in rules/programs.toml."""

import re

from .shell import Command, Purpose, parse
from .tables import words

Invocation = tuple[str, frozenset[str]]  # what was run, and on what

INLINE = "-c"  # stands for a script that is typed on the command line
_ABOUT_ITSELF = frozenset(("--version", "--help", "-version", "--collect-only"))
_WORD = re.compile(r"[a-z0-9]+")


def _listed(key: str, *names: str) -> bool:
    return not words("programs", key).isdisjoint(names)


def subcommands(command: Command) -> list[str]:
    """The arguments that are neither options nor, as far as is known, their values."""
    valued = () if _listed("checking", command.program) else words("programs", "valued_options")
    pairs = zip(["", *command.arguments], command.arguments, strict=False)
    found = [word for before, word in pairs if before not in valued and not word.startswith("-")]
    skipped = "run" if _listed("task_runners", command.program) else "compose"
    return found[1:] if found[:1] == [skipped] else found


def _names(command: Command) -> list[str]:
    """The keys under which the tables may list this command. For `gh pr view` they include the second word."""
    depth = 2 if command.program in ("gh", "glab") else 1
    return [command.program, *(f"{command.program}:{word}" for word in subcommands(command)[:depth])]


def commands_on(line: str) -> list[Command]:
    commands = parse(line)
    for command in commands:
        command.purpose = _purpose(command)
    return commands


def _purpose(command: Command) -> Purpose:
    program = command.program
    if _listed("quiet", program):
        return "quiet"
    if program == "sed" and any(argument.startswith(("-i", "--in-place")) for argument in command.arguments):
        return "run"
    if _listed("showing", program):
        return "look"
    names = _names(command)
    if _listed("showing", *names) or _listed("asking", *names):
        return "look"
    if _listed("log_words", *command.arguments[:4]) and not _listed("never_checking", program):
        return "look"
    if not _ABOUT_ITSELF.isdisjoint(command.arguments) and not program.endswith("sh"):
        return "look"
    first = "".join(names[1:2]).partition(":")[2]
    if "--check" in command.arguments or "--test" in command.arguments:
        return "check"
    if _listed("never_checking", program) or first in ("format", "fmt", "clean"):
        return "run"
    script = "" if " " in first else _base_name(first)
    checks = _listed("checking", program, first) or _listed("check_words", *_WORD.findall(f"{program} {script}"))
    return "check" if checks else "run"


def is_question(command: Command) -> bool:
    return _listed("asking", *_names(command))


def is_filter(command: Command) -> bool:
    return _listed("filtering", command.program)


def is_script(command: Command) -> bool:
    """Whether it runs other commands, whose exit codes it may ignore."""
    name = command.program
    return (
        name.endswith((".sh", ".ps1", "make"))
        or name in ("sh", "bash", "zsh", "pwsh", "powershell", "ninja")
        or _listed("task_runners", name)
    )


def job_of(command: Command) -> Invocation:
    """What the command ran and on which files. Two runs that differ only in options and filters give the same job."""
    name, rest = command.program, subcommands(command)
    checker = _listed("checking", name)
    if (command.document or not {"-c", "-e"}.isdisjoint(command.arguments[:2])) and not checker and name != "git":
        return name, frozenset([INLINE])
    if rest and rest[0].replace(":", "").replace("-", "").isalpha() and (not checker or name.endswith("make")):
        name = f"{name} {rest.pop(0)}"
    return name, frozenset(map(_base_name, rest)) - {""}


def _base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/.").rpartition("/")[2]
