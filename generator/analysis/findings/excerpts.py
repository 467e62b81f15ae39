"""Findings for a session that was cut: judged on the whole, and quoted only from what is left."""

from collections.abc import Collection, Mapping, Sequence
from typing import cast, get_args

from msgspec.structs import replace

from ...model import Notice, ToolCall
from ..rounds import Round
from .incidents import Incident, IncidentKind, Located, Place, place_name
from .output import one_line, plain, read_output


def verdicts(incidents: Sequence[Incident], rounds: Collection[int]) -> dict[str, str]:
    """The incidents at each place in those rounds, as "number,kind,reason,standing". No session text is included."""
    found: dict[str, list[str]] = {}
    kept = [incident for incident in incidents if any(number in rounds for number in incident.rounds)]
    for number, incident in enumerate(kept, 1):
        standing = "routine" if incident.routine else incident.state or "open"
        for place in incident.places:
            if place[0] in rounds:
                found.setdefault(place_name(place), []).append(f"{number},{incident.kind},{incident.reason},{standing}")
    return {name: " ".join(words) for name, words in found.items()}


def as_judged(
    judged: Mapping[str, str], seen: Sequence[Incident], rounds: Sequence[Round], parts: Sequence[Located]
) -> list[Incident]:
    """The incidents that `judged` records for the whole session. `seen` are those found in the cut session alone."""
    by_place = {
        (each.kind, each.reason if each.kind == "risk" else "", place): each for each in seen for place in each.places
    }
    words: dict[Place, str | Notice | ToolCall] = {(round_.number,): round_.prompt for round_ in rounds}
    for place, _, part in parts:
        words[place[:2]] = ""
        words[place] = part if isinstance(part, ToolCall | Notice) else ""
    found: dict[str, Incident] = {}
    for place, what in sorted(words.items()):
        for verdict in judged.get(place_name(place), "").split():
            _, kind, reason, standing, *_ = *verdict.split(","), "", "", ""
            if kind not in get_args(IncidentKind):
                continue
            if verdict not in found:
                like = by_place.get((cast(IncidentKind, kind), reason if kind == "risk" else "", place))
                like = like or by_place.get(("failure", "", place)) or _quoting(what)
                found[verdict] = replace(like, kind=cast(IncidentKind, kind), reason=reason, places=[], calls=[])
                _set_standing(found[verdict], standing)
            found[verdict].places.append(place)
            if isinstance(outermost := words.get(place[:3]), ToolCall) and outermost.call_id:
                found[verdict].calls.append(outermost.call_id)
    return list(found.values())


def _quoting(what: str | Notice | ToolCall) -> Incident:
    if isinstance(what, ToolCall):
        return Incident("failure", "", [], read_output(plain(what.output)).quote, tool=what.name)
    return Incident("failure", "", [], one_line(what) if isinstance(what, str) else "")


def _set_standing(incident: Incident, standing: str) -> None:
    incident.routine = standing == "routine"
    incident.state = "recovered" if standing == "recovered" else "unresolved" if standing == "unresolved" else None
    if incident.state != "recovered":
        incident.recovered_at = None
