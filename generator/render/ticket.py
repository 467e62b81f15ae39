"""A session as the text of a ticket, in GitHub-flavoured Markdown.

Every piece has a limit, and together they stay well below GitHub's 65,536 characters.
"""

import textwrap
from collections.abc import Iterator, Sequence

from ..analysis.findings import Findings, Incident, Place, findings_of, place_name
from ..analysis.findings.walk import parts_of
from ..analysis.rounds import own_rounds, split_rounds
from ..analysis.totals import session_totals
from ..model import Notice, Part, Session, ToolCall
from .figures import joined, preview
from .overview import incident_label, state_label
from .rows import Labels
from .theme import Theme
from .ticket_markup import code_element, code_span, fenced, inline_prose, printable

_WIDTH = 100  # columns; GitHub does not wrap a code block
_LINES_SHOWN, _LINES_FOLDED = 4, 40  # of what was asked, and of the last words
_INCIDENTS = 5
_COMMAND_LINES, _LINES_BEFORE, _LINES_AFTER = 4, 3, 4
_LINE_LENGTH = 200
_NOTES_SHOWN, _NOTE_LENGTH, _ALL_NOTES = 3, 1000, 10_000


def ticket_text(theme: Theme, sessions: Sequence[Session], stem: str) -> str:
    """`sessions` are a session and its subagents, and `stem` is the name of the export's files."""
    session, labels = sessions[0], theme.labels["ticket"]
    found = findings_of(session)
    parts = {place: part for place, _, part in parts_of(split_rounds(session))}
    blocks = [
        f"<!-- tracefolio-session {session.key} -->",
        f"### {inline_prose(preview(session.title, 121))}",
        _facts(theme, sessions),
        *_notes(sessions, theme.labels),
        *(_passage(labels["asked"], found.asked.text, labels) if found.asked else ()),
        *_ending(found, parts, theme.labels),
        *_incidents(found, parts, theme.labels),
        labels["attachment"].format(zip=code_span(f"{stem}.zip"), page=code_span(f"{stem}.html")),
    ]
    return "\n\n".join(blocks) + "\n"


def _facts(theme: Theme, sessions: Sequence[Session]) -> str:
    session, labels = sessions[0], theme.labels["ticket"]
    agent = theme.labels["common"]["source"].get(session.source) or code_span(preview(session.source, 40))
    version = code_span(preview(session.details.get("version", ""), 40))
    models = ", ".join(code_span(preview(model, 60)) for model in session_totals(session).models[:4])
    if cut := session.excerpt:
        rounds = labels["excerpt"].format(rounds=preview(cut.ranges()), total=cut.total)
    else:
        rounds = labels["rounds"].format(n=len(own_rounds(split_rounds(session))))
    return joined(
        f"**{agent}** {version}".strip(),
        models,
        theme.clock(session.started, "%Y-%m-%d %H:%M %z"),
        rounds,
        labels["subagents"].format(n=len(sessions) - 1) if sessions[1:] else "",
        labels["cut"] if any(each.sharing and each.sharing.cut for each in sessions) else "",
        labels["redaction"].get(session.redaction, ""),
        code_span(preview(session.id, 60)),
    )


def _fold(summary: str, *blocks: str) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *blocks, "</details>"])


def _notes(sessions: Sequence[Session], all_labels: Labels) -> Iterator[str]:
    labels, words = all_labels["ticket"], all_labels["notes"]
    notes = [(note, each) for each in sessions if each.sharing for note in each.sharing.notes]
    lines: list[str] = []
    room = _ALL_NOTES
    for note, session in sorted(notes, key=lambda pair: pair[0].place != "top"):
        where = words["round"].format(n=note.round) if note.round.isdecimal() else labels["note"]
        where = joined(preview(where, 40), words["subagent"] if session is not sessions[0] else "")
        line = f"- **{where}** {inline_prose(_cut(note.text, _NOTE_LENGTH))}"
        if (room := room - len(line)) < 0:
            lines.append(f"- {labels['more'].format(n=len(notes) - len(lines))}")
            break
        lines.append(line)
    if lines:
        yield f"**{words['from_sender']}**"
        yield "\n".join(lines[:_NOTES_SHOWN])
    if lines[_NOTES_SHOWN:]:
        yield _fold(labels["more_notes"].format(n=len(notes) - _NOTES_SHOWN), "\n".join(lines[_NOTES_SHOWN:]))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _passage(heading: str, text: str, labels: Labels) -> Iterator[str]:
    lines: list[str] = []
    for line in printable(_cut(text, _WIDTH * _LINES_FOLDED)).split("\n"):
        # Chinese takes three bytes and two columns a character.
        width = round(_WIDTH * len(line) * 2 / (len(line) + len(line.encode()))) if line else _WIDTH
        lines += textwrap.wrap(line, width, break_on_hyphens=False)
    yield f"**{heading}**"
    shown = _LINES_SHOWN + (len(lines) == _LINES_SHOWN + 1)
    yield fenced("\n".join(lines[:shown]))
    if rest := lines[shown:_LINES_FOLDED]:
        yield _fold(labels["rest"], fenced("\n".join(rest + ["…"] * (len(lines) > _LINES_FOLDED))))


def _ending(found: Findings, parts: dict[Place, Part], all_labels: Labels) -> Iterator[str]:
    """The agent's last words, unless an error or a stop came after them."""
    labels, said = all_labels["ticket"], found.last_words
    ends = [
        (max(each.places), each) for each in found.incidents if each.kind in ("error", "stop") and not each.abandoned
    ]
    place, last = max(ends, key=lambda pair: pair[0], default=((), None))
    worked_on = any(later > place and isinstance(part, ToolCall) for later, part in parts.items())
    if last and not worked_on and not (said and said.place > place):
        heading = joined(labels["ended"], _where(place, all_labels), incident_label(last, all_labels["overview"]))
        yield from _passage(heading, last.quote, labels) if last.quote.strip() else [f"**{heading}**"]
    elif said:
        yield from _passage(
            joined(labels["ended"], labels["last_words"], _where(said.place, all_labels)), said.text, labels
        )
    else:
        yield f"**{joined(labels['ended'], labels['no_reply'])}**"


def _where(place: Place, labels: Labels) -> str:
    return str(labels["notes"]["round"].format(n=place[0]))


def _incidents(found: Findings, parts: dict[Place, Part], all_labels: Labels) -> Iterator[str]:
    labels, words = all_labels["ticket"], all_labels["overview"]
    incidents = [incident for incident in found.incidents if not incident.routine]
    yield f"**{labels['incidents' if incidents else 'no_incidents']}**"
    for incident in incidents[:_INCIDENTS]:
        about = preview(incident.subject or incident.quote, 70)
        summary = joined(
            _where(incident.places[0], all_labels),
            f"<b>{incident_label(incident, words)}</b>" + (f" × {len(incident.places)}" if incident.places[1:] else ""),
            state_label(incident, words),
            code_element(about) if about else "",
        )
        evidence = "\n".join(_cut(line, _LINE_LENGTH) for line in _evidence(incident, parts))
        places = " ".join(f"`{place_name(place)}`" for place in incident.places[:8])
        yield _fold(summary, *([fenced(evidence)] if evidence else []), labels["places"].format(places=places))
    if incidents[_INCIDENTS:]:
        yield labels["more"].format(n=len(incidents) - _INCIDENTS)


def _evidence(incident: Incident, parts: dict[Place, Part]) -> list[str]:
    """The command, and the lines of its output around the one that says most."""
    quote = incident.quote.strip()
    candidates = [part for place in incident.places if isinstance(part := parts.get(place), ToolCall | Notice)]
    if not candidates:
        return [quote] if quote else []
    key = quote.strip("…")[:60]
    texts = [
        printable(part.output if isinstance(part, ToolCall) else part.text or part.label) for part in candidates[:20]
    ]
    chosen = next((position for position, text in enumerate(texts) if key in text), 0)
    part, command = candidates[chosen], []
    if isinstance(part, ToolCall):
        command = printable(f"{'$' if part.shape.kind == 'shell' else part.name} {part.subject}").split("\n")
        command = command[:_COMMAND_LINES] + ["…"] * bool(command[_COMMAND_LINES:])
    lines = [line.rstrip() for line in texts[chosen].split("\n") if line.strip()]
    at = next((number for number in reversed(range(len(lines))) if key and key in lines[number]), None)
    if at is None:
        shown_already = not quote or key in "\n".join(command) or quote == incident.subject
        command += [] if shown_already else [quote]
        at = max(len(lines) - 1 - _LINES_AFTER, 0)
    start, end = max(at - _LINES_BEFORE, 0), at + 1 + _LINES_AFTER
    return command + ["…"] * bool(start) + lines[start:end] + ["…"] * bool(lines[end:])
