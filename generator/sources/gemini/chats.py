"""Finding and listing Gemini CLI's logs."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import StoreError
from ...model import Record, Session
from .. import jsonl
from ..blocks import text_of
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..probe import Probe
from ..received import both_ends
from ..store import Listing, Store, StorePlace, file_inside, files_under, home_folder, read_whole
from ..values import Damage, as_list, as_record, as_text, as_time, checked, decoded, parse_json, parse_record
from .content import CONTEXT, parts_of

_HOME_MARKS = ("projects.json", "settings.json", "oauth_creds.json", "installation_id")
_SINGLE_OBJECT = re.compile(rb'[^{\[]{0,100}\{(?:[^{}]|\{[^{}]*\})*?"messages"\s*:\s*\[')
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (.+)")


def places() -> list[StorePlace]:
    home = home_folder("GEMINI_CLI_HOME")
    return [StorePlace("gemini", home / ".gemini"), StorePlace("gemini", home / ".cache" / ".gemini")]


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if not probe.is_folder:
        is_whole = _SINGLE_OBJECT.match(probe.head) and b'"projectHash"' in both_ends(path)
        ours = is_whole or any(map(_is_header, probe.records))
        return [GeminiStore("gemini", path)] if ours else None
    is_marked = (path / "tmp").is_dir() and any((path / name).exists() for name in _HOME_MARKS)
    if path.name == ".gemini" or (is_marked and any(path.glob("tmp/*/chats"))):
        return [GeminiStore("gemini", path)] if (path / "tmp").is_dir() else []
    is_project = (path / "chats").is_dir() and any((path / name).is_file() for name in (".project_root", "logs.json"))
    return [GeminiStore("gemini", path)] if is_project else None


def _is_header(record: Record) -> bool:
    return isinstance(record.get("sessionId"), str) and "projectHash" in record


def title_after(title: str, record: Record) -> str:
    holder = record if _is_header(record) else as_record(record.get("$set"))
    return as_text(holder.get("summary")) or title


class GeminiStore(TranscribedStore):
    def folders(self) -> list[Path]:
        found = (self.path / "chats", *sorted(self.path.glob("tmp/*/chats")))
        return [each for each in found if each.is_dir() and each.resolve().is_relative_to(self.path.resolve())]

    def logs(self) -> Iterable[Path]:
        if self.path.is_file():  # its subagents are in a folder that is named after its id
            short_id = self.path.stem[-8:]
            beside = (each for each in sorted(self.path.parent.iterdir()) if each.name.startswith(f"{short_id}-"))
            return [self.path, *(log for each in beside if not each.is_symlink() for log in _logs_under(each))]
        logs = {log for folder in self.folders() for log in _logs_under(folder)}
        # Resuming a session copies its `.json` to a `.jsonl`. The old file remains, and is skipped here.
        return sorted(log for log in logs if log.suffix == ".jsonl" or log.with_suffix(".jsonl") not in logs)

    def describe(self, log: Path) -> Listing | None:
        header: Record = {}
        context = ""
        for record in map(as_record, _records(log, check_limits=False)):
            header = header or (record if _is_header(record) else {})
            for message in map(as_record, as_list(as_record(record.get("$set")).get("messages")) or [record]):
                if (text := text_of(parts_of(message.get("content")))).startswith(CONTEXT):
                    context = text
                elif message.get("type") in ("user", "gemini") and (header or "content" in message):
                    return Listing(self, self._head(log, header, message, context), log)
        if not header and log.name.startswith("session-") and log.stat().st_size:
            first = next(_records(log), None)
            raise StoreError(first.reason if isinstance(first, Damage) else "the log has no header and no message")
        return None  # opening or resuming a session leaves a file with no conversation

    def _head(self, log: Path, header: Record, first: Record, context: str) -> Session:
        started = as_time(header.get("startTime") or first.get("timestamp"))
        head = Session(header.get("sessionId") or log.stem, self.source, started)
        head.directory = _directory(log, header, context)
        if header.get("kind") == "subagent":
            folder = log.absolute().parent
            is_filed = folder.parent.name == "chats" or (self.path.is_file() and log != self.path)
            head.kind, head.parent = "subagent", folder.name if is_filed else None
        return head

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [listing.locator, *saved_outputs(listing.locator, listing.head).values()]

    def files(self) -> Iterable[Path]:
        folders = {project / "tool-outputs" for log in self.logs() if (project := _project_folder(log))}
        return [*self.logs(), *(path for folder in sorted(folders) for path in files_under(folder, bool))]

    def every_record(self, log: Path) -> Iterable[Record]:
        return map(as_record, _records(log))

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterable[Record | Damage]:
        return _records(listing.locator)

    def transcript(self, listing: Listing) -> LogTranscript:
        from .conversation import GeminiTranscript  # imported late, since listing does not need it

        return GeminiTranscript(listing.head, saved_outputs(listing.locator, listing.head))


def _logs_under(folder: Path) -> Iterator[Path]:
    return files_under(folder, lambda name: name.endswith((".jsonl", ".json")))


def _is_single_object(log: Path) -> bool:
    """Before 0.39, a session was one JSON object."""
    return bool(_SINGLE_OBJECT.match(Probe(log).head))


def _records(log: Path, check_limits: bool = True) -> Iterator[Record | Damage]:
    if not _is_single_object(log):
        yield from jsonl.read_records(log) if check_limits else jsonl.peek_records(log)
        return
    whole = parse_record(read_whole(log))
    if isinstance(whole, Damage):
        raise StoreError(whole.reason)
    messages = as_list(whole.pop("messages", None))
    yield whole
    yield from map(checked, messages)


def _project_folder(log: Path) -> Path | None:
    return next((folder.parent for folder in log.absolute().parents[:2] if folder.name == "chats"), None)


def saved_outputs(log: Path, head: Session) -> dict[str, Path]:
    """By name, the files in which Gemini CLI saved outputs that were too large for the log."""
    project = _project_folder(log)
    found = files_under(project / "tool-outputs" / f"session-{Path(head.id).name}", bool) if project else ()
    return {path.name: path for path in found if project and file_inside(project, path)}


def _directory(log: Path, header: Record, context: str) -> str:
    project = _project_folder(log)
    if project and file_inside(project, project / ".project_root"):
        return as_text(decoded(read_whole(project / ".project_root"))).strip()
    if workspace := _WORKSPACE.search(context):
        return workspace[1].strip()
    if (
        project
        and project.parent.name == "tmp"
        and file_inside(project.parents[1], project.parents[1] / "projects.json")
    ):
        for folder in as_record(
            as_record(parse_json(read_whole(project.parents[1] / "projects.json"))).get("projects")
        ):
            if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == header.get("projectHash"):
                return folder
    return ""
