"""Reading a log in file order, each record by its type."""

from typing import ClassVar

from ...model import Injection, Json, Notice, Record, Session, Text
from ..log_transcript import Handlers
from ..values import Damage, as_number, as_record, as_text, drop_held, take_text
from . import events
from .heads import ClaudeLocator, in_chain, is_caveat
from .inputs import read_input, read_queued, read_user
from .layout import agents_by_call
from .replies import read_reply
from .state import ClaudeState
from .titles import TITLE_KEYS, Titles

# On most records of the chain; `raw` has them where they change.
_ENVELOPE = (
    *("sessionId", "session_id", "cwd", "gitBranch", "version", "entrypoint", "userType", "agentId", "slug"),
    *("isSidechain", "requestId", "promptId"),
)
_TEXT_TAKEN = [{"type": "text"}]
_DETAILS = {"version": "version", "gitBranch": "git branch", "entrypoint": "entry point"}


class ClaudeTranscript(ClaudeState):
    BOOKKEEPING = events.BOOKKEEPING

    def __init__(self, head: Session, locator: ClaudeLocator) -> None:
        super().__init__(head, locator)
        self.titles = Titles(head, locator)
        self.times: dict[str, Json] = {}  # of each uuid so far
        self.copying = bool(locator.last_copied)
        self.previous = ""  # uuid of the record before this one
        self.permission_mode = self.system_prompt = ""
        self.cost: float | None = None

    def begin(self, kind: str, record: Record) -> bool:
        uuid, timestamp = as_text(record.get("uuid")), record.get("timestamp")
        if kind in self.BOOKKEEPING or not (uuid or in_chain(record)):
            return True
        self.inherited = self.copying
        self.copying &= uuid != self.locator.last_copied
        repeated = uuid in self.times
        # A record is written again on resuming or compacting.
        if repeated and (self.times[uuid] == timestamp or uuid == self.locator.last_copied):
            self.keep(record)
            return False
        if is_caveat(record):
            self.rewinds.caveats.add(uuid)
            self.time = self.time if self.time >= self.session.started else 0
        if record.get("sessionId") != self.locator.session_id and self._is_stray(record):
            self.damaged(Damage("a record of another session"), record).time = self.time
            return False
        if self.uuid and self.uuid not in self.rewinds.links:  # the record before this one was no aside
            self.rewinds.step(self.uuid)
        self.previous, self.uuid = self.uuid, "" if repeated else uuid
        if uuid:
            self.times[uuid] = timestamp
        if kind not in self.HANDLERS:
            self.rewinds.aside(self.uuid, record, len(self.messages))
        return True

    def keep(self, record: Json) -> None:
        if record.get("parentUuid", 0) == self.previous:
            del record["parentUuid"]
        self.drop_unchanged(record, _ENVELOPE)
        super().keep(record)

    def _is_stray(self, record: Record) -> bool:
        """Sessions that run at the same time have been known to write into each other's logs."""
        if not (self.locator.session_id and as_text(record.get("sessionId"))) or self.inherited or not self.times:
            return False
        return as_text(record.get("parentUuid")) not in self.times

    def _title(self, record: Record) -> None:
        self.titles.add(record)

    def _cost(self, record: Record) -> None:
        self.cost = as_number(record.get("totalCostUSD")) or self.cost

    def _pull_request(self, record: Record) -> None:
        if url := as_text(record.get("prUrl")):
            self.session.details["pull request"] = url

    def _permission_mode(self, record: Record) -> None:
        mode = as_text(record.get("permissionMode")) or self.permission_mode
        if self.permission_mode not in ("", mode):
            self.notice("setting", mode, fact="permission mode")
        self.permission_mode = mode

    def _message(self, record: Record) -> None:
        body = as_record(record.get("message"))
        blocks = _take_blocks(body, "content")
        if blocks is None:
            self._without_content(record)
            return
        if record["type"] == "assistant":
            read_reply(self, body, blocks)
        else:
            read_user(self, blocks)
        drop_held(body, role=record["type"], content=_TEXT_TAKEN)
        if not body:
            del record["message"]

    def _attachment(self, record: Record) -> None:
        attachment = as_record(record.get("attachment"))
        kind = attachment.get("type")
        if not attachment:
            self._without_content(record)
        elif kind == "queued_command" and (blocks := _take_blocks(attachment, "prompt")) is not None:
            read_queued(self, attachment, blocks)
        elif kind == "prompt_snapshot" and (text := events.system_prompt(attachment)) not in ("", self.system_prompt):
            self.system_prompt = text
            self.add_aside("system", [Injection(text, kind, system=True)])
        else:
            self.add_aside("system", events.context_parts(record, attachment))

    def _system(self, record: Record) -> None:
        subtype = as_text(record.get("subtype"))
        if subtype == "compact_boundary":
            self.compaction = events.compaction_notice(record)
            self.say("system", [self.compaction])
            messages, preserved = self.messages, events.preserved_uuids(record)
            self.compact(lambda position: messages[position].id in preserved)
        elif subtype == "local_command":
            text = take_text(record, "content")
            if text.startswith(("<command-", "<local-command-std")):
                read_input(self, [Text(text)], "")
                self.command = None  # these never reach the model
            else:
                self.add_aside("system", [Notice("command", text=text)])
        else:
            notice = events.event_notice(record, subtype)
            self.add_aside("system", [notice] if notice else [])

    def _progress(self, record: Record) -> None:
        self.add_aside("system", [])

    def _without_content(self, record: Record) -> None:
        self.damaged(Damage("a record has no content", label=record["type"]), dict(record)).time = self.time

    def finish(self) -> Session:
        session, facts = self.session, self.titles.facts
        session.title = self.titles.best(self.times)
        session.details |= {name: text for key, name in _DETAILS.items() if (text := as_text(self.unchanged.get(key)))}
        if facts:
            session.raw.append(facts)
        agent = as_text(facts.get("agentType"))
        for message in self.messages:
            message.inherited &= not self.copying  # the end of the copy was never found
            message.agent = agent if message.role == "assistant" and not message.inherited else ""
        session.cost_in_parent = self.parent.has_cost
        if session.kind != "fork":
            session.cost = self.cost
        elif self.cost:  # the running total is carried over from the parent
            session.details["cost with parent"] = f"${self.cost:.4f}"
        self._link_running_subagents()
        return super().finish()

    def _link_running_subagents(self) -> None:
        unlinked = [call for call in self.calls.by_id.values() if call.shape.kind == "subagent" and not call.child]
        agents = agents_by_call(self.locator.log) if unlinked else {}
        for call in unlinked:
            if (agent := agents.get(call.call_id, "")) != self.session.id:
                call.child = agent

    HANDLERS: ClassVar[Handlers] = {
        "assistant": _message,
        "user": _message,
        "attachment": _attachment,
        "system": _system,
        "progress": _progress,
        "cost-state": _cost,
        "pr-link": _pull_request,
        "permission-mode": _permission_mode,
        **dict.fromkeys(TITLE_KEYS, _title),
    }


def _take_blocks(holder: Record, key: str) -> list[Json] | None:
    content = holder.get(key)
    if isinstance(content, str):
        return [{"type": "text", "text": holder.pop(key)}]
    return content if isinstance(content, list) else None
