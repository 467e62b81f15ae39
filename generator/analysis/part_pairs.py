"""Pairing the parts of two rounds, and finding how each pair differs."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from ..model import File, ToolCall
from .compared_parts import ARGUMENT, Aspect, ComparedPart
from .masked_text import same_but_for_masks
from .subsequence import diff_ranges
from .word_diff import unnumbered

Key = Callable[[ComparedPart], Hashable]
OptionalPair = tuple[ComparedPart | None, ComparedPart | None]
# These are paired wherever they stand in the round, since agents log them in no fixed order.
_UNORDERED = ("injections", "context", "settings")


@dataclass(frozen=True, slots=True)
class Matching:
    """What counts as equal. By default both runs are from one agent and share one table of labels."""

    premasked: bool = False  # a run was masked before it was read, so the numbers of its labels mean nothing
    partly_masked: bool = False  # redaction is partial or off, so a label in one run may match plain text in the other
    across_sources: bool = False

    def same(self, a: str | None, b: str | None) -> bool:
        if a == b or not (self.premasked and a and b):
            return a == b
        return unnumbered(a) == unnumbered(b) or (self.partly_masked and same_but_for_masks(a, b))

    def key(self, text: str) -> str:
        return unnumbered(text) if self.premasked else text

    def tool(self, call: ToolCall) -> str:
        """The name by which calls are matched. Agents name tools differently, so across sources it is the kind."""
        if not self.across_sources:
            return call.name
        return call.name.casefold() if call.shape.kind == "other" else call.shape.kind

    def texts(self, each: ComparedPart) -> dict[str, str]:
        texts, part = each.texts, each.part
        if self.premasked and isinstance(part, File) and (part.withheld or "text" in texts):
            return {name: texts[name] for name in texts if name not in ("sha256", "size")}
        if not self.across_sources:
            return texts
        shape = part.shape if isinstance(part, ToolCall) else None
        roles = [role for role in ("subject", "body", "old", "new") if shape and getattr(shape, role)]
        names = {ARGUMENT + getattr(shape, role): f"{ARGUMENT}<{role}>" for role in roles}
        return {
            names.get(name, name): texts[name] for name in texts if name != "role" and (name != "name" or not shape)
        }


@dataclass(slots=True)
class PartPair:
    a: ComparedPart | None
    b: ComparedPart | None
    either: ComparedPart
    texts: dict[str, tuple[str | None, str | None]]  # by field
    changed: list[str]  # the fields that differ, where both runs have the part
    differences: set[Aspect]
    moved: bool = False  # the parts are at different positions in their rounds


def pair_parts(a: list[ComparedPart], b: list[ComparedPart], matching: Matching) -> list[PartPair]:
    def content(each: ComparedPart) -> Hashable:
        return each.place, frozenset((name, matching.key(text)) for name, text in matching.texts(each).items())

    def tool(each: ComparedPart) -> Hashable:
        return matching.tool(each.call) if each.call else each

    def request(each: ComparedPart) -> Hashable:
        given = matching.texts(each).items() if each.call else ()
        return tool(each), frozenset((name, matching.key(text)) for name, text in given if name.startswith(ARGUMENT))

    def origin(each: ComparedPart) -> Hashable:
        return each.place, each.texts.get("origin"), matching.key(each.texts.get("label", ""))

    def file_name(each: ComparedPart) -> Hashable:  # the same file in another checkout, or any two summaries
        label = each.texts.get("label", "") if each.place == "injection" else ""
        return each.place, each.texts.get("origin"), PureWindowsPath(label).name

    def sole_origin(each: ComparedPart) -> Hashable:  # the label of a list of tools changes with the list
        return each if each.place != "injection" or each.texts.get("origin") in repeated else each.texts.get("origin")

    counts = (Counter(each.texts.get("origin") for each in side if each.place == "injection") for side in (a, b))
    repeated = {name for count in counts for name in count if count[name] > 1}
    keys: list[Key] = [request, tool, content, lambda each: each.place]
    if [tool(each) for each in a if each.call] == [tool(each) for each in b if each.call]:
        del keys[0]  # the tools are the same, so calls are paired in order
    fixed_a, fixed_b = ([each for each in side if each.aspect not in _UNORDERED] for side in (a, b))
    loose_a, loose_b = ([each for each in side if each.aspect in _UNORDERED] for side in (a, b))
    ordered = list(_in_order(fixed_a, fixed_b, keys))
    paired = [*ordered, *_in_any_order(loose_a, loose_b, [content, origin, file_name, sole_origin])]
    pairs = {each: _pair(one, other, matching) for one, other in paired if (each := one or other)}

    # Whatever both runs have must also come in the same order. Agents differ in whether the prompt is logged first.
    partner = {other: one for one, other in paired if one and other}
    left = [each for each in a if pairs[each].b and not (matching.across_sources and each.aspect == "prompt")]
    both = set(left)
    right = [partner[each] for each in b if partner.get(each) in both]
    moved = [each for each, other in zip(left, right, strict=True) if each is not other and each.aspect in _UNORDERED]
    for each in [each for each in moved if each.part] or moved:
        pairs[each].moved = True
        pairs[each].differences.add(each.aspect)

    # Each unordered part is shown after the part that it followed in its own run.
    rank: dict[ComparedPart, tuple[int, int]] = {each: (n, 0) for n, two in enumerate(ordered) for each in two if each}
    for side in (a, b):
        last = -1
        for position, each in enumerate(side, 1):
            last = rank.setdefault(each, (last, position))[0]
    return [pairs[each] for each in sorted(pairs, key=rank.__getitem__)]


def _pair(a: ComparedPart | None, b: ComparedPart | None, matching: Matching) -> PartPair:
    either = a or b
    assert either
    one, other = (matching.texts(each) if each else {} for each in (a, b))
    texts = {name: (one.get(name), other.get(name)) for name in one | other}
    if not (a and b):
        return PartPair(a, b, either, texts, [], {either.aspect})
    changed = [name for name in texts if not matching.same(*texts[name])]
    differences = {a.aspect_of(name) if all(texts[name]) or a.part else a.aspect for name in changed}
    if a.call and b.call and (matching.tool(a.call) != matching.tool(b.call) or not _same_success(a.call, b.call)):
        differences = {"actions"}
    elif "arguments" in differences:
        differences.discard("results")  # different arguments explain a different result
    return PartPair(a, b, either, texts, changed, differences)


def _same_success(a: ToolCall, b: ToolCall) -> bool:
    return a.outcome == b.outcome or (a.failed and b.failed) or "unrecorded" in (a.outcome, b.outcome)


def _in_order(a: list[ComparedPart], b: list[ComparedPart], keys: Sequence[Key]) -> Iterator[OptionalPair]:
    """Pairs the parts by their first key, then the parts between those pairs by their second key, and so on."""
    if not (keys and a and b):
        yield from (*((each, None) for each in a), *((None, each) for each in b))
        return
    for same, left, right in diff_ranges(list(map(keys[0], a)), list(map(keys[0], b))):
        yield from zip(a[left], b[right], strict=True) if same else _in_order(a[left], b[right], keys[1:])


def _in_any_order(a: list[ComparedPart], b: list[ComparedPart], keys: Sequence[Key]) -> Iterator[OptionalPair]:
    for key in keys:
        waiting: dict[Hashable, deque[ComparedPart]] = defaultdict(deque)
        for each in b:
            waiting[key(each)].append(each)
        found = {each: queue.popleft() for each in a if (queue := waiting[key(each)])}
        yield from found.items()
        taken = set(found.values())
        a, b = [each for each in a if each not in found], [each for each in b if each not in taken]
    yield from _in_order(a, b, ())
