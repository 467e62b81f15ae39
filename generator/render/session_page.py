"""One session as a self-contained page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..analysis.findings import Findings, findings_of
from ..analysis.totals import Totals
from ..model import Message, Session, Text, ToolCall
from . import figures
from .attachments import attachment
from .call_view import FAILURE_MARKS
from .conversation_view import Conversation, RoundView
from .highlight import Highlighter
from .overview import Overview, overview_of
from .rows import Attachment, Note, Page
from .theme import Theme
from .timeline import Timeline, timeline

_FENCE_BUDGET = 200_000
_FILE_BUDGET = 4_000
_TOP = "top"


class SessionView(Struct):
    session: Session
    anchor: str
    parent: Note | None
    totals: Totals
    rounds: list[RoundView]
    overview: Overview
    failures: int
    timeline: Timeline | None
    files: list[Attachment]


def warm_up(theme: Theme) -> None:
    """Compiles and imports what most pages need, so that forked workers need not."""
    reply = Message("1", "assistant", parts=[Text("*Code*\n```python\npass\n```"), ToolCall("tool")])
    list(page_pieces(theme, Session("", "", messages=[reply])))


def page_pieces(
    theme: Theme,
    session: Session,
    subagents: Sequence[Session] = (),
    found: Findings | None = None,
    template: str = "session.html",
    **more: object,
) -> Iterator[bytes]:
    """`found` is the session's findings, for a caller that has worked them out already. `more` is for `template`."""
    sessions = [session, *subagents]
    findings = [found or findings_of(session), *map(findings_of, subagents)]
    anchors = [_TOP, *(f"s{(each.sharing and each.sharing.number) or n}" for n, each in enumerate(subagents, 1))]
    labels = theme.labels["session"]
    on_page = {each.id: anchor for each, anchor in zip(sessions, anchors, strict=True)}
    page = Page(
        labels,
        theme.labels,
        theme.day_and_time,
        theme.time_of_day,
        Highlighter(_FENCE_BUDGET),
        Highlighter(_file_budget(sessions)),
        on_page,
    )
    transcripts = [_transcript(*each, page) for each in zip(sessions, findings, anchors, strict=True)]
    shared = {"L": theme.template_labels["session"], "figures": figures}
    conversations = [theme.fragment("rounds.html", transcript=each, **shared) for each in transcripts]
    return theme.pieces(template, slots=conversations, session=session, transcripts=transcripts, **shared, **more)


def _file_budget(sessions: Sequence[Session]) -> int:
    """File bodies are coloured where all of a page's can be, so that no page is half coloured."""
    length = 0
    for part in (part for session in sessions for message in session.messages for part in message.parts):
        if isinstance(part, ToolCall) and part.shape.kind in ("read", "write"):
            length += len(part.output if part.shape.kind == "read" else part.argument(part.shape.body))
            if length > _FILE_BUDGET:
                return 0
    return _FILE_BUDGET


def _parent_link(session: Session, page: Page) -> Note | None:
    if not session.parent:
        return None
    call = page.calls.get(session.id)
    return Note(session.parent, call) if call else page.session_link(session.parent, session.parent)


def _transcript(session: Session, found: Findings, anchor: str, page: Page) -> SessionView:
    prefix = "" if anchor == _TOP else f"{anchor}-"
    views = Conversation(session, found.rounds, found.marks, prefix, page).rounds
    by_round = Counter(place[0] for place, mark in found.marks.items() if mark in FAILURE_MARKS)
    for view in views:
        view.failures = by_round[view.number]
    return SessionView(
        session=session,
        anchor=anchor,
        parent=_parent_link(session, page),
        totals=found.totals,
        rounds=views,
        overview=overview_of(session, found.rounds, found),
        failures=found.failures,
        timeline=timeline(views, page.labels),
        files=[attachment(file, page) for file in session.files],
    )
