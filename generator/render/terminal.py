"""Sessions as text for a terminal or a file. A store's text is given as it is, so that it can be copied and grepped."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..analysis.findings import findings_of
from ..analysis.hits import content_kind, occurrences
from ..analysis.injections import Injected
from ..locales import iso_time
from ..model import Message, Part, Session, ToolCall
from .figures import preview
from .part_text import failed_parts, is_shown, joined, part_text

Style = Literal[
    "", "heading", "quiet", "user", "assistant", "injection", "reasoning", "tool", "failure", "hit", "a", "b"
]

DUMP_MARK = "Tracefolio dump of session "
_REPEAT_CHARACTERS = 400
_PART_STYLES: dict[str, Style] = {"injection": "injection", "reasoning": "reasoning", "tool": "tool"}
_ROLE_STYLES: dict[str, Style] = {"user": "user", "assistant": "assistant", "system": "heading"}


class Span(NamedTuple):
    text: str
    style: Style = ""


def line(text: str = "", style: Style = "") -> Iterator[Span]:
    yield Span(text.replace("\n", " "), style)
    yield Span("\n")


def paragraph(text: str, wanted: str = "") -> Iterator[Span]:
    """Text of any number of lines, with each occurrence of `wanted` set apart."""
    done = 0
    for start, end in occurrences(text, wanted) if wanted else ():
        yield Span(text[done:start])
        yield Span(text[start:end], "hit")
        done = end
    yield Span(text[done:])
    if text and not text.endswith("\n"):
        yield Span("\n")


def local_time(millis: int) -> str:
    return iso_time(millis, None, "seconds")[:19].replace("T", " ") if millis else ""


def round_name(number: int) -> str:
    return f"round {number}" if number else "inherited"


def _states(message: Message) -> str:
    return joined(
        message.branch and f"abandoned branch {message.branch}",
        message.undelivered and "undelivered",
        message.unseen and not message.undelivered and "never sent to the model",
        message.shadowed_by and f"later replaced by {message.shadowed_by}",
        message.running and "still running",
    )


def injection_text(found: Injected, wanted: str) -> Iterator[Span]:
    part, message, first = found.part, found.message, found.repeats
    novelty = f"same as #{first.number} ({round_name(first.round)})" if first else "new"
    where = joined(round_name(found.round), message.id, message.role, message.agent and f"agent {message.agent}")
    what = joined(part.origin and f"origin {part.origin}", part.label, f"{found.size:,} bytes", novelty)
    yield from line(f"#{found.number} {joined(where, what, _states(message))}", "injection")
    if found.knowledge:
        paths = "".join(f", workspacePath: {path}" for path in part.selected)
        yield from line(f"Knowledge selection{paths}", "heading")
    if first and len(part.text) > _REPEAT_CHARACTERS:
        yield from paragraph(preview(part.text, _REPEAT_CHARACTERS // 2), wanted)
    else:
        yield from paragraph(part.text, wanted)
    yield from line()


def reasoning_text(number: int, message: Message, text: str, wanted: str) -> Iterator[Span]:
    yield from line(joined(round_name(number), message.id, message.agent, message.model, _states(message)), "reasoning")
    yield from paragraph(text, wanted)
    yield from line()


def dump_text(session: Session, roles: Sequence[str]) -> Iterator[Span]:
    yield from line(DUMP_MARK + session.id, "heading")
    cut = session.excerpt
    facts = {
        "title": session.title,
        "source": session.source,
        "kind": session.kind,
        "parent": session.parent,
        "folder": session.directory,
        "started": local_time(session.started),
        "excerpt": cut and f"rounds {cut.ranges(dash='-')} of {cut.total}",
        "only roles": ", ".join(roles),
    }
    for name, value in (*facts.items(), *session.details.items()):
        if value:
            yield from line(f"{name}: {value}")
    for file in session.files:
        yield from line(f"workspace file: {joined(file.folder, part_text(file).detail)}")
    found = findings_of(session)
    failed = failed_parts(found)
    for round_ in found.rounds:
        if messages := [m for m in round_.messages if any(map(is_shown, m.parts)) and (not roles or m.role in roles)]:
            yield from line()
            yield from line(f"======== {round_name(round_.number).capitalize()} ========", "heading")
        for message in messages:
            model = "/".join(filter(None, (message.provider, message.model)))
            time = "" if message.untimed else local_time(message.time)
            banner = joined(message.role, message.id, time, message.agent, model, _states(message))
            yield from line()
            yield from line(f"==== {banner}", _ROLE_STYLES[message.role])
            yield from _parts_text(message, message.parts, "", failed)


def _parts_text(message: Message, parts: Sequence[Part], within: str, failed: set[int]) -> Iterator[Span]:
    for part in filter(is_shown, parts):
        kind, (detail, body) = content_kind(message, part), part_text(part)
        style = "failure" if id(part) in failed else _PART_STYLES.get(kind, "quiet")
        yield from line(f"[{within}{kind}] {detail}".rstrip(), style)
        yield from paragraph(body)
        if isinstance(part, ToolCall):
            inner = [*part.approvals, *part.files, *part.steps]
            yield from _parts_text(message, inner, f"{within}{part.name} > ", failed)
