"""Reading a log in file order, each record by its type."""

from collections.abc import Callable

from ...model import Injection, Json, Message, Notice, Record, Session, Text
from .. import jsonl
from ..transcript import Transcript, shadow_compacted
from ..values import Damage, as_number, as_record, as_text, as_time, take_text
from . import events
from .heads import Locator
from .inputs import read_input, read_queued, read_user
from .layout import agents_by_call
from .replies import read_reply
from .thread import Thread
from .titles import TITLE_KEYS, Titles

# Several of these repeat the conversation, some even under `message`.
_BOOKKEEPING = {
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "call-started", "queue-operation"),
    *("file-history-delta", "file-history-snapshot", "attribution-snapshot", "content-replacement", "worktree-state"),
    *("agent-color", "agent-name", "agent-setting", "atis-latch", "last-prompt", "mode", "tag", "tools-used"),
    *("cost-state", "permission-mode", "pr-link", *TITLE_KEYS),
}
# On every record of the chain; `raw` has them where they change.
_ENVELOPE = ("sessionId", "session_id", "cwd", "gitBranch", "version", "entrypoint", "userType", "agentId", "slug")
_DETAILS = {"version": "version", "gitBranch": "git branch", "entrypoint": "entry point"}


def read_session(head: Session, locator: Locator) -> Session:
    reading = _Reading(head, locator)
    reading.transcript.feed(jsonl.read_records(locator.log), reading.read)
    return reading.finish()


class _Reading:
    def __init__(self, head: Session, locator: Locator) -> None:
        self.transcript = Transcript(head)
        self.thread = Thread(self.transcript, locator.log)
        self.locator = locator
        self.titles = Titles(head, locator)
        self.times: dict[str, Json] = {}  # of each uuid so far
        self.envelope: Record = {}
        self.copying = bool(locator.last_copied)
        self.inherited = 0
        self.permission_mode = ""
        self.cost: float | None = None

    def read(self, record: Record) -> None:
        kind, thread = as_text(record.get("type")), self.thread
        self.transcript.count(kind or "untyped")
        if kind in _BOOKKEEPING:
            self._bookkeeping(kind, record)
            return
        uuid, timestamp = as_text(record.get("uuid")), record.get("timestamp")
        repeated = uuid in self.times
        if repeated and self.times[uuid] == timestamp:  # written again on resuming or compacting
            self.transcript.keep(record)
            return
        thread.uuid, thread.time = "" if repeated else uuid, as_time(timestamp)
        if self._is_stray(record):
            self.transcript.damaged(Damage("a record of another session"), record).time = thread.time
            return
        if uuid:
            self.times[uuid] = timestamp
        if kind in _CHAIN:
            self._strip_envelope(record)
            _CHAIN[kind](self, record)
            if thread.uuid not in thread.rewinds.links:
                thread.rewinds.step(thread.uuid)
        else:
            thread.rewinds.aside(thread.uuid, record, thread.position)
            self.transcript.unknown(kind or "untyped", record, thread.time)
        if self.copying and uuid == self.locator.last_copied:
            self.copying, self.inherited = False, thread.position

    def _is_stray(self, record: Record) -> bool:
        """Sessions that run at the same time have been known to write into each other's logs."""
        own, written = self.locator.session_id, record.get("sessionId")
        if written == own or not (own and as_text(written)) or self.copying:
            return False
        return as_text(record.get("parentUuid")) not in self.times

    def _strip_envelope(self, record: Record) -> None:
        for key in _ENVELOPE:
            if key in record:
                if record[key] == self.envelope.get(key):
                    del record[key]
                else:
                    self.envelope[key] = record[key]

    def _bookkeeping(self, kind: str, record: Record) -> None:
        if kind in TITLE_KEYS:
            self.titles.add(record)
        elif kind == "cost-state":
            self.cost = as_number(record.get("totalCostUSD")) or self.cost
        elif kind == "pr-link" and (url := as_text(record.get("prUrl"))):
            self.transcript.session.details["pull request"] = url
        elif kind == "permission-mode" and (mode := as_text(record.get("permissionMode"))):
            if self.permission_mode not in ("", mode):
                self.transcript.notice("setting", f"permissionMode: {mode}")
            self.permission_mode = mode
        self.transcript.keep(record)

    def _message(self, record: Record) -> None:
        body = as_record(record.get("message"))
        blocks = _take_blocks(body, "content")
        if blocks is None:
            self._damaged("a message has no readable content", record)
        elif record["type"] == "assistant":
            read_reply(self.thread, record, body, blocks)
        else:
            read_user(self.thread, record, blocks)

    def _attachment(self, record: Record) -> None:
        thread, attachment = self.thread, as_record(record.get("attachment"))
        kind = attachment.get("type")
        if not attachment:
            self._damaged("an attachment has no readable content", record)
        elif kind == "queued_command" and (blocks := _take_blocks(attachment, "prompt")) is not None:
            read_queued(thread, record, attachment, blocks)
        elif kind == "prompt_snapshot" and (text := events.system_prompt(attachment)) not in ("", thread.system_prompt):
            thread.system_prompt = text
            thread.add_aside("system", [Injection(text, kind, system=True)], record)
        else:
            thread.add_aside("system", events.context_parts(record, attachment), record)

    def _system(self, record: Record) -> None:
        thread, subtype = self.thread, as_text(record.get("subtype"))
        if subtype == "compact_boundary":
            thread.compaction = events.compaction_notice(record)
            thread.preserved[thread.add("system", [thread.compaction], record).id] = events.preserved_uuids(record)
        elif subtype == "local_command":
            text = take_text(record, "content")
            if text.startswith(("<command-", "<local-command-std")):
                read_input(thread, record, [Text(text)], "")
                thread.command = None  # these never reach the model
            else:
                thread.add_aside("system", [Notice("command", text=text)], record)
        else:
            notice = events.event_notice(record, subtype)
            thread.add_aside("system", [notice] if notice else [], record)

    def _damaged(self, reason: str, record: Record) -> None:
        self.transcript.damaged(Damage(reason), record).time = self.thread.time

    def finish(self) -> Session:
        session, facts = self.transcript.session, self.titles.facts
        for message in session.messages[: self.inherited]:
            message.inherited = True
        session.messages = self.thread.rewinds.arrange(session.messages)
        shadow_compacted(session.messages, _compactions(session.messages, self.thread.preserved))
        self._link_running_subagents()
        session.title = self.titles.best(self.times)
        session.details |= {name: text for key, name in _DETAILS.items() if (text := as_text(self.envelope.get(key)))}
        if facts:
            session.raw.append(facts)
        if agent := as_text(facts.get("agentType")):
            for message in session.messages:
                message.agent = agent if message.role == "assistant" else ""
        if session.kind != "fork":
            session.cost = self.cost
        elif self.cost:  # the running total is carried over from the parent
            session.details["cost with parent"] = f"${self.cost:.4f}"
        return session

    def _link_running_subagents(self) -> None:
        unlinked = [call for call, _ in self.thread.calls.values() if call.shape.kind == "subagent" and not call.child]
        agents = agents_by_call(self.locator.log) if unlinked else {}
        for call in unlinked:
            call.child = agents.get(call.call_id, "")


# Not bound to the reading: that would be a cycle, and keep each session in memory until the next collection.
_CHAIN: dict[str, Callable[[_Reading, Record], object]] = {
    "assistant": _Reading._message,
    "user": _Reading._message,
    "attachment": _Reading._attachment,
    "system": _Reading._system,
    "progress": lambda reading, record: reading.thread.add_aside("system", [], record),
}


def _take_blocks(holder: Record, key: str) -> list[Json] | None:
    content = holder.get(key)
    if isinstance(content, str):
        return [{"type": "text", "text": holder.pop(key)}]
    return content if isinstance(content, list) else None


def _compactions(messages: list[Message], preserved: dict[str, set[str]]) -> dict[int, Callable[[int], bool]]:
    def keeping(uuids: set[str]) -> Callable[[int], bool]:
        return lambda position: messages[position].id in uuids

    return {at: keeping(preserved[message.id]) for at, message in enumerate(messages) if message.id in preserved}
