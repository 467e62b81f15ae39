"""A comparison as one self-contained page."""

from itertools import groupby

from ..analysis.compare import Comparison, Pair
from ..analysis.final_path import used
from ..analysis.totals import add_up
from .compare_rows import SIDES, rows_of
from .compare_verdict import round_label, verdict
from .theme import Theme

PAGE_MARK = "tracefolio-comparison"
_WEIGHTY = {"prompt", "injections", "actions", "errors", "commands"}


def render_comparison(theme: Theme, comparison: Comparison) -> bytes:
    labels = theme.labels["compare"]
    parting = comparison.first("actions")
    target = parting or next(filter(_stands_out, comparison.pairs), None)
    positions = {id(pair): position for position, pair in enumerate(comparison.pairs, 1)}
    runs = [
        {
            "side": side,
            "session": getattr(comparison, side),
            "rounds": len(turns),
            "providers": used(turns, "provider"),
            "totals": add_up(message for turn in turns for message in turn.messages),
        }
        for side, turns in zip(SIDES, comparison.turns, strict=True)
    ]
    return theme.render(
        "compare.html",
        mark=PAGE_MARK,
        runs=runs,
        findings=list(verdict(comparison, labels)),
        parting=parting,
        target=target,
        stretches=[(differs, list(pairs)) for differs, pairs in groupby(comparison.pairs, _stands_out)],
        rows_of=lambda pair: rows_of(comparison, pair, labels["section"]),
        anchor=lambda pair: f"round-{positions[id(pair)]}",
        round_label=lambda pair: round_label(pair, labels),
    )


def _stands_out(pair: Pair) -> bool:
    return not _WEIGHTY.isdisjoint(pair.differences)
