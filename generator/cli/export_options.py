"""What `export` and `review` share: their options, and loading a session as those options leave it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..errors import TracefolioError
from ..model import MASK_LABEL, Session
from ..render.theme import Theme
from ..sharing.editing import apply_edits, senders_words
from ..sharing.edits import Edits, PlacedNote, read_edits
from ..sharing.places import parse_place
from ..sharing.review import DroppedLines, dropped_lines
from ..site.settings import Overrides, resolve
from . import console
from .context import Run
from .options import PATH, documents_option, page_options
from .rounds_option import rounds_option

_PLACES_LISTED = 8


@dataclass(slots=True)
class ExportRequest:
    edits: Edits
    out: Path | None
    documents: bool | None
    language: str | None
    zone: str | None
    theme: Path | None

    @property
    def folder(self) -> Path:
        return self.out or Path("tmp")


@dataclass(slots=True)
class EditedSession:
    sessions: list[Session]  # the session and then its subagents
    dropped: DroppedLines
    theme: Theme


def _notes(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> list[PlacedNote]:
    pairs = [value.partition("=") for value in values]
    if not all(text.strip() for _, _, text in pairs):
        raise click.BadParameter('use PLACE=TEXT, such as r7-3="This push was not asked for"')
    return [PlacedNote(place, text) for place, _, text in pairs]


_OPTIONS: tuple[Callable[[Callable[..., None]], Callable[..., None]], ...] = (
    click.option(
        "--out", type=PATH, metavar="DIR", help="Where to write. Default: tmp. With md, - is standard output."
    ),
    click.option(
        "--format",
        type=click.Choice(["html", "md", "zip"]),
        help="The page and its sidecar (the default), a ticket's text, or one file with all three.",
    ),
    rounds_option,
    click.option("--title", default="", metavar="TEXT", help="Your own title."),
    click.option(
        "--note", "notes", multiple=True, metavar="PLACE=TEXT", callback=_notes, help="Your note there, or at top."
    ),
    click.option("--mask", multiple=True, metavar="TEXT", help="Mask this text too, wherever it stands."),
    click.option("--drop", multiple=True, metavar="PLACE", help="Leave this out, with a mark."),
    click.option("--keep", multiple=True, metavar="PLACE", help="Keep context there that may repeat what is left out."),
    click.option("--no-images", is_flag=True, help="Leave all images out, with a mark."),
    click.option("--edits", type=PATH, metavar="FILE", help="These options in JSON, as `review --open` saves them."),
    page_options,
    documents_option,
)


def export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one `request` argument."""

    @wraps(command)
    def with_request(*arguments: Any, **options: Any) -> None:
        edits = Edits(
            **{name: options.pop(name) for name in ("rounds", "format", "title", "notes", "no_images")},
            mask=list(options.pop("mask")),
            drop=list(options.pop("drop")),
            keep=list(options.pop("keep")),
        )
        if path := options.pop("edits"):
            edits = read_edits(path).with_options(edits)
        if not all(text.strip() for text in edits.mask):
            raise click.UsageError("a text to mask is blank")
        rest = [options.pop(name) for name in ("out", "documents", "language", "zone", "theme")]
        command(*arguments, request=ExportRequest(edits, *rest), **options)

    decorated: Callable[..., None] = with_request
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def load_edited(run: Run, name: str, request: ExportRequest) -> EditedSession:
    edits = request.edits
    if edits.needs_rules and not run.redaction.rules:
        raise TracefolioError("the review was made with --redact-rules or --secrets-from; pass the same here")
    settings = resolve(
        Overrides(run.level, run.rules, request.documents, request.language, request.zone, request.theme)
    )
    redaction = replace(run.redaction, documents=settings.redaction.documents).with_texts(edits.mask)
    words = senders_words(edits)
    whole = run.load(name, subagents=True, redaction=redaction, beside=[words])
    sessions, withheld = apply_edits(whole, edits, words, redaction)
    if withheld:
        places = " ".join(withheld[:_PLACES_LISTED]) + (
            f" ... ({len(withheld):,})" if withheld[_PLACES_LISTED:] else ""
        )
        console.say(f"Also left out, as context that may repeat what is missing: {places}. --keep PLACE keeps it.")
    wanted = {text.casefold() for text in edits.mask if not MASK_LABEL.search(text)}
    if (found := sum(each.masked.get("custom", 0) for each in whole)) < len(wanted):
        run.warn(f"found {found} of the {len(wanted)} texts to mask. The rest are misspelt, or were masked already")
    return EditedSession(sessions, dropped_lines(whole, map(parse_place, edits.drop)), settings.theme)
