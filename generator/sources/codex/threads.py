"""Gathering rollouts into threads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from ...errors import StoreError
from ...model import Record
from .. import jsonl
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..store import Listing, file_inside
from ..values import Damage, as_record, as_text, as_time
from .conversation import CodexTranscript
from .history import RolloutSet, thread_records
from .rollouts import SESSION_FOLDERS, Rollout, ids_in_name, is_rollout_name, logs_under, payload_of, read_rollout

_INDEX = "session_index.jsonl"


@dataclass
class CodexStore(TranscribedStore):
    root: Path = field(default_factory=Path)  # where the other files that a thread needs are looked for
    is_home: bool = False

    def folders(self) -> list[Path]:
        is_whole_home = self.is_home and self.path.absolute() == self.root.absolute()
        return [self.path / name for name in SESSION_FOLDERS] if is_whole_home else [self.path]

    def logs(self) -> Iterable[Path]:
        if self.path.is_file():
            return [self.path.absolute()]
        return self._all_logs() if self.path.absolute() == self.root.absolute() else logs_under(self.path.absolute())

    def _all_logs(self) -> list[Path]:
        root = self.root.absolute()
        if self.is_home:
            return [log for name in SESSION_FOLDERS for log in logs_under(root / name)]
        if self.path.is_dir():
            return list(logs_under(root))
        return [path for path in sorted(root.iterdir()) if is_rollout_name(path.name) and file_inside(root, path)]

    def describe(self, log: Path) -> Listing | None:
        rollout = read_rollout(log)
        return Listing(self, rollout.head, rollout) if rollout else None

    def listings(self) -> Iterator[Listing | StoreError]:
        threads: dict[str, list[Rollout]] = defaultdict(list)
        for found in super().listings():
            if isinstance(found, StoreError):
                yield found
            else:
                threads[found.head.id].append(found.locator)
        finder, names = _RolloutFinder(self._all_logs(), threads), self._names()
        for thread_id, named in threads.items():
            for own in _versions(named + finder.others(thread_id, named)):
                title, stamp = names.get(thread_id, ("", ""))
                head = replace(own[0].head, title=title)
                parent = finder.paths.get(head.parent or "", [])
                yield Listing(self, head, RolloutSet(finder.with_bases(own), parent, stamp))

    def _names(self) -> dict[str, tuple[str, str]]:
        """Each thread's latest name, and a string for its fingerprint that changes when it is renamed."""
        names = {}
        renamings: Counter[str] = Counter()
        with suppress(OSError, StoreError):
            for line in jsonl.peek_records(self.root / _INDEX) if file_inside(self.root, self.root / _INDEX) else ():
                thread, name = as_text(line.get("id")), as_text(line.get("thread_name"))
                renamings[thread] += 1
                names[thread] = name, f"{renamings[thread]}-{as_time(line.get('updated_at')):x}-{len(name)}"
        return names

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [rollout.path for rollout in listing.locator.rollouts]

    def files(self) -> Iterable[Path]:
        return [*self.logs(), *self._all_logs(), self.root / _INDEX]

    def prepare(self, listings: list[Listing]) -> None:
        super().prepare(listings)
        for listing in listings:
            listing.fingerprint += f"-{len(listing.locator.parent_logs)}-{listing.locator.name_stamp}"

    def transcript(self, listing: Listing) -> CodexTranscript:
        return CodexTranscript(listing.head)

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterable[Record | Damage]:
        return thread_records(listing.locator, cast(CodexTranscript, transcript))

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        for record in (record for log in self.logs() for record in jsonl.peek_records(log)):
            payload = payload_of(record) or record
            types = (as_text(each.get("type")) for each in (record, payload, as_record(payload.get("item"))))
            keys["/".join(dict.fromkeys(filter(None, types))) or "record"].update(payload)
        return keys


def _versions(rollouts: list[Rollout]) -> Iterator[list[Rollout]]:
    """A thread's files, oldest first. Where one exists in two folders, each copy gives a version of the thread."""
    paths = {rollout.path for rollout in rollouts}
    chosen: dict[str, Rollout] = {}
    duplicates = []
    for rollout in sorted(rollouts, key=lambda each: (each.id != each.head.id, each.head.started, each.id)):
        is_stale = rollout.path.suffix == ".zst" and rollout.path.with_suffix("") in paths
        if not is_stale and chosen.setdefault(rollout.id, rollout) is not rollout:
            duplicates.append(rollout)
    yield list(chosen.values())
    for copy in duplicates:
        yield list((chosen | {copy.id: copy}).values())


class _RolloutFinder:
    """Finds rollouts by the ids in their names, and opens only those that are asked for."""

    def __init__(self, logs: list[Path], threads: dict[str, list[Rollout]]) -> None:
        self._read: dict[Path, Rollout | None] = {each.path: each for group in threads.values() for each in group}
        self.paths: dict[str, list[Path]] = defaultdict(list)
        for log in dict.fromkeys([*logs, *self._read]):
            known = self._read.get(log)
            for name in {*ids_in_name(log), *([known.id] if known else [])}:
                self.paths[name].append(log)

    def _named(self, name: str) -> Iterator[Rollout]:
        for path in self.paths.get(name, ()):
            if path not in self._read:
                self._read[path] = None
                with suppress(OSError, StoreError):  # a thread that continues this file reports it as missing
                    self._read[path] = read_rollout(path)
            if rollout := self._read[path]:
                yield rollout

    def others(self, thread: str, known: list[Rollout]) -> list[Rollout]:
        paths = {rollout.path for rollout in known}
        return [each for each in self._named(thread) if each.head.id == thread and each.path not in paths]

    def with_bases(self, own: list[Rollout]) -> list[Rollout]:
        """Each file comes after the one that it builds on, which may be a parent's."""
        by_id = {rollout.id: rollout for rollout in own}
        ordered: dict[str, Rollout] = {}
        for last in own:
            chain: dict[str, Rollout] = {}
            link: Rollout | None = last
            while link and link.id not in ordered and link.id not in chain:
                chain[link.id], base = link, link.base
                link = by_id.get(base) or next((each for each in self._named(base) if each.id == base), None)
            ordered |= dict(reversed(chain.items()))
        return list(ordered.values())
