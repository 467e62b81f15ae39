"""Reading one log from top to bottom."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ...model import Message, ModelCall, Record, Session
from .. import jsonl
from ..values import Damage, as_count, as_int, as_text
from .checks import OrderChecker
from .chunks import take_stream, with_pieces_joined
from .context import ModelContext
from .deltas import DeltaRun, with_runs
from .event import ROLES, DshEvent, event_of
from .header import details, header_faults
from .inputs import Inbox
from .layout import DshLog
from .notices import Notices
from .relatives import Children, first_difference, link_by_brief
from .replies import Replies
from .tools import Calls
from .transcript import DshTranscript


def read_log(
    head: Session, log: DshLog, parent: DshLog | None, children: list[tuple[DshLog, Session]]
) -> DshTranscript:
    conversation = _DshConversation(head, log)
    with log.path.open("rb") as file:
        records = conversation.without_runs(with_runs(jsonl.checked_blocks(file)))
        conversation.transcript.feed(conversation.with_damage_merged(records), conversation.take)
    conversation.finish(parent)
    link_by_brief(conversation.transcript.session, children)
    return conversation.transcript


class _DshConversation:
    def __init__(self, head: Session, log: DshLog) -> None:
        self._log = log
        transcript = self.transcript = DshTranscript(head, log)
        calls = self._calls = Calls(transcript)
        replies = self._replies = Replies(transcript, calls)
        self._inbox = Inbox(transcript)
        self._context = ModelContext(transcript, calls, replies, self._inbox)
        self._order = OrderChecker(transcript.warn)
        notices = self._notices = Notices(transcript)
        children = Children(transcript, calls)
        self._header: Record | None = None
        self._label = ""
        self._seed_length: int | None = None  # formats 0 and 1: how many events were inherited
        self._seed: tuple[int, int] | None = None  # how many events and messages were inherited
        self._handlers: dict[str, Callable[[DshEvent], object]] = {
            "step/start": self._start_call,
            "llm/retry-started": self._start_call,
            "step/end": self._end_step,
            "turn/end": self._end_turn,
            "llm/retry": replies.retry,
            "request/header": self._context.request_header,
            "compaction/summary": self._context.summarise,
            "compaction/end": self._end_compaction,
            "tool/call": calls.start,
            "tool/ptc-dispatch-start": calls.dispatch,
            "tool/ptc-dispatch": calls.dispatch,
            "approval/asked": calls.ask,
            "approval/decided": calls.decide,
            "job/settled": calls.settle_job,
            "todo/write": calls.write_todos,
            "agent/inbox/spliced": lambda event: self._inbox.splice(event, self._order.in_turn),
            "session/title": self._retitle,
            "session/end-seed": self._end_seed,
            "subagent/descriptor": self._describe,
            "subagent/catalog": children.catalogue,
            "tool-workflow/agent-start": children.start_agent,
            "tool-workflow/agent-end": children.end_agent,
            "command/run": notices.run_command,
            "command/done": notices.end_command,
        }

    def without_runs(self, records: Iterable[Record | Damage | DeltaRun]) -> Iterator[Record | Damage]:
        """Adds each run in one step, unless one of its events needs a warning or ends the inherited prefix."""
        for record in records:
            if not isinstance(record, DeltaRun):
                yield record
                continue
            follows = record.seqs.start == self._order.next_seq and not self._order.after_damage
            if follows and (self._seed_length is None or record.seqs[-1] < self._seed_length):
                self.transcript.log_each("assistant/chunk", record.times)
                self._replies.extend(record.pieces, record.times)
                self._order.next_seq = record.seqs.stop
            else:
                yield from record.records()

    def with_damage_merged(self, records: Iterable[Record | Damage]) -> Iterator[Record | Damage]:
        """Reports a corrupt frame and the line that it cut as one fault, and joins that line's pieces of text."""
        frame: Damage | None = None
        for record in records:
            if isinstance(record, Damage):
                self._order.after_damage = True
                if not (record.text or record.undecoded or frame):
                    frame = record
                    continue
                record, frame = (
                    replace(record, reason=(frame or record).reason, text=with_pieces_joined(record.text)),
                    None,
                )
            elif frame:
                yield frame
                frame = None
            yield record
        if frame:
            yield frame

    def take(self, record: Record) -> None:
        name, transcript = as_text(record.get("type")), self.transcript
        if self._header is None and self._take_header(record):
            return
        event = event_of(record, self._order.seq(record))
        if self._seed_length is not None and event.seq >= self._seed_length:
            self._inherit(self._seed_length)
        if name == "assistant/chunk" or name.endswith("-chunks") or "seq0" in record or "chunk" in event.data:
            transcript.log(name or "record", event.time, counted=False)
            chunks = self._replies.chunk(event)
            self._order.next_seq = event.seq + chunks
            transcript.count("assistant/chunk", chunks)
        else:
            transcript.log(name or "record", event.time)
            self._take_event(event)
        if transcript.warnings:
            transcript.show_warnings()

    def _take_header(self, record: Record) -> bool:
        found = record.get("type") == "session"
        self._header = record if found else {}
        if found:
            self.transcript.log("session", self.transcript.session.started, counted=False)
            self.transcript.keep(record)
            self.transcript.session.details |= details(record)
            self.transcript.warnings += header_faults(record, self._log)
            self._context.version = as_count(record.get("version"))
            self._seed_length = as_int(record.get("seedLength"))
        elif not self._order.after_damage:
            self.transcript.warn("the log has no header")
        self.transcript.show_warnings()
        return found

    def _take_event(self, event: DshEvent) -> None:
        chunks = take_stream(event.data, self._replies.start)
        self._order.follow(event)
        shadowed: list[int] = []
        if event.type in ROLES:
            if event.record.setdefault("seq", event.seq) != event.seq:  # `request` needs the corrected seq
                event.record |= {"seq": event.seq, "seqAsWritten": event.record["seq"]}
            shadowed = self._context.add(event, chunks)
        elif event.type == "assistant/attempt":
            self._replies.attempt(event, chunks)
        else:
            self._handlers.get(event.type, self._notices.other)(event)
        self._order.shadows(event, shadowed)
        self.transcript.keep(event.record)
        if chunks.blocks and event.type not in ("assistant/message", "assistant/attempt"):
            self.transcript.add(Message("", "system", event.time, call=ModelCall(streams=chunks.streams), unseen=True))

    def _start_call(self, event: DshEvent) -> None:
        self._replies.close()
        self._replies.start = event.time

    def _end_compaction(self, event: DshEvent) -> None:
        self._start_call(event)
        self._notices.end_compaction(event)

    def _end_step(self, _: DshEvent) -> None:
        self._replies.close()
        self._calls.end_step()

    def _end_turn(self, event: DshEvent) -> None:
        self._replies.end_turn(event)
        self._inbox.place()

    def _retitle(self, event: DshEvent) -> None:
        self.transcript.session.title = event.text("title") or self.transcript.session.title

    def _describe(self, event: DshEvent) -> None:
        if self.transcript.session.kind == "subagent":
            self._label = event.text("label") or self._label
            facts = {"subagent mode": event.text("mode"), "subagent provider": event.text("provider")}
            self.transcript.session.details |= {name: value for name, value in facts.items() if value}

    def _end_seed(self, event: DshEvent) -> None:
        """The inherited prefix ends at the last marker that says `inherited`. Earlier ones came from the parent."""
        self._replies.close()
        if event.data.get("inherited") is True and (self._header or {}).get("isSeeded"):
            self._inherit(event.seq)
        elif not event.data.get("inherited") and (not self._seed or self._seed[0] != event.seq):
            self.transcript.event_notice(event, "info", "session resumed")

    def _inherit(self, length: int) -> None:
        self._seed, self._seed_length = (length, len(self.transcript.session.messages)), None
        self._inbox.place()

    def finish(self, parent: DshLog | None) -> None:
        transcript, session = self.transcript, self.transcript.session
        self._handlers.clear()  # they form a reference cycle, which would keep the session in memory
        self._replies.close(at_end=True)
        if self._seed_length is not None:
            self._inherit(self._seed_length)
        events, inherited = self._seed or (0, 0)
        if (self._header or {}).get("isSeeded") and not self._seed:
            transcript.warn("the header says that the session is seeded, but the inherited prefix has no end")
        if events and parent and (seq := first_difference(self._log, parent, events)) is not None:
            transcript.warn("the inherited prefix differs from the parent's log", f"seq {seq}")
        transcript.undelivered = self._inbox.undelivered(events)
        transcript.show_warnings()
        for message in session.messages[:inherited]:
            message.inherited = True
            if message.entry == "brief" and as_count((self._header or {}).get("delegationDepth")) <= 1:
                message.entry = "typed"  # a person typed it in the parent session
        session.title = self._label or session.title
