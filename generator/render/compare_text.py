"""A comparison for the terminal: the verdict, then the evidence for it."""

import unicodedata
from collections.abc import Iterator
from os.path import commonprefix

from ..analysis.compare import ASPECTS, INPUTS, NESTINGS, SIDES, Comparison, RoundPair
from ..analysis.final_path import ComparedRound
from ..analysis.findings import findings_of
from ..analysis.part_pairs import PartPair
from .compare_verdict import last_reply, nested_label, round_label, verdict
from .compare_view import FieldView, field_views, part_heading, revealed
from .figures import preview
from .part_text import failed_parts, joined
from .rows import Labels
from .terminal import Span, line, local_time, paragraph

# The page has everything; a terminal gets what fits on a screen or two.
_CONTEXT, _CHANGE, _CHANGES, _ROWS = 40, 300, 8, 6
_CALLS_AROUND, _THOUGHTS, _PROSE = 3, 3, 2000


def comparison_text(comparison: Comparison, all_labels: Labels) -> Iterator[Span]:
    labels = all_labels["compare"]
    for side in SIDES:
        session = getattr(comparison, side)
        yield Span(f"{side.upper()}  ", side)
        yield from line(joined(session.id, session.source, local_time(session.started), session.title))
    yield from line()
    for topic, sentence, differs, _ in verdict(comparison, all_labels):
        yield Span(labels["topic"].format(topic=topic), "heading")
        yield from line(sentence, "injection" if differs else "")
    yield from _evidence(comparison, all_labels)
    for kind in NESTINGS:
        differing = comparison.differing(kind)
        if len(differing) > 1:  # the verdict names a single one
            yield from line()
            yield from line(f"######## {labels['differing'][kind]}", "heading")
            for each in differing[:_ROWS]:
                yield from line(f"- {nested_label(each, comparison, labels)}")
            if len(differing) > _ROWS:
                yield from line(labels["more"].format(n=len(differing) - _ROWS), "quiet")
        if detailed := next((each for each in differing if each.own_difference and not each.only), None):
            yield from line()
            yield from line(f"######## {nested_label(detailed, comparison, labels)}", "heading")
            yield from _evidence(detailed, all_labels)


def _evidence(comparison: Comparison, all_labels: Labels) -> Iterator[Span]:
    labels, parting = all_labels["compare"], comparison.first("actions")
    causes = (*INPUTS, "arguments")
    for aspect in causes if parting or comparison.first(*causes) else [a for a in ASPECTS if a != "wording"]:
        pair = comparison.first(aspect)
        if pair and aspect not in comparison.outside and (rows := [p for p in pair.parts if aspect in p.differences]):
            where = round_label(comparison, pair, labels)
            yield from line()
            yield from line("==== " + labels["heading"].format(topic=labels["aspect"][aspect], round=where), "heading")
            for row in rows[:_ROWS]:
                yield from _parts(row, all_labels, comparison.matching.premasked)
            if len(rows) > _ROWS:
                yield from line(labels["more"].format(n=len(rows) - _ROWS), "quiet")
    if parting:
        yield from line()
        where = round_label(comparison, parting, labels)
        yield from line("==== " + labels["parting_heading"].format(round=where), "heading")
        for side in SIDES:
            yield from line(f"{side.upper()}  {getattr(comparison, side).id}", side)
            failed = failed_parts(findings_of(getattr(comparison, side)))
            yield from _at_parting(parting, getattr(parting, side), failed, all_labels)
            if side == "a":
                yield from line()


def _parts(pair: PartPair, all_labels: Labels, premasked: bool) -> Iterator[Span]:
    labels = all_labels["compare"]
    names, details = zip(*(part_heading(each, all_labels) for each in (pair.a, pair.b) if each), strict=True)
    only = not (pair.a and pair.b) and labels["only_in"].format(run="A" if pair.a else "B")
    yield from line(f"[{names[0]}] {joined(only, pair.moved and labels['moved'], *dict.fromkeys(details))}", "quiet")
    for view in field_views(pair, all_labels, premasked):
        if only:
            yield from paragraph(joined(view.caption, _cut(view.a or view.b or "", _CHANGE)))
        elif view.changed and (view.exact or view.is_diff or "arguments" not in pair.differences):
            yield from _changes(view, labels)


def _changes(view: FieldView, labels: Labels) -> Iterator[Span]:
    texts = view.a or "", view.b or ""
    at = len(commonprefix(texts))  # noqa: RUF071 (texts, not paths)
    a, b = (_character_name(text[at : at + 1]) or labels["end_of_text"] for text in texts)
    # Between runs that were masked apart, the first character to differ could be a label's number.
    where = not (view.caption or view.premasked) and labels["first_character"].format(n=at + 1, a=a, b=b)
    if where or view.is_diff:
        yield from line(where or view.caption, "quiet")
    elif view.caption:
        yield Span(labels["topic"].format(topic=view.caption), "quiet")
    shown = view.segments[: 2 * _CHANGES + 1]
    for position, (same, a, b) in enumerate(shown):
        if same:
            head, tail = _CONTEXT * (position > 0), _CONTEXT * (position < len(shown) - 1)
            yield Span(
                f"{a[:head]}…{a[len(a) - tail :]}" if len(a) > (_CHANGE if view.is_diff else 2 * _CONTEXT) else a
            )
        else:
            yield Span(a and f"[-{revealed(_cut(a, _CHANGE))}-]", "a")
            yield Span(b and f"{{+{revealed(_cut(b, _CHANGE))}+}}", "b")
    yield from line()
    if more := sum(not segment.same for segment in view.segments[len(shown) :]):
        yield from line(labels["more"].format(n=more), "quiet")


def _character_name(character: str) -> str:
    return character and f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def _at_parting(pair: RoundPair, round_: ComparedRound, failed: set[int], all_labels: Labels) -> Iterator[Span]:
    labels = all_labels["compare"]
    if not round_.messages:
        yield from line(f"({labels['no_round']})", "quiet")
        return
    places, shared, calls = labels["place"], pair.shared_calls, round_.calls
    if round_.prompt:
        yield Span(f"[{places['prompt']}] ", "user")
        yield from line(preview(round_.prompt, _CHANGE))
    for text in pair.reasoning(round_)[-_THOUGHTS:] or [f"({labels['unrecorded']})"]:
        yield Span(f"[{places['reasoning']}] ", "reasoning")
        yield from paragraph(_cut(text, _PROSE))
    start = max(0, shared - _CALLS_AROUND)
    for number, call in enumerate(calls[start : shared + _CALLS_AROUND], start + 1):
        yield Span(f"[{places['tool']} {number}/{len(calls)}] ", "failure" if id(call) in failed else "tool")
        yield from line(joined(call.name, preview(call.subject, 120), labels["value"]["outcome"][call.outcome]))
        if (call.failed or id(call) in failed) and number == shared + 1:
            yield from paragraph(_cut(call.output, _CHANGE))
    for error in [each for each in round_.parts if each.aspect == "errors"][:_THOUGHTS]:
        name, detail = part_heading(error, all_labels)
        yield Span(f"[{name}] ", "failure")
        yield from line(joined(detail, preview(error.texts.get("text", ""), _CHANGE)))
    if reply := last_reply(round_):
        yield Span(f"[{places['reply']}] ", "assistant")
        yield from paragraph(_cut(reply, _CHANGE * 2))


def _cut(text: str, length: int) -> str:
    """Conclusions come last, so it is the middle that goes."""
    return text if len(text) <= length else f"{text[: length // 2]} … {text[-length // 2 :]}"
