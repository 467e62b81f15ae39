"""What the first records of a log say about its session."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ...errors import StoreError
from ...model import Record, Session
from .. import jsonl
from ..values import Damage, as_list, as_record, as_text, as_time
from .layout import UUID, desktop_facts, desktop_file, facts_beside, is_agent_log, is_flat_agent

SOURCE = "claude-code"
_CHAIN_TYPES = ("user", "assistant", "system", "attachment")
_AGENT_NAME = re.compile(r"agent-[\w-]+", re.ASCII)
_FRESH_CAVEAT_MS = 5000
SYNTHETIC = "<synthetic>"  # the model of a reply that Claude Code made up itself


@dataclass(slots=True)
class ClaudeLocator:
    log: Path
    session_id: str = ""  # what the session's own records carry, where that is certain
    root_id: str = ""  # for a subagent, the session that it belongs to, however deep it is nested
    first_uuid: str = ""
    opening: int = 0  # a hash of the first record, for comparing the logs of one listing
    compacted: bool = False  # it opens with a compaction, so its start is in another log
    last_copied: str = ""  # uuid of the last record taken over from the parent
    stub: bool = False  # may be one of the warm-up agents that 2.0 launches on its own
    untitled_era: bool = False  # written before 2.1, when titles were summaries kept in any log of the project
    summaries: dict[str, str] = field(default_factory=dict)  # by the uuid of the record that they end on


def in_chain(record: Record) -> bool:
    return record.get("type") in _CHAIN_TYPES


def is_caveat(record: Record) -> bool:
    """The warning before a local command. 1.0 writes one record, with its first time, into every session of a run."""
    if record.get("isMeta") is not True:
        return False
    return as_text(as_record(record.get("message")).get("content")).startswith(("Caveat:", "<local-command-caveat>"))


def read_head(log: Path) -> tuple[Session | None, ClaudeLocator]:
    """No session for a log of bookkeeping alone, though its summaries may be others' titles."""
    locator = ClaudeLocator(log)
    records = jsonl.peek_records(log)
    started = caveat_time = 0
    for record in records:
        time = as_time(record.get("timestamp"))
        if is_caveat(record):
            caveat_time = 0 if started else caveat_time or time
            continue
        started = started or (caveat_time if abs(time - caveat_time) < _FRESH_CAVEAT_MS else time)
        if in_chain(record) and ("uuid" in record or "message" in record):  # Gemini CLI has the type "user" too
            rest = (later for later in records if in_chain(later) and not is_caveat(later))
            return _head(locator, record, rest, started), locator
        if record.get("type") == "summary":
            locator.summaries[as_text(record.get("leafUuid"))] = as_text(record.get("summary"))
    if isinstance(damage := next(jsonl.read_records(log), None), Damage) and UUID.fullmatch(log.stem):
        raise StoreError(f"no readable message. The first line: {damage.reason}")
    return None, locator


def _head(locator: ClaudeLocator, first: Record, rest: Iterator[Record], started: int) -> Session:
    log, written_id = locator.log, as_text(first.get("sessionId"))
    head = Session(log.stem, SOURCE, started, directory=as_text(first.get("cwd")))
    locator.first_uuid = as_text(first.get("uuid"))
    content = as_record(first.get("message")).get("content")
    locator.opening = hash((locator.first_uuid, as_text(first.get("timestamp")), str(content)))
    locator.compacted = first.get("subtype") == "compact_boundary"
    locator.untitled_era = as_text(first.get("version")).startswith(("0.", "1.", "2.0."))
    agent = as_text(first.get("agentId")) if first.get("isSidechain") else ""
    if agent or is_agent_log(log.name):
        head.id = f"agent-{agent}" if agent and not _AGENT_NAME.fullmatch(log.stem) else log.stem
        head.kind, head.parent = "subagent", written_id or None
        locator.root_id = written_id
        if not is_flat_agent(log) and (spawner := as_text(facts_beside(log).get("parentAgentId"))):
            head.parent = f"agent-{spawner}"
        locator.stub = is_flat_agent(log) and _looks_like_warm_up(first, rest)
        _find_replay(locator, first, rest)
    else:
        head.id = log.stem if _has_own_name(log, written_id) else _id_of_renamed(log, written_id) or log.stem
        _find_copy(head, locator, chain([first], rest))
    if desktop_file(log):
        facts, head.details["client"] = desktop_facts(log), "Claude Desktop"
        head.title = as_text(facts.get("title"))
        if head.directory.startswith("/sessions/"):  # inside its virtual machine
            head.directory = as_text(next(iter(as_list(facts.get("userSelectedFolders"))), "")) or head.directory
    return head


def _has_own_name(log: Path, written_id: str) -> bool:
    """False for a renamed log, even if its new name is a UUID, as some upload services give."""
    name = log.stem
    return bool(UUID.fullmatch(name)) and (name == written_id or any(jsonl.peek_records(log, name.encode())))


def _id_of_renamed(log: Path, session_id: str) -> str:
    """A log may open under an earlier session's id: after a resume before 2.0, or with a plan that is carried over."""
    owners: dict[str, str] = {}
    earlier = {""}  # hooks may go on writing under these
    for record in filter(in_chain, jsonl.peek_records(log)):
        owner = owners[as_text(record.get("uuid"))] = as_text(record.get("sessionId"))
        if owner not in earlier and owners.get(as_text(record.get("parentUuid"))) == session_id != owner:
            earlier.add(session_id)
            session_id = owner
    return session_id


def _looks_like_warm_up(first: Record, rest: Iterator[Record]) -> bool:
    content = as_record(first.get("message")).get("content")
    if first["type"] != "assistant":
        return bool(content == "Warmup")
    return all(as_record(block).get("type") == "text" for block in as_list(content)) and not next(rest, None)


def _find_replay(locator: ClaudeLocator, first: Record, rest: Iterator[Record]) -> None:
    """A subagent that starts from its parent's context has those records first, still on the main chain."""
    last = ""
    for record in chain([first], rest):
        if record.get("isSidechain") is not False:
            locator.last_copied = last
            return
        last = as_text(record.get("uuid"))


def _find_copy(head: Session, locator: ClaudeLocator, records: Iterator[Record]) -> None:
    """Read as far as the session's first own reply. In a fork of a fork, the last session named is the parent."""
    foreign: dict[str, str] = {}  # before 2.0, a resumed session's copied records kept their sessionId
    has_reply = False  # without one they are no copy, but the prompt that carries a plan into a new session
    for record in records:
        uuid, written_id = as_text(record.get("uuid")), as_text(record.get("sessionId"))
        origin = _origin(record)
        if origin and origin not in (head.id, written_id):
            head.kind, head.parent, locator.last_copied = "fork", origin, uuid
        elif written_id and written_id != head.id:
            foreign[uuid], has_reply = written_id, has_reply or record["type"] == "assistant"
        else:
            # The last copied record may be written once more, with the new id and time.
            if (parent := uuid if uuid in foreign else as_text(record.get("parentUuid"))) in foreign and has_reply:
                head.kind, head.parent, locator.last_copied = "fork", foreign[parent], parent
            locator.session_id = written_id
            replied = record["type"] == "assistant" and as_record(record.get("message")).get("model") != SYNTHETIC
            if origin or replied:
                return


def _origin(record: Record) -> str:
    forked = as_record(record.get("forkedFrom")).get("sessionId")
    return as_text(forked or record.get("requestSessionId") or record.get("session_id"))
