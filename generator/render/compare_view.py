"""Two parts that face each other, as the page and the terminal show them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ..analysis.compare import Side
from ..analysis.compared_parts import ARGUMENT, ComparedPart
from ..analysis.part_pairs import PartPair
from ..analysis.shown import without_escapes, without_file_header
from ..analysis.word_diff import DiffSegment, word_diff
from ..model import Approval, File, Injection, Notice, ToolCall
from .facts import detail, notice_label, origin_word
from .figures import joined, preview
from .line_diff import diff_runs
from .rows import Labels

_SIGNS = {" ": "·", "\t": "→", "\n": "↵\n", "\r": "<CR>"}
# Outer spaces, runs of them, and whatever else is neither plain ASCII nor a letter.
_DOUBTFUL = re.compile(r"\A | \Z|(?<= ) | (?=[ \n])|[^ -~\w]|[\u115f\u1160\u3164]")
_UNSEEN = {"Cc", "Cf", "Zs", "Zl", "Zp", "Mn", "Cs", "Lo"}
_CONTEXT = 160
# Other fields are shown only where they differ.
_ALWAYS_SHOWN = ("text", "output", "reason", "model", "provider", "agent", "messages", "calls")
_LINE_STYLES = {"+": "added", "-": "removed"}


class TextRun(NamedTuple):
    kind: Literal["same", "changed", "folded"]
    text: str


@dataclass
class FieldView:
    caption: str
    a: str | None
    b: str | None
    changed: bool
    exact: bool  # one space matters, so changes are marked strongly and unseen characters get signs
    premasked: bool
    is_diff: bool = False

    @cached_property
    def segments(self) -> list[DiffSegment]:
        a, b = self.a or "", self.b or ""
        plain = without_escapes(a), without_escapes(b)
        if not self.changed:
            return [DiffSegment(True, *plain)]
        return word_diff(*((a, b) if self.exact or plain[0] == plain[1] else plain), self.premasked)

    def runs(self, side: Side) -> Iterator[TextRun]:
        """Of a long stretch that both sides have, only the ends that touch a change stay unfolded."""
        for position, segment in enumerate(self.segments):
            text = getattr(segment, side)
            head, tail = _CONTEXT * (position > 0), _CONTEXT * (position < len(self.segments) - 1)
            if not segment.same:
                yield TextRun("changed", revealed(text) if self.exact or not text.strip() else text)
            elif (head or tail) and len(text) > head + tail + _CONTEXT and not self.is_diff:
                yield TextRun("same", text[:head])
                yield TextRun("folded", text[head : len(text) - tail])
                yield TextRun("same", text[len(text) - tail :])
            else:
                yield TextRun("same", text)

    def lines(self, side: Side) -> Iterator[tuple[str, list[TextRun]]]:
        """Of a diff: each line with its style."""
        lines: list[list[TextRun]] = [[]]
        for kind, text in self.runs(side):
            first, *rest = text.split("\n")
            lines[-1].append(TextRun(kind, first))
            lines += [[TextRun(kind, each)] for each in rest]
        starts = ("".join(run.text for run in line)[:1] for line in lines)
        return ((_LINE_STYLES.get(start, ""), line) for start, line in zip(starts, lines, strict=True) if start)


def revealed(text: str) -> str:
    """With a sign in place of each character that would not be seen."""

    def sign(found: re.Match[str]) -> str:
        unseen = unicodedata.category(found[0]) in _UNSEEN
        return _SIGNS.get(found[0], f"<U+{ord(found[0]):04X}>" if unseen else found[0])

    return _DOUBTFUL.sub(sign, text)


def field_views(pair: PartPair, labels: Labels, premasked: bool) -> list[FieldView]:
    """Every field that differs, and those that say what the part is."""
    own, views = labels["compare"], []
    (one, restated), (other, also_restated) = _edit(pair.a), _edit(pair.b)
    edits_differ = bool(pair.changed and one != other)
    if one or other:
        views.append(FieldView(own["field"]["changes"], one, other, edits_differ, False, premasked, is_diff=True))
    for name, texts in pair.texts.items():
        changed, is_argument = name in pair.changed, name.startswith(ARGUMENT)
        if (edits_differ or not changed) and not {*restated, *also_restated}.isdisjoint(texts) and is_argument:
            continue
        shown_above = name == "fact" or (name == "changes" and edits_differ)
        if (changed and not shown_above) or is_argument or name in _ALWAYS_SHOWN:
            caption = name.removeprefix(ARGUMENT)
            if not is_argument or caption.startswith("<"):
                caption = own["field"].get(caption.strip("<>"), caption)
            elif pair.either.place == "settings":
                caption, _ = detail(caption, "", labels)
            a, b = (own["value"].get(name, {}).get(text, text) for text in texts)
            exact = pair.either.aspect_of(name) in ("prompt", "injections", "arguments", "settings")
            views.append(FieldView(caption, a, b, changed, exact, premasked))
    return views


def _edit(each: ComparedPart | None) -> tuple[str, list[str]]:
    """A call's change to files as a diff, and the texts of the arguments that the diff restates."""
    if not (each and isinstance(call := each.part, ToolCall)):
        return "", []
    shape = call.shape
    names = [name for name in (shape.old, shape.new, shape.body) if shape.kind == "edit" and call.argument(name)]
    if names:
        diff = _diff(call.argument(shape.old), call.argument(shape.new)) + call.argument(shape.body)
    else:
        diff = "".join(f"{c.path}\n{without_file_header(c.patch) or _diff(c.old, c.new)}\n" for c in call.changes)
    return diff, [each.texts[ARGUMENT + name] for name in names]


def _diff(old: str, new: str) -> str:
    return "".join(text for _, text in diff_runs(old, new))


def part_heading(each: ComparedPart, labels: Labels) -> tuple[str, str]:
    """What the part is, and one line that tells it from others."""
    own, part = labels["compare"], each.part
    name = own["place"].get(each.place, "")
    match part:
        case ToolCall():
            return part.name, joined(
                name * (not each.call), preview(part.subject), own["value"]["outcome"][part.outcome]
            )
        case Notice():
            return name or labels["session"]["notice"][part.kind], preview(notice_label(part, labels))
        case Injection():
            return name, joined(origin_word(part.origin, labels), part.label)
        case Approval():
            return name, joined(own["value"]["decision"][part.decision], part.scope, part.by)
        case File():
            return name, joined(part.name, part.mime, each.texts.get("url", ""))
    return name, ""
