"""`request`: the model calls of a session, as they were sent."""

import click

from ..errors import TracefolioError
from ..sources.registry import READERS, reader_of
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import example, store_options


@click.command(epilog=example("request latest --call 3", "request session.jsonl --redact none > requests.jsonl"))
@session_argument()
@click.option("--call", type=click.IntRange(1), metavar="N", help="Only the session's Nth model call, from 1.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)  # the output is always JSON
@store_options
@pass_run
def request(run: Run, session: str, call: int | None) -> None:
    """Rebuild the model requests of a DeepSeek Harness session.

    Prints a line of JSON for each of the session's own calls, failed attempts included, with config, tools, system and
    messages. SESSION is an id, a unique prefix of one, "latest", or the path of a log.
    """
    (read,) = run.load(session)
    reader = reader_of(read.source)
    if reader is None or reader.requests is None:
        able = ", ".join(source.title for each in READERS if each.requests for source in each.sources)
        raise TracefolioError(f"{read.id} is from {read.source}, which does not record whole requests; {able} does")
    if read.excerpt:
        raise TracefolioError(f"{session} is an excerpt, and requests can only be rebuilt from a whole session")
    count = 0
    for count, made in enumerate(reader.requests(read), 1):
        if call in (None, count):
            console.print_json({name: getattr(made, name) for name in ("config", "tools", "system", "messages")})
        if call == count:
            return
    if call:
        raise TracefolioError(f"session {read.id} has no call {call}; it made {console.plural(count, 'model call')}")
    if not count:
        console.say("The session made no model call of its own.")
