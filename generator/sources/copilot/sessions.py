"""Finding and listing Copilot CLI's logs."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ...errors import StoreError
from ...model import Record, Session
from .. import jsonl
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..probe import Probe
from ..store import Listing, Store, StorePlace, file_inside, files_under, home_folder, is_log_name, read_whole
from ..values import as_record, as_text, as_time, decoded, parse_json

_LOG, _YAML, _SESSIONS = "events.jsonl", "workspace.yaml", "session-state"
_FORKED = re.compile(r'Forked from ".*" \(([\w-]+)\) as ".*" \(([\w-]+)\)\.', re.DOTALL)


def places() -> list[StorePlace]:
    return [StorePlace("copilot", home_folder("COPILOT_HOME", ".copilot"))]


def recognise(probe: Probe) -> list[Store] | None:
    path = probe.path
    if not probe.is_folder:
        return [CopilotStore("copilot", path)] if any(map(_is_start, probe.records)) else None
    for sessions in (path, path / _SESSIONS):
        if sessions.name == _SESSIONS and sessions.is_dir() and any(_logs_in(sessions)):
            return [CopilotStore("copilot", sessions)]
    if (path / _YAML).is_file() and file_inside(path, path / _LOG):  # other files are copies of the user's
        return [CopilotStore("copilot", path / _LOG)]
    return [] if path.name == ".copilot" or path == places()[0].path else None


def unlisted_logs(store: Path) -> Iterable[Path]:
    """Does not search the subfolders of a session's folder, which hold copies of the user's files."""
    found = files_under(store, lambda name: name != _LOG and is_log_name(name), depth=1)
    return (log for log in found if log.parent != store or log.suffix != ".jsonl")


def _is_start(record: Record) -> bool:
    return record.get("type") == "session.start" and "sessionId" in as_record(record.get("data"))


def _logs_in(folder: Path) -> Iterable[Path]:
    found = (entry if entry.suffix == ".jsonl" else entry / _LOG for entry in sorted(folder.iterdir()))
    return (log for log in found if file_inside(folder, log))


def fork_parent(record: Record, session_id: str) -> str:
    """The parent's id, if this is the event that ends what a fork copied."""
    data = as_record(record.get("data"))
    forked = _FORKED.fullmatch(as_text(data.get("message"))) if data.get("infoType") == "fork" else None
    return forked[1] if forked and forked[2] == session_id else ""


class CopilotStore(TranscribedStore):
    def logs(self) -> Iterable[Path]:
        return [self.path] if self.path.is_file() else _logs_in(self.path)

    def describe(self, log: Path) -> Listing | None:
        first = list(islice(jsonl.peek_records(log), 20))
        if not first:
            if log.stat().st_size:
                raise StoreError("the log has no readable event")
            return None
        if log.name != _LOG and not any(record.keys() >= {"data", "parentId"} for record in first):
            return None  # another agent's log
        start: Record = next((record["data"] for record in first if _is_start(record)), {})
        filed_as = log.absolute().parent.name if log.name == _LOG else log.stem
        started = as_time(start.get("startTime") or first[0].get("timestamp"))
        head = Session(as_text(start.get("sessionId")) or filed_as, self.source, started, _title(log))
        head.directory = as_text(as_record(start.get("context")).get("cwd"))
        for record in jsonl.peek_records(log, b"Forked from"):
            if parent := fork_parent(record, head.id):
                head.kind, head.parent, head.started = "fork", parent, as_time(record.get("timestamp")) or started
        return Listing(self, head, log)

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [listing.locator, *_yaml_file(listing.locator)]

    def files(self) -> Iterable[Path]:
        return (path for log in self.logs() for path in (log, *_yaml_file(log)))

    def transcript(self, listing: Listing) -> LogTranscript:
        from .conversation import CopilotTranscript  # imported late, since listing does not need it

        return CopilotTranscript(listing.head)


def _yaml_file(log: Path) -> list[Path]:
    return [log.with_name(_YAML)] if log.name == _LOG and file_inside(log.parent, log.with_name(_YAML)) else []


def _title(log: Path) -> str:
    text = "".join(as_text(decoded(read_whole(path))) for path in _yaml_file(log))
    return _yaml_text(text, "name") or _yaml_text(text, "summary")


def _yaml_text(document: str, key: str) -> str:
    """A top-level string of a flat YAML file: plain, quoted or a block."""
    found = re.search(rf"^{key}:(.*(?:\n(?:[ \t].*|\r?$))*)", document, re.MULTILINE)
    first, *rest = (line.strip() for line in (found[1] if found else "").split("\n"))
    if re.fullmatch(r"[|>][0-9+-]*", first):
        return "\n".join(rest).strip()
    value = " ".join(filter(None, (first, *rest)))
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        return as_text(parse_json(value)) or value[1:-1]
    return "" if value in ("null", "~") else value
