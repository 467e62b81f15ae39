"""What the templates print for a part of a message: a row of one line, which opens onto blocks of text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from markupsafe import Markup
from msgspec import Struct, field

from ..analysis.shown import KEPT_AT_EACH_END, LARGEST_BLOCK, json_source, json_text, output_text, overstruck
from ..model import MASK_LABEL, File, Json
from .ansi import ansi_runs
from .highlight import Highlighter
from .json_view import json_html
from .spans import StyledText, as_html, escaped, spans

Labels = Mapping[str, Any]

_LONGEST_ON_A_ROW = 200
_LONGEST_UNSCROLLED, _MOST_UNSCROLLED_LINES = 300, 10


class Note(NamedTuple):
    """A remark by the page, as opposed to the session's own text."""

    text: str
    anchor: str = ""  # a link within the page
    page: str = ""  # a link to another page, which works only inside a site
    quote: str = ""  # the session's own text, which follows


class Block(Struct):
    style: str
    html: Markup
    caption: str = ""
    gutter: str = ""  # line numbers
    folded: bool = False
    steps: Sequence["View"] = ()  # in place of text: what ran inside a call

    @property
    def scrolls(self) -> bool:
        """Whether it may overflow its box. Only then is it a stop for the Tab key."""
        return len(self.html) > _LONGEST_UNSCROLLED or self.html.count("\n") > _MOST_UNSCROLLED_LINES


class DataUrl(Struct):
    """Its text is made when it is printed, so that a page never holds a second copy of all its images."""

    mime: str
    file: File  # with valid Base64, which needs no escaping

    def __html__(self) -> str:
        return f"data:{self.mime};base64,{''.join(self.file.base64.split())}"

    __str__ = __html__


class PartView(Struct, kw_only=True):
    anchor: str = ""
    remarks: Sequence[str] = ()  # the sender's notes


class Words(PartView):
    """A prompt or a reply."""

    html: str
    verbatim: bool = False
    rest: str = ""  # of a long prompt
    rest_label: str = ""
    view = "words"


class Attachment(PartView):
    name: str
    named: bool  # the name is the file's own, which is searched
    facts: str
    sha256: str = ""
    image: DataUrl | None = None
    download: DataUrl | None = None
    link: str = ""
    address: str = ""  # where it was
    text: Block | None = None
    view = "attachment"


class Row(PartView):
    kind: Literal["call", "injection", "reasoning", "notice"]
    name: str
    subject: str = ""
    around: tuple[str, str] | None = None  # the theme's words before and after the subject, which are not searched
    variety: str = ""  # the kind of tool or notice, or "repeated"
    short: str = ""  # for the navigator, where the subject is too long to tell calls apart
    hint: str = ""  # the start of what is inside, shown while the row is closed
    facts: str = ""
    status: str = ""
    failed: bool = False
    open: bool = False
    until: str = ""  # anchor of the message from which on the model no longer saw this in full
    notes: list[Note] = field(default_factory=list)
    todos: Sequence[tuple[str, str, str]] = ()  # status, its label, text
    blocks: list[Block] = field(default_factory=list)
    files: Sequence[Attachment] = ()
    link: Note | None = None  # stays in sight below the closed row
    view = "row"


View = Words | Attachment | Row


class Page(Struct):
    """What the views of one page share."""

    labels: Labels
    theme_labels: Mapping[str, Labels]
    day_and_time: Callable[[int], str]
    time_of_day: Callable[[int], str]
    fences: Highlighter
    file_bodies: Highlighter
    subagents: dict[str, str]  # by session id, the anchor of a transcript on this page
    calls: dict[str, str] = field(default_factory=dict)  # by session id, the anchor of the first call to it

    def shortened(self, text: str) -> str:
        if len(text) <= LARGEST_BLOCK:
            return text
        notice = self.labels["shortened"].format(n=f"{len(text) - 2 * KEPT_AT_EACH_END:,}")
        return f"{text[:KEPT_AT_EACH_END]}\n\n[… {notice} …]\n\n{text[-KEPT_AT_EACH_END:]}"

    def block(self, style: str, text: str, caption: str = "") -> Block:
        return Block(style, as_html(escaped(self.shortened(text))), caption)

    def output(self, style: str, text: str, caption: str = "") -> Block:
        """What a program printed, as its terminal showed it."""
        if len(text) > LARGEST_BLOCK:
            return self.block(style, output_text(text), caption)
        text = overstruck(text)
        return Block(style, spans(ansi_runs(text)) if "\x1b" in text else as_html(escaped(text)), caption)

    def coloured(self, style: str, runs: list[StyledText], caption: str = "") -> Block:
        if sum([len(text) for _, text in runs]) > LARGEST_BLOCK:
            return self.block(style, "".join([text for _, text in runs]), caption)
        return Block(style, spans(runs), caption)

    def json(self, style: str, source: str, caption: str = "") -> Block:
        if len(source) > LARGEST_BLOCK:
            return self.block(style, json_text(source), caption)
        return Block(style, json_html(source), caption)

    def fields(self, value: Json, caption: str = "", style: str = "fields") -> Block:
        return self.json(style, json_source(value), caption)

    def session_link(self, text: str, session_id: str) -> Note:
        anchor = self.subagents.get(session_id, "")
        return Note(text, anchor, "" if anchor else f"session:{session_id}")


def fits_on_a_row(text: str) -> bool:
    """Whether a row's line can hold the text exactly. A browser collapses white space there."""
    return len(text) <= _LONGEST_ON_A_ROW and text.isprintable() and "  " not in text


def is_safe_link(url: str) -> bool:
    """An address with a mask in it leads nowhere, or to a stranger."""
    return url[:8].lower().startswith(("http://", "https://", "mailto:")) and not MASK_LABEL.search(unquote(url))
