"""Two runs, round by round. The page, the terminal and the JSON all take their differences from here."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

from ..model import MASK_LABEL, Message, Session, ToolCall
from .alignment import RoundTraits, align
from .compared_parts import Aspect, compared_parts
from .final_path import ComparedRound, final_path, used, with_parents_history
from .part_pairs import Matching, PartPair, pair_parts

Side = Literal["a", "b"]
SIDES: tuple[Side, Side] = ("a", "b")
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
INPUTS: tuple[Aspect, ...] = ("prompt", "injections", "context")


@dataclass(eq=False, slots=True)
class RoundPair:
    a: ComparedRound
    b: ComparedRound
    parts: list[PartPair]
    differences: list[Aspect]

    @property
    def parting(self) -> PartPair | None:
        """The first call that the other run did not make, or not with the same success."""
        return next((pair for pair in self.parts if "actions" in pair.differences), None)

    @property
    def shared_calls(self) -> int:
        calls = [pair for pair in self.parts if pair.either.call]
        return next((n for n, pair in enumerate(calls) if "actions" in pair.differences), len(calls))

    def parting_call(self, round_: ComparedRound) -> ToolCall | None:
        return next(iter(round_.calls[self.shared_calls :]), None)

    def reasoning(self, round_: ComparedRound) -> list[str]:
        """One side's reasoning in this round, up to the call at which the two part."""
        parting, found = self.parting_call(round_), []
        for each in round_.parts:
            if parting and each.part is parting:
                break
            if each.place == "reasoning":
                found.append(each.texts["text"])
        return list(filter(str.strip, found))


@dataclass(slots=True)
class Comparison:
    a: Session
    b: Session
    matching: Matching
    pairs: list[RoundPair]
    outside: list[str]  # what differs outside the rounds

    def first(self, *aspects: Aspect) -> RoundPair | None:
        return next((pair for pair in self.pairs if any(aspect in pair.differences for aspect in aspects)), None)

    def same(self, pair: RoundPair | None = None) -> bool | None:
        """Whether one round, or the whole runs, are the same.

        None if they may differ in values that were masked before.
        """
        if pair.differences if pair else self.outside or self.first(*ASPECTS):
            return False
        return None if self.matching.premasked else True

    @property
    def rounds(self) -> tuple[list[ComparedRound], list[ComparedRound]]:
        return [p.a for p in self.pairs if p.a.messages], [p.b for p in self.pairs if p.b.messages]

    def differs_in(self, what: Literal["model", "agent"]) -> bool | None:
        """Whether the runs used different models or agents. None if a store does not record that."""
        a, b = (set(used(rounds, what)) for rounds in self.rounds)
        return a != b or self.first(what) is not None if a and b else None

    @property
    def fork(self) -> tuple[Side, int] | None:
        """Where one run is a fork of the other: which, and the last of the parent's rounds that it inherited."""
        for side, fork, parent in ((SIDES[0], self.a, self.b), (SIDES[1], self.b, self.a)):
            if fork.kind == "fork" and fork.parent == parent.id:
                inherited = (pair for pair in self.pairs if getattr(pair, side).number == 0)
                return side, max((pair.a.number or pair.b.number or 0 for pair in inherited), default=0)
        return None

    @property
    def masked(self) -> Counter[str]:
        """Distinct masked values in what was compared, by kind."""
        texts = [text for p in self.pairs for each in (*p.a.parts, *p.b.parts) for text in each.texts.values()]
        texts += [self.a.title, self.a.directory, self.b.title, self.b.directory]
        return Counter(kind for kind, _ in {label for text in texts for label in MASK_LABEL.findall(text)})

    @property
    def pictures(self) -> int:
        """Distinct images, which redaction cannot look into."""
        return len({each.picture for pair in self.pairs for each in (*pair.a.parts, *pair.b.parts)} - {""})


def compare(a: Session, b: Session, matching: Matching | None = None) -> Comparison:
    matching = replace(matching or Matching(), across_sources=a.source != b.source)
    a, b = with_parents_history(a, b), with_parents_history(b, a)
    left, right = final_path(a), final_path(b)
    pairs = [
        _pair(ComparedRound() if i is None else left[i], ComparedRound() if j is None else right[j], matching)
        for i, j in align(*([_traits(round_, matching) for round_ in side] for side in (left, right)))
    ]
    return Comparison(a, b, matching, pairs, list(_outside(a, b, matching)))


def _traits(round_: ComparedRound, matching: Matching) -> RoundTraits:
    tools = tuple((matching.tool(call), call.failed) for call in round_.calls)
    details = [each.texts["text"] for each in round_.parts if each.place == "injection"]
    details += [call.subject for call in round_.calls]
    return RoundTraits(matching.key(round_.prompt), tools, tuple(map(matching.key, details)))


def _pair(a: ComparedRound, b: ComparedRound, matching: Matching) -> RoundPair:
    parts = pair_parts(a.parts, b.parts, matching)
    found: set[str] = {aspect for pair in parts for aspect in pair.differences}
    if not (a.messages and b.messages):
        found = found - {"wording", "results"} or {"events"}  # these would only repeat that the round is extra
    for what in ("model", "agent"):
        one, other = used([a], what), used([b], what)
        if one and other and one != other:
            found.add(what)
    return RoundPair(a, b, parts, [aspect for aspect in ASPECTS if aspect in found])


def _outside(a: Session, b: Session, matching: Matching) -> Iterator[str]:
    def differ(*sides: list[Message]) -> bool:
        one, other = ([part for parts in compared_parts(side) for part in parts] for side in sides)
        return any(pair.differences for pair in pair_parts(one, other, matching))

    found = {
        "source": matching.across_sources,
        "folder": not matching.same(a.directory, b.directory),
        "branches": differ(*([message for message in run.messages if message.branch] for run in (a, b))),
        "files": differ(*([Message("", "system", parts=[*run.files])] for run in (a, b))),
        "excerpt": bool(a.excerpt or b.excerpt),
    }
    return (name for name, differs in found.items() if differs)
