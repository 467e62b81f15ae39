"""One session's counts for each row of `stats` and of the index's Insights, which both sum them over sessions."""

from datetime import date, datetime, tzinfo
from typing import Literal

from msgspec import Struct, field

from ..model import Approval, Message, Session, ToolCall
from .error_names import error_name
from .findings import Findings, Place, place_name
from .prices import OwnPrices, estimate
from .projects import file_in, path_identity, project_of
from .rounds import Round, own_rounds

Grouping = Literal["tool", "error", "file", "project", "model", "week", "owner", "action"]

_FAILED = ("failure", "hidden")
_MOST_PLACES = 20
_LONGEST_QUOTE = 300
_QUARTER_HOUR = 900_000  # midnight falls on a quarter hour in every time zone


class Tally(Struct):
    count: int = 0
    failures: int = 0
    unresolved: int = 0
    tokens: int = 0
    cost: float | None = None
    estimated_cost: float | None = None
    unpriced: int = 0  # replies with neither a cost nor an estimate
    places: list[str] = field(default_factory=list)  # the first few
    quote: str = ""  # for an error or an action, the text of its first occurrence

    def add(self, other: "Tally") -> None:
        self.count += other.count
        self.failures += other.failures
        self.unresolved += other.unresolved
        self.tokens += other.tokens
        self.unpriced += other.unpriced
        if other.cost is not None:
            self.cost = (self.cost or 0) + other.cost
        if other.estimated_cost is not None:
            self.estimated_cost = (self.estimated_cost or 0) + other.estimated_cost

    def note(self, place: Place) -> None:
        if len(self.places) < _MOST_PLACES:
            self.places.append(place_name(place))


def row_identity(by: Grouping, name: str) -> str:
    """The key by which names are merged into one row, so that `Bash` and `bash` count together."""
    return name.lower() if by == "tool" else path_identity(name) if by in ("file", "project") else name


class SessionTallies:
    def __init__(self, session: Session, found: Findings, zone: tzinfo | None, prices: OwnPrices) -> None:
        self.rows: dict[tuple[Grouping, str], Tally] = {}
        self.total = Tally()  # counts rounds
        self.recorded = found.totals
        self.days: set[date] = set()  # on which anything happened
        self._session, self._zone, self._weeks = session, zone, dict[int, Tally]()
        self._by_spelling: dict[tuple[Grouping, str], Tally] = {}
        self._by_identity: dict[tuple[Grouping, str], Tally] = {}
        contexts = self._add_messages(own_rounds(found.rounds), prices)
        self._add_incidents(found, contexts)
        self._add_parts(found)
        for path, writes in found.changed.items():
            for place, _ in writes:
                self._count("file", file_in(session.directory, path), place)
        for name, applies in (("rewritten", session.revisions), ("gone", session.gone)):
            if applies:
                self._row("action", name).count += 1
        for (by, _), tally in self.rows.items():
            if by == "week":
                self.total.add(tally)
        self.rows["project", project_of(session.directory)] = self.rows["owner", session.owner or ""] = self.total

    def _row(self, by: Grouping, name: str) -> Tally:
        """A row is named by the first of its spellings."""
        if (by, name) not in self._by_spelling:
            identity = by, row_identity(by, name)
            if identity not in self._by_identity:
                self._by_identity[identity] = self.rows[by, name] = Tally()
            self._by_spelling[by, name] = self._by_identity[identity]
        return self._by_spelling[by, name]

    def _count(self, by: Grouping, name: str, place: Place, quote: str = "") -> None:
        tally = self._row(by, name)
        tally.count += 1
        tally.note(place)
        tally.quote = tally.quote or quote[:_LONGEST_QUOTE]

    def _week(self, time: int) -> Tally:
        if not time:
            return self._row("week", "")
        if (quarter := time // _QUARTER_HOUR) not in self._weeks:
            self.days.add(day := datetime.fromtimestamp(time / 1000, self._zone).date())
            year, week, _ = day.isocalendar()
            self._weeks[quarter] = self._row("week", f"{year}-W{week:02}")
        return self._weeks[quarter]

    def _add_messages(self, rounds: list[Round], prices: OwnPrices) -> dict[Place, list[Tally]]:
        """Counts rounds, tokens and costs. Returns, for each message, the rows of its week and of its model."""
        session, contexts = self._session, dict[Place, list[Tally]]()
        messages = [message for round_ in rounds for message in round_.messages]
        is_metered = any(message.cost is not None or (message.usage and message.usage.total) for message in messages)
        time, model = session.started, next((m.model for m in messages if m.role == "assistant" and m.model), "")
        elsewhere = set(map(id, session.messages[: session.counted_by_sibling]))
        if time or not messages:
            self._week(time)
        for round_ in rounds:
            for position, message in enumerate(round_.messages, 1):
                time = message.time or time
                week = self._week(time)
                counts = id(message) not in elsewhere
                if counts and message is (round_.opener or round_.messages[0]):
                    week.count += 1
                    week.note((round_.number,))
                if counts and (message.role == "assistant" or message.usage or message.cost is not None):
                    model = message.model or model
                    spent = self._spending(message, model, time, prices, is_metered)
                    week.add(spent)
                    spent.count = 1
                    self._row("model", model).add(spent)
                contexts[round_.number, position] = [week, row] if (row := self.rows.get(("model", model))) else [week]
        if session.cost is not None:
            self._divide_cost(session.cost)
        return contexts

    def _spending(self, message: Message, model: str, time: int, prices: OwnPrices, is_metered: bool) -> Tally:
        spent = Tally(tokens=message.usage.total if message.usage else 0)
        if self._session.cost is None and not self._session.cost_in_parent:
            spent.cost = message.cost
            # An agent that has no price for a model may record a cost of 0.
            if not message.cost and message.usage and spent.tokens:
                spent.estimated_cost = estimate(model, message.usage, time, prices)
                spent.unpriced = int(spent.estimated_cost is None)
            elif not is_metered:
                spent.unpriced = 1
        return spent

    def _divide_cost(self, cost: float) -> None:
        """Divides a cost that is recorded only for the whole session among its weeks and models, by their tokens."""
        groupings: tuple[Grouping, ...] = ("week", "model")
        for by in groupings:
            rows = [tally for (each, _), tally in self.rows.items() if each == by] or [self._row(by, "")]
            tokens = sum(tally.tokens for tally in rows)
            for tally in rows:
                tally.cost = cost * (tally.tokens / tokens if tokens else 1 / len(rows))

    def _add_incidents(self, found: Findings, contexts: dict[Place, list[Tally]]) -> None:
        for incident in found.incidents:
            if incident.is_failure:
                name = error_name(incident.quote) or incident.tool
                for place in incident.places:
                    self._count("error", name, place, incident.quote)
                failure = Tally(failures=1, unresolved=int(incident.state == "unresolved"))
                first = (*incident.places[0], 1)[:2]
                for tally in (self._row("error", name), *contexts.get(first, ())):
                    tally.add(failure)
            elif incident.kind == "risk" and not incident.routine and incident.reason != "approval":
                for place in incident.places:
                    self._count("action", incident.reason, place, incident.quote)
                    self._row("action", incident.reason).failures += found.marks.get(place) in _FAILED

    def _add_parts(self, found: Findings) -> None:
        for place, _, part in found.parts:
            if isinstance(part, ToolCall):
                if not part.by_user and len(place) == 3:  # else a step inside a call
                    tally = self._row("tool", part.name)
                    tally.count += 1
                    if found.marks.get(place) in _FAILED:
                        tally.failures += 1
                        tally.note(place)
                if part.approvals or part.outcome == "refused":
                    for decision in [each.decision for each in part.approvals] or ["refused"]:
                        self._count_decision(decision, place, f"{part.name} {part.subject}")
            elif isinstance(part, Approval):
                self._count_decision(part.decision, place, part.scope or part.reason)

    def _count_decision(self, decision: str, place: Place, about: str) -> None:
        self._count("action", decision, place, " ".join(about[:_LONGEST_QUOTE].split()))
