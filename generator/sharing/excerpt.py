"""Rebuilding sessions from what is known to belong to the rounds and parts that the sender chose."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ..analysis.findings import Place, verdicts_for
from ..analysis.rounds import Round, own_rounds
from ..analysis.titles import title_of
from ..model import (
    Approval,
    Bookkeeping,
    Excerpt,
    File,
    Injection,
    Message,
    ModelCall,
    Notice,
    Part,
    Reasoning,
    Session,
    Sharing,
    Text,
    ToolCall,
    nested_parts,
)
from .belonging import REPORTS, heading_of, injection_belongs, notice_belongs
from .places import PagePlace, parse_place, placed_messages, placed_parts, within
from .quoting import LeftOutText, fragments_in, said_in, strings_in
from .selection import RoundRanges, Selection, select

T = TypeVar("T")

# The fields that are copied. Any other keeps its default, so a new field of the model is left out until it is listed.
# `raw` and `extra` are not here because a store's raw records can repeat any part of the conversation.
_COPIED: dict[type, str] = {
    Session: "id source started kind parent parent_absent directory group key demo redaction documents excerpt gone "
    "revision reader owner cost_in_parent",
    Message: "id role time entry agent model provider ended usage cost untimed running inherited undelivered unseen "
    "shadowed_by branch forks_from",
    ModelCall: "parameters first_token_ms latency_ms streams context_known",
    Text: "text",
    Reasoning: "text",
    Injection: "text origin label system selected",
    File: "mime name url data size sha256 folder withheld",
    Notice: "kind fact label text data",
    Approval: "decision scope by reason time",
    Bookkeeping: "",
    ToolCall: "name call_id input output outcome shape title exit_code started ended first_line changes child by_user "
    "truncated shadowed_by",
}
_OF_A_DROPPED_MESSAGE = "id role time untimed entry inherited undelivered unseen shadowed_by branch forks_from"
# Details that describe the agent's program. Others, such as a git branch, may come from any round.
_DETAILS = ("version", "client", "entry point", "profile", "log format", "format version", "context window")
_SHORTEST_ID = 8  # a shorter one may be in a text by chance
_LEFT_OUT = "left-out"  # in place of the id of a message that is not there


def leave_out(
    sessions: Sequence[Session], ranges: RoundRanges, drops: Iterable[PagePlace], keeps: Iterable[PagePlace]
) -> tuple[list[Session], list[PagePlace]]:
    """Copies of a session and its subagents, with only the rounds in `ranges` (if any), and marks for `drops`.

    Also returns the places of the injections and notices that were withheld because they may repeat what was left out.
    Those at `keeps` are not withheld.
    """
    selections = select(sessions, ranges, drops)
    for number, place in keeps:
        selections[number].vouched.add(place)
    cutter = _Cutter(list(selections.values()))
    cut = [
        cutter.session(selection, number, as_excerpt=bool(selection.absent or (ranges and not number)))
        for number, selection in selections.items()
        if not selection.absent or any(each.number not in selection.absent for each in own_rounds(selection.rounds))
    ]
    return cut, cutter.withheld


def _copy(item: T, names: str | None = None, **changes: object) -> T:
    listed = (_COPIED[type(item)] if names is None else names).split()
    return type(item)(**{name: getattr(item, name) for name in listed} | changes)


def _mark() -> Notice:
    return Notice("omitted")


def _parts(selection: Selection) -> Iterator[tuple[Place, Message, Part]]:
    for message_place, message in placed_messages(selection.session):
        for place, part in placed_parts(message_place, message.parts):
            yield place, message, part


class _Cutter:
    def __init__(self, selections: list[Selection]) -> None:
        self.withheld: list[PagePlace] = []
        self._number = 0  # of the session that is being cut
        self._cut = not all(each.whole for each in selections)
        self._left_out = LeftOutText()
        self._first_sent: dict[str, int] = {}  # by the text of an injection
        self._quotes: dict[str, bool] = {}
        self._replacers: set[str] = set()
        self._after_gap = self._round_intact = self._any_kept = self._replacer_lost = False
        self._kept_calls: set[str] = set()  # their ids, and those of their subagents
        self._lost_calls: set[str] = set()
        placed = [(each, *found) for each in selections for found in _parts(each)]
        kept = fragments_in(text for each, place, _, part in placed if each.keeps(place) for text in said_in(part))
        kept |= fragments_in(text for each in selections for text in (each.session.directory, each.session.id))
        for selection, place, message, part in placed:
            if isinstance(part, Injection):
                self._first_sent.setdefault(part.text, message.time)
            elif isinstance(part, ToolCall):
                calls = self._kept_calls if selection.keeps(place) else self._lost_calls
                calls.update(name for name in (part.call_id, part.child) if len(name) >= _SHORTEST_ID)
            if isinstance(part, Injection | Notice) and place[0] and within(place, selection.dropped):
                if selection.keeps(place[:1]):  # the sender picked this very text, so its repeats go too
                    self._left_out.add(fragments_in([part.text]))
            elif not selection.keeps(place):
                self._left_out.add(fragments_in(said_in(part)) - kept, message.time)
        titles = [each.session.full_title or each.session.title for each in selections if not self._keeps_title(each)]
        self._left_out.add(fragments_in(titles) - kept)

    def session(self, selection: Selection, number: int, as_excerpt: bool) -> Session:
        whole, self._number = selection.session, number
        # What a subagent is sent may come from anywhere in its parent.
        self._after_gap, self._any_kept, self._replacer_lost = self._cut and number > 0, False, False
        self._replacers = {message.shadowed_by for message in whole.messages}
        calls = (part for message in whole.messages for part in nested_parts(message.parts))
        self._replacers |= {call.shadowed_by for call in calls if isinstance(call, ToolCall)}
        cut = _copy(whole, messages=[message for each in selection.rounds for message in self._round(selection, each)])
        _relink(cut.messages)
        cut.details = {name: text for name, text in whole.details.items() if name in _DETAILS or not self._cut}
        if not self._cut:
            cut.files, cut.cost = [_copy(file) for file in whole.files], whole.cost
        numbers = [each.number for each in own_rounds(selection.rounds) if each.number not in selection.absent]
        if as_excerpt:
            total = whole.excerpt.total if whole.excerpt else len(own_rounds(selection.rounds))
            gaps = len(numbers) <= numbers[-1] - numbers[0]
            cut.excerpt = Excerpt(numbers[0], numbers[-1], total, numbers if gaps else [])
        cut.sharing = _sharing(selection, numbers, number, self._cut)
        keeps_title = cut.sharing.titled or self._keeps_title(selection)
        cut.title = (whole.full_title or whole.title) if keeps_title else title_of(cut)
        return cut

    def _keeps_title(self, selection: Selection) -> bool:
        """Whether the title may stay. A store may have made it from the first round, or from any prompt or reply."""
        gone = ((place, part) for place, _, part in _parts(selection) if not selection.keeps(place))
        return not any(place[0] <= 1 or isinstance(part, Text) for place, part in gone) and not selection.absent

    def _round(self, selection: Selection, round_: Round) -> Iterator[Message]:
        self._round_intact = True
        if round_.number not in selection.absent and selection.keeps((round_.number,)):
            self._any_kept = True
        elif self._any_kept:  # without its summary, the page cannot tell which kept messages the model still saw
            self._replacer_lost |= any(message.id in self._replacers for message in round_.messages)
        if round_.number in selection.absent:
            self._after_gap = True
        elif not selection.keeps((round_.number,)):
            yield self._dropped(round_.opener or round_.messages[0], round_.number)
        else:
            for position, message in enumerate(round_.messages, 1):
                place = (round_.number, position)
                kept = selection.keeps(place)
                yield self._message(selection, message, place) if kept else self._dropped(message, round_.number)

    def _dropped(self, message: Message, number: int) -> Message:
        self._after_gap, self._round_intact = True, False
        return _copy(message, _OF_A_DROPPED_MESSAGE, parts=[_mark()], round=number)

    def _message(self, selection: Selection, message: Message, place: Place) -> Message:
        cut = _copy(message, parts=self._part_list(selection, message, message.parts, place), round=place[0])
        if message.call:
            cut.call = _copy(message.call)
            if any(dropped[:2] == place for dropped in selection.dropped):
                cut.call.streams = []
            cut.call.context_known &= not self._replacer_lost
        return cut

    def _part_list(self, selection: Selection, message: Message, parts: list[Part], parent: Place) -> list[Part]:
        cut = [self._part(selection, message, part, (*parent, n)) for n, part in enumerate(parts, 1)]
        # An emptied notice keeps its heading, such as "context compacted". The omission mark is appended at the end, so
        # that the other parts keep their numbers.
        pairs = zip(parts, cut, strict=True)
        emptied = (isinstance(new, Notice) and new not in (_mark(), _copy(old)) for old, new in pairs)
        return [*cut, _mark()] if any(emptied) else cut

    def _part(self, selection: Selection, message: Message, part: Part, place: Place) -> Part:
        if not selection.keeps(place):
            self._after_gap, self._round_intact = True, False
            return _mark()
        if isinstance(part, ToolCall):
            return self._call(selection, message, part, place)
        if not isinstance(part, Injection | Notice) or within(place, selection.vouched):
            return _copy(part)
        if (left := self._what_is_own(message, part)) is not part:
            self.withheld.append((self._number, place))
        return _copy(left)

    def _what_is_own(self, message: Message, part: Injection | Notice) -> Injection | Notice:
        restates = self._after_gap and message.id in self._replacers and message.role != "assistant"
        if isinstance(part, Injection):
            foreign = self._after_gap and not self._belongs(part, message)
            return _mark() if foreign or (restates and not part.system) or self._quotes_left_out(part.text) else part
        if restates or (self._after_gap and not notice_belongs(part)):
            heading = heading_of(part)
            part = part if heading == _copy(part) else heading
        return _mark() if self._left_out.quoted_by([part.label, part.text, part.data], message.time) else part

    def _call(self, selection: Selection, message: Message, whole: ToolCall, place: Place) -> ToolCall:
        call = _copy(whole, files=list(map(_copy, whole.files)), approvals=list(map(_copy, whole.approvals)))
        call.steps = self._part_list(selection, message, whole.steps, place)
        # A store may fill a task list from other calls.
        own = "\n".join(strings_in([call.input, call.output])) if whole.todos else ""
        call.todos = [todo for todo in whole.todos if not self._after_gap or todo.text in own]
        has_list = self._after_gap and (bool(whole.todos) or whole.shape.kind == "todo")
        call.meta = None if has_list or self._left_out.quoted_by(whole.meta) else whole.meta
        return call

    def _belongs(self, injection: Injection, message: Message) -> bool:
        """Whether the injection may stay. A background job's report stays only if the call that started it is kept."""
        if injection_belongs(injection, message, self._round_intact):
            return True
        named = injection.text.__contains__
        reports = injection.origin in REPORTS and any(map(named, self._kept_calls))
        return reports and not any(map(named, self._lost_calls))

    def _quotes_left_out(self, text: str) -> bool:
        """Whether the text quotes something left out. Even project instructions can, if a left-out call wrote them."""
        if text not in self._quotes:
            self._quotes[text] = self._left_out.quoted_by(text, self._first_sent[text])
        return self._quotes[text]


def _relink(messages: list[Message]) -> None:
    """Clears references to messages and sessions that were left out."""
    ids: dict[str, str] = {}
    for position, message in enumerate(messages, 1):
        old = message.id
        ids[old] = message.id = f"{_LEFT_OUT}-{position}" if message.parts == [_mark()] else old
    ids[""] = ""
    for message in messages:
        message.forks_from = ids.get(message.forks_from, "")
        for item in (message, *nested_parts(message.parts)):
            if isinstance(item, Message | ToolCall):
                item.shadowed_by = ids.get(item.shadowed_by, _LEFT_OUT)


def _sharing(selection: Selection, numbers: list[int], number: int, cut: bool) -> Sharing:
    """The record of this cut. When an export is cut again, its notes and verdicts stay for the places that remain."""
    before = selection.session.sharing or Sharing()

    def remains(name: str) -> bool:
        place = parse_place(name)[1]
        return not place or selection.keeps(place)

    verdicts = before.verdicts if before.cut or not cut else verdicts_for(selection.session, numbers)
    return replace(
        before,
        notes=[note for note in before.notes if remains(note.place)],
        cut=cut or before.cut,
        verdicts={name: verdict for name, verdict in verdicts.items() if remains(name)},
        number=number,
    )
