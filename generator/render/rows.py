"""What the templates print for a part of a message: a row of one line, which opens onto blocks of text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markupsafe import Markup

from ..model import Json
from .ansi import ansi_runs
from .highlight import Highlighter
from .outline import outline_runs
from .spans import Run, escaped, spans

Labels = Mapping[str, Any]

LARGEST_BLOCK = 3_000_000  # characters
_KEPT_AT_EACH_END = 500_000
_LONGEST_ON_A_ROW = 200


class Note(NamedTuple):
    """A remark by the page, as opposed to the session's own text."""

    text: str
    anchor: str = ""  # a link within the page
    page: str = ""  # a link to another page, which works only inside a site
    searched: bool = False  # it quotes the session


@dataclass(slots=True)
class Block:
    style: str
    html: Markup
    caption: str = ""
    gutter: str = ""  # line numbers
    folded: bool = False
    steps: Sequence["View"] = ()  # in place of text: what ran inside a call


@dataclass(slots=True)
class Words:
    """A prompt or a reply."""

    html: str
    verbatim: bool = False
    rest: str = ""  # of a long prompt
    rest_label: str = ""
    view = "words"


@dataclass(slots=True)
class Attachment:
    name: str
    facts: str
    sha256: str = ""
    image: str = ""  # a data URL
    download: str = ""  # a data URL
    link: str = ""
    address: str = ""  # where it was, if that cannot be a link
    text: Block | None = None
    view = "attachment"


@dataclass(slots=True)
class Row:
    anchor: str
    style: str
    name: str
    subject: str = ""
    hint: str = ""  # the start of what is inside, shown while the row is closed
    facts: str = ""
    status: str = ""
    open: bool = False
    named: bool = False  # the name is the session's text, which is searched, and not the page's label
    until: str = ""  # anchor of the message from which on the model no longer saw this in full
    notes: list[Note] = field(default_factory=list)
    todos: Sequence[tuple[str, str, str]] = ()  # status, its label, text
    blocks: list[Block] = field(default_factory=list)
    files: Sequence[Attachment] = ()
    link: Note | None = None  # stays in sight below the closed row
    view = "row"


View = Words | Attachment | Row


@dataclass(slots=True)
class Page:
    """What the views of one page share."""

    labels: Labels
    clock: Callable[[int, str], str]
    time_of_day: Callable[[int], str]
    fences: Highlighter
    file_bodies: Highlighter
    subagents: dict[str, str]  # by session id, the anchor of a transcript on this page

    def shortened(self, text: str) -> str:
        if len(text) <= LARGEST_BLOCK:
            return text
        notice = self.labels["shortened"].format(n=f"{len(text) - 2 * _KEPT_AT_EACH_END:,}")
        return f"{text[:_KEPT_AT_EACH_END]}\n\n[… {notice} …]\n\n{text[-_KEPT_AT_EACH_END:]}"

    def block(self, style: str, text: str, caption: str = "") -> Block:
        text = self.shortened(text)
        return Block(style, spans(ansi_runs(text)) if "\x1b" in text else Markup(escaped(text)), caption)

    def coloured(self, style: str, runs: list[Run], caption: str = "") -> Block:
        if sum([len(text) for _, text in runs]) > LARGEST_BLOCK:
            return self.block(style, "".join([text for _, text in runs]), caption)
        return Block(style, spans(runs), caption)

    def fields(self, value: Json, caption: str = "", style: str = "fields") -> Block:
        return self.coloured(style, outline_runs(value), caption)

    def session_link(self, text: str, session_id: str) -> Note:
        anchor = self.subagents.get(session_id, "")
        return Note(text, anchor, "" if anchor else f"session:{session_id}")


def fits_on_a_row(text: str) -> bool:
    """Whether a row's line can hold the text exactly. A browser collapses white space there."""
    return len(text) <= _LONGEST_ON_A_ROW and text.isprintable() and "  " not in text


def is_safe_link(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://", "mailto:"))
