"""`events`: the records of a session, in the order in which they were logged."""

from collections import Counter

import click

from ..analysis.rounds import split_rounds
from ..errors import TracefolioError
from ..intake.load import load_events
from ..locales import iso_time
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import example, json_option, store_options


@click.command(epilog=example("events latest", "events session.jsonl.zstd --json"))
@session_argument()
@json_option
@store_options
@pass_run
def events(run: Run, session: str, as_json: bool) -> None:
    """List a session's records in log order, with type, time and round.

    Ends with the count of each type. SESSION is an id, a unique prefix of one, "latest", or the path of a log.
    """
    ref, family = run.find(session)
    read, logged = load_events(family, ref, run.redaction)
    if logged is None:
        raise TracefolioError(f"{session} is a sidecar, which keeps no log order; name the agent's own store")
    rounds = split_rounds(read)
    round_of = {message.id: round_.number for round_ in rounds for message in round_.messages}
    current = rounds[0].number if rounds else 1
    lines = [f"{'Event':>7}  Round  {'Time':23}  Type"]
    for number, event in enumerate(logged, 1):
        current = round_of.get(event.message, current)
        time = iso_time(event.time, None) if event.time else None
        if as_json:
            mid = event.message if event.message in round_of else None  # any other id has not been through redaction
            record = {"number": number, "type": event.type, "time": time, "time_ms": event.time or None}
            console.print_json(record | {"round": current, "mid": mid})
        else:
            shown = time[:23].replace("T", " ") if time else "-"
            lines.append(f"{number:>7}  {current:>5}  {shown:23}  {console.one_line(event.type)}")
    if not as_json:
        counts = Counter(console.one_line(event.type) for event in logged).most_common()
        lines += ["", f"{console.plural(len(logged), 'event')}:", *(f"{count:>7}  {kind}" for kind, count in counts)]
        click.echo("\n".join(lines))
