"""Reading a thread's files in order: which message each file continues from, and which records are the parent's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...errors import StoreError
from ...model import Record, Session
from .. import jsonl, limits
from ..store import file_stamp
from ..values import Damage, as_display, as_int, as_text, as_time
from .conversation import CodexTranscript
from .rollouts import Rollout, header_of, payload_of

_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_COPYING_MS = 1000


@dataclass(slots=True)
class RolloutSet:
    rollouts: list[Rollout]  # the thread's own, and those of its ancestors that it points at
    parent_logs: list[Path]  # used to find where the history copied from the parent ends
    name_stamp: str


def renamed_to(event: Record, head: Session) -> str | None:
    is_own = event.get("type") == "thread_name_updated" and event.get("thread_id", head.id) == head.id
    return as_text(event.get("thread_name")) if is_own else None


def thread_records(thread: RolloutSet, transcript: CodexTranscript) -> Iterator[Record | Damage]:
    """The records of all the files. Before each file, the transcript's tip moves to the message that it continues."""
    limits.check_session(file_stamp(rollout.path for rollout in thread.rollouts)[1])
    history = _History(thread, transcript)
    for rollout in thread.rollouts:
        yield from history.read(rollout)


class _History:
    def __init__(self, thread: RolloutSet, transcript: CodexTranscript) -> None:
        self.head, self.thread, self.tree = replace(transcript.session), thread, transcript
        self.cuts: dict[str, set[int]] = defaultdict(set)  # by rollout, the ordinals at which others continue it
        for rollout in thread.rollouts:
            self.cuts[rollout.base].add(rollout.base_end)
        self.tips: dict[tuple[str, int], int | None] = {}  # by rollout and ordinal, the last message before it

    def read(self, rollout: Rollout) -> Iterator[Record | Damage]:
        base = rollout.base, rollout.base_end
        self.tree.resume_at(self.tips.get(base))
        self.tree.inherited = rollout.head.id != self.head.id
        if rollout.base and base not in self.tips:
            yield Damage("the file with the history before this point is missing", label=rollout.base)
        yield from self._records(rollout)
        self.tree.end_file()
        for cut in self.cuts[rollout.id]:
            self.tips.setdefault((rollout.id, cut), self.tree.tip)

    def _records(self, rollout: Rollout) -> Iterator[Record | Damage]:
        is_ancestors, cuts = rollout.head.id != self.head.id, sorted(self.cuts[rollout.id], reverse=True)
        copy = _InheritedPrefix(rollout, self.thread.parent_logs)
        for record in jsonl.read_records(rollout.path):
            if isinstance(record, dict):
                while cuts and (as_int(record.get("ordinal")) or 0) >= cuts[-1]:
                    self.tips[rollout.id, cuts.pop()] = self.tree.tip
                if is_ancestors and not cuts:
                    return
                self.tree.inherited = is_ancestors or copy.holds(record)
                if not self.head.title and (name := renamed_to(payload_of(record), self.head)) is not None:
                    self.tree.session.title = name
            yield record


class _InheritedPrefix:
    """Tells, record by record, whether a file is still in the history that it copied from its parent."""

    def __init__(self, rollout: Rollout, parent_logs: list[Path]) -> None:
        self.head, self.parent_logs = rollout.head, parent_logs
        self.ended = bool(rollout.base) or rollout.id != rollout.head.id
        self.begun = self.has_turns = False
        self.own_ordinal: int | None = None

    def holds(self, record: Record) -> bool:
        if self.ended:
            return False
        header, payload = header_of(record), payload_of(record)
        if header is not None and not self.begun:
            self.own_ordinal = as_int(header.get("subagent_history_start_ordinal"))
            is_foreign = header.get("id", self.head.id) != self.head.id
            self.begun = is_foreign or bool(self.own_ordinal or header.get("forked_from_id"))
        elif not self.begun:
            self.ended = True
        elif self.own_ordinal and (ordinal := as_int(record.get("ordinal"))) is not None:
            self.ended = ordinal >= self.own_ordinal
        elif payload.get("type") == "task_started" and as_text(payload.get("turn_id")):
            self.has_turns, self.ended = True, not self._is_parents_turn(record)
        elif not self.has_turns and payload.get("role") == "user":
            known = self._parents_inputs
            self.ended = not (as_display(payload.get("content")) in known if known else self._is_logged_at_fork(record))
        return self.begun and not self.ended

    def _is_parents_turn(self, record: Record) -> bool:
        turn = record["payload"]["turn_id"]
        if self._parents_turns:
            return turn in self._parents_turns
        # Copied records get new timestamps, but a version 7 UUID holds the turn's original time.
        made, forked = _UUID_7.fullmatch(turn), _UUID_7.fullmatch(self.head.id)
        if made and forked:
            return made.groups() < forked.groups()
        started = as_time(record["payload"].get("started_at"))
        return started < self.head.started // 1000 * 1000 if started else self._is_logged_at_fork(record)

    def _is_logged_at_fork(self, record: Record) -> bool:
        return as_time(record.get("timestamp")) < self.head.started + _COPYING_MS

    @cached_property
    def _parents_turns(self) -> set[str]:
        return {as_text(payload.get("turn_id")) for payload in self._from_parent(b'"task_started"')}

    @cached_property
    def _parents_inputs(self) -> set[str]:
        return {as_display(payload.get("content")) for payload in self._from_parent(b'"user"')}

    def _from_parent(self, marker: bytes) -> Iterator[Record]:
        for log in self.parent_logs:
            with suppress(OSError, StoreError):
                yield from map(payload_of, jsonl.peek_records(log, marker))
