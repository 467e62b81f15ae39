"""Every text that a session's page shows, with its place: what the index and the terminal search."""

from msgspec.structs import replace

from ..analysis.findings import place_name
from ..analysis.findings.walk import parts_of
from ..analysis.hits import PageText, content_kind
from ..analysis.rounds import split_rounds
from ..analysis.shown import KEPT_AT_EACH_END, LARGEST_BLOCK, LONGEST_REPEATED, shown_texts
from ..model import Injection, Part, Session, Text, ToolCall
from .prose import reply_text

LEFT_OUT = "sidecar"  # the middle of a huge text, which a terminal can show and a page does not
_OVERLAP = 100  # so that a word that the page cuts in two is still found


def page_texts(session: Session) -> list[PageText]:
    heading = {"title": session.title, "id": session.id, "folder": session.directory}
    found = [PageText(text, what) for what, text in heading.items() if text]
    found += [PageText(text, "file") for file in session.files for text in shown_texts(file) if text]
    found = [piece for each in found for piece in _pieces(each)]
    injected: set[str] = set()
    for place, message, part in parts_of(split_rounds(session)):
        if isinstance(part, Text) and (message.role == "assistant" or len(place) > 3):  # a reply, or one inside a call
            texts = [reply_text(part.text)]
        else:
            texts = shown_texts(part)
        if isinstance(part, ToolCall) and (part.approvals or part.files):
            held: list[Part] = [*part.approvals, *part.files]
            texts += [text for each in held for text in shown_texts(each)]
        elif isinstance(part, Injection) and len(part.text) > LONGEST_REPEATED:
            texts = texts[:1] if part.text in injected else texts  # the page prints it once, and then only its name
            injected.add(part.text)
        what, anchor = content_kind(message, part), place_name(place)
        for text in filter(None, texts):
            whole = PageText(text, what, anchor, place[0], message.id)
            found += _pieces(whole)
    return found


def _pieces(whole: PageText) -> list[PageText]:
    text, end = whole.text, KEPT_AT_EACH_END
    if len(text) <= LARGEST_BLOCK:
        return [whole]
    middle = replace(whole, text=text[end - _OVERLAP : _OVERLAP - end], what=LEFT_OUT)
    return [replace(whole, text=text[:end]), middle, replace(whole, text=text[-end:])]
