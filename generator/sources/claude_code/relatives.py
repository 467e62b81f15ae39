"""What only the other logs of a project can tell about a session."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ...errors import StoreError
from .. import jsonl
from ..store import Listing, file_inside, file_stamp
from ..values import as_record, as_text, parse_json
from .heads import ClaudeLocator, is_caveat
from .layout import UUID, is_flat_agent, session_folder

_UUID_FIELD = re.compile(rb'"uuid":\s*"([^"\\]+)"')
_TIME_FIELD = re.compile(rb'"timestamp":\s*"([^"\\]+)"')


class Line(NamedTuple):
    number: int
    time: bytes


def spawned_agents(log: Path) -> dict[str, str]:
    """The brief of each subagent that a call in this log has returned from."""
    briefs = {}
    with suppress(OSError, StoreError):  # reported where that log itself is listed
        for record in jsonl.peek_records(log, b'"agentId"') if file_inside(log.parent, log) else ():
            result = as_record(record.get("toolUseResult"))
            if agent := as_text(result.get("agentId")):
                briefs[f"agent-{agent}"] = as_text(result.get("prompt"))
    return briefs


def chain_lines(log: Path) -> dict[str, Line]:
    """Where each uuid is, found without parsing."""
    found: dict[str, Line] = {}
    with suppress(OSError, StoreError), log.open("rb") as file:
        for number, line in enumerate(jsonl.lines(file)):
            if isinstance(line, bytes) and (uuids := _UUID_FIELD.findall(line)) and not _is_caveat_line(line):
                time = _TIME_FIELD.search(line)
                found.setdefault(uuids[-1].decode("utf-8", "surrogateescape"), Line(number, time[1] if time else b""))
    return found


def _is_caveat_line(line: bytes) -> bool:
    return b'"isMeta"' in line and is_caveat(as_record(parse_json(line)))


class ParentFacts(NamedTuple):
    """What a subagent needs to know of the session that it belongs to."""

    replies: frozenset[str] = frozenset()  # message ids, of which the subagent's own log may repeat some
    has_cost: bool = False  # its total includes its subagents


def facts_of_parent(agent: ClaudeLocator) -> ParentFacts:
    folder = agent.log.parent if is_flat_agent(agent.log) else session_folder(agent.log).parent
    log = folder / f"{agent.root_id}.jsonl"
    found = UUID.fullmatch(agent.root_id) and file_inside(folder, log)
    return _read_parent(log, file_stamp([log])) if found else ParentFacts()


@lru_cache(maxsize=2)  # the subagents of one session are read one after another
def _read_parent(log: Path, stamp: object) -> ParentFacts:
    with suppress(OSError, StoreError):  # reported where that log itself is read
        replies = (record for record in jsonl.peek_records(log, b'"assistant"') if record.get("type") == "assistant")
        ids = frozenset(as_text(as_record(reply.get("message")).get("id")) for reply in replies) - {""}
        return ParentFacts(ids, any(state.get("totalCostUSD") for state in jsonl.peek_records(log, b'"cost-state"')))
    return ParentFacts()


def link_unmarked_forks(sessions: list[Listing]) -> None:
    """Some versions copy a history and leave no trace of it but the uuids. All sessions are of one project."""
    lines = cache(chain_lines)
    for fork, candidates in _sharing_history(sessions):
        own = lines(fork.locator.log)
        longest = 0
        for candidate in candidates:
            other = lines(candidate.locator.log)
            shared = [uuid for uuid in own if uuid in other]
            if not longest < len(shared) < len(own):
                continue
            if _seniority(candidate, other, shared) < _seniority(fork, own, shared):
                longest = len(shared)
                fork.head.kind, fork.head.parent, fork.locator.last_copied = "fork", candidate.head.id, shared[-1]


def _sharing_history(sessions: list[Listing]) -> Iterator[tuple[Listing, list[Listing]]]:
    by_first: dict[int, list[Listing]] = defaultdict(list)
    for listing in sessions:
        by_first[listing.locator.opening].append(listing)
    for listing in sessions:
        if listing.head.kind == "main" and listing.locator.first_uuid:
            others = by_first[listing.locator.opening]
            if listing.locator.compacted:
                others = [other for other in sessions if other.head.started <= listing.head.started]
            others = [other for other in others if listing.head.id not in (other.head.id, other.head.parent)]
            if others:
                yield listing, others


def _seniority(listing: Listing, lines: dict[str, Line], shared: list[str]) -> tuple[bool, int, bytes, str]:
    """Lower for the original: it has the start, bookkeeping between the shared records, or went on sooner."""
    numbers = [lines[uuid].number for uuid in shared]
    end = max(numbers)
    went_on = next((line.time for line in lines.values() if line.number > end), b"")
    return (
        listing.locator.first_uuid in shared and listing.locator.compacted,
        min(numbers) - end,
        went_on,
        listing.head.id,
    )
