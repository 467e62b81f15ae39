"""A session's rounds and messages, arranged for the templates."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal

from msgspec import Struct, field

from ..analysis.findings import Mark, Place, place_name
from ..analysis.rounds import Round, message_text
from ..analysis.shown import json_source
from ..analysis.totals import add_up, calls_by_model
from ..model import Injection, Message, Session
from . import figures
from .facts import detail
from .part_view import PartViews
from .replay import replay_data
from .rows import Labels, Note, Page, Row, View, Words

_LONGEST_PARAMETERS = 240
_SHORTEST_FOLDED_RUN = 4  # injections

Speaker = Literal["user", "assistant", "context"]


class Card(Struct):
    message: Message
    anchor: str
    role: Speaker
    parts: list[View]
    clock: str
    says: bool  # it has words, and not only rows
    remarks: Sequence[str]  # the sender's notes
    final: bool = False  # the model stopped after it
    speaker: str = ""  # empty where the card goes on from the one before
    facts: str = ""
    notes: list[Note] = field(default_factory=list)
    until: str = ""  # anchor of the message that replaced this one in the model's context
    replay: str = ""
    context_known: bool = False
    opens_run: tuple[str, str] | None = None  # the label and hint of a fold that starts with this card
    closes_run: bool = False


class Stretch(Struct):
    """Messages in a row that are on one branch. With a label it is folded away."""

    cards: list[Card]
    branch: int = 0
    label: str = ""
    hint: str = ""
    fork: str = ""  # anchor of the message that the branch follows


class RoundView(Struct):
    number: int
    anchor: str
    name: str
    prompt: str
    facts: str
    millis: int
    context: int
    stretches: list[Stretch]
    abandoned: bool
    forks: bool  # a branch leaves the conversation here
    injected: bool
    shadowed: Note | None
    remarks: Sequence[str]
    failures: int = 0


def _recorded_time(message: Message) -> int:
    return 0 if message.untimed else message.time


def _mark_answers(cards: list[Card]) -> None:
    """The last thing that the model said, and any earlier reply after which it stopped."""
    said = [n for n, card in enumerate(cards) if card.says and card.role == "assistant"]
    for n in said:
        if n == said[-1] or not (cards[n + 1].message.role == "assistant" or any(calls_by_model(cards[n].message))):
            cards[n].final = True


def _fold_injections(cards: list[Card], labels: Labels) -> None:
    """Some agents send ten pieces of context before the first reply. A long run of them becomes one line."""
    for injected, group in groupby(cards, _only_injects):
        run = list(group)
        origins = (
            [part.origin for card in run for part in card.message.parts if isinstance(part, Injection)]
            if injected
            else []
        )
        if len(origins) >= _SHORTEST_FOLDED_RUN:
            hint = figures.preview(", ".join(filter(None, dict.fromkeys(origins))), 200)
            run[0].opens_run, run[-1].closes_run = (labels["injections"].format(n=len(origins)), hint), True


def _only_injects(card: Card) -> bool:
    return card.role == "context" and all(isinstance(part, Injection) for part in card.message.parts)


class Conversation:
    def __init__(
        self, session: Session, rounds: Sequence[Round], marks: Mapping[Place, Mark], prefix: str, page: Page
    ) -> None:
        self._prefix, self._page = prefix, page
        self._anchors: dict[str, str] = {}
        self._replaced: dict[str, list[str]] = {}  # by message id, the anchors of what it took the place of
        self._fork_points: set[str] = set()
        for round_ in rounds:
            for position, message in enumerate(round_.messages, 1):
                self._anchors[message.id] = anchor = f"{prefix}r{round_.number}-{position}"
                if message.shadowed_by:
                    self._replaced.setdefault(message.shadowed_by, []).append(anchor)
                if message.forks_from:
                    self._fork_points.add(message.forks_from)
        self._remarks: dict[str, list[str]] = {}
        for note in session.sharing.notes if session.sharing else ():
            self._remarks.setdefault(prefix + note.place, []).append(note.text)
        by_anchor = {prefix + place_name(place): mark for place, mark in marks.items()}
        self._parts = PartViews(page, self._anchors, by_anchor, self._remarks, session.directory)
        self.rounds = [self._round(round_) for round_ in rounds]

    def _round(self, round_: Round) -> RoundView:
        labels, messages = self._page.labels, round_.messages
        self._parts.round = round_.number
        stretches, position = [], 1
        for branch, group in groupby(messages, attrgetter("branch")):
            stretches.append(self._stretch(round_.number, branch, position, alike := list(group)))
            position += len(alike)
        totals = add_up(messages)
        start = _recorded_time(round_.opener or messages[0])
        calls = labels["calls"].format(n=totals.tool_calls) if totals.tool_calls > 1 else ""
        anchor = f"{self._prefix}round-{round_.number}"
        return RoundView(
            number=round_.number,
            anchor=anchor,
            name=labels["round"].format(n=round_.number) if round_.number else labels["inherited"],
            prompt=figures.preview(round_.prompt or next(filter(None, map(message_text, messages)), ""), 90),
            facts=figures.joined(self._page.day_and_time(start), figures.elapsed(start, totals.ended), calls),
            millis=max(totals.ended - start, 0) if start else 0,
            context=max([message.usage.context for message in messages if message.usage], default=0),
            stretches=[stretch for stretch in stretches if stretch.cards],
            abandoned=bool(round_.branch),
            forks=bool(self._fork_points) and any(message.id in self._fork_points for message in messages),
            injected=Injection in [type(part) for message in messages for part in message.parts],
            shadowed=self._shadow_note(messages) if self._replaced else None,
            remarks=self._remarks.get(anchor, ()),
        )

    def _shadow_note(self, messages: list[Message]) -> Note | None:
        if not (replacers := [message.shadowed_by for message in messages if message.shadowed_by]):
            return None
        extent = "shadowed" if all(message.shadowed_by or message.unseen for message in messages) else "partly_shadowed"
        summary = next(filter(None, map(self._anchors.get, replacers)), "")  # an excerpt may have left it out
        return Note(self._page.labels[extent if summary else f"{extent}_elsewhere"], summary)

    def _stretch(self, number: int, branch: int, first: int, messages: list[Message]) -> Stretch:
        labels = self._page.labels
        cards: list[Card] = []
        for position, message in enumerate(messages, first):
            anchor = f"{self._prefix}r{number}-{position}"
            if card := self._card(message, anchor, cards[-1].message if cards else None):
                cards.append(card)
        _mark_answers(cards)
        _fold_injections(cards, labels)
        stretch = Stretch(cards, branch)
        if branch or not number:
            name = labels["branch"].format(n=branch) if branch else labels["inherited_from"]
            stretch.label = figures.joined(name, labels["messages"].format(n=len(cards)))
            stretch.hint = figures.preview(next(filter(None, (message_text(card.message) for card in cards)), ""))
            stretch.fork = self._anchors.get(messages[0].forks_from, "")
        return stretch

    def _card(self, message: Message, anchor: str, previous: Message | None) -> Card | None:
        labels, replying = self._page.labels, message.role == "assistant"
        parts = self._parts.of(message.parts, anchor, markdown=replying)
        linked = message.id in self._fork_points or message.id in self._replaced or message.shadowed_by
        if not (parts or message.entry or message.call or linked or anchor in self._remarks):
            return None
        views = list(map(type, parts))
        # Many stores give injected context the user's role, though no person wrote it.
        personal = message.entry or (message.role == "user" and set(views) - {Row})
        role: Speaker = "assistant" if replying else "user" if personal else "context"
        clock = self._page.time_of_day(_recorded_time(message))
        card = Card(message, anchor, role, parts, clock, Words in views, self._remarks.get(anchor, ()))
        if role == "user":
            card.speaker = figures.joined(labels["speaker"][message.entry or "typed"], message.agent)
        elif replying:
            if not (previous and previous.role == "assistant" and previous.model == message.model):
                card.speaker = labels["speaker"]["assistant"]
            card.facts = self._reply_facts(message)
        if message.call:
            card.replay = replay_data(message, message.call.streams, anchor)
            card.context_known = message.call.context_known
        self._mark_context(card)
        return card

    def _mark_context(self, card: Card) -> None:
        """Says how the message stands to what the model was sent."""
        labels, message = self._page.labels, card.message
        if message.undelivered:
            card.notes.append(Note(labels["undelivered"]))
        elif message.unseen and message.role == "assistant":
            card.notes.append(Note(labels["unseen"]))
        if message.running:
            card.notes.append(Note(labels["running"]))
        if message.shadowed_by:
            card.until = self._anchors.get(message.shadowed_by, "")
        if replaced := self._replaced.get(message.id):
            card.notes.append(Note(labels["replaces"].format(n=len(replaced)), replaced[0]))

    def _reply_facts(self, message: Message) -> str:
        labels = self._page.labels
        facts = [message.agent, message.provider, message.model]
        if (usage := message.usage) and usage.total:
            facts.append(labels["usage"].format(sent=figures.count(usage.context), got=figures.count(usage.output)))
        if message.cost:
            facts.append(figures.dollars(message.cost))
        if call := message.call:
            if call.first_token_ms is not None:
                facts.append(labels["first_token"].format(time=figures.duration(call.first_token_ms)))
            if call.latency_ms is not None:
                facts.append(labels["latency"].format(time=figures.duration(call.latency_ms)))
            for name, value in call.parameters.items():
                words, _ = detail(name, "", self._page.theme_labels)
                facts.append(figures.preview(f"{words}: {json_source(value)}", _LONGEST_PARAMETERS))
        return figures.joined(*facts)
