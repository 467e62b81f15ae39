"""The files that Claude Code keeps beside a log."""

import re
from pathlib import Path

from ...model import Record
from ..store import file_inside, files_under, read_whole
from ..values import Damage, as_record, as_text, decoded, parse_json

UUID = re.compile("[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_WORKFLOW_DEPTH = 4


def is_agent_log(name: str) -> bool:
    return name.startswith("agent-") and name.endswith(".jsonl")


def is_flat_agent(log: Path) -> bool:
    """Before 2.1, a subagent's log lay beside its parent's."""
    return is_agent_log(log.name) and "subagents" not in log.parts[-_WORKFLOW_DEPTH - 1 :]


def session_folder(log: Path) -> Path:
    """Holds a session's title, subagents and oversized outputs, its subagents' outputs too."""
    if is_agent_log(log.name):
        for folder in log.parents[:_WORKFLOW_DEPTH]:
            if folder.name == "subagents":
                return folder.parent
    return log.with_suffix("")


def agent_logs(log: Path) -> list[Path]:
    return _files(session_folder(log), "subagents", ".jsonl", "agent-")


def companions(log: Path) -> list[Path]:
    """Every other file that the session's text may come from."""
    folder = session_folder(log)
    desktop = list(filter(None, [desktop_file(log)]))
    if not folder.is_dir():
        return desktop
    facts = _facts_file(log)
    own = [] if is_agent_log(log.name) else _files(folder, "subagents", ".meta.json")
    return [*desktop, *own, *_files(folder, "tool-results"), *([facts] if _within(folder, facts) else [])]


def facts_beside(log: Path) -> Record:
    """A subagent's description, or a session's custom title."""
    return _read_record(session_folder(log), _facts_file(log))


def desktop_file(log: Path) -> Path | None:
    """Claude Desktop gives each session a home of its own, `local_<id>/.claude`, and describes it in a file beside."""
    above = log.absolute().parents
    if len(above) > 4 and above[2].name == ".claude" and above[3].name.startswith("local_"):
        return above[3].with_name(f"{above[3].name}.json")
    return None


def desktop_facts(log: Path) -> Record:
    path = desktop_file(log)
    facts = _read_record(path.parent, path) if path else {}
    return facts if facts.get("cliSessionId") == log.stem else {}


def agents_by_call(log: Path) -> dict[str, str]:
    """For calls whose result, which would name the subagent, was never written."""
    folder = session_folder(log)
    return {
        as_text(_read_record(folder, path).get("toolUseId")): path.name.removesuffix(".meta.json")
        for path in _files(folder, "subagents", ".meta.json")
    }


def saved_output(log: Path, written_path: str) -> str | Damage | None:
    """The path is the writer's, maybe on another system, so only its last name counts."""
    folder = session_folder(log)
    return _read(folder, folder / "tool-results" / re.split(r"[/\\:]", written_path)[-1])


def _facts_file(log: Path) -> Path:
    return log.with_suffix(".meta.json") if is_agent_log(log.name) else session_folder(log) / "custom-title.json"


def _files(folder: Path, name: str, suffix: str = "", prefix: str = "") -> list[Path]:
    if not (folder / name).is_dir() or folder.is_symlink() or (folder / name).is_symlink():
        return []
    return list(files_under(folder / name, lambda found: found.startswith(prefix) and found.endswith(suffix)))


def _within(folder: Path, path: Path) -> bool:
    return folder.is_dir() and not folder.is_symlink() and file_inside(folder, path)


def _read(folder: Path, path: Path) -> str | Damage | None:
    return decoded(read_whole(path)) if _within(folder, path) else None


def _read_record(folder: Path, path: Path) -> Record:
    return as_record(parse_json(as_text(_read(folder, path)) or "{}"))
