"""What agents print in CI, saved to a file. Each agent's records are read by `stream.py` in its own package."""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path

from ..model import Notice, Record, Session
from . import jsonl
from .log_transcript import LogTranscript
from .logs import TranscribedStore
from .probe import Probe
from .store import Listing, Reader, Store
from .values import Damage, as_int, as_list, as_record, as_text, as_time

_CLAUDE_TYPES = ("system", "assistant", "user", "result", "stream_event")
_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
_STANDARD_ERROR = "standard error"
_NOTICE_CHARACTERS = 100_000


def source_of(record: Record) -> str:
    kind = record.get("type")
    if kind in _CLAUDE_TYPES and as_text(record.get("session_id")) and record.keys() & {"subtype", "message", "event"}:
        return "claude-code"
    if kind == "thread.started" and as_text(record.get("thread_id")):
        return "codex"
    is_opencode = kind and as_text(record.get("sessionID")) and record.keys() & {"part", "parts", "error"}
    return "opencode" if is_opencode else ""


def subagent_of(record: Record) -> str:
    """The id that Claude Code's own log gives the subagent. Older releases name only the call that started it."""
    call = as_text(record.get("parent_tool_use_id")) if record.get("type") in _CLAUDE_TYPES else ""
    return f"agent-{as_text(record.get('agent_id')) or call}" if call else ""


def stream_time(record: Record) -> int:
    return as_time(record.get("timestamp") or record.get("written_at") or record.get("_audit_timestamp"))


def _lines_with_runs(path: Path) -> Iterator[tuple[str, Record | Damage]]:
    """Each line with the id of the run that printed it, since one file may hold several runs."""
    records = jsonl.peek_records(path)
    run = next(filter(None, map(_run_of, records)), "")
    for record in jsonl.read_records(path):
        run = _run_of(as_record(record)) or run
        yield run, record


def _run_of(record: Record) -> str:
    return as_text(record.get("session_id") or record.get("thread_id") or record.get("sessionID"))


def _thread_files(files: list[Path], thread: str) -> list[Path]:
    """In order, the files that hold a resumed Codex thread. A file that repeats a part of another is left out.

    Codex prints no time, but its token count runs on. A run that failed has no count, so its file's time places it.
    """
    counts: dict[Path, set[int]] = {}
    for file in sorted(files, key=lambda file: (-file.stat().st_size, file)):
        usages = (as_record(as_record(line).get("usage")) for run, line in _lines_with_runs(file) if run == thread)
        found = {count for usage in usages if (count := as_int(usage.get("input_tokens")))}
        if not any(found & counts[other] or file.read_bytes() in other.read_bytes() for other in counts):
            counts[file] = found
    by_time = sorted(counts, key=lambda file: (file.stat().st_mtime_ns, file))
    by_count = iter(sorted(filter(counts.get, by_time), key=lambda file: min(counts[file])))
    return [next(by_count) if counts[file] else file for file in by_time]


class StreamStore(TranscribedStore):
    def listings_in(self, log: Path) -> list[Listing]:
        heads: dict[tuple[str, str], Session] = {}
        spawners: dict[str, str] = {}  # by call id, the session that made the call
        for run, line in _lines_with_runs(self.path):
            record = as_record(line)
            agent = subagent_of(record)
            main = heads.setdefault((run, ""), Session(run, self.source, details={"format version": "stream"}))
            main.directory = main.directory or as_text(record.get("cwd"))
            if (run, agent) not in heads:
                parent = spawners.get(record["parent_tool_use_id"], run)
                head = heads[run, agent] = Session(agent, self.source, kind="subagent", parent=parent)
                head.directory, head.details = main.directory, dict(main.details)
            heads[run, agent].started = heads[run, agent].started or stream_time(record)
            for block in as_list(as_record(record.get("message")).get("content")) if agent else ():
                spawners[as_text(as_record(block).get("id"))] = agent
        for head in heads.values():
            if not head.started and (clock := _UUID_7.match(head.id)):  # Codex prints no time, but its ids hold one
                head.started = as_time(int(clock[1] + clock[2], 16))
        return [Listing(self, head, run, stands_in_for=self.source) for (run, _), head in heads.items()]

    def files_of(self, listing: Listing) -> list[Path]:
        """The other agents print times, so a run that they resumed into another file is a session of its own."""
        return [self.path, *listing.other_files] if self.source == "codex" else [self.path]

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterator[Record | Damage]:
        files = self.files_of(listing)
        files = _thread_files(files, listing.locator) if len(files) > 1 else files
        # A file that was left out is read alone, as another copy of the session.
        for run, record in chain.from_iterable(map(_lines_with_runs, files if self.path in files else [self.path])):
            if run != listing.locator:
                continue
            if not isinstance(record, Damage):
                yield record
            elif listing.head.kind == "subagent":
                continue
            elif record.undecoded or record.text.lstrip().startswith('{"'):
                yield record
            else:
                _add_other_output(transcript, record.text)

    def transcript(self, listing: Listing) -> LogTranscript:
        module = import_module(f".{self.source.replace('-', '_')}.stream", __package__)
        transcript: LogTranscript = module.TRANSCRIPT(listing.head, self.path)
        return transcript


def _add_other_output(transcript: LogTranscript, line: str) -> None:
    """Shows a line of other output, which `2>&1` mixes with the records. Consecutive lines share one notice."""
    transcript.log(_STANDARD_ERROR, 0)
    latest = transcript.messages[-1] if transcript.messages else None
    notice = latest.parts[0] if latest and latest.parts and not latest.raw else None
    if isinstance(notice, Notice) and notice.fact == _STANDARD_ERROR and len(notice.text) < _NOTICE_CHARACTERS:
        notice.text += f"\n{line}"
    else:
        transcript.notice("info", text=line, fact=_STANDARD_ERROR)


def _recognise(probe: Probe) -> list[Store] | None:
    source = next(filter(None, map(source_of, probe.records)), "")
    return [StreamStore(source, probe.path, "stream")] if source else None


READER = Reader(sources=(), places=list, recognise=_recognise)
