"""`compare`: where two runs first differ."""

from dataclasses import replace
from datetime import UTC
from pathlib import Path

import click

from ..analysis import compare as analysis
from ..analysis.compared_parts import file_digest
from ..analysis.part_pairs import Matching
from ..model import File, Session, nested_parts
from ..output import write_own
from ..redact.attachments import withhold_documents
from ..render.compare_page import PAGE_MARK, render_comparison
from ..render.compare_text import comparison_text
from ..render.compare_verdict import verdict_record
from ..render.theme import Theme
from ..site.settings import Overrides, resolve
from . import console
from .completion import session_argument
from .context import Run, pass_run
from .options import PATH, example, json_option, open_option, page_options, store_options
from .styled import print_spans


@click.command(epilog=example("compare ses_4f2a ses_91c7", "compare good.jsonl bad.jsonl --out why.html --open"))
@session_argument("a")
@session_argument("b")
@click.option("--out", type=PATH, metavar="FILE.html", help="Also write a page with both runs side by side.")
@json_option
@open_option
@page_options
@store_options
@pass_run
def compare(
    run: Run,
    a: str,
    b: str,
    out: Path | None,
    as_json: bool,
    open_it: bool,
    language: str | None,
    zone: str | None,
    theme: Path | None,
) -> None:
    """Find where two runs part.

    Rounds are aligned, so an extra one does not shift the rest. Every input, argument and result is compared. A and B
    are each an id, a unique prefix of one, "latest", or the path of a log, and may be from different agents.
    """
    if open_it and not out:
        raise click.UsageError("--open needs --out FILE.html")
    loaded = run.load_each([a, b], subagents=True, redaction=replace(run.redaction, documents=True))
    (one, *below_one), (other, *below_other) = (map(_with_digests, sessions) for sessions in loaded)
    matching = Matching(run.read_sidecar, partly_masked=run.redaction.level != "all")
    comparison = analysis.compare(one, other, matching, (below_one, below_other))
    console.say_masked(comparison.masked, comparison.pictures if out else 0)

    if as_json:
        console.print_json(verdict_record(comparison))
    else:
        # Like all other terminal output it is English, whatever the locale, unless --lang says otherwise.
        print_spans(comparison_text(comparison, Theme(language or "en", UTC, theme).labels))
    if out:
        settings = resolve(Overrides(run.level, run.rules, None, language, zone, theme))
        write_own(out, render_comparison(settings.theme, comparison), f".*<meta [^>]*{PAGE_MARK}")
        console.say(f"Page: {out}")
        if open_it:
            console.open_in_browser(out)


def _with_digests(session: Session) -> Session:
    """Documents cannot be redacted. They are read only so that two of one name can be told apart by their digests."""
    parts = (part for message in session.messages for part in nested_parts(message.parts))
    files = [part for part in (*parts, *session.files) if isinstance(part, File) and part.base64]
    for file in files:
        file.sha256 = file_digest(file)
    withhold_documents(files)
    return session
