"""Listing and loading pi's logs."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath

from ...errors import StoreError
from ...model import File, Record, Session, nested_parts
from .. import jsonl
from ..forks import infer_parents
from ..log_transcript import LogTranscript
from ..logs import TranscribedStore
from ..store import Listing, file_inside, files_under, read_attachment
from ..values import as_text, as_time
from .headers import header_from_name, header_in, session_id, source_of

_BLOB = re.compile("blob:sha256:([0-9a-f]{64})")
_RUN_FOLDER = re.compile(r"run-\d+")


@dataclass(slots=True)
class PiLocator:
    path: Path
    first_time: int = 0  # of its first entry
    copied_from: Path | None = None


def is_project_folder(path: Path) -> bool:
    return path.name.startswith("--") and path.name.endswith("--")


def logs_under(folder: Path) -> Iterator[Path]:
    return files_under(folder, lambda name: name.endswith(".jsonl"))


class PiStore(TranscribedStore):
    def describe(self, log: Path) -> Listing | None:
        first = list(islice(jsonl.peek_records(log), 4))
        header = header_in(first, log)
        if header is None:
            if header_from_name(log.name) and log.stat().st_size:
                raise StoreError("the log has no readable header or entry")
            return None
        head = Session(header.get("id", log.stem), source_of(first, self.source), as_time(header.get("timestamp")))
        head.directory = header.get("cwd", "")
        locator = PiLocator(log, next(_entry_times(first), 0))
        # The path is from the writer's machine, which may have had either kind of separator.
        if name := PureWindowsPath(header.get("parentSession") or header.get("branchedFrom", "")).name:
            locator.copied_from = _find_log(name, log.absolute())
            head.kind, head.parent = "fork", session_id(name, locator.copied_from)
        folders = log.absolute().parents
        if len(folders) > 3 and log.name == "session.jsonl" and _RUN_FOLDER.fullmatch(folders[0].name):
            name = f"{folders[2].name}.jsonl"  # the layout of the pi-subagents extension
            head.kind, head.parent = "subagent", session_id(name, _find_log(name, folders[2]))
        elif head.source == "oh-my-pi" and _is_subagent_folder(folders[0]):
            name = f"{folders[0].name}.jsonl"
            head.kind, head.parent = "subagent", session_id(name, _find_log(name, folders[0]))
        return Listing(self, head, locator)

    def listings(self) -> Iterator[Listing | StoreError]:
        found = list(super().listings())
        listed = [listing for listing in found if isinstance(listing, Listing)]
        logs = {listing.head.id: listing.locator.path for listing in listed}

        def times(name: str) -> Iterator[int]:
            with suppress(OSError, StoreError):  # loading it will say what is wrong
                yield from _entry_times(jsonl.peek_records(logs[name]))

        infer_parents(((listing.head, listing.locator.first_time) for listing in listed), times)
        return iter(found)

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [listing.locator.path]

    def prepare(self, listings: list[Listing]) -> None:
        super().prepare(listings)
        for listing in listings:
            listing.fingerprint += "+parent" if listing.locator.copied_from else ""

    def transcript(self, listing: Listing) -> LogTranscript:
        from .entries import PiTranscript  # imported late, since listing does not need it

        return PiTranscript(listing.head, _copy_test(listing))

    def load(self, listing: Listing) -> Session:
        session = super().load(listing)
        if session.source == "oh-my-pi":
            _load_blobs(session, listing.locator.path)
        return session


def _entry_times(records: Iterable[Record]) -> Iterator[int]:
    return (as_time(record.get("timestamp")) for record in records if "parentId" in record)


def _is_subagent_folder(folder: Path) -> bool:
    """oh-my-pi keeps a session's subagents in a folder with the name of its log."""
    name = f"{folder.name}.jsonl"
    return bool(header_from_name(name)) or file_inside(folder.parent, folder.parent / name)


def _load_blobs(session: Session, log: Path) -> None:
    """oh-my-pi moves large images to `blobs/`, beside `sessions/`."""
    blobs = next((folder.with_name("blobs") for folder in log.absolute().parents if folder.name == "sessions"), None)
    for file in (part for message in session.messages for part in nested_parts(message.parts)):
        if isinstance(file, File) and (named := _BLOB.fullmatch(file.data)):
            file.url, file.data = file.data, ""
            path = blobs / named[1] if blobs else None
            if path and file_inside(path.parent, path):
                file.data = read_attachment(path)


def _find_log(name: str, beside: Path) -> Path | None:
    """A log in the same folder, or else in that of another project."""
    folder = beside.parent
    if file_inside(folder, folder / name):
        return folder / name
    projects = sorted(filter(is_project_folder, folder.parent.iterdir())) if is_project_folder(folder) else []
    return next((project / name for project in projects if file_inside(folder.parent, project / name)), None)


def _copy_test(listing: Listing) -> Callable[[Record], bool]:
    """A test for the entries that a fork copied from its parent.

    Copies keep their ids and times. If the parent's log is missing or does not match, entries that are older than
    the fork count as copies.
    """
    head, at = listing.head, listing.locator
    if head.parent is None:
        return lambda entry: False
    parent_keys = set()
    with suppress(OSError, StoreError):
        parent_keys = set(map(_entry_key, jsonl.peek_records(at.copied_from))) if at.copied_from else set()
    first = next((entry for entry in jsonl.peek_records(at.path) if "parentId" in entry), None)
    if first and _entry_key(first) in parent_keys:
        return lambda entry: _entry_key(entry) in parent_keys
    return lambda entry: 0 < as_time(entry.get("timestamp")) < head.started


def _entry_key(entry: Record) -> tuple[str, str]:
    return as_text(entry.get("id")), as_text(entry.get("timestamp"))
