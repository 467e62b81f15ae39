"""One session as the files to attach: a page and its sidecar, a ticket's text, or a zip of all three."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..file_names import folded, start_label, stems
from ..model import Session
from ..output import make_folder, write_together
from ..render.session_page import page_pieces
from ..render.theme import Theme
from ..render.ticket import ticket_text
from ..sidecar import sidecar_lines
from ..site.archive import enclosing_site
from .edits import ExportFormat

_SUFFIXES: dict[ExportFormat, tuple[str, ...]] = {"html": (".html", ".jsonl"), "md": (".md",), "zip": (".zip",)}
_HEAD_BYTES = 1 << 16
_LONGEST_RANGES = 24  # characters in a file name
# Where each kind of file names its session.
_MARK = rb'<meta [^>]*tracefolio-session[^>]*>|^\{"session":\{"format":\d+,"key":"\w+"|^<!-- tracefolio-session \w+'


@dataclass
class ExportFiles:
    """The content of each kind of file, made when it is asked for."""

    sessions: Sequence[Session]  # the session and then its subagents, masked and edited
    theme: Theme

    def stems(self) -> Iterator[str]:
        """The names that the files may have, best first."""
        session, ending = self.sessions[0], ""
        if cut := session.excerpt:
            ranges = cut.ranges("_", "-")
            ranges = ranges if len(ranges) <= _LONGEST_RANGES else f"{cut.first}-{cut.last}_some"
            ending = f"_round{'s' if cut.first < cut.last else ''}-{ranges}"
        start = start_label(session.started, self.theme.zone)
        return (stem + ending for stem in stems(start, session.full_title or session.title, session.id))

    def pieces(self, stem: str, suffix: str) -> Iterable[bytes]:
        session, *subagents = self.sessions
        if suffix == ".html":
            return page_pieces(self.theme, session, subagents)
        if suffix == ".jsonl":
            return sidecar_lines(session, self.theme.zone, subagents)
        return [self._zip(stem) if suffix == ".zip" else ticket_text(self.theme, self.sessions, stem).encode()]

    def content(self, stem: str, suffix: str) -> bytes:
        return b"".join(self.pieces(stem, suffix))

    def _zip(self, stem: str) -> bytes:
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            archive.comment = f"<!-- tracefolio-session {self.sessions[0].key} -->".encode()
            for suffix in (".html", ".jsonl", ".md"):
                member = zipfile.ZipInfo(stem + suffix)  # with a fixed date, so that equal exports are equal files
                member.external_attr = 0o644 << 16
                archive.writestr(member, self.content(stem, suffix), zipfile.ZIP_DEFLATED)
        return data.getvalue()


@dataclass(slots=True)
class Exported:
    paths: list[Path]
    warnings: list[str]


def write_export(files: ExportFiles, out: Path, form: ExportFormat, hides_more: bool) -> Exported:
    """With `hides_more`, the sender masked or dropped something that any earlier export may still show."""
    session = files.sessions[0]
    make_folder(out)
    site = enclosing_site(out)
    present = {folded(path.name): path for path in out.iterdir()}
    for stem in files.stems():
        paths = [out / f"{stem}{suffix}" for suffix in _SUFFIXES[form]]
        clashes = [present[name] for path in paths if (name := folded(path.name)) in present]
        # In a site's own folder, a page of this session is the archive's and not an earlier export.
        if not clashes or (all(_is_of(path, session.key) for path in clashes) and not site):
            break
    write_together({path: files.pieces(stem, path.suffix) for path in reversed(paths)})
    if site:
        return Exported(paths, [f"{out} is in a site, so `verify` will name these files as added"])

    def may_show_more(path: Path) -> bool:
        if path in clashes or path.suffix not in (".html", ".md", ".zip") or not _is_of(path, session.key):
            return False
        if path.stem == stem:
            return path.read_bytes() != files.content(stem, path.suffix)
        return hides_more or not (session.excerpt or "_round" in path.name)

    start = start_label(session.started, files.theme.zone)
    earlier = sorted(path for path in present.values() if path.name.startswith(start) and may_show_more(path))
    return Exported(paths, [f"an earlier export, which may show more, is still there: {path}" for path in earlier])


def _is_of(path: Path, key: str) -> bool:
    if not path.is_file():
        return False
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            head = archive.comment
    else:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    return any(key.encode() in mark for mark in re.findall(_MARK, head))
