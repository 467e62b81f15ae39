"""Removing a session from a site permanently."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..analysis.traces import texts_of, traces_of
from ..errors import SiteError
from ..intake.families import name_of, subagents_of
from ..intake.inventory import SessionRef, format_of
from ..intake.selection import find
from ..model import Record
from ..output import keep_private
from ..redact import Redaction
from .archive import is_site, locked, read_archive, read_catalogue
from .identity import copies_of, tombstone
from .publish import Publisher
from .settings import Settings, check_not_reverted


@dataclass(slots=True)
class Removal:
    removed: list[Record]
    forks: list[Record]  # the forks that stay in the site and hold some of the removed text
    traces: dict[str, list[int]]  # what a subagent's parent still shows of it, and in which rounds
    head: str


def remove_session(root: Path, name: str, theme: Path | None, on_wait: Callable[[], None]) -> Removal:
    if not is_site(root):
        raise SiteError(f"{root} is not a Tracefolio site")
    read_catalogue(root)  # refuses a newer format
    with locked(root, on_wait):
        archive = read_archive(root)
        if archive.settings["redact"] == "none":
            keep_private()
        refs = [archive.ref(entry["key"], with_sidecar=True) for entry in archive.newest_first()]
        target = find(refs, name)
        targets = [target, *subagents_of([target], refs)]
        removed = [archive.entries[ref.key] for ref in targets]
        forks = [archive.entries[ref.key] for ref in _forks_holding(targets, refs)]
        # Only the index is rendered, from entries that are already redacted.
        settings = Settings(Redaction("none"), archive.settings["language"], archive.settings["time_zone"], theme)
        made_by = {name: value for name, value in archive.settings.items() if name in ("version", "release", "theme")}
        check_not_reverted(settings, made_by, archive.replaced)
        if settings.remembered["theme"] != archive.settings.get("theme", settings.remembered["theme"]):
            raise SiteError("this site was built with another --theme, or with none; give `remove` the same")
        traces = _traces_in_parent(target, refs)
        archive.removed |= {ref.key: tombstone(ref) for ref in targets}
        Publisher(archive, settings).commit()
        return Removal(removed, forks, traces, archive.head)


def _forks_holding(targets: list[SessionRef], refs: list[SessionRef]) -> list[SessionRef]:
    """Some agents do not record a fork's parent, so forks are found by the prompts that they share."""
    keys, source = {ref.key for ref in targets}, format_of(targets[0].head.source)
    ids = {ref.head.id for ref in targets}
    forks = [i for i in refs if i.head.kind == "fork" and i.key not in keys and format_of(i.head.source) == source]
    text = set().union(*map(_prompts, targets)) if forks else set()
    return [fork for fork in forks if (not text.isdisjoint(_prompts(fork)) if text else fork.head.parent in ids)]


def _traces_in_parent(target: SessionRef, refs: list[SessionRef]) -> dict[str, list[int]]:
    name = name_of(target.head, target.head.parent)
    parents = [ref for ref in refs if target.head.kind == "subagent" and name_of(ref.head) == name]
    return traces_of(copies_of(target, "none"), [copy for ref in parents for copy in copies_of(ref, "none")])


def _prompts(ref: SessionRef) -> set[str]:
    return texts_of(copies_of(ref, "none"), "user")
