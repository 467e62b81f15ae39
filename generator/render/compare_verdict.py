"""What a comparison comes to: in sentences, for the terminal and the page, and as a record, for scripts."""

from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.compare import ASPECTS, INPUTS, NESTINGS, SIDES, Comparison, RoundPair
from ..analysis.compared_parts import Aspect
from ..analysis.final_path import ComparedRound, used
from ..analysis.rounds import message_text
from ..locales import iso_time
from ..model import Record, Session
from .compare_view import part_heading
from .figures import preview
from .rows import Labels


class VerdictLine(NamedTuple):
    topic: str
    sentence: str
    differs: bool
    pair: RoundPair | None = None


def verdict(comparison: Comparison, all_labels: Labels) -> Iterator[VerdictLine]:
    labels, same = all_labels["compare"], comparison.same()

    def line(topic: str, pattern: str, pair: RoundPair | None, differs: bool = False, **blanks: object) -> VerdictLine:
        sentence = pattern.format(round=pair and round_label(comparison, pair, labels), **blanks)
        return VerdictLine(labels["aspect"][topic], sentence, differs or bool(pair), pair)

    found = [aspect for aspect in ASPECTS if comparison.first(aspect)]
    overall = "identical" if same else "masked" if same is None else "differs"
    if same is False and comparison.only_wording:
        overall = "wording"
    yield line("overall", labels["overall"][overall], None, same is False)
    if fork := comparison.fork:
        yield line("fork", labels["fork" if fork[1] else "fork_unaligned"], None, run=fork[0].upper(), n=fork[1])
    yield _inputs(comparison, labels)
    for what in ("model", "agent"):
        differs, pair = comparison.differs_in(what), comparison.first(what)
        a, b = (", ".join(used(rounds, what)) or labels["unrecorded"] for rounds in comparison.rounds)
        pattern = labels["differs" if differs else "each" if a != b else "same" if differs is False else "unrecorded"]
        if a == b and pair:
            pattern, (a, b) = labels["differs_in_round"], (", ".join(used([each], what)) for each in (pair.a, pair.b))
        yield line(what, pattern, pair, bool(differs), a=a, b=b)
    if pair := comparison.first("actions"):
        a, b = (_next_step(pair, each, labels) for each in (pair.a, pair.b))
        yield line("actions", labels["actions_part"], pair, n=pair.shared_calls + 1, a=a, b=b)
    elif pair := comparison.first("arguments"):
        yield line("actions", labels["actions_other_arguments"], pair)
    else:
        sentence = labels["actions_same" if any(p.a.calls for p in comparison.pairs) else "no_actions"]
        below = any(each.first("actions", "arguments") for each in comparison.nested)
        yield line("actions", sentence + labels["actions_nested"] * below, None, below)
    if extras := [pair for pair in comparison.pairs if not (pair.a.messages and pair.b.messages)]:
        only_a = sum(bool(pair.a.messages) for pair in extras)
        yield line("rounds", labels["extra_rounds"], extras[0], a=only_a, b=len(extras) - only_a)
    for aspect in found:
        if aspect in labels["first"] and aspect not in comparison.outside and (pair := comparison.first(aspect)):
            parts = next((each for each in pair.parts if aspect in each.differences), None)
            sides = (parts.a, parts.b) if parts else (None, None)
            a, b = (" ".join(part_heading(each, all_labels)).strip() if each else labels["none"] for each in sides)
            told = line(aspect, labels["first"][aspect], pair, a=a, b=b, tool=parts and parts.either.texts.get("name"))
            yield told._replace(differs=aspect != "wording")
    for kind in NESTINGS:
        if differing := comparison.differing(kind):
            first = next((each for each in differing if each.own_difference), differing[0])
            total = sum(each.kind == kind for each in comparison.nested)
            sentence = labels["nested"].format(
                n=len(differing), total=total, first=nested_label(first, comparison, labels)
            )
            differs = not all(each.only_wording for each in differing)
            yield VerdictLine(labels["aspect"][kind], sentence, differs, first.own_difference or first.first(*ASPECTS))
    if clauses := [labels["outside"][name] for name in comparison.outside if name not in NESTINGS]:
        yield VerdictLine(labels["aspect"]["outside"], labels["clause_break"].join(clauses), True)


def nested_label(nested: Comparison, runs: Comparison, labels: Labels) -> str:
    """Which subagent or branch it is, and in what it differs."""
    name = preview((nested.b if nested.only == "b" else nested.a).title, 60)
    if nested.kind == "branches":
        first = nested.pairs[0]
        start = first.a.number or first.b.number
        where = labels["round"].format(n=start) if start else labels["inherited"]
        name = labels["branch" if nested.a is runs.a else "subagents_branch"].format(round=where, name=name)
    else:
        name = labels["subagent"].format(name=name)
    if nested.only:
        return str(labels["nested_only"].format(name=name, run=nested.only.upper()))
    found = dict.fromkeys(["wording"] if nested.only_wording else [*filter(nested.first, ASPECTS), *nested.outside])
    topics = labels["list_break"].join(labels["aspect"][topic] for topic in found)
    return str(labels["nested_differs"].format(name=name, topics=topics))


def _inputs(comparison: Comparison, labels: Labels) -> VerdictLine:
    same = "same_masked" if comparison.matching.premasked else "same"
    if not (pair := comparison.first(*INPUTS)):
        count = sum(each.either.place == "injection" for pair in comparison.pairs for each in pair.parts)
        sentence = labels[f"inputs_{same}"] + labels["injection_count" if count else "no_injection"].format(n=count)
        return VerdictLine(labels["aspect"]["inputs"], sentence, False)
    # Once a compaction has replaced them, equal prompts no longer mean that the model saw the same.
    firsts = {aspect: comparison.first(aspect) for aspect in INPUTS}
    clauses = [
        labels["input"][aspect].format(
            state=labels["input"]["differ" if first else same].format(
                round=first and round_label(comparison, first, labels)
            )
        )
        for aspect, first in firsts.items()
        if first or not (aspect == "context" or firsts["context"])
    ]
    return VerdictLine(labels["aspect"]["inputs"], labels["clause_break"].join(clauses), True, pair)


def _next_step(pair: RoundPair, round_: ComparedRound, labels: Labels) -> str:
    if not (call := pair.parting_call(round_)):
        return str(labels["no_round" if not round_.messages else "no_further_call" if pair.shared_calls else "no_call"])
    alike = {each and (each.name, each.outcome) for each in map(pair.parting_call, (pair.a, pair.b))}
    name = f"{call.name} {preview(call.subject, 60)}" if len(alike) == 1 else call.name
    return str(labels["called"].format(name=name, outcome=labels["value"]["outcome"][call.outcome]))


def round_label(comparison: Comparison, pair: RoundPair, labels: Labels) -> str:
    """Each run's own number, where they are not the same."""
    a, b = (labels["round"].format(n=each.number) if each.number else labels["inherited"] for each in (pair.a, pair.b))
    if pair.a.messages and pair.b.messages:
        return str(a if a == b else labels["shifted" if pair.a.number else "shifted_b"].format(a=a, b=b))
    side, label = ("a", a) if pair.a.messages else ("b", b)
    own = getattr(pair, side).number and (fork := comparison.fork) and fork[0] == side
    return str(labels["fork_only" if own else "only"].format(round=label, run=side.upper()))


def last_reply(round_: ComparedRound) -> str:
    return next(filter(None, (message_text(m) for m in reversed(round_.messages) if m.role == "assistant")), "")


def verdict_record(comparison: Comparison) -> Record:
    fork, pair = comparison.fork, comparison.first("actions")

    def first(*aspects: Aspect) -> int | None:
        if not (found := comparison.first(*aspects)):
            return None
        if found.a.number is None and found.b.number and fork and fork[0] == "b":
            return fork[1] + found.b.number  # a fork counts from 1 again, which would point at A's first round
        return found.a.number or found.b.number or comparison.pairs.index(found) + 1

    same = "identical apart from masked values" if comparison.matching.premasked else "identical"
    return {
        "first_input_difference": first(*INPUTS),
        "first_action_difference": first("actions"),
        "first_argument_difference": first("arguments"),
        "first_error_difference": first("errors"),
        "first_difference": first(*ASPECTS),
        "same": comparison.same(),
        "inputs": "different" if first(*INPUTS) else same,
        "model_differs": comparison.differs_in("model"),
        "agent_differs": comparison.differs_in("agent"),
        "other_differences": comparison.outside,
        "fork": fork and {"run": fork[0], "after_round": fork[1]},
        "masked": comparison.masked,
        **{side: _run_record(getattr(comparison, side), comparison.rounds[n]) for n, side in enumerate(SIDES)},
        "divergence": pair
        and {"call": pair.shared_calls + 1, "a": _side_record(pair, pair.a), "b": _side_record(pair, pair.b)},
        "rounds": _round_records(comparison),
        **{kind: [_nested_record(each) for each in comparison.nested if each.kind == kind] for kind in NESTINGS},
    }


def _round_records(comparison: Comparison) -> list[Record]:
    return [
        {
            "a": each.a.number,
            "b": each.b.number,
            "differences": [aspect for aspect in each.differences if aspect != "wording"],
            "same": comparison.same(each),
        }
        for each in comparison.pairs
    ]


def _nested_record(nested: Comparison) -> Record:
    return {**nested.ids, "same": nested.same(), "other_differences": nested.outside, "rounds": _round_records(nested)}


def _run_record(session: Session, rounds: list[ComparedRound]) -> Record:
    return {name: getattr(session, name) for name in ("id", "source", "title")} | {
        "started": iso_time(session.started, None, "seconds") if session.started else None,
        "rounds": len(rounds),
        "models": used(rounds, "model"),
        "agents": used(rounds, "agent"),
    }


def _side_record(pair: RoundPair, round_: ComparedRound) -> Record:
    calls = [{"tool": c.name, "kind": c.shape.kind, "subject": c.subject, "outcome": c.outcome} for c in round_.calls]
    return {"round": round_.number, "calls": calls, "reasoning": pair.reasoning(round_), "reply": last_reply(round_)}
