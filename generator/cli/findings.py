"""`findings`: what went wrong in a session."""

from collections.abc import Iterator

import click

from ..analysis.findings import Incident, findings_of, place_name
from ..model import Record, round_ranges
from ..render.figures import joined, preview
from ..render.terminal import Span, line
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import example, json_option, store_options
from .styled import print_spans


@click.command(epilog=example("findings latest", "findings ses_4f2a --all --json"))
@session_argument()
@click.option("--all", "everything", is_flag=True, help="Also routine ones, such as a search with no match.")
@json_option
@store_options
@pass_run
def findings(run: Run, session: str, everything: bool, as_json: bool) -> None:
    """Show what went wrong, the most important first.

    Failures (also those hidden by a pipe), loops, corrections, refusals, risky actions and changes of context, as in
    the overview. SESSION is an id, a unique prefix of one, "latest", or the path of a log.
    """
    (loaded,) = run.load(session)
    found = findings_of(loaded)
    shown = [incident for incident in found.incidents if everything or not incident.routine]
    for incident in shown:
        if as_json:
            console.print_json(_record(incident))
        else:
            print_spans(_text(incident))
    summary = f"{console.plural(found.failures, 'failure')}, {found.unresolved} unresolved."
    if hidden := len(found.incidents) - len(shown):
        summary += f" --all adds {console.plural(hidden, 'routine incident')}."
    click.echo(summary, err=as_json)


def _record(incident: Incident) -> Record:
    return {
        "kind": incident.kind,
        "reason": incident.reason,
        "rounds": incident.rounds,
        "calls": incident.calls,
        "places": list(map(place_name, incident.places)),
        "quote": incident.quote,
        "state": incident.state,
        "recovered_at": incident.recovered_at and place_name(incident.recovered_at),
        "routine": incident.routine,
        "abandoned": incident.abandoned,
        "tool": incident.tool,
        "subject": incident.subject,
    }


def _text(incident: Incident) -> Iterator[Span]:
    plain = incident.reason in (incident.kind, "failed")
    name = incident.kind if plain else f"{incident.kind} ({incident.reason})"
    yield Span(name, "failure" if incident.is_failure else "heading")
    facts = joined(
        f"round{'s' if incident.rounds[1:] else ''} {round_ranges(incident.rounds)}",
        f"{len(incident.places)} times" if incident.places[1:] and incident.kind != "stop" else "",
        f"worked in round {incident.recovered_at[0]}" if incident.recovered_at else incident.state or "",
        "routine" if incident.routine else "",
        "on an abandoned branch" if incident.abandoned else "",
    )
    yield from line(f"  {facts}")
    if incident.tool and incident.kind != "risk":
        yield from line(f"  {incident.tool} {preview(incident.subject)}".rstrip(), "quiet")
    if incident.quote:
        yield from line(f"  {incident.quote}")
    yield from line()
