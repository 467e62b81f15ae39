"""Copying a session with only the rounds and parts that the sender chose, and nothing that may repeat the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ..analysis.findings import Place, verdicts_for
from ..analysis.findings.walk import parts_of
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
from .context_rules import REPORT_ORIGINS, heading_of, injection_may_stay, notice_may_stay
from .places import PagePlace, parse_place, within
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
_COPIED_IF_DROPPED = "id role time untimed entry inherited undelivered unseen shadowed_by branch forks_from"
# Details that describe the agent's program. Others, such as a git branch, may come from any round.
_DETAILS = ("version", "client", "entry point", "profile", "log format", "format version", "context window")
_SHORTEST_ID = 8  # a shorter call id may occur in a text by chance
_LEFT_OUT = "left-out"  # replaces the id of a message that was left out


def leave_out(
    sessions: Sequence[Session], ranges: RoundRanges, drops: Iterable[PagePlace], keeps: Iterable[PagePlace]
) -> tuple[list[Session], list[PagePlace]]:
    """Copies of a session and its subagents, with only the rounds in `ranges` (if any), and marks for `drops`.

    Also returns the places of the injections and notices that were withheld because they may repeat what was left out.
    Those at `keeps` are not withheld.
    """
    selections = select(sessions, ranges, drops)
    for number, place in keeps:
        selections[number].keep_context.add(place)
    builder = _ExcerptBuilder(list(selections.values()))
    cut = [
        builder.session(selection, number, as_excerpt=bool(selection.absent or (ranges and not number)))
        for number, selection in selections.items()
        if not selection.absent or any(each.number not in selection.absent for each in own_rounds(selection.rounds))
    ]
    return cut, builder.withheld


def _copy(item: T, names: str | None = None, **changes: object) -> T:
    listed = (_COPIED[type(item)] if names is None else names).split()
    return type(item)(**{name: getattr(item, name) for name in listed} | changes)


def _omission() -> Notice:
    return Notice("omitted")


class _ExcerptBuilder:
    """Copies each session's messages in order, and remembers whether anything before them was left out."""

    def __init__(self, selections: list[Selection]) -> None:
        self.withheld: list[PagePlace] = []
        self._number = 0  # of the session that is being copied: 0, or a subagent's number
        self._is_cut = not all(each.whole for each in selections)
        self._left_out = LeftOutText()
        self._first_sent: dict[str, int] = {}  # by an injection's text, the time at which it first occurs
        self._quoting: dict[str, bool] = {}  # by an injection's text, whether it quotes something left out
        self._summary_ids: set[str] = set()  # messages that replaced others in the model's context
        self._after_gap = False  # something earlier was left out
        self._round_intact = False  # nothing earlier in this round was left out
        self._any_kept = False  # a round of this session has been kept
        self._summary_lost = False  # a summary was left out after a kept round
        self._kept_calls: set[str] = set()  # the ids of the calls that are kept, and of their subagents
        self._lost_calls: set[str] = set()  # the same for calls that are left out
        placed = [(each, *found) for each in selections for found in parts_of(each.rounds)]
        kept = fragments_in(text for each, place, _, part in placed if each.keeps(place) for text in said_in(part))
        kept |= fragments_in(text for each in selections for text in (each.session.directory, each.session.id))
        for selection, place, message, part in placed:
            if isinstance(part, Injection):
                self._first_sent.setdefault(part.text, message.time)
            elif isinstance(part, ToolCall):
                calls = self._kept_calls if selection.keeps(place) else self._lost_calls
                calls.update(name for name in (part.call_id, part.child) if len(name) >= _SHORTEST_ID)
            if isinstance(part, Injection | Notice) and place[0] and within(place, selection.dropped):
                if selection.keeps(place[:1]):  # the sender dropped this text itself, so its repeats go too
                    self._left_out.add(fragments_in([part.text]))
            elif not selection.keeps(place):
                self._left_out.add(fragments_in(said_in(part)) - kept, message.time)
        titles = [each.session.full_title or each.session.title for each in selections if not self._keeps_title(each)]
        self._left_out.add(fragments_in(titles) - kept)

    def session(self, selection: Selection, number: int, as_excerpt: bool) -> Session:
        whole, self._number = selection.session, number
        # A subagent's context may come from any round of its parent, so all of it counts as after a gap.
        self._after_gap, self._any_kept, self._summary_lost = self._is_cut and number > 0, False, False
        self._summary_ids = {message.shadowed_by for message in whole.messages}
        calls = (part for message in whole.messages for part in nested_parts(message.parts))
        self._summary_ids |= {call.shadowed_by for call in calls if isinstance(call, ToolCall)}
        cut = _copy(whole, messages=[message for each in selection.rounds for message in self._round(selection, each)])
        _relink(cut.messages)
        cut.details = {name: text for name, text in whole.details.items() if name in _DETAILS or not self._is_cut}
        if not self._is_cut:
            cut.files, cut.cost = [_copy(file) for file in whole.files], whole.cost
        numbers = [each.number for each in own_rounds(selection.rounds) if each.number not in selection.absent]
        if as_excerpt:
            total = whole.excerpt.total if whole.excerpt else len(own_rounds(selection.rounds))
            gaps = len(numbers) <= numbers[-1] - numbers[0]
            cut.excerpt = Excerpt(numbers[0], numbers[-1], total, numbers if gaps else [])
        cut.sharing = _sharing(selection, numbers, number, self._is_cut)
        keeps_title = cut.sharing.titled or self._keeps_title(selection)
        cut.title = (whole.full_title or whole.title) if keeps_title else title_of(cut)
        return cut

    def _keeps_title(self, selection: Selection) -> bool:
        """Whether the title may stay. A store may have made it from the first round, or from any prompt or reply."""
        gone = ((place, part) for place, _, part in parts_of(selection.rounds) if not selection.keeps(place))
        return not any(place[0] <= 1 or isinstance(part, Text) for place, part in gone) and not selection.absent

    def _round(self, selection: Selection, round_: Round) -> Iterator[Message]:
        self._round_intact = True
        if round_.number not in selection.absent and selection.keeps((round_.number,)):
            self._any_kept = True
        elif self._any_kept:  # without its summary, the page cannot tell which kept messages the model still saw
            self._summary_lost |= any(message.id in self._summary_ids for message in round_.messages)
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
        return _copy(message, _COPIED_IF_DROPPED, parts=[_omission()], round=number)

    def _message(self, selection: Selection, message: Message, place: Place) -> Message:
        cut = _copy(message, parts=self._part_list(selection, message, message.parts, place), round=place[0])
        if message.call:
            cut.call = _copy(message.call)
            if any(dropped[:2] == place for dropped in selection.dropped):
                cut.call.streams = []
            cut.call.context_known &= not self._summary_lost
        return cut

    def _part_list(self, selection: Selection, message: Message, parts: list[Part], parent: Place) -> list[Part]:
        cut = [self._part(selection, message, part, (*parent, n)) for n, part in enumerate(parts, 1)]
        # An emptied notice keeps its heading, such as "context compacted". The omission mark is appended at the end, so
        # that the other parts keep their numbers.
        pairs = zip(parts, cut, strict=True)
        emptied = (isinstance(new, Notice) and new not in (_omission(), _copy(old)) for old, new in pairs)
        return [*cut, _omission()] if any(emptied) else cut

    def _part(self, selection: Selection, message: Message, part: Part, place: Place) -> Part:
        if not selection.keeps(place):
            self._after_gap, self._round_intact = True, False
            return _omission()
        if isinstance(part, ToolCall):
            return self._call(selection, message, part, place)
        if not isinstance(part, Injection | Notice) or within(place, selection.keep_context):
            return _copy(part)
        if (left := self._without_repeats(message, part)) is not part:
            self.withheld.append((self._number, place))
        return _copy(left)

    def _without_repeats(self, message: Message, part: Injection | Notice) -> Injection | Notice:
        """The part itself or, if it may repeat something left out, its heading or an omission mark."""
        in_summary = self._after_gap and message.id in self._summary_ids and message.role != "assistant"
        if isinstance(part, Injection):
            may_repeat = (self._after_gap and not self._may_stay(part, message)) or (in_summary and not part.system)
            return _omission() if may_repeat or self._quotes_left_out(part.text) else part
        if in_summary or (self._after_gap and not notice_may_stay(part)):
            heading = heading_of(part)
            part = part if heading == _copy(part) else heading
        return _omission() if self._left_out.quoted_by([part.label, part.text, part.data], message.time) else part

    def _call(self, selection: Selection, message: Message, whole: ToolCall, place: Place) -> ToolCall:
        call = _copy(whole, files=list(map(_copy, whole.files)), approvals=list(map(_copy, whole.approvals)))
        call.steps = self._part_list(selection, message, whole.steps, place)
        # A task list may hold items from calls that were left out, so only those in this call's own text stay.
        own = "\n".join(strings_in([call.input, call.output])) if whole.todos else ""
        call.todos = [todo for todo in whole.todos if not self._after_gap or todo.text in own]
        has_list = self._after_gap and (bool(whole.todos) or whole.shape.kind == "todo")
        call.meta = None if has_list or self._left_out.quoted_by(whole.meta) else whole.meta
        return call

    def _may_stay(self, injection: Injection, message: Message) -> bool:
        """Whether the injection may stay. A background job's report stays only if the call that started it is kept."""
        if injection_may_stay(injection, message, self._round_intact):
            return True
        is_mentioned = injection.text.__contains__
        reports = injection.origin in REPORT_ORIGINS and any(map(is_mentioned, self._kept_calls))
        return reports and not any(map(is_mentioned, self._lost_calls))

    def _quotes_left_out(self, text: str) -> bool:
        """Whether the text quotes something left out. Even project instructions can, if a left-out call wrote them."""
        if text not in self._quoting:
            self._quoting[text] = self._left_out.quoted_by(text, self._first_sent[text])
        return self._quoting[text]


def _relink(messages: list[Message]) -> None:
    """Clears references to messages and sessions that were left out."""
    ids: dict[str, str] = {}
    for position, message in enumerate(messages, 1):
        old = message.id
        ids[old] = message.id = f"{_LEFT_OUT}-{position}" if message.parts == [_omission()] else old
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
