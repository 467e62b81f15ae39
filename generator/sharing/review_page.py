"""The review page: the session's own page, with a panel that saves an edits file."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from ..errors import TracefolioError
from ..model import ReviewItem, Session
from ..render.session_page import page_pieces
from ..render.theme import Theme
from .edits import Edits, PlacedNote
from .places import anchor_name, numbered, parse_place


def write_review_page(
    theme: Theme, sessions: Sequence[Session], items: list[ReviewItem], edits: Edits, out: Path, arguments: list[str]
) -> Path:
    """Writes into a private folder outside `out`. `arguments` name the session and its store for `export`."""
    parents = [parent for parent in (Path(tempfile.gettempdir()), Path.home()) if not _is_in(parent, out)]
    if not parents:
        raise TracefolioError(f"the review page would lie in {out}, which is to be attached; name another --out")
    folder = Path(tempfile.mkdtemp(prefix="tracefolio-review-", dir=parents[0]))
    # The title and the notes are taken from the sessions, where they are masked.
    notes = [
        PlacedNote(anchor_name(number, parse_place(note.place)[1]), note.text)
        for number, each in numbered(sessions).items()
        for note in (each.sharing.notes if each.sharing else ())
    ]
    title = (sessions[0].full_title or sessions[0].title) if edits.title else ""
    start = msgspec.structs.replace(edits, session=sessions[0].key, title=title, notes=notes, mask=[])
    # The page must not hold the texts to mask, but the edits that it saves need them. It loads them from this file.
    (folder / "masks.js").write_text(f"globalThis.earlierMasks = {json.dumps(edits.mask)};\n", encoding="utf-8")
    # The page is rendered without the notes. Its script adds them, in a form that can be edited.
    bare = [replace(each, sharing=each.sharing and replace(each.sharing, notes=[], titled=False)) for each in sessions]
    name = f"edits-{sessions[0].key[:8]}.json"
    command = " ".join(
        f'"{word}"' if " " in word else word for word in ["tracefolio", "export", *arguments, "--edits", name]
    )
    review = {"items": items, "edits": msgspec.to_builtins(start), "name": name, "command": command}
    page = folder / "review.html"
    page.write_bytes(b"".join(page_pieces(theme, bare[0], bare[1:], template="review.html", review=review)))
    return page


def _is_in(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
