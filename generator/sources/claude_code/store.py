"""A folder of Claude Code logs, or one log with its subagents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from ...errors import StoreError
from ...model import Session
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..store import SAME_START, Listing, Skipped, file_inside
from . import layout
from .changes import stamps_under, stands_alone
from .heads import read_head
from .relatives import link_unmarked_forks, spawned_agents

_NO_SESSIONS = {"memory", "tool-results", "subagents"}


class ClaudeStore(TranscribedStore):
    def logs(self) -> Iterable[Path]:
        if not self.path.is_dir():
            return [self.path, *self._agents_of_log()]
        depth = len(self.path.parts)
        return (
            log for log in super().logs() if layout.is_agent_log(log.name) or _NO_SESSIONS.isdisjoint(log.parts[depth:])
        )

    def _agents_of_log(self) -> list[Path]:
        if layout.is_agent_log(self.path.name):
            return []
        folder = self.path.parent
        flat = (folder / f"{agent}.jsonl" for agent in spawned_agents(self.path))
        return [
            *layout.agent_logs(self.path),
            *(log for log in flat if log.parent == folder and file_inside(folder, log)),
        ]

    def describe(self, log: Path) -> Listing:
        """A log with no messages gets an empty id, and is dropped once its summaries have been shared out."""
        head, locator = read_head(log)
        return Listing(self, head or Session("", self.source), locator)

    def listings(self) -> Iterator[Listing | StoreError]:
        projects: dict[Path, list[Listing]] = defaultdict(list)
        for listing in super().listings():
            if isinstance(listing, StoreError):
                if not (isinstance(listing, Skipped) and listing.path.name == "memory"):
                    yield listing
            else:
                projects[listing.locator.log.parent].append(listing)
        for folder, listings in projects.items():
            yield from _sessions(listings)
            yield from self._subagents(folder, listings)

    def _subagents(self, folder: Path, listings: list[Listing]) -> Iterator[Listing]:
        briefs_in = cache(spawned_agents)
        for listing in (listing for listing in listings if listing.head.kind == "subagent"):
            head, locator = listing.head, listing.locator
            if layout.is_flat_agent(locator.log):
                briefs = briefs_in(folder / f"{head.parent}.jsonl") if layout.UUID.fullmatch(head.parent or "") else {}
                if locator.stub and head.id not in briefs and locator.log != self.path:
                    continue
                head.title = briefs.get(head.id, "")
            yield listing

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [listing.locator.log, *layout.companions(listing.locator.log)]

    def files(self) -> Iterable[Path]:
        return [path for log in self.logs() for path in (log, *layout.companions(log))]

    def stamps(self) -> dict[str, str]:
        return stamps_under(self.path) if self.path.is_dir() and self.folders() == [self.path] else super().stamps()

    def listings_of_files(self, files: list[Path]) -> list[Listing] | None:
        in_projects = all(self.path in log.parents[:2] and layout.UUID.fullmatch(log.stem) for log in files)
        listings = [self.describe(log) for log in files if in_projects and log.suffix == ".jsonl"]
        starts = sorted(listing.head.started for listing in listings)
        apart = all(later - earlier > SAME_START for earlier, later in pairwise(starts))
        return listings if len(listings) == len(files) and apart and all(map(stands_alone, listings)) else None

    def prepare(self, listings: list[Listing]) -> None:
        super().prepare(listings)
        for listing in listings:
            from_other_logs = (listing.head.kind, len(listing.head.title), len(listing.locator.summaries))
            listing.fingerprint += "".join(f"-{fact}" for fact in from_other_logs)

    def text_beside(self, listing: Listing) -> str:
        return "\n".join([listing.head.title, *listing.locator.summaries.values()])

    def transcript(self, listing: Listing) -> LogTranscript:
        from .conversation import ClaudeTranscript  # a listing does not need it

        return ClaudeTranscript(listing.head, listing.locator)


class DesktopStore(ClaudeStore):
    """Claude Desktop's `local-agent-mode-sessions`. The rest of each session's folder is its working files."""

    IN_BROWSER_PROFILE = True

    def folders(self) -> list[Path]:
        found = sorted(self.path.glob("*/*/local_*/.claude/projects"))
        return [folder for folder in found if folder.resolve().is_relative_to(self.path.resolve())]

    def listings(self) -> Iterator[Listing | StoreError]:
        yield from super().listings()
        for audit in sorted(self.path.glob("*/*/local_*/audit.jsonl")):
            if not (audit.parent / ".claude" / "projects").is_dir():
                yield Skipped(audit, "its session has no log. Name this file to read it instead")


def _sessions(listings: list[Listing]) -> list[Listing]:
    summaries = {leaf: text for listing in listings for leaf, text in listing.locator.summaries.items()}
    sessions = [listing for listing in listings if listing.head.id and listing.head.kind != "subagent"]
    for listing in sessions:
        if listing.locator.untitled_era:
            listing.locator.summaries = summaries
    link_unmarked_forks(sessions)
    return sessions
