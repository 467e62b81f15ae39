"""What a comparison comes to: in sentences, for the terminal and the page, and as a record, for scripts."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..analysis.compare import INPUTS, Aspect, Comparison, Pair
from ..analysis.final_path import Turn, used
from ..model import Record, Session, ToolCall
from ..sidecar import iso_time
from .compare_rows import SIDES
from .figures import preview

Labels = Mapping[str, Any]
_LESSER: tuple[Aspect, ...] = ("errors", "commands", "arguments", "results")


class Finding(NamedTuple):
    topic: str
    sentence: str
    differs: bool
    pair: Pair | None = None


def verdict(comparison: Comparison, labels: Labels) -> Iterator[Finding]:
    yield _inputs(comparison, labels)
    for what in ("model", "agent"):
        a, b = (", ".join(used(turns, what)) or labels["unrecorded"] for turns in comparison.turns)
        differs, pair = comparison.differs_in(what), comparison.first(what)
        if a == b and pair:
            a, b = (", ".join(used([turn], what)) for turn in (pair.a, pair.b))
            sentence = labels["differs_in_round"].format(a=a, b=b, round=round_label(pair, labels))
        elif differs is None:
            sentence = a if a == b else labels["each"].format(a=a, b=b)
        else:
            sentence = labels["differs" if differs else "same"].format(a=a, b=b)
        yield Finding(labels[what], sentence, bool(differs), pair)
    yield _actions(comparison, labels)
    if extras := [pair for pair in comparison.pairs if not (pair.a.messages and pair.b.messages)]:
        counts = {side: sum(bool(getattr(pair, side).messages) for pair in extras) for side in SIDES}
        sentence = labels["extra_rounds"].format(**counts, round=round_label(extras[0], labels))
        yield Finding(labels["rounds"], sentence, True, extras[0])
    for aspect in _LESSER:
        if pair := comparison.first(aspect):
            a, b = (_errors_label(turn, labels) for turn in (pair.a, pair.b))
            sentence = labels[f"{aspect}_differ"].format(round=round_label(pair, labels), a=a, b=b)
            yield Finding(labels["aspect"][aspect], sentence, aspect == "errors", pair)


def _inputs(comparison: Comparison, labels: Labels) -> Finding:
    if pair := comparison.first(*INPUTS):
        clauses = []
        for aspect in INPUTS:
            first = comparison.first(aspect)
            same = "same_masked" if comparison.masking.earlier else "same"
            state = labels["input"]["differ" if first else same].format(round=first and round_label(first, labels))
            clauses.append(labels["input"][aspect].format(state=state))
        return Finding(labels["inputs"], labels["clause_break"].join(clauses), True, pair)
    sentence = labels["inputs_same_masked" if comparison.masking.earlier else "inputs_same"]
    count = sum(len(pair.a.injections) for pair in comparison.pairs)
    return Finding(
        labels["inputs"], sentence + labels["injection_count" if count else "no_injection"].format(n=count), False
    )


def _actions(comparison: Comparison, labels: Labels) -> Finding:
    pair = comparison.first("actions")
    if pair is None:
        count = sum(len(pair.a.calls) for pair in comparison.pairs)
        return Finding(labels["actions"], labels["actions_same" if count else "no_actions"], False)
    a, b = (_next_step(pair, turn, labels) for turn in (pair.a, pair.b))
    sentence = labels["actions_part"].format(round=round_label(pair, labels), n=pair.shared_calls + 1, a=a, b=b)
    return Finding(labels["actions"], sentence, True, pair)


def _next_step(pair: Pair, turn: Turn, labels: Labels) -> str:
    if call := pair.parting_call(turn):
        return str(labels["called"].format(name=call.name, outcome=labels["outcome"][call.outcome]))
    return str(labels["no_round" if not turn.messages else "no_further_call" if pair.shared_calls else "no_call"])


def _errors_label(turn: Turn, labels: Labels) -> str:
    told = (preview(notice.label or notice.text, 80) or notice.kind for notice in turn.errors[:3])
    return ", ".join(told) or labels["none"]


def round_label(pair: Pair, labels: Labels) -> str:
    """Each run's own number, where they are not the same."""
    a, b = (labels["round"].format(n=turn.number) if turn.number else labels["inherited"] for turn in (pair.a, pair.b))
    shape = "only_b" if not pair.a.messages else "only_a" if not pair.b.messages else "shifted" if a != b else ""
    return str(labels[shape].format(a=a, b=b) if shape else a)


def verdict_record(comparison: Comparison) -> Record:
    def first(*aspects: Aspect) -> int | None:
        pair = comparison.first(*aspects)
        return pair.number if pair else None

    pair = comparison.first("actions")
    same = "identical apart from masked values" if comparison.masking.earlier else "identical"
    return {
        "first_input_difference": first(*INPUTS),
        "first_action_difference": first("actions"),
        "inputs": "different" if first(*INPUTS) else same,
        "model_differs": comparison.differs_in("model"),
        "agent_differs": comparison.differs_in("agent"),
        "first_error_difference": first("errors"),
        "a": _run_record(comparison.a, comparison.turns[0]),
        "b": _run_record(comparison.b, comparison.turns[1]),
        "divergence": pair
        and {"call": pair.shared_calls + 1, "a": _side_record(pair, pair.a), "b": _side_record(pair, pair.b)},
        "rounds": [{"a": p.a.number, "b": p.b.number, "differences": p.differences} for p in comparison.pairs],
    }


def _run_record(session: Session, turns: list[Turn]) -> Record:
    return {name: getattr(session, name) for name in ("id", "source", "title")} | {
        "started": iso_time(session.started, None, "seconds"),
        "rounds": len(turns),
        "models": used(turns, "model"),
        "agents": used(turns, "agent"),
    }


def _side_record(pair: Pair, turn: Turn) -> Record:
    calls = list(map(_call_record, turn.calls))
    return {"round": turn.number, "calls": calls, "reasoning": pair.reasoning(turn), "reply": turn.reply}


def _call_record(call: ToolCall) -> Record:
    return {"tool": call.name, "kind": call.shape.kind, "subject": call.subject, "outcome": call.outcome}
