"""Assembling a session record by record. A damaged record becomes a notice, and reading continues."""

from abc import abstractmethod
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import ClassVar

from ..errors import LimitError
from ..model import File, Injection, Json, Message, Notice, NoticeKind, Part, Record, Session
from . import limits
from .pairing import CallPairs
from .repeats import drop_repeats
from .store import Listing, LogEvent, Store
from .values import Damage

# The errors that a handler raises when a record has an unexpected shape.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


class Transcript:
    TURN_STARTS: ClassVar[frozenset[str]] = frozenset()  # types of record that are logged ahead of a turn's prompt

    def __init__(self, head: Session) -> None:
        self.session = replace(head, messages=[], files=[], details=dict(head.details), events={}, raw=[])
        self.messages = messages = self.session.messages  # in the order of adding
        self.calls = CallPairs(lambda: messages[-1] if messages else None)
        self.inherited = False  # whether what is added now came from the parent session
        self.follows_damage = False  # whether the record before this one could not be read
        self._damaged = 0
        self._taken_ids: set[str] = set()
        self._compactions: dict[int, Callable[[int], bool]] = {}
        self._log: list[tuple[str, int, Message | None]] = []  # type, time, and the latest message before it
        self.unchanged: Record = {}  # the latest value of each field given to `drop_unchanged`

    def feed(self, records: Iterable[Record | Damage], handle: Callable[[Record], object]) -> None:
        for record in records:
            if isinstance(record, Damage):
                self.damaged_record(record)
                self.follows_damage = True
            else:
                try:
                    handle(record)
                except SHAPE_ERRORS as error:
                    self.damaged(Damage("a record has an unexpected shape", label=type(error).__name__), record)
                self.follows_damage = False

    def count(self, event_type: str, times: int = 1) -> None:
        self.session.events[event_type] = self.session.events.get(event_type, 0) + times

    def log(self, event_type: str, time: int, counted: bool = True) -> None:
        """Count a record that is about to be read, and list it for `log_events`."""
        if counted:
            events = self.session.events
            events[event_type] = events.get(event_type, 0) + 1
        self._log.append((event_type, time, self.messages[-1] if self.messages else None))

    def log_each(self, event_type: str, times: list[int]) -> None:
        """Like `log`, for a run of records that adds no message."""
        self.count(event_type, len(times))
        self._log += zip(repeat(event_type), times, repeat(self.messages[-1] if self.messages else None))

    def log_events(self) -> list[LogEvent]:
        """Links each record to the message that was latest after it was read.

        A record in `TURN_STARTS`, and those after it, are linked to the next message that is added.
        """
        later = [*(latest for _, _, latest in self._log[1:]), self.messages[-1] if self.messages else None]
        events: list[LogEvent] = []
        waiting: list[tuple[str, int]] = []
        for position, ((kind, time, before), after) in enumerate(zip(self._log, later, strict=False), 1):
            waiting.append((kind, time))
            if after is not before or waiting[0][0] not in self.TURN_STARTS or position == len(self._log):
                events += (LogEvent(*each, after.id if after else "") for each in waiting)
                waiting.clear()
        return events

    def add(self, message: Message) -> Message:
        self.name(message, "" if message.id else f"record-{len(self.messages) + 1}")
        message.inherited |= self.inherited
        self.session.messages.append(message)
        return message

    def name(self, message: Message, default: str) -> None:
        """Give the message an id that is unique in the session."""
        message.id = message.id or default
        while message.id in self._taken_ids:
            message.id += f"~{len(self._taken_ids) + 1}"
        self._taken_ids.add(message.id)

    def keep(self, record: Json) -> None:
        """Add what is left of a record to the latest message's `raw`, for the sidecar."""
        (self.session.messages[-1] if self.session.messages else self.session).raw.append(record)

    def drop_unchanged(self, record: Record, keys: Iterable[str]) -> None:
        """For fields that every record repeats, such as the folder: `raw` has them only where they change."""
        last = self.unchanged
        for key in keys:
            value = record.pop(key, last)
            if value is not last and value != last.get(key, last):  # `last` stands for a missing value
                record[key] = last[key] = value

    def notice(
        self, kind: NoticeKind, label: str = "", text: str = "", data: Json = None, time: int = 0, fact: str = ""
    ) -> Message:
        return self.add(Message("", "system", time, [Notice(kind, label, text, data, fact)], unseen=True))

    def unknown(self, event_type: str, record: Json, time: int = 0) -> Message:
        return self.notice("unknown", event_type, data=record, time=time)

    def damaged(self, damage: Damage, record: Json = None) -> Message:
        self._damaged += 1
        if self._damaged > limits.DAMAGED_RECORDS:
            raise LimitError(f"the session has more than the limit of {limits.DAMAGED_RECORDS:,} damaged records")
        return self.add(Message("", "system", 0, damage_parts(damage, record), unseen=True))

    def damaged_record(self, damage: Damage, time: int = 0) -> Message:
        """Like `damaged`, for a whole record that is unreadable. It is also listed in `log_events`."""
        self.log("(damaged)", time, counted=False)
        message = self.damaged(damage)
        message.time = time
        return message

    def check_session_id(self, named: str) -> None:
        """Adds a damage notice if a header names another session, which happens when logs are concatenated."""
        if named not in ("", self.session.id):
            self.damaged(Damage("a record of another session", label=named))

    def compact(self, keeps: Callable[[int], bool] = lambda position: False) -> None:
        """The latest message takes the place of those before it in the model's context.

        `keeps` takes an earlier message's position in `messages`, and returns True if it stays in the context.
        """
        if self.messages:
            self._compactions[len(self.messages) - 1] = keeps

    def arranged(self) -> list[Message]:
        """The messages in the order in which they are shown."""
        return self.session.messages

    def finish(self) -> Session:
        """Marks what was compacted, shows results that found no call, and takes the repeats out of `raw`."""
        arranged = self.arranged()
        shadow_compacted(self.messages, self._compactions)
        self.session.messages = self._with_unpaired_results(arranged)
        for message in self.session.messages:
            message.untimed = not message.time
        drop_repeats(self.session)
        return self.session

    def _with_unpaired_results(self, messages: list[Message]) -> list[Message]:
        following: dict[str, list[Message]] = defaultdict(list)
        for after, parts in self.calls.unpaired_results():
            before = after or Message("", "system")
            stray = Message("", "system", 0, parts, unseen=True, inherited=before.inherited, branch=before.branch)
            stray.running = after is None or after is self.messages[-1]  # its call may be about to be written
            self.name(stray, f"{before.id}+{len(following[before.id]) + 1}")
            following[before.id].append(stray)
        if not following:
            return messages
        return following[""] + [each for message in messages for each in (message, *following.get(message.id, ()))]


class RecordStore(Store):
    """A store whose sessions are read record by record. `load` and `events` are both built on `transcribe`."""

    @abstractmethod
    def transcribe(self, listing: Listing) -> Transcript:
        """A transcript that has read all the session's records. `finish` has not been called."""

    def load(self, listing: Listing) -> Session:
        return self.transcribe(listing).finish()

    def events(self, listing: Listing) -> list[LogEvent]:
        return self.transcribe(listing).log_events()


def damage_parts(damage: Damage, record: Json = None) -> list[Part]:
    notice = Notice("damaged", damage.label, damage.text, record, damage.reason)
    return [notice, undecoded_file(damage.undecoded)] if damage.undecoded else [notice]


def undecoded_file(data: bytes, name: str = "") -> File:
    """Wraps text that is not UTF-8 as a binary attachment, so that redaction withholds it."""
    return File("application/octet-stream", name, data=b64encode(data).decode(), size=len(data))


def shadow_compacted(messages: Sequence[Message], compactions: Mapping[int, Callable[[int], bool]]) -> None:
    """Sets `shadowed_by` on the messages that each compaction removed from the model's context.

    `compactions` maps a compaction's position to its `keeps` function; see `Transcript.compact`.
    """
    in_context: list[int] = []
    for position, message in enumerate(messages if compactions else ()):
        if message.branch:
            continue
        if keeps := compactions.get(position):
            for earlier in in_context:
                if not keeps(earlier):
                    messages[earlier].shadowed_by = messages[earlier].shadowed_by or message.id
            in_context = list(filter(keeps, in_context))
        is_system_prompt = message.role == "system" and any(
            type(part) is Injection and part.system for part in message.parts
        )
        if not (message.unseen or is_system_prompt):
            in_context.append(position)
