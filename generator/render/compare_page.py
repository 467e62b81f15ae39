"""A comparison as one self-contained page."""

from itertools import groupby
from types import SimpleNamespace
from typing import Any

from ..analysis.compare import SIDES, Comparison, RoundPair
from ..analysis.final_path import used
from ..analysis.findings import findings_of
from .compare_verdict import round_label, verdict
from .compare_view import field_views, part_heading
from .part_text import is_failure
from .theme import Theme

PAGE_MARK = "tracefolio-comparison"


def render_comparison(theme: Theme, comparison: Comparison) -> bytes:
    def state(pair: RoundPair) -> str:
        if pair.differences:
            return "wording" if pair.differences == ["wording"] else "differs"
        return "identical" if comparison.same(pair) else "masked"

    labels, parting = theme.labels, comparison.first("actions")
    positions = {pair: position for position, pair in enumerate(comparison.pairs, 1)}
    both = comparison.a, comparison.b
    runs = [
        SimpleNamespace(
            side=side,
            session=session,
            rounds=len(rounds),
            providers=used(rounds, "provider"),
            totals=found.totals,
            failures=found.failures,
        )
        for side, session, rounds, found in zip(SIDES, both, comparison.rounds, map(findings_of, both), strict=True)
    ]
    context: dict[str, Any] = {
        "mark": PAGE_MARK,
        "runs": runs,
        "masked": comparison.masked,
        "pictures": comparison.pictures,
        "level": max(comparison.a.redaction, comparison.b.redaction, key=("all", "secrets", "none").index),
        "verdict": list(verdict(comparison, labels)),
        "parting": parting,
        "target": parting or next((pair for pair in comparison.pairs if state(pair) == "differs"), None),
        "groups": [(name, list(pairs)) for name, pairs in groupby(comparison.pairs, state)],
        "fields_of": lambda pair: field_views(pair, labels, comparison.matching.premasked),
        "heading_of": lambda part: part_heading(part, labels),
        "is_failure": is_failure,
        "anchor": lambda pair: f"round-{positions[pair]}",
        "round_label": lambda pair: round_label(comparison, pair, labels["compare"]),
    }
    return theme.render("compare.html", slots=[theme.fragment("compare-rounds.html", **context)], **context)
