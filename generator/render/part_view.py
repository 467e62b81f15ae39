"""Each kind of part, as the view that the templates print."""

from msgspec import Struct, field

from ..analysis.findings import Mark, shorten
from ..analysis.shown import LONGEST_REPEATED, OWN_ORIGINS, approval_text, has_content, injection_name
from ..model import Approval, File, Injection, Notice, Part, Reasoning, Text, ToolCall
from . import figures
from .attachments import attachment
from .call_view import FAILURE_MARKS, approval_words, call_row
from .facts import around_label, origin_word
from .prose import prose
from .rows import Note, Page, Row, View, Words, fits_on_a_row

_PROMPT_LINES, _PROMPT_LENGTH = 14, 1400  # shown before the fold, which comes only where it hides as much again
_LONGEST_SUBJECT, _LONGEST_SHORT = 500, 80


class PartViews(Struct):
    """Makes the views of one session's parts, which must come in order."""

    page: Page
    anchors: dict[str, str]  # by message id
    marks: dict[str, Mark]  # by anchor
    remarks: dict[str, list[str]]  # by anchor
    directory: str
    round: int = 0
    _injected: dict[str, tuple[int, str]] = field(default_factory=dict)  # by text, where it first came

    def of(self, parts: list[Part], anchor: str, markdown: bool) -> list[View]:
        views = []
        for position, part in enumerate(parts, 1):
            own = f"{anchor}-{position}"
            if view := self._view(part, own, markdown):
                view.anchor, view.remarks = own, self.remarks.get(own, ())
                views.append(view)
        return views

    def _view(self, part: Part, anchor: str, markdown: bool) -> View | None:
        page = self.page
        match part:
            case ToolCall():
                return self._call(part, anchor)
            case Text() if part.text and not part.text.isspace():
                html = prose(part.text, page.fences) if markdown else None
                return self._verbatim(part.text) if html is None else Words(html)
            case Reasoning() if part.text:
                hint, blocks = (
                    figures.preview(part.text).replace("**", "").replace("`", ""),
                    [page.block("text", part.text)],
                )
                return Row("reasoning", page.labels["reasoning"], hint=hint, blocks=blocks)
            case Injection():
                return self._injection(part, anchor)
            case Notice():
                return self._notice(part, anchor)
            case Approval():
                failed = self.marks.get(anchor) in FAILURE_MARKS
                return Row(
                    "notice",
                    page.labels["approval"],
                    approval_text(part),
                    (approval_words(part, page), ""),
                    failed=failed,
                )
            case File():
                return attachment(part, page)
        return None

    def _call(self, call: ToolCall, anchor: str) -> Row:
        steps = self.of(call.steps, anchor, markdown=True) if call.steps else []
        row = call_row(call, self.page, steps, self.marks.get(anchor))
        if (short := shorten(call.subject[:_LONGEST_SUBJECT], self.directory)) != call.subject:
            row.short = short[:_LONGEST_SHORT] if call.shape.kind == "shell" else short
        if steps and (failed := sum(isinstance(step, Row) and step.failed for step in steps)):
            row.facts = figures.joined(self.page.labels["failed_steps"].format(n=failed), row.facts)
        if call.child:
            self.page.calls.setdefault(call.child, anchor)
        if call.shadowed_by:
            row.until = self.anchors.get(call.shadowed_by, "")
            row.notes.append(Note(self.page.labels["pruned" if row.until else "pruned_elsewhere"], row.until))
        return row

    def _verbatim(self, text: str) -> Words:
        text = self.page.shortened(text)
        if len(text) < 2 * _PROMPT_LENGTH and text.count("\n") < 2 * _PROMPT_LINES:
            return Words(text, verbatim=True)
        *lines, unfinished = text[:_PROMPT_LENGTH].split("\n")
        cut = sum(len(line) + 1 for line in lines[:_PROMPT_LINES])
        if len(lines) < _PROMPT_LINES and len(unfinished) > _PROMPT_LENGTH // 2:
            cut += unfinished.rfind(" ") + 1 or len(unfinished)
        label = self.page.labels["rest"].format(n=figures.count(len(text) - cut))
        return Words(text[:cut], True, text[cut:], label)

    def _injection(self, part: Injection, anchor: str) -> Row:
        labels = self.page.labels
        row = Row("injection", labels["system_prompt" if part.system else "injection"])
        row.subject = injection_name(part)
        if part.origin in OWN_ORIGINS and not (part.system and part.origin == "system-prompt"):
            row.around = origin_word(part.origin, self.page.theme_labels) + " · " * bool(row.subject), ""
        if self.directory and self.directory in part.label:
            row.short = shorten(part.label, self.directory)
        row.hint = "" if part.label or part.selected else figures.preview(part.text)
        row.facts = labels["characters"].format(n=figures.count(len(part.text)))
        first_round, first_anchor = self._injected.setdefault(part.text, (self.round, anchor))
        if first_anchor != anchor:
            row.facts = labels["same_as"].format(n=first_round) if first_round else labels["same_as_inherited"]
            row.variety = "repeated"
            row.notes.append(Note(row.facts, first_anchor))
        if first_anchor == anchor or len(part.text) <= LONGEST_REPEATED:
            row.blocks.append(self.page.output("output", part.text))
        return row

    def _notice(self, part: Notice, anchor: str) -> Row:
        page, failed = self.page, self.marks.get(anchor) in FAILURE_MARKS
        row = Row("notice", page.labels["notice"][part.kind], variety=part.kind, failed=failed, open=failed)
        around = around_label(part, page.theme_labels)
        row.around = around if any(around) else None
        line = part.label or ("" if row.around else part.text)
        if fits_on_a_row(line):
            row.subject = line
        else:
            row.hint = figures.preview(line)
            row.blocks += [page.block("text", part.label)] if part.label else []
        if part.text and part.text not in (part.label, row.subject):
            summary = part.kind in ("compaction", "branch-summary", "memory")
            row.blocks.append(page.output("text" if summary else "output", part.text))
        if has_content(part.data):
            row.blocks.append(page.fields(part.data, page.labels["details"] if failed else ""))
            row.blocks[-1].folded = failed
        return row
