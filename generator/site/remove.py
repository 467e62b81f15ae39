"""Taking a session out of a site for good."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..analysis.rounds import message_text
from ..errors import SiteError
from ..intake.families import subagents_of
from ..intake.inventory import SessionRef, format_of
from ..intake.load import load
from ..intake.selection import find
from ..model import MASK_LABEL, Record
from ..redact import Redaction
from . import transaction
from .archive import is_site, locked, read_archive
from .identity import tombstone
from .publish import Publisher
from .settings import Settings


@dataclass(slots=True)
class Removal:
    removed: list[Record]
    forks: list[Record]  # that stay, and hold some of the removed text
    head: str


def remove_session(root: Path, name: str, theme: Path | None, on_wait: Callable[[], None]) -> Removal:
    if not is_site(root):
        raise SiteError(f"{root} is not a Tracefolio site")
    with locked(root, on_wait):
        archive = read_archive(root)
        if archive.settings["redact"] == "none":
            transaction.keep_private()
        refs = [archive.ref(entry["key"], with_sidecar=True) for entry in archive.newest_first()]
        target = find(refs, name)
        doomed = [target, *subagents_of([target], refs)]
        removed = [archive.entries[ref.key] for ref in doomed]
        forks = [archive.entries[ref.key] for ref in _forks_holding(doomed, refs)]
        # Only the index is rendered, from entries that are already redacted.
        settings = Settings(Redaction("none"), archive.settings["language"], archive.settings["time_zone"], theme)
        publisher = Publisher(archive, settings)
        for ref in doomed:
            archive.removed[ref.key] = tombstone(ref)
            publisher.remove(ref.key)
        publisher.commit()
        return Removal(removed, forks, archive.head)


def _forks_holding(doomed: list[SessionRef], refs: list[SessionRef]) -> list[SessionRef]:
    """Some agents do not record where a fork came from, so the text decides."""
    keys, source = {ref.key for ref in doomed}, format_of(doomed[0].head.source)
    ids = {ref.head.id for ref in doomed}
    forks = [i for i in refs if i.head.kind == "fork" and i.key not in keys and format_of(i.head.source) == source]
    text = set().union(*map(_prompts, doomed)) if forks else set()
    return [fork for fork in forks if (not text.isdisjoint(_prompts(fork)) if text else fork.head.parent in ids)]


def _prompts(ref: SessionRef) -> set[str]:
    copies = (copy for member in load([ref], Redaction("none"), {ref.key}) for copy in member.copies.values())
    texts = (message_text(message) for copy in copies for message in copy.messages if message.role == "user")
    return {MASK_LABEL.sub("[masked]", text) for text in texts if text}
