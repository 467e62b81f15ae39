"""A comparison for the terminal: the verdict, then the evidence for it."""

import unicodedata
from collections.abc import Iterator
from os.path import commonprefix

from ..analysis.compare import INPUTS, Comparison, Pair
from ..analysis.final_path import Turn
from .compare_rows import SIDES, Row, revealed, rows_of
from .compare_verdict import Labels, round_label, verdict
from .figures import preview
from .part_text import joined
from .terminal import Span, line, local_time, paragraph

# The page has everything; a terminal gets what fits on a screen or two.
_CONTEXT, _CHANGE, _CHANGES, _ROWS = 40, 300, 8, 6
_CALLS_AROUND, _THOUGHTS, _PROSE = 3, 3, 2000


def comparison_text(comparison: Comparison, labels: Labels) -> Iterator[Span]:
    for side in SIDES:
        session = getattr(comparison, side)
        yield Span(f"{side.upper()}  ", side)
        yield from line(joined(session.id, session.source, local_time(session.started), session.title))
    yield from line()
    for finding in verdict(comparison, labels):
        yield Span(labels["topic"].format(topic=finding.topic), "heading")
        yield from line(finding.sentence, "injection" if finding.differs else "")
    firsts = (comparison.first(aspect) for aspect in INPUTS)
    for pair in {id(pair): pair for pair in firsts if pair}.values():
        yield from _heading(labels["input_heading"], pair, labels)
        rows = [row for row in rows_of(comparison, pair, labels["section"]) if row.is_input and not row.same]
        for row in rows[:_ROWS]:
            yield from _input_row(row, labels)
        if len(rows) > _ROWS:
            yield from line(labels["more"].format(n=len(rows) - _ROWS), "quiet")
        texts = [[part.text for part in turn.injections] for turn in (pair.a, pair.b)]
        if texts[0] != texts[1] and sorted(texts[0]) == sorted(texts[1]):
            yield from line(labels["reordered"], "quiet")
    if parting := comparison.first("actions"):
        yield from _heading(labels["parting_heading"], parting, labels)
        for side in SIDES:
            yield from line(f"{side.upper()}  {getattr(comparison, side).id}", side)
            yield from _at_parting(parting, getattr(parting, side), labels)
            if side == "a":
                yield from line()


def _heading(pattern: str, pair: Pair, labels: Labels) -> Iterator[Span]:
    yield from line()
    yield from line(f"==== {pattern.format(round=round_label(pair, labels))}", "heading")


def _input_row(row: Row, labels: Labels) -> Iterator[Span]:
    name = labels["place"][row.place]
    if not (row.a and row.b) or row.place == "attachment":
        for side in SIDES:
            if cell := row.cell(side):
                yield from line(f"[{name}] {joined(labels['only_in'].format(run=side.upper()), cell.detail)}", side)
                yield from paragraph(_cut(cell.body, _CHANGE))
        return
    at = len(commonprefix([row.a.body, row.b.body]))  # noqa: RUF071 (texts, not paths)
    a, b = (_character_name(cell.body[at : at + 1]) or labels["end_of_text"] for cell in (row.a, row.b))
    # The first character to differ could be a label's number, which would mean nothing.
    where = "" if row.premasked else labels["first_character"].format(n=at + 1, a=a, b=b)
    yield from line(f"[{name}] {joined(*dict.fromkeys((row.a.detail, row.b.detail)), where)}", "quiet")
    shown = row.segments[: 2 * _CHANGES + 1]
    for position, segment in enumerate(shown):
        if segment.same:
            head, tail = _CONTEXT * (position > 0), _CONTEXT * (position < len(shown) - 1)
            text = segment.a
            yield Span(f"{text[:head]}…{text[len(text) - tail :]}" if len(text) > head + tail + 1 else text)
            continue
        if segment.a:
            yield Span(f"[-{revealed(_cut(segment.a, _CHANGE))}-]", "a")
        if segment.b:
            yield Span(f"{{+{revealed(_cut(segment.b, _CHANGE))}+}}", "b")
    yield from line()
    if more := sum(not segment.same for segment in row.segments[len(shown) :]):
        yield from line(labels["more"].format(n=more), "quiet")


def _character_name(character: str) -> str:
    return character and f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def _at_parting(pair: Pair, turn: Turn, labels: Labels) -> Iterator[Span]:
    if not turn.messages:
        yield from line(f"({labels['no_round']})", "quiet")
        return
    places, shared = labels["place"], pair.shared_calls
    if turn.prompt:
        yield Span(f"[{places['prompt']}] ", "user")
        yield from line(preview(turn.prompt, _CHANGE))
    for text in pair.reasoning(turn)[-_THOUGHTS:] or [f"({labels['unrecorded']})"]:
        yield Span(f"[{places['reasoning']}] ", "reasoning")
        yield from paragraph(_cut(text, _PROSE))
    start, end = max(0, shared - _CALLS_AROUND), shared + _CALLS_AROUND
    for number, call in enumerate(turn.calls[start:end], start + 1):
        yield Span(f"[{places['tool']} {number}/{len(turn.calls)}] ", "failure" if call.failed else "tool")
        yield from line(joined(call.name, preview(call.subject, 120), labels["outcome"][call.outcome]))
        if call.failed and number == shared + 1:
            yield from paragraph(_cut(call.output, _CHANGE))
    for notice in turn.errors[:_THOUGHTS]:
        yield Span(f"[{places['notice']}] ", "failure")
        yield from line(joined(notice.kind, notice.label, preview(notice.text, _CHANGE)))
    if turn.reply:
        yield Span(f"[{places['reply']}] ", "assistant")
        yield from paragraph(_cut(turn.reply, _CHANGE * 2))


def _cut(text: str, length: int) -> str:
    """Conclusions come last, so it is the middle that goes."""
    return text if len(text) <= length else f"{text[: length // 2]} … {text[-length // 2 :]}"
