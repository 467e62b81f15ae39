"""`reasoning`: what the model thought, round by round."""

import click

from ..analysis.hits import holds
from ..analysis.rounds import split_rounds
from ..model import Reasoning, nested_parts
from ..render.terminal import reasoning_text
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import example, json_option, store_options
from .styled import print_spans


@click.command(epilog=example("reasoning latest", "reasoning ses_4f2a --grep knowledge"))
@session_argument()
@click.option("--grep", default="", metavar="TEXT", help="Only the passages that hold this text, in any case.")
@json_option
@store_options
@pass_run
def reasoning(run: Run, session: str, grep: str, as_json: bool) -> None:
    """Show the model's reasoning, round by round.

    SESSION is an id, a unique prefix of one, "latest", or the path of a log.
    """
    (read,) = run.load(session)
    every = [
        (round_.number, message, part.text)
        for round_ in split_rounds(read)
        for message in round_.messages
        for part in nested_parts(message.parts)
        if isinstance(part, Reasoning) and part.text.strip()
    ]
    shown = [(number, message, text) for number, message, text in every if holds(text, grep)]
    for number, message, text in shown:
        if as_json:
            facts = {"mid": message.id, "agent": message.agent, "model": message.model, "branch": message.branch}
            console.print_json({"round": number, **facts, "text": text})
        else:
            print_spans(reasoning_text(number, message, text, grep))
    if not every:
        console.say("No reasoning recorded: the model gave none, or none that can be read.")
    elif grep:
        console.say(f"Found in {len(shown):,} of {console.plural(len(every), 'passage')}.")
