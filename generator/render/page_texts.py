"""Every text that a session's page shows, with its place: what the index and the terminal search."""

from collections.abc import Iterator

from ..analysis.findings import place_name
from ..analysis.hits import PageText, place_of
from ..analysis.rounds import split_rounds
from ..analysis.shown import shown_texts
from ..model import Message, Part, Session, Text, ToolCall
from .prose import reply_text


def page_texts(session: Session) -> list[PageText]:
    heading = {"title": session.title, "id": session.id, "folder": session.directory}
    texts = [PageText(text, what) for what, text in heading.items() if text]
    texts += [PageText(text, "file") for file in session.files for text in shown_texts(file) if text]
    for round_ in split_rounds(session):
        for position, message in enumerate(round_.messages, 1):
            place = place_name((round_.number, position))
            texts += _part_texts(message.parts, place, message, round_.number, message.role == "assistant")
    return texts


def _part_texts(parts: list[Part], holder: str, message: Message, number: int, markdown: bool) -> Iterator[PageText]:
    for position, part in enumerate(parts, 1):
        what = place_of(message, part)
        if isinstance(part, Text):
            place, texts = holder, [reply_text(part.text) if markdown else part.text]
        else:
            place, texts = f"{holder}-{position}", shown_texts(part)
        if isinstance(part, ToolCall):
            held: list[Part] = [*part.approvals, *part.files]
            texts += [text for each in held for text in shown_texts(each)]
        yield from [PageText(text, what, place, number, message.id) for text in texts if text]
        if isinstance(part, ToolCall) and part.steps:
            yield from _part_texts(part.steps, place, message, number, markdown=True)
