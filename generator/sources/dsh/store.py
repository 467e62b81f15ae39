"""Listing and loading the sessions in a folder or a single log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...errors import StoreError, describe
from ...model import Session
from .. import jsonl
from ..prefilter import Prefilter
from ..store import Listing, file_stamp
from ..transcript import RecordStore, Transcript
from ..values import as_record, as_text
from .header import read_head
from .layout import PROJECT_NAME, DshLog, logs_under

_SEARCH_LINES = 500
# In a log with one of these, a reply may exist only as chunks. A byte search misses a word split between two.
_UNFINISHED_MARKS = (b"assistant/attempt", b"llm/retry", b'"max-tokens"', b'"interrupted"', b'"aborted"', b'"failure"')


@dataclass(slots=True)
class DshLocator:
    log: DshLog
    parent: DshLog | None = None  # to check an inherited prefix against
    children: list[tuple[DshLog, Session]] = field(default_factory=list)

    @property
    def relatives(self) -> list[DshLog]:
        return [log for log in (self.parent, *(child for child, _ in self.children)) if log]


class SessionStore(RecordStore):
    def _logs(self) -> list[DshLog]:
        return [DshLog(self.path.resolve())] if self.path.is_file() else logs_under(self.path.resolve())

    def _neighbours(self, logs: list[DshLog]) -> list[DshLog]:
        """The other logs of the store when the user named one session. Its relatives are among them."""
        path = self.path.resolve()
        folder = path if path.is_dir() else path.parent
        if PROJECT_NAME.fullmatch(folder.parent.name):
            roots = [each for each in folder.parents[1].iterdir() if PROJECT_NAME.fullmatch(each.name)]
        else:  # an export that shares its folder with other files is found log by log
            roots = [DshLog(path).export / "subagents"] if path.is_file() else []
        found = (log for root in roots if not root.is_symlink() for log in logs_under(root))
        return [log for log in found if log not in logs]

    def listings(self) -> Iterator[Listing | StoreError]:
        logs = self._logs()
        heads: dict[DshLog, Session] = {}
        for position, log in enumerate([*logs, *self._neighbours(logs)]):
            try:
                if head := read_head(log):
                    heads[log] = head
            except (OSError, StoreError) as error:
                if position < len(logs):
                    yield StoreError(f"{log.path}: {describe(error)}")
        by_id = {head.id: log for log, head in heads.items()}
        children = defaultdict(list)
        for log, head in heads.items():
            if head.kind == "subagent":
                children[head.parent].append((log, head))
        for log in logs:
            if head := heads.get(log):
                yield Listing(self, head, DshLocator(log, by_id.get(head.parent or ""), children.get(head.id, [])))

    def prepare(self, listings: list[Listing]) -> None:
        from .attachments import folder_of

        for listing in listings:
            at: DshLocator = listing.locator
            own, listing.size = file_stamp([at.log.path])
            others, _ = file_stamp(log.path for log in at.relatives)
            listing.fingerprint = f"{own}-{others}-{folder_of(at.log) is not None:d}"

    def transcribe(self, listing: Listing) -> Transcript:
        from .conversation import read_log

        at: DshLocator = listing.locator
        return read_log(listing.head, at.log, at.parent, at.children)

    def files(self) -> Iterable[Path]:
        return [log.path for log in self._logs()]

    def stamps(self) -> dict[str, str]:
        from .attachments import folder_of

        return super().stamps() | {str(folder): "there" for log in self._logs() if (folder := folder_of(log))}

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        return [listing for listing in listings if _may_hold(listing.locator.log, prefilter)]

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        for log in self._logs():
            for record in log.peek():
                inner = (f"data.{key}" for key in as_record(record.get("data")))
                keys[as_text(record.get("type")) or "record"].update(record, inner)
        return keys


def _may_hold(log: DshLog, prefilter: Prefilter) -> bool:
    streaming = False
    try:
        with log.path.open("rb") as file:
            lines = jsonl.lines(file)
            while batch := list(islice(lines, _SEARCH_LINES)):
                sound = [line for line in batch if isinstance(line, bytes)]
                data = b"\n".join(sound)
                if (
                    len(sound) < len(batch)
                    or prefilter.found_in(data)
                    or any(mark in data for mark in _UNFINISHED_MARKS)
                ):
                    return True
                chunk, end = data.rfind(b'chunk"'), data.rfind(b'"turn/end"')
                streaming = streaming if chunk == end else chunk > end
    except (OSError, StoreError):
        return True  # loading reports the error
    return streaming


class SqliteStore(SessionStore):
    def _logs(self) -> list[DshLog]:
        return []

    def listings(self) -> Iterator[Listing | StoreError]:
        yield StoreError(
            f"{self.path}: DeepSeek Harness's SQLite back end is not supported; export a ZIP from the app instead"
        )
