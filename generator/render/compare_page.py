"""A comparison as one self-contained page."""

from itertools import groupby
from types import SimpleNamespace
from typing import Any

from ..analysis.compare import NESTINGS, SIDES, Comparison, RoundPair
from ..analysis.final_path import used
from ..analysis.findings import findings_of
from .compare_verdict import nested_label, round_label, verdict
from .compare_view import field_views, part_heading
from .part_text import failed_parts
from .theme import Theme

PAGE_MARK = "tracefolio-comparison"


def render_comparison(theme: Theme, comparison: Comparison) -> bytes:
    def state(pair: RoundPair) -> str:
        if pair.differences:
            return "wording" if pair.differences == ["wording"] else "differs"
        return "identical" if comparison.same(pair) else "masked"

    labels, parting = theme.labels, comparison.first("actions")
    shown = [comparison, *comparison.differing(*NESTINGS)]
    owners = {pair: each for each in shown for pair in each.pairs}
    positions = {pair: position for position, pair in enumerate(owners, 1)}
    sections = [
        SimpleNamespace(
            heading=each.kind and nested_label(each, comparison, labels["compare"]),
            anchor=f"nested-{number}",
            kind=each.kind,
            ids={} if each.a is comparison.a else each.ids,  # the page's head has the runs' own
            groups=[(name, list(pairs)) for name, pairs in groupby(each.pairs, state)],
        )
        for number, each in enumerate(shown)
    ]
    subagents = {tuple(each.ids.values()): each for each in sections if each.kind == "subagents"}
    differing = [pair for pair in owners if state(pair) == "differs"]
    both = comparison.a, comparison.b
    sessions = {id(run): run for each in shown for run in (each.a, each.b)}
    findings = {key: findings_of(run) for key, run in sessions.items()}
    failed = {part for found in findings.values() for part in failed_parts(found)}
    runs = [
        SimpleNamespace(
            side=side,
            session=session,
            rounds=len(rounds),
            providers=used(rounds, "provider"),
            totals=findings[id(session)].totals,
            failures=findings[id(session)].failures,
        )
        for side, session, rounds in zip(SIDES, both, comparison.rounds, strict=True)
    ]
    context: dict[str, Any] = {
        "mark": PAGE_MARK,
        "runs": runs,
        "masked": comparison.masked,
        "pictures": comparison.pictures,
        "level": max(comparison.a.redaction, comparison.b.redaction, key=("all", "secrets", "none").index),
        "verdict": list(verdict(comparison, labels)),
        "parting": parting,
        "target": parting or next(filter(None, (*(each.own_difference for each in shown), *differing)), None),
        "sections": sections,
        "subagent_of": lambda pair: subagents.get(pair.texts.get("child", ())),
        "fields_of": lambda pair: field_views(pair, labels, comparison.matching.premasked),
        "heading_of": lambda part: part_heading(part, labels),
        "is_failure": lambda part: id(part) in failed,
        "anchor": lambda pair: f"round-{positions[pair]}",
        "round_label": lambda pair: round_label(owners[pair], pair, labels["compare"]),
    }
    return theme.render("compare.html", slots=[theme.fragment("compare-rounds.html", **context)], **context)
