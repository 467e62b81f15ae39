"""Taking a session out of a site for good."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..analysis.masked_text import plain_masks
from ..analysis.rounds import message_text, split_rounds
from ..analysis.shown import shown_texts
from ..errors import SiteError
from ..intake.families import name_of, subagents_of
from ..intake.inventory import SessionRef, format_of
from ..intake.load import load
from ..intake.selection import find
from ..model import Record, Role, Session, ToolCall, nested_parts
from ..redact import Redaction
from . import transaction
from .archive import is_site, locked, read_archive
from .identity import tombstone
from .publish import Publisher
from .settings import Settings, check_not_reverted

_COMMON = 10  # a text of up to so many characters, such as "Done.", may be there by chance


@dataclass(slots=True)
class Removal:
    removed: list[Record]
    forks: list[Record]  # that stay, and hold some of the removed text
    traces: dict[str, list[int]]  # what a subagent's parent still shows of it, and in which rounds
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
        check_not_reverted(settings, archive.settings, archive.replaced)
        if settings.remembered["theme"] != archive.settings.get("theme", settings.remembered["theme"]):
            raise SiteError("this site was built with another --theme, or with none; give `remove` the same")
        traces = _traces_in_parent(target, refs)
        publisher = Publisher(archive, settings)
        for ref in doomed:
            archive.removed[ref.key] = tombstone(ref)
            publisher.remove(ref.key)
        publisher.commit()
        return Removal(removed, forks, traces, archive.head)


def _forks_holding(doomed: list[SessionRef], refs: list[SessionRef]) -> list[SessionRef]:
    """Some agents do not record where a fork came from, so the text decides."""
    keys, source = {ref.key for ref in doomed}, format_of(doomed[0].head.source)
    ids = {ref.head.id for ref in doomed}
    forks = [i for i in refs if i.head.kind == "fork" and i.key not in keys and format_of(i.head.source) == source]
    text = set().union(*map(_texts, doomed)) if forks else set()
    return [fork for fork in forks if (not text.isdisjoint(_texts(fork)) if text else fork.head.parent in ids)]


def _traces_in_parent(target: SessionRef, refs: list[SessionRef]) -> dict[str, list[int]]:
    parents = (
        ref
        for ref in refs
        if target.head.kind == "subagent" and name_of(ref.head) == name_of(target.head, target.head.parent)
    )
    words = {"its brief": _texts(target, "user"), "its answer": _texts(target, "assistant")}
    traces: dict[str, list[int]] = {}
    for round_ in (round_ for ref in parents for copy in _copies(ref) for round_ in split_rounds(copy)):
        parts = [part for message in round_.messages for part in nested_parts(message.parts)]
        shown = plain_masks("\n".join(text for part in parts for text in shown_texts(part)))
        found = [what for what, texts in words.items() if any(len(text) > _COMMON and text in shown for text in texts)]
        if any(isinstance(part, ToolCall) and part.child == target.head.id for part in parts):
            found.insert(0, "the call that started it, with input and result")
        for what in found:
            traces.setdefault(what, []).append(round_.number)
    return traces


def _copies(ref: SessionRef) -> list[Session]:
    return [copy for member in load([ref], Redaction("none"), {ref.key}) for copy in member.copies.values()]


def _texts(ref: SessionRef, role: Role = "user") -> set[str]:
    texts = (message_text(message) for copy in _copies(ref) for message in copy.messages if message.role == role)
    return set(map(plain_masks, filter(None, texts)))
