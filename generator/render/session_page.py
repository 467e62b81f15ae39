"""One session as a self-contained page."""

from collections.abc import Sequence

from ..analysis.content import session_texts
from ..model import Session
from .theme import Theme


def warm_up(theme: Theme) -> None:
    render_session(theme, Session("", ""))


def render_session(theme: Theme, session: Session, subagents: Sequence[Session] = ()) -> bytes:
    texts = [text for each in (session, *subagents) for text in session_texts(each)]
    return theme.render("session.html", session=session, texts=texts)
