"""`injections`: what was put into the model's context that nobody typed."""

import click

from ..analysis.hits import holds
from ..analysis.injections import Injected, injections_of
from ..render.terminal import injection_text
from ..sources.registry import SOURCES
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import example, json_option, store_options
from .styled import print_spans


@click.command(epilog=example("injections latest", "injections ses_4f2a --grep workspacePath --json"))
@session_argument()
@click.option("--grep", default="", metavar="TEXT", help="Only those whose text, origin or label holds this.")
@json_option
@store_options
@pass_run
def injections(run: Run, session: str, grep: str, as_json: bool) -> None:
    """Show what the model was given that nobody typed.

    System prompts, instruction files, reminders and DeepWorks' Knowledge selections, each marked as new or as a repeat.
    SESSION is an id, a unique prefix of one, "latest", or the path of a log.
    """
    (read,) = run.load(session)
    every = injections_of(read)
    shown = [one for one in every if any(holds(t, grep) for t in (one.part.text, one.part.origin, one.part.label))]
    for found in shown:
        if as_json:
            console.print_json(_record(found))
        else:
            print_spans(injection_text(found, grep))
    if shown:
        count = console.plural(len(every), "injection")
        knowledge = console.plural(sum(found.knowledge for found in shown), "Knowledge selection")
        distinct = len({found.part.text for found in shown})
        result = f"{f'{len(shown):,} of ' if grep else ''}{count}, {distinct:,} distinct; {knowledge}."
    else:
        result = f"None of the {len(every):,} recorded holds that text." if every else "None recorded."
        result += f" {SOURCES[read.source].cannot_record}" if read.source in SOURCES else ""
    click.echo(result, err=as_json)


def _record(found: Injected) -> dict[str, object]:
    message, part = found.message, found.part
    return {
        "number": found.number,
        "round": found.round,
        "mid": message.id,
        "role": message.role,
        "agent": message.agent,
        "origin": part.origin,
        "label": part.label,
        "system": part.system,
        "size": found.size,
        "new": found.repeats is None,
        "same_as": found.repeats and found.repeats.number,
        "knowledge": found.knowledge,
        "workspace_paths": part.selected,
        "branch": message.branch,
        "text": part.text,
    }
