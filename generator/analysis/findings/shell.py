"""The commands on a command line, with their wrappers taken off."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

from .tables import table

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# The parser takes quadratic time on some malformed lines, so a longer line loses its documents and then its end.
_LONGEST = 6000
_DEEPEST = 3  # shells within shells
_DOCUMENT_START = re.compile(r"""<<-? ?['"\\]?(\w+)""")
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
# Get-Item, $env:, C:\ or .\ Each choice begins with a fixed character, which makes the search several times faster.
_WINDOWS = re.compile(r"-(?<=[a-z]{2}-)[A-Z][a-z]|\$(?:env:|LASTEXITCODE)|:\\(?<=\b[A-Za-z]:\\)|\.\\(?<!\S\.\\)")
_POWERSHELL_SYNTAX = re.compile(r"`\r?\n|[{}]|\b(?:if|elseif|else|foreach|try|catch|finally)(?= *[({])|\$\w+ *= ")
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]++|\\.)*+)"|\\([ ;()])""", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
_WORDS = {
    *("command_name", "word", "number", "string", "raw_string", "ansi_c_string", "concatenation"),
    *("simple_expansion", "expansion", "command_substitution"),
}
_SKIPPED = {"function_definition", "comment", "heredoc_start", "heredoc_end"}
_SHELLS = {"bash", "sh", "zsh", "dash", "pwsh", "powershell", "cmd"}
_RUN_OPTION = re.compile(r"-[a-z]{0,3}c|-command|/{1,2}[ck]", re.IGNORECASE)
_PYTHON = re.compile(r"python[\d.]*|py")

# quiet: does nothing that can matter. look: prints data or answers a question, so its output is not about itself.
# check: builds, tests or lints. run: anything else.
Purpose = Literal["quiet", "look", "check", "run"]


class Command(Struct):
    program: str  # in lower case, without folder or .exe
    arguments: list[str]
    text: str  # as it was written
    wrappers: list[str] = field(default_factory=list)
    piped: bool = False  # reads the output of the command before it
    then: str = ";"  # the operator after it: && || | & or ;
    captured: bool = False  # inside $(…)
    writes: str = ""  # the file that its output is sent to
    document: str = ""  # its here-document
    purpose: Purpose = "run"  # set by programs.commands_on

    @property
    def operands(self) -> list[str]:
        return [argument for argument in self.arguments if not argument.startswith("-")]


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def parse(line: str, depth: int = 0) -> list[Command]:
    """The line's commands in the order in which they run. Bash's grammar also parses PowerShell and cmd one-liners."""
    if len(line) > _LONGEST:
        line = "\n".join(_without_documents(line))[:_LONGEST]
    # One byte for each character, so that a node's offsets are also offsets in `line`.
    source = line if line.isascii() and "\0" not in line else _NOT_ASCII.sub("x", line)
    if _is_for_windows(source):
        source = _POWERSHELL_SYNTAX.sub(_blank, source.replace("\\\n", "  ").replace("\\", "/"))
    commands = _commands(_parser().parse(source.encode()).root_node, line)
    return [inner for command in commands for inner in _unwrapped(command, depth)]


def _is_for_windows(line: str) -> bool:
    """Whether a backslash in the line separates folders. A here-document or an escaped quote shows that it is bash."""
    bash = "<<" in line or '\\"' in line.replace('\\" ', "").removesuffix('\\"')
    return not bash and bool(_WINDOWS.search(line, 0, 500))


def _blank(match: re.Match[str]) -> str:
    return ";" if match[0] in "{}" else " " * len(match[0])


def _without_documents(line: str) -> Iterator[str]:
    end = ""
    for row in line.split("\n"):
        if not end:
            end = start[1] if (start := _DOCUMENT_START.search(row)) else ""
            yield row
        elif row.strip() == end:
            end = ""
            yield row


def _commands(root: "Node", line: str) -> list[Command]:
    commands: list[Command] = []
    last: Command | None = None  # the latest that is not captured
    pending = [(root, False)]
    while pending:
        node, captured = pending.pop()
        kind = node.type
        if kind in ("command", "test_command"):
            text = line[node.start_byte : node.end_byte]
            words = ["test"] if kind == "test_command" else _words(node, line)
            if words:
                commands.append(Command(_name(words[0]), words[1:], text, captured=captured))
                if not captured:
                    commands[-1].piped = last is not None and last.then == "|"
                    last = commands[-1]
        elif kind in _OPERATORS:
            if last and not captured:
                last.then = _OPERATORS[kind]
        elif kind == "file_redirect":
            operator, _, target = line[node.start_byte : node.end_byte].rpartition(">")
            if last and operator in ("", ">", "1", "&", "*") and target[:1] not in "&<":
                last.writes = _unquoted(target.strip())
        elif kind == "heredoc_body":
            if reader := next((each for each in commands[:-5:-1] if not each.piped), None):
                reader.document = line[node.start_byte : node.end_byte]
        elif kind not in _SKIPPED:
            inside = captured or kind == "command_substitution"
            pending += [(child, inside) for child in reversed(node.children)]
    return commands


def _words(command: "Node", line: str) -> list[str]:
    return [_unquoted(line[child.start_byte : child.end_byte]) for child in command.children if child.type in _WORDS]


def _unquoted(word: str) -> str:
    if "'" in word or '"' in word or "\\" in word:
        return _QUOTED.sub(lambda match: match[1] or match[3] or (match[2] or "").replace('\\"', '"'), word)
    return word


def _name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name.partition("@")[0]
    return "python" if name.startswith("py") and _PYTHON.fullmatch(name) else name


def _unwrapped(command: Command, depth: int) -> list[Command]:
    """`sudo -u x timeout 9 python -m pytest` is pytest, and `bash -c "a; b"` is two commands."""
    while rest := _wrapped(command):
        command.wrappers.append(command.program)
        if command.program == "ssh":
            rest = ["sh", "-c", " ".join(rest)]
        command.program, command.arguments = _name(rest[0]), rest[1:]
    if command.program not in _SHELLS or depth == _DEEPEST:
        return [command]
    start = next((n for n, argument in enumerate(command.arguments, 1) if _RUN_OPTION.fullmatch(argument)), 0)
    inner = parse(" ".join(command.arguments[start:]) if start else command.document, depth + 1)
    for each in inner:
        each.wrappers[:0], each.captured = command.wrappers, each.captured or command.captured
    if inner:
        inner[0].piped, inner[-1].then = command.piped, command.then
        inner[-1].writes = inner[-1].writes or command.writes
    return inner or [command]


def _wrapped(command: Command) -> list[str]:
    """The words that a wrapper runs; none if the command is no wrapper."""
    arguments = command.arguments
    if command.program == "python" and "-m" in arguments[:3]:
        return arguments[arguments.index("-m") + 1 :]
    for more, valued, leading in _wrappers().get(command.program, ()):
        if arguments[: len(more)] == more:
            start = len(more)
            while start < len(arguments):
                word = arguments[start]
                if not (word.startswith("-") or _ASSIGNMENT.match(word)):
                    if not leading:
                        break
                    leading -= 1
                start += 2 if word in valued else 1
            return arguments[start:]
    return []


@cache
def _wrappers() -> dict[str, list[tuple[list[str], list[str], int]]]:
    """By program: the rest of the wrapper's name, its options that take a value, and its own arguments' number."""
    found: dict[str, list[tuple[list[str], list[str], int]]] = {}
    for rule in table("programs")["wrappers"]:
        for program, *more in map(str.split, rule["names"]):
            found.setdefault(program, []).append((more, rule.get("valued", "").split(), rule.get("leading", 0)))
    return found
