"""Two runs, round by round. The page, the terminal and the JSON all take their differences from here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

from ..model import MASK_LABEL, Message, Session, ToolCall
from .alignment import RoundTraits, align
from .compared_parts import Aspect, ComparedPart, compared_parts
from .final_path import ComparedRound, abandoned_branches, final_path, used, with_parents_history
from .part_pairs import Matching, PartPair, pair_parts

Side = Literal["a", "b"]
SIDES: tuple[Side, Side] = ("a", "b")
Nesting = Literal["subagents", "branches"]
NESTINGS: tuple[Nesting, ...] = get_args(Nesting)
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
INPUTS: tuple[Aspect, ...] = ("prompt", "injections", "context")
_Path = list[ComparedRound]
_Ids = tuple[str | None, str | None]


@dataclass(eq=False)
class RoundPair:
    a: ComparedRound
    b: ComparedRound
    parts: list[PartPair]

    @cached_property
    def differences(self) -> list[Aspect]:
        found: set[str] = {aspect for pair in self.parts for aspect in pair.differences}
        if not (self.a.messages and self.b.messages):
            found = found - {"wording", "results"} or {"events"}  # these would only repeat that the round is extra
        for what in ("model", "agent"):
            one, other = used([self.a], what), used([self.b], what)
            if one and other and one != other:
                found.add(what)
        return [aspect for aspect in ASPECTS if aspect in found]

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
        """One side's reasoning in this round, up to the first call at which the runs diverge."""
        parting, found = self.parting_call(round_), []
        for each in round_.parts:
            if parting and each.part is parting:
                break
            if each.place == "reasoning":
                found.append(each.texts["text"])
        return list(filter(str.strip, found))


@dataclass(eq=False, slots=True)
class Comparison:
    """Two runs, two of their subagents, or two abandoned branches."""

    a: Session
    b: Session
    matching: Matching
    pairs: list[RoundPair]
    outside: list[str] = field(default_factory=list)  # what differs outside the rounds
    kind: Nesting | None = None
    only: Side | None = None  # the run that alone has this subagent or branch; the other side is then empty
    nested: list["Comparison"] = field(default_factory=list)  # the two runs' subagents and branches, at any depth
    only_wording: bool = False  # nothing else differs, here or in any subagent or branch below

    @property
    def ids(self) -> dict[str, str | None]:
        """Each side's session, or None for the side that lacks this subagent or branch."""
        return {side: getattr(self, side).id if self.only in (None, side) else None for side in SIDES}

    def differing(self, *kinds: Nesting) -> list["Comparison"]:
        return [each for kind in kinds for each in self.nested if each.kind == kind and each.same() is False]

    @property
    def own_difference(self) -> RoundPair | None:
        """The first round that differs in more than its wording or its subagents' work."""
        return self.first(*set(ASPECTS) - {"subagents", "wording"})

    def first(self, *aspects: Aspect) -> RoundPair | None:
        return next((pair for pair in self.pairs if any(aspect in pair.differences for aspect in aspects)), None)

    def same(self, pair: RoundPair | None = None) -> bool | None:
        """Whether one round, or the whole runs, are the same.

        None if they may differ in values that were masked before.
        """
        if pair.differences if pair else self.only or self.outside or self.first(*ASPECTS):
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
        """If one run is a fork of the other: its side, and the last of the parent's rounds that it inherited."""
        for side, fork, parent in ((SIDES[0], self.a, self.b), (SIDES[1], self.b, self.a)):
            if fork.kind == "fork" and fork.parent == parent.id:
                inherited = (pair for pair in self.pairs if getattr(pair, side).number == 0)
                return side, max((pair.a.number or pair.b.number or 0 for pair in inherited), default=0)
        return None

    @property
    def masked(self) -> Counter[str]:
        """Distinct masked values in what was compared, by kind."""
        texts = [text for each in _parts_in([self, *self.nested]) for text in each.texts.values()]
        texts += [self.a.title, self.a.directory, self.b.title, self.b.directory]
        return Counter(kind for kind, _ in {label for text in texts for label in MASK_LABEL.findall(text)})

    @property
    def pictures(self) -> int:
        """Distinct images, which redaction cannot look into."""
        return len({each.picture for each in _parts_in([self, *self.differing(*NESTINGS)])} - {""})


def _parts_in(comparisons: list[Comparison]) -> Iterator[ComparedPart]:
    return (part for each in comparisons for pair in each.pairs for part in (*pair.a.parts, *pair.b.parts))


def compare(
    a: Session, b: Session, matching: Matching | None = None, subagents: Sequence[Sequence[Session]] = ((), ())
) -> Comparison:
    """Compares two runs. `subagents` has the subagents of `a` and of `b`, at any depth."""
    matching = replace(matching or Matching(), across_sources=a.source != b.source)
    top = _compare_sessions(with_parents_history(a, b), with_parents_history(b, a), matching)
    children: list[dict[str | None, dict[str, Session]]] = [defaultdict(dict), defaultdict(dict)]
    for by_parent, sessions in zip(children, subagents, strict=True):
        for session in sessions:
            by_parent[session.parent][session.id] = session
    pending, steps = [top], []
    while pending:
        each = pending.pop()
        branches = list(_compare_branches(each))
        parts = (part for path in (each, *branches) for pair in path.pairs for part in pair.parts)
        calls = [part for part in parts if part.a and part.b and "child" in part.texts]
        below = _compare_subagents(each, calls, children[0].pop(each.a.id, {}), children[1].pop(each.b.id, {}))
        for subagent in below.values():  # a difference that the top-level runs report is not repeated
            subagent.outside = [name for name in subagent.outside if name == "files" or name not in top.outside]
            _drop_inherited_rounds(subagent, each)
        pending += reversed(below.values())  # so that each subagent is followed by its own
        top.nested += branches if each is top else [each, *branches]
        steps.append((each, calls, below, branches))
    for step in reversed(steps):  # the deepest first, so that a difference reaches every ancestor
        _mark_nested_differences(*step)
    return top


def _drop_inherited_rounds(subagents: Comparison, parents: Comparison) -> None:
    """Inherited rounds would repeat the parents' differences. If the parents have none, those rounds are compared."""
    own = [pair for pair in subagents.pairs if any(each.number or not each.messages for each in (pair.a, pair.b))]
    if own and any(part.differences - {"subagents", "wording"} for pair in parents.pairs for part in pair.parts):
        subagents.pairs = own


def _mark_nested_differences(
    runs: Comparison, calls: list[PartPair], subagents: dict[_Ids, Comparison], branches: list[Comparison]
) -> None:
    """Marks the calls and runs whose subagents or branches differ. A subagent's id alone is no difference.

    Call it before reading `RoundPair.differences`, which is cached.
    """
    for call in calls:
        if started := subagents.get(call.texts["child"]):
            call.changed = [name for name in call.changed if name != "child"]
            call.differences.discard("subagents")
            if started.same() is False:
                call.differences.add("wording" if started.only_wording else "subagents")
    for kind, nested in zip(NESTINGS, (subagents.values(), branches), strict=True):
        if any(each.same() is False for each in nested):
            runs.outside.append(kind)
    for each in (*branches, runs):
        below = (*subagents.values(), *branches) if each is runs else ()
        other = each.only or set(each.outside) - set(NESTINGS) or each.first(*set(ASPECTS) - {"wording"})
        each.only_wording = not other and all(one.only_wording for one in below)


def _compare_sessions(a: Session, b: Session, matching: Matching) -> Comparison:
    files = (next(compared_parts([Message("", "system", parts=[*run.files])])) for run in (a, b))
    found = {
        "source": a.source != b.source,
        "folder": not matching.same(a.directory, b.directory),
        "files": any(pair.differences for pair in pair_parts(next(files), next(files), matching)),
        "excerpt": bool(a.excerpt or b.excerpt),
    }
    pairs = _round_pairs(final_path(a), final_path(b), matching)
    return Comparison(a, b, matching, pairs, [name for name, differs in found.items() if differs])


def _compare_branches(runs: Comparison) -> Iterator[Comparison]:
    """Only branches that leave the final path in the same round are paired."""
    by_round: dict[int, tuple[list[_Path], list[_Path]]] = defaultdict(lambda: ([], []))
    for position, side in enumerate(SIDES):
        rounds = {message.id: n for n, pair in enumerate(runs.pairs) for message in getattr(pair, side).messages}
        for after, path in abandoned_branches(getattr(runs, side)):
            by_round[rounds.get(after, -1)][position].append(path)
    for _, (left, right) in sorted(by_round.items()):
        for i, j in _align_paths(left, right, runs.matching):
            pairs = _round_pairs([] if i is None else left[i], [] if j is None else right[j], runs.matching)
            yield Comparison(runs.a, runs.b, runs.matching, pairs, kind="branches", only=_only(i, j))


def _compare_subagents(
    runs: Comparison, calls: list[PartPair], left: dict[str, Session], right: dict[str, Session]
) -> dict[_Ids, Comparison]:
    """Subagents are paired by the calls that started them, else by their ids, else by their briefs."""
    paired: dict[_Ids, tuple[Session, Session]] = {}
    started = [call.texts["child"] for call in calls]
    for one, other in (*started, *zip(left, left, strict=True)):
        if one and other and one in left and other in right:
            paired[one, other] = left.pop(one), right.pop(other)
    if fork := runs.fork:  # a fork inherits its parent's calls, but their subagents stay the parent's
        for inherited in (one for one, other in started if one and one == other):
            (right if fork[0] == "a" else left).pop(inherited, None)
    a, b = list(left.values()), list(right.values())
    for i, j in _align_paths(list(map(final_path, a)), list(map(final_path, b)), runs.matching):
        session = a[i] if i is not None else b[j or 0]
        absent = replace(session, id="", messages=[])
        two = absent if i is None else a[i], absent if j is None else b[j]
        paired[two[0].id or None, two[1].id or None] = two
    return {
        ids: replace(_compare_sessions(*two, runs.matching), kind="subagents", only=_only(*ids))
        for ids, two in paired.items()
    }


def _only(a: object, b: object) -> Side | None:
    return "b" if a is None else "a" if b is None else None


def _align_paths(a: list[_Path], b: list[_Path], matching: Matching) -> list[tuple[int | None, int | None]]:
    """Aligns branches or subagents by their first rounds."""
    return align(*([_traits(path[0] if path else ComparedRound(), matching) for path in side] for side in (a, b)))


def _round_pairs(a: _Path, b: _Path, matching: Matching) -> list[RoundPair]:
    positions = align(*([_traits(round_, matching) for round_ in side] for side in (a, b)))
    paired = ((ComparedRound() if i is None else a[i], ComparedRound() if j is None else b[j]) for i, j in positions)
    return [RoundPair(one, other, pair_parts(one.parts, other.parts, matching)) for one, other in paired]


def _traits(round_: ComparedRound, matching: Matching) -> RoundTraits:
    tools = tuple((matching.tool(call), call.failed) for call in round_.calls)
    details = [each.texts["text"] for each in round_.parts if each.place == "injection"]
    details += [call.subject for call in round_.calls]
    return RoundTraits(matching.key(round_.prompt), tools, tuple(map(matching.key, details)))
