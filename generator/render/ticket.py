"""A session as the text of a ticket, in GitHub-flavoured Markdown.

Every piece has a limit, and together they stay well below GitHub's 65,536 characters.
"""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..analysis.findings import Findings, findings_of
from ..analysis.findings.walk import parts_of
from ..analysis.rounds import Round, own_rounds
from ..model import Notice, Part, Session, ToolCall
from .figures import joined, preview
from .overview import IncidentRow, Overview, incident_label, overview_of, worded
from .rows import Labels
from .theme import Theme
from .ticket_markup import code_element, code_span, fenced, inline_prose, printable

_WIDTH = 100  # columns; GitHub does not wrap a code block
_LINES_SHOWN, _LINES_FOLDED = 4, 40  # of what was asked, and of the last words
_COMMAND_LINES, _LINES_BEFORE, _LINES_AFTER = 4, 3, 4
_LINE_LENGTH = 200
_SUBAGENT_ROWS = 3
_NOTE_LINES_SHOWN = 6
_NOTE_LENGTH, _ALL_NOTES = 1000, 10_000  # characters


def ticket_text(theme: Theme, sessions: Sequence[Session], stem: str) -> str:
    """`sessions` are a session and its subagents, and `stem` is the name of the export's files."""
    session, labels = sessions[0], theme.labels["ticket"]
    found = findings_of(session)
    overview = overview_of(session, found.rounds, found)
    blocks = [
        f"<!-- tracefolio-session {session.key} -->",
        f"### {inline_prose(preview(session.title, 121))}",
        _facts(theme, sessions, found),
        *_notes(sessions, theme.labels),
        *(_passage(f"**{labels['asked']}**", found.asked.text, labels) if found.asked else ()),
        *_ending(session, overview, found, theme.labels),
        *_incidents(overview, found.rounds, sessions[1:], theme.labels),
        labels["attachment"].format(zip=code_span(f"{stem}.zip"), page=code_span(f"{stem}.html")),
    ]
    return "\n\n".join(blocks) + "\n"


def _facts(theme: Theme, sessions: Sequence[Session], found: Findings) -> str:
    session, labels = sessions[0], theme.labels["ticket"]
    agent = theme.labels["common"]["source"].get(session.source) or code_span(preview(session.source, 40))
    version = code_span(preview(session.details.get("version", ""), 40))
    models = ", ".join(code_span(preview(model, 60)) for model in found.totals.models[:4])
    if cut := session.excerpt:
        rounds = labels["excerpt"].format(rounds=preview(cut.ranges()), total=cut.total)
    else:
        rounds = labels["rounds"].format(n=len(own_rounds(found.rounds)))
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
    heights = accumulate(1 + len(line) // _WIDTH + line.count("<br>") for line in lines)
    shown = sum(height <= _NOTE_LINES_SHOWN for height in heights)
    if lines:
        yield "\n".join([f"**{words['from_sender']}**", "", *lines[:shown]]).strip()
    if lines[shown:]:
        yield _fold(labels["more_notes"].format(n=len(notes) - shown), "\n".join(lines[shown:]))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _passage(heading: str, text: str, labels: Labels) -> Iterator[str]:
    lines: list[str] = []
    for line in printable(_cut(text, _WIDTH * _LINES_FOLDED)).split("\n"):
        # Chinese takes three bytes and two columns a character.
        width = round(_WIDTH * len(line) * 2 / (len(line) + len(line.encode()))) if line else _WIDTH
        lines += textwrap.wrap(line, width, break_on_hyphens=False)
    yield heading
    shown = _LINES_SHOWN + (len(lines) == _LINES_SHOWN + 1)
    yield fenced("\n".join(lines[:shown]))
    if rest := lines[shown:_LINES_FOLDED]:
        yield _fold(labels["rest"], fenced("\n".join(rest + ["…"] * (len(lines) > _LINES_FOLDED))))


def _ending(session: Session, overview: Overview, found: Findings, all_labels: Labels) -> Iterator[str]:
    """The agent's last words, unless an error came after them."""
    labels, words, said = all_labels["ticket"], all_labels["overview"], found.last_words
    early = session.excerpt and session.excerpt.last < session.excerpt.total
    heading = f"**{labels['excerpt_ends' if early else 'ended']}** {words['ending'].get(overview.ending, '')}".strip()
    errors = [each for each in found.incidents if each.kind == "error" and each.state == "unresolved" and each.quote]
    if errors and not (said and said.place > errors[0].places[-1]):
        yield from _passage(
            f"{heading} {incident_label(errors[0], words)}:", worded(errors[0].quote, errors[0], all_labels), labels
        )
    elif said:
        yield from _passage(f"{heading} {labels['last_words'].format(n=said.place[0])}", said.text, labels)
    else:
        yield heading if overview.ending else f"{heading} {labels['no_reply']}"


def _incidents(
    overview: Overview, rounds: Sequence[Round], subagents: Sequence[Session], all_labels: Labels
) -> Iterator[str]:
    """The rows that the page's overview shows unfolded, and then the first of the subagents'."""
    labels = all_labels["ticket"]
    below: list[tuple[IncidentRow, Sequence[Round], int]] = []
    for position, subagent in enumerate(subagents, 1):
        found, number = findings_of(subagent), (subagent.sharing and subagent.sharing.number) or position
        theirs = overview_of(subagent, found.rounds, found)
        below += [(row, found.rounds, number) for row in theirs.rows + theirs.folded]
    below.sort(key=lambda each: (each[0].incident.state != "unresolved", each[0].incident.state == "recovered"))
    listed = [*((row, rounds, 0) for row in overview.rows), *below[:_SUBAGENT_ROWS]]
    yield f"**{labels['incidents']}**" if listed else all_labels["overview"]["clean"]
    yield from (_incident(*each, all_labels) for each in listed)
    if more := len(overview.folded) + len(below[_SUBAGENT_ROWS:]):
        yield labels["more"].format(n=more)


def _incident(row: IncidentRow, rounds: Sequence[Round], subagent: int, all_labels: Labels) -> str:
    labels, words = all_labels["ticket"], all_labels["overview"]
    about = preview(row.subject if row.incident.kind == "failure" else row.worded_quote(all_labels) or row.subject, 60)
    summary = joined(
        labels["subagent"].format(n=subagent) if subagent else all_labels["notes"]["round"].format(n=row.place[0]),
        f"<b>{row.label(words)}</b>" + (f" × {row.times}" if row.times > 1 else ""),
        row.state(words),
        code_element(about) if about else "",
    )
    inside = parts_of([round_ for round_ in rounds if round_.number == row.place[0]])
    part = next((part for place, _, part in inside if place == row.place), None)
    blocks = _evidence(worded(row.incident.quote, row.incident, all_labels).strip(), part)
    evidence = [fenced("\n".join(_cut(line, _LINE_LENGTH) for line in lines)) for lines in blocks if lines]
    anchor = Overview.links(f"s{subagent}" if subagent else "top")
    places = " ".join(f"`{anchor(place)}`" for place in (row.place, *row.others))
    return _fold(summary, *evidence, labels["places"].format(places=places))


def _evidence(quote: str, part: Part | None) -> tuple[list[str], list[str]]:
    """The command with the lines of its output around the quote, and apart from them a quote from elsewhere."""
    command: list[str] = []
    apart: list[str] = []
    if isinstance(part, ToolCall):
        command = printable(f"{'$' if part.shape.kind == 'shell' else part.name} {part.subject}").split("\n")
        command = command[:_COMMAND_LINES] + ["…"] * bool(command[_COMMAND_LINES:])
    output = part.output if isinstance(part, ToolCall) else part.text if isinstance(part, Notice) else ""
    lines = [line.rstrip() for line in printable(output).split("\n") if line.strip()]
    key = " ".join(quote.strip("…").split())[:60]
    at = next((n for n in reversed(range(len(lines))) if key and key in " ".join(lines[n].split())), None)
    if at is None:
        repeats = (isinstance(part, Notice) and part.kind == "error" and lines) or key in " ".join(
            " ".join(command).split()
        )
        apart = [] if repeats else textwrap.wrap(quote, _WIDTH)
        at = max(len(lines) - 1 - _LINES_AFTER, 0)
    start, end = max(at - _LINES_BEFORE, 0), at + 1 + _LINES_AFTER
    return command + ["…"] * bool(start) + lines[start:end] + ["…"] * bool(lines[end:]), apart
