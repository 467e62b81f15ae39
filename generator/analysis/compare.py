"""Two runs, round by round: were they given the same, and where did they first act differently?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..model import File, Message, Reasoning, Session, Text, ToolCall
from .alignment import Traits, align
from .final_path import Turn, final_path, used
from .history import losses, pieces
from .word_diff import unnumbered

# Wording is no aspect: a model never words a reply, or its reasoning, the same way twice.
Aspect = Literal["prompt", "injections", "commands", "model", "agent", "actions", "arguments", "results", "errors"]
INPUTS: tuple[Aspect, ...] = ("prompt", "injections")


@dataclass(frozen=True, slots=True)
class Masking:
    """How far masked values can be compared. By default both runs share one table of labels, so fully."""

    earlier: bool = False  # a run was masked before it was read, with labels of its own
    uneven: bool = False  # and what was masked there may stand unmasked in the other run

    def same(self, a: str, b: str) -> bool:
        if a == b or not self.earlier:
            return a == b
        if self.uneven:
            # The archive's own test, to which a difference in masking is no loss.
            one, other = (pieces(Session("", "", messages=[Message("", "user", 0, [Text(text)])])) for text in (a, b))
            return bool(a and b) and not losses(one, other)
        return unnumbered(a) == unnumbered(b)

    def all_same(self, a: Sequence[str], b: Sequence[str]) -> bool:
        return len(a) == len(b) and all(map(self.same, a, b))

    def key(self, text: str) -> str:
        return unnumbered(text) if self.earlier else text

    def attachment(self, file: File) -> str:
        """Its content, but for a document that earlier masking may have left out of one run."""
        by_name = self.earlier and not file.mime.startswith(("image/", "text/"))
        return file.name if by_name else file.base64 or file.sha256 or file.url or file.name


@dataclass(slots=True)
class Pair:
    a: Turn
    b: Turn
    differences: list[Aspect] = field(default_factory=list)
    shared_calls: int = 0  # how many calls agree, from the first on

    @property
    def number(self) -> int:
        """A's, unless the round is only B's own. What both inherited counts as an input to round 1."""
        return self.a.number or self.b.number or 1

    def parting_call(self, turn: Turn) -> ToolCall | None:
        """One side's first call that the other did not make, or not with the same success."""
        return turn.calls[self.shared_calls] if self.shared_calls < len(turn.calls) else None

    def reasoning(self, turn: Turn) -> list[str]:
        """One side's reasoning in this round, up to the call at which the two part."""
        parting = self.parting_call(turn)
        found = []
        for message in turn.messages:
            found += [part.text for part in message.parts if isinstance(part, Reasoning) and part.text.strip()]
            if any(part is parting for part in message.parts):
                break
        return found


@dataclass(slots=True)
class Comparison:
    a: Session
    b: Session
    masking: Masking
    pairs: list[Pair] = field(default_factory=list)

    def first(self, *aspects: Aspect) -> Pair | None:
        return next((pair for pair in self.pairs if any(aspect in pair.differences for aspect in aspects)), None)

    @property
    def turns(self) -> tuple[list[Turn], list[Turn]]:
        return [p.a for p in self.pairs if p.a.messages], [p.b for p in self.pairs if p.b.messages]

    def differs_in(self, what: Literal["model", "agent"]) -> bool | None:
        """None where a store does not say."""
        a, b = (set(used(turns, what)) for turns in self.turns)
        return a != b or self.first(what) is not None if a and b else None

    def tool(self, call: ToolCall) -> str:
        """Each agent has its own name for a tool, so across sources the kind stands for it."""
        if self.a.source == self.b.source:
            return call.name
        return call.name.casefold() if call.shape.kind == "other" else call.shape.kind


def compare(a: Session, b: Session, masking: Masking = Masking()) -> Comparison:
    comparison = Comparison(a, b, masking)
    left, right = final_path(a), final_path(b)
    for i, j in align(*([_traits(comparison, turn) for turn in side] for side in (left, right))):
        pair = Pair(Turn() if i is None else left[i], Turn() if j is None else right[j])
        for one, other in zip(pair.a.calls, pair.b.calls, strict=False):
            if comparison.tool(one) != comparison.tool(other) or not same_success(one, other):
                break
            pair.shared_calls += 1
        pair.differences = list(_differences(pair, masking))
        comparison.pairs.append(pair)
    return comparison


def same_success(a: ToolCall, b: ToolCall) -> bool:
    return a.outcome == b.outcome or (a.failed and b.failed) or "unrecorded" in (a.outcome, b.outcome)


def _traits(comparison: Comparison, turn: Turn) -> Traits:
    key = comparison.masking.key
    tools = tuple((comparison.tool(call), call.failed) for call in turn.calls)
    details = (*(part.text for part in turn.injections), *(call.subject for call in turn.calls))
    return Traits(key(turn.prompt), tools, tuple(map(key, details)))


def _differences(pair: Pair, masking: Masking) -> Iterator[Aspect]:
    a, b = pair.a, pair.b
    if not masking.all_same(*([turn.prompt, *map(masking.attachment, turn.attachments)] for turn in (a, b))):
        yield "prompt"
    if not masking.all_same(*([part.text for part in turn.injections] for turn in (a, b))):
        yield "injections"
    if not masking.all_same(a.commands, b.commands):
        yield "commands"
    for what in ("model", "agent"):
        one, other = used([a], what), used([b], what)
        if one and other and one != other:
            yield what
    if pair.shared_calls < max(len(a.calls), len(b.calls)):
        yield "actions"
    shared = list(zip(a.calls, b.calls, strict=False))[: pair.shared_calls]
    alike = [(one, other) for one, other in shared if masking.same(one.subject, other.subject)]
    if len(alike) < len(shared):
        yield "arguments"
    if not all(masking.same(one.output, other.output) for one, other in alike):
        yield "results"
    if [notice.kind for notice in a.errors] != [notice.kind for notice in b.errors]:
        yield "errors"
