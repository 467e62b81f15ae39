"""What agents print in CI, saved to a file. Each agent's records are read by `stream.py` in its own package."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ..model import Notice, Record, Session
from . import jsonl
from .log_transcript import LogTranscript
from .logs import TranscribedStore
from .probe import Probe
from .store import Listing, Reader, Store
from .values import Damage, as_list, as_record, as_text, as_time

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
        return [self.path]

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterator[Record | Damage]:
        for run, record in _lines_with_runs(self.path):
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
