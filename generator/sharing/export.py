"""One session as a page and a sidecar to attach."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..analysis.excerpt import excerpt
from ..intake.load import mask_again
from ..model import Session
from ..render.session_page import render_session
from ..sidecar import write_sidecar
from .archive import enclosing_site
from .names import folded, start_label, stems
from .settings import Settings
from .transaction import make_folder, write_whole

_HEAD_BYTES = 1 << 16


@dataclass(slots=True)
class Exported:
    session: Session
    subagents: list[Session]
    page: Path
    sidecar: Path
    warnings: list[str]


def export_session(sessions: list[Session], out: Path, settings: Settings, rounds: tuple[int, int] | None) -> Exported:
    """`sessions` are the session and then its subagents, masked."""
    session, *subagents = sessions
    ending = ""
    if rounds:
        session, subagents = excerpt(session, subagents, *rounds)
        mask_again([session, *subagents], settings.redaction)
    if cut := session.excerpt:
        ending = f"_round-{cut.first}" if cut.first == cut.last else f"_rounds-{cut.first}-{cut.last}"
    page_data = render_session(settings.theme, session, subagents)
    sidecar_data = write_sidecar(session, settings.theme.zone, subagents)

    make_folder(out)
    site = enclosing_site(out)
    present = {folded(path.name): path for path in out.iterdir()}
    start = start_label(session.started, settings.theme.zone)
    for stem in stems(start, session.full_title or session.title, session.id):
        page, sidecar = out / f"{stem}{ending}.html", out / f"{stem}{ending}.jsonl"
        clashes = [present[name] for name in (folded(page.name), folded(sidecar.name)) if name in present]
        # In a site's own folder, a page of this session is the archive's and not an earlier export.
        if not clashes or (all(_is_of(path, session.key) for path in clashes) and not site):
            break
    write_whole(sidecar, sidecar_data)
    write_whole(page, page_data)
    if site:
        warnings = [f"{out} is in a site, so `verify` will name these files as added"]
    else:
        others = (path for path in present.values() if path.name.startswith(start) and path.suffix == ".html")
        earlier = [p for p in others if p != page and not cut and "_round" not in p.name and _is_of(p, session.key)]
        warnings = [f"an earlier export, which may be masked less, is still there: {path}" for path in earlier]
    return Exported(session, subagents, page, sidecar, warnings)


def _is_of(path: Path, key: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    marks = rb'<meta [^>]*tracefolio-session[^>]*>|^\{"session":\{"format":\d+,"key":"\w+"'
    return any(key.encode() in mark for mark in re.findall(marks, head))
