"""The top of a session's page: what was asked, how it ended, and what went wrong."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..analysis.findings import Findings, Incident, Passage, Place, place_name, shorten
from ..analysis.rounds import Round, own_rounds
from ..model import Notice, Session, Text, ToolCall
from . import figures
from .facts import ThemeLabels, notice_label, origin_word

OverviewLabels = Mapping[str, Any]

_ROWS = 7
_LINES, _LINE_LENGTH = 14, 115  # where errors are long, fewer rows fit on the screen
# How many rows each sort may take while another sort has none. Twelve corrections must not hide one push.
_SHARES = {"unresolved": 3, "risk": 3, "failure": 2}  # the others have one
_MOST_LINKS = 12
_MARKDOWN = re.compile(r"^ *```.*|^[-=*_|: ]{3,}$|\*\*|`+|\[(?=[^\[\]]*\]\()|\]\([^()]*\)", re.MULTILINE)
# A heading or a list item has no full stop to divide it from its neighbours once all are on one line.
_NEXT_BLOCK = re.compile(r"\n\s*+(?:#{1,6} +|[-*+] +|(?=\d{1,3}[.)] |\|))|\n *\n")
_HEADING = re.compile(r"^(#{1,6} .*)", re.MULTILINE)


class IncidentRow(Struct):
    incident: Incident
    place: Place  # the occurrence to read first
    times: int
    subject: str
    quote: str
    prompt: str  # of that occurrence's round
    loop: bool
    others: list[Place]  # the first occurrence in each other round

    def label(self, labels: OverviewLabels) -> str:
        return incident_label(self.incident, labels)

    def worded_quote(self, labels: ThemeLabels) -> str:
        return worded(self.quote, self.incident, labels)

    def remark(self, labels: ThemeLabels) -> str:
        """A change of injection quotes the store's names for its origins."""
        if self.incident.reason != "injection":
            return self.worded_quote(labels)
        return ", ".join(origin_word(origin, labels) for origin in self.quote.split(", "))

    def state(self, labels: OverviewLabels) -> str:
        return state_label(self.incident, labels)


class Overview(Struct):
    asked: Passage | None  # None where the title says it all
    last_words: Passage | None
    ending: str
    tally: list[tuple[str, int]]
    rows: list[IncidentRow]
    folded: list[IncidentRow]
    routine: list[IncidentRow]
    remarks: list[IncidentRow]  # changes of context, and damage
    changed: dict[str, list[tuple[Place, bool]]]  # each write, and whether it was abandoned
    started: int

    @staticmethod
    def links(anchor: str) -> Callable[[Place], str]:
        """From a place to its anchor, for the session that has this anchor on the page."""
        prefix = "" if anchor == "top" else f"{anchor}-"
        return lambda place: prefix + place_name(place)


def overview_of(session: Session, rounds: Sequence[Round], found: Findings) -> Overview:
    rounds = own_rounds(rounds)
    prompts = {round_.number: figures.preview(round_.prompt, 140) for round_ in rounds}
    # A failure that loops is one row, with a badge.
    loops = {each.places[0] for each in found.incidents if (each.kind, each.reason) == ("loop", "failing")}
    rows = [_row(each, prompts, loops, session.directory) for each in found.incidents if each.reason != "failing"]
    listed = [row for row in rows if not row.incident.routine and row.incident.kind not in ("context", "damage")]
    listed = _with_risks_joined(listed)
    chosen = _choose(listed)
    asked = _preview(found.asked, 240)
    kinds = Counter("failure" if each.is_failure else each.kind for each in found.incidents if not each.routine)
    changed: dict[str, list[tuple[Place, bool]]] = {}
    for path, writes in found.changed.items():
        short = changed.setdefault(shorten(path, session.directory), [])
        short += [(place, bool(message.branch)) for place, message in writes]
    return Overview(
        asked=asked if found.asked and found.asked.text.split() != session.title.split() else None,
        last_words=_preview(found.last_words, 260),
        ending=ending_of(rounds, found),
        tally=[(kind, kinds[kind]) for kind in ("failure", "loop", "correction", "stop", "risk") if kinds[kind]],
        rows=[row for number, row in enumerate(listed) if number in chosen],
        folded=[row for number, row in enumerate(listed) if number not in chosen],
        routine=[row for row in rows if row.incident.routine],
        remarks=[row for row in rows if not row.incident.routine and row.incident.kind in ("context", "damage")],
        changed=changed,
        started=rounds[0].messages[0].time if session.excerpt and rounds else session.started,
    )


def ending_of(rounds: Sequence[Round], found: Findings) -> str:
    """A key of the labels' `ending` table, or nothing where the agent simply gave its answer."""
    if found.unresolved:
        return "unresolved"
    last = next((round_ for round_ in reversed(rounds) if not round_.branch), None)
    if last is None:
        return ""
    spoke = found.last_words.place if found.last_words else ()
    if any(mark == "stop" and place[0] == last.number and place > spoke for place, mark in found.marks.items()):
        return "stopped"
    reply = next((m for m in reversed(last.messages) if m.role == "assistant" and not m.branch), None)
    if reply is None:
        return "unanswered" if last.opener else ""
    said = [part for part in reply.parts if isinstance(part, Text | ToolCall)]
    return "working" if reply.running or (said and isinstance(said[-1], ToolCall)) else ""


def incident_label(incident: Incident, labels: OverviewLabels) -> str:
    reason = "routine" if incident.routine and incident.kind == "failure" else incident.reason
    return str(labels["reason"].get(reason, reason))


def state_label(incident: Incident, labels: OverviewLabels) -> str:
    if incident.abandoned:
        return str(labels["abandoned"])
    return str(labels["state"][incident.state or "open"]) if incident.is_failure else ""


def worded(quote: str, incident: Incident, labels: ThemeLabels) -> str:
    """The quote of a notice starts with the name of its fact, for which the theme may have words."""
    if not (incident.fact and quote.startswith(incident.fact)):
        return quote
    return notice_label(
        Notice("info", quote.removeprefix(incident.fact).removeprefix(": "), fact=incident.fact), labels
    )


def _preview(passage: Passage | None, length: int) -> Passage | None:
    if passage is None:
        return None
    text = _HEADING.sub(r"\1\n", _MARKDOWN.sub("", passage.text[: 4 * length].replace("\r", "")))
    blocks = filter(None, map(str.strip, _NEXT_BLOCK.split("\n" + text)))
    line = "".join(block + (" " if block[-1] in ".:!?。：！？" else " · ") for block in blocks).removesuffix(" · ")
    return Passage(figures.preview(line, length), passage.place)


def _row(incident: Incident, prompts: Mapping[int, str], loops: set[Place], directory: str) -> IncidentRow:
    place = incident.places[-1 if incident.state == "unresolved" else 0]
    firsts = {each[0]: each for each in reversed(incident.places) if each[0] != place[0]}
    subject = "" if incident.kind == "risk" else figures.preview(incident.subject, 120)
    if incident.kind != "risk" and incident.tool.lower() not in ("bash", "shell"):
        subject = f"{incident.tool} {subject}".strip()
    return IncidentRow(
        incident,
        place,
        len(incident.rounds if incident.kind == "stop" else incident.places),
        subject,
        shorten(incident.quote, directory),
        prompt="" if len(place) == 1 else prompts[place[0]],
        loop=incident.kind == "failure" and not loops.isdisjoint(incident.places),
        others=sorted(firsts.values())[:_MOST_LINKS],
    )


def _with_risks_joined(rows: Sequence[IncidentRow]) -> list[IncidentRow]:
    """A round's pushes are one row, and so are its actions of any other sort."""
    groups: dict[object, list[IncidentRow]] = {}
    for number, row in enumerate(rows):
        single = row.incident.kind == "risk" and row.times == 1
        groups.setdefault((row.incident.reason, row.place[0]) if single else number, []).append(row)
    joined = []
    for first, *others in groups.values():
        if others:
            quote = figures.joined(*(figures.preview(row.quote, 60) for row in [first, *others][:4]))
            first = replace(first, quote=quote, incident=replace(first.incident, quote=quote), times=1 + len(others))
        joined.append(first)
    return joined


def _choose(rows: Sequence[IncidentRow]) -> set[int]:
    """The positions of the rows that are shown unfolded. A row much like one already shown waits longest."""
    taken: Counter[str] = Counter()
    alike: Counter[tuple[str, str]] = Counter()
    turns = []
    for number, row in enumerate(rows):
        incident = row.incident
        sort: str = incident.state or incident.kind
        if sort != "unresolved":
            sort = "loop" if row.loop else "script" if incident.reason == "script" else sort
        likeness = sort, incident.reason if sort == "risk" else row.subject or incident.quote
        turns.append((taken[sort] // _SHARES.get(sort, 1) + alike[likeness], number))
        taken[sort] += not alike[likeness]
        alike[likeness] += 1
    chosen = [number for _, number in sorted(turns)[:_ROWS]]
    heights = accumulate(_height(rows[number]) for number in chosen)
    return {number for number, height in zip(chosen, heights, strict=True) if height <= _LINES}


def _height(row: IncidentRow) -> int:
    """About how many lines it takes on a desktop."""
    return 1 if row.incident.kind == "risk" else bool(row.prompt) + 1 + len(row.quote) // _LINE_LENGTH
