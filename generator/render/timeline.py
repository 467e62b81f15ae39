"""The columns of the small chart of time and context size."""

from collections.abc import Sequence

from msgspec import Struct

from . import figures
from .conversation_view import RoundView
from .rows import Labels

_MOST_COLUMNS = 100
_FEWEST_ROUNDS = 2


class Column(Struct):
    number: int  # of its first round
    anchor: str
    title: str
    time: int  # percent of the longest
    context: int  # percent of the largest
    failed: bool


class Timeline(Struct):
    columns: list[Column]
    longest: str
    largest: str


def timeline(rounds: Sequence[RoundView], labels: Labels) -> Timeline | None:
    """In a long session a column stands for several rounds, and has the figures of the most extreme."""
    own = [round_ for round_ in rounds if round_.number]
    longest = max([round_.millis for round_ in own], default=0)
    largest = max([round_.context for round_ in own], default=0)
    if len(own) < _FEWEST_ROUNDS or not (longest or largest):
        return None
    width = -(-len(own) // _MOST_COLUMNS)
    columns = []
    for start in range(0, len(own), width):
        group = own[start : start + width]
        millis, context = max(round_.millis for round_ in group), max(round_.context for round_ in group)
        failing = [round_ for round_ in group if round_.failures]
        title = figures.joined(
            group[0].name + (f"–{group[-1].number}" if len(group) > 1 else ""),
            figures.duration(millis) if millis else "",
            labels["context_tokens"].format(n=figures.count(context)) if context else "",
            labels["failures"].format(n=sum(round_.failures for round_ in failing)) if failing else "",
        )
        heights = millis * 100 // (longest or 1), context * 100 // (largest or 1)
        columns.append(Column(group[0].number, (failing or group)[0].anchor, title, *heights, bool(failing)))
    return Timeline(columns, figures.duration(longest) if longest else "", figures.count(largest) if largest else "")
