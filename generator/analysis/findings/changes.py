"""The files that a session changed, with an editing tool or on a command line."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ...model import Message, ToolCall
from ..projects import file_in
from .attempts import Attempt
from .incidents import Located, Place
from .shell import Command
from .tables import pattern

# A variable, a pattern or a device names no one file.
_NO_FILE = re.compile(r"[$*?`{%\n]|^/dev/|^(?:nul|-|\.|)$", re.IGNORECASE)
_IN_PLACE = re.compile(r"-[nprE0]*i|--in-place")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_ELSEWHERE = frozenset(("ssh", "docker", "docker-compose", "kubectl"))
_MOVING = ("mv", "move", "move-item")
_COPYING = ("cp", "copy", "copy-item")
_WRITING_ALL = ("tee", "touch", "rm", "del")
_WRITING_FIRST = ("set-content", "add-content", "out-file", "tee-object", "remove-item")


def changed_files(
    parts: Sequence[Located], attempts: Sequence[Attempt], directory: str
) -> dict[str, list[tuple[Place, Message]]]:
    """Where each file was changed, by its path as the call gave it."""
    commands = {attempt.place: attempt.judgement.commands for attempt in attempts}
    changed: dict[str, list[tuple[Place, Message]]] = {}
    for place, message, part in parts:
        if isinstance(part, ToolCall):
            paths = _edited(part) or _written(_known_to_have_run(part, commands.get(place, [])), directory)
            for path in dict.fromkeys(filter(None, paths)):
                changed.setdefault(path, []).append((place, message))
    return changed


def _edited(call: ToolCall) -> list[str]:
    if call.outcome not in ("ok", "unrecorded"):
        return []
    named = [call.subject] if call.shape.kind in ("write", "edit") else []
    return [change.path for change in call.changes if change.path] or named


def _known_to_have_run(call: ToolCall, commands: list[Command]) -> list[Command]:
    """The commands that are known to have run. A failed `sed -i … && pytest && cp a b` is blamed on pytest."""
    if call.outcome != "failed":
        return commands if call.outcome in ("ok", "unrecorded") else []
    suspects = (n for n, each in enumerate(commands) if each.then == "&&" and each.purpose == "check")
    return commands[: next(suspects, -1)]


def _written(commands: Sequence[Command], directory: str) -> Iterator[str]:
    """Temporary files are left out, unless the project itself is in a temporary folder."""
    folder = ""
    for command in commands:
        if not _ELSEWHERE.isdisjoint(command.wrappers):
            continue
        if command.program in ("cd", "pushd", "popd", "set-location"):
            folder = file_in(folder, "".join(command.operands[-1:]) or "$OLDPWD")
        for target in (command.writes, *_targets(command)):
            if not _NO_FILE.search(target) and not _NO_FILE.search(path := file_in(folder, target)):
                in_project = file_in(directory, path).startswith(file_in(directory, ".") + "/")
                if in_project or not pattern("risks", "temporary").search(path):
                    yield path


def _targets(command: Command) -> list[str]:
    program, operands = command.program, command.operands
    if program == "git" and operands[:1] in (["mv"], ["rm"]) and "--cached" not in command.arguments:
        program, *operands = operands
    if program in ("sed", "perl") and any(map(_IN_PLACE.match, command.arguments)):
        scripts = sum(bool(re.fullmatch(r"-\w*e", argument)) for argument in command.arguments)
        return list(filter(None, operands))[max(scripts, 1) :]  # macOS has an empty word after -i
    if program in _WRITING_ALL and not any(re.fullmatch(r"-\w*[rR]\w*|--recursive", w) for w in command.arguments):
        return operands
    if program in _WRITING_FIRST and "-recurse" not in map(str.lower, command.arguments):
        pairs = zip(["-path", *map(str.lower, command.arguments)], command.arguments, strict=False)
        return [word for before, word in pairs if re.fullmatch(r"-\w*path", before) and word[:1] != "-"]
    if program in (*_MOVING, *_COPYING) and len(operands) > 1:
        *sources, goal = operands
        names = [posixpath.basename(source.replace("\\", "/")) for source in sources]
        is_folder = len(sources) > 1 or goal.endswith(("/", "\\", "."))
        return ([f"{goal}/{name}" for name in names] if is_folder else [goal]) + sources * (program in _MOVING)
    return _PATCHED.findall(command.document) if program == "apply_patch" else []
