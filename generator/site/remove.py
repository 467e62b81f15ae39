"""Taking a session out of a site for good."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..analysis.history import pieces
from ..errors import SiteError, StoreError
from ..intake.door import Door
from ..intake.selection import find
from ..intake.shelf import Item, family, subagents_of
from ..model import Record, Session
from ..redact import Redaction
from ..sources.sidecars import sidecar_listing
from .archive import Archive, is_site, locked, read_archive
from .settings import Settings
from .update import Update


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
        items = [_item(archive, entry) for entry in archive.newest_first()]
        target = find(items, name)
        doomed = [target, *subagents_of([target], items)]
        removed = [archive.entries[item.key] for item in doomed]
        forks = [archive.entries[item.key] for item in _forks_holding(doomed, items)]
        # Only the index is rendered, from entries that are already redacted.
        settings = Settings(Redaction("none"), archive.settings["language"], archive.settings["time_zone"], theme)
        update = Update(archive, settings)
        for item in doomed:
            update.remove(item.key)
            archive.removed.append(item.key)
        update.commit()
        return Removal(removed, forks, archive.head)


def _item(archive: Archive, entry: Record) -> Item:
    listing = sidecar_listing(archive.root / entry["sidecar"], entry["key"], archive.sums.get(entry["sidecar"], ""))
    listing.head = Session(
        entry["id"], entry["source"], entry["started_ms"], kind=entry["kind"], parent=entry["parent"]
    )
    return Item(entry["key"], [listing])


def _forks_holding(doomed: list[Item], items: list[Item]) -> list[Item]:
    """Some agents do not record where a fork came from, so the text decides."""
    keys, source = {item.key for item in doomed}, family(doomed[0].head.source)
    ids = {item.head.id for item in doomed}
    forks = [i for i in items if i.head.kind == "fork" and i.key not in keys and family(i.head.source) == source]
    text = set().union(*map(_words, doomed)) if forks else set()
    return [fork for fork in forks if (not text.isdisjoint(_words(fork)) if text else fork.head.parent in ids)]


def _words(item: Item) -> set[str]:
    try:
        (session,) = Door(Redaction("none")).read(item.copies)
    except StoreError:
        return set()
    return {piece.text for piece in pieces(session) if piece.what == "prompt"}
