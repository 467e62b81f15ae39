"""Tracefolio's own sidecars as a store: one file, or all those of a built site."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import sidecar
from ..checksums import SUMS_FILE, digest, file_digest, parse_sums, read_file
from ..errors import StoreError
from ..ledger import last_entry
from ..model import Json, Record, Session
from . import jsonl
from .logs import LogStore
from .probe import Probe
from .store import Listing, Reader, Store, files_under
from .transcript import SHAPE_ERRORS, Transcript
from .values import Damage, as_int, as_list, as_record, as_time


@dataclass(slots=True)
class SidecarLocator:
    path: Path
    subagent: int | None = None  # an export carries its subagents inside its first line
    digest: str | None = None  # the digest in the site's checksums; "" if they do not list the file


class SidecarStore(LogStore):
    def logs(self) -> Iterable[Path]:
        if not self.path.is_dir():
            return [self.path]
        return files_under(self.path / "sessions", lambda name: name.endswith(".jsonl"))

    def describe(self, log: Path) -> Listing | None:
        return Listing(self, _head(_first_line(log)), SidecarLocator(log))

    def listings(self) -> Iterator[Listing | StoreError]:
        for listing in super().listings():
            yield listing
            if isinstance(listing, Listing) and not self.path.is_dir():
                for position, lines in enumerate(_subagents(_first_line(self.path))):
                    yield Listing(self, _head(as_record(next(iter(lines), None))), SidecarLocator(self.path, position))

    def files_of(self, listing: Listing) -> Iterable[Path]:
        return [listing.locator.path]

    def prepare(self, listings: list[Listing]) -> None:
        super().prepare(listings)
        if self.path.is_dir():
            data = read_file(self.path, SUMS_FILE)
            if last_entry(self.path)[0]["sums"] != digest(data):
                raise StoreError(f"{SUMS_FILE} is not what the site's ledger recorded; see `tracefolio verify`")
            sums = parse_sums(data)
            for listing in listings:
                listing.locator.digest = sums.get(listing.locator.path.relative_to(self.path).as_posix(), "")

    def load(self, listing: Listing) -> Session:
        at: SidecarLocator = listing.locator
        if at.digest is not None and file_digest(at.path) != at.digest:
            raise StoreError(f"{at.path.name} is not as its site wrote it; see `tracefolio verify`")
        first = _first_line(at.path)
        if at.subagent is None:
            return _session(first, jsonl.read_records(at.path))
        lines = list(map(as_record, _subagents(first)[at.subagent]))
        return _session(lines[0], lines)


def sidecar_listing(path: Path, key: str, recorded: str | None) -> Listing:
    """For a site that reads one of its own sidecars back."""
    return Listing(SidecarStore("sidecar", path), Session(key, "", key=key), SidecarLocator(path, None, recorded))


def _first_line(path: Path) -> Record:
    return next(jsonl.peek_records(path), {})


def _subagents(first: Record) -> list[list[Json]]:
    return list(map(as_list, as_list(first["session"].get("subagents"))))


def _head(first: Record, whole: bool = False) -> Session:
    own = as_record(first.get("session"))
    if not own:
        raise StoreError("not a Tracefolio sidecar")
    if (as_int(own.get("format")) or 0) > sidecar.FORMAT:
        raise StoreError(f"the sidecar has format {own['format']}, which needs a newer Tracefolio")
    try:
        return sidecar.session_from(own if whole else own | {"raw": [], "files": []}, as_time(own.get("started")))
    except SHAPE_ERRORS as error:
        raise StoreError(f"the sidecar's first line does not describe a session ({error})") from error


def _session(first: Record, lines: Iterable[Record | Damage]) -> Session:
    session = _head(first, whole=True)
    transcript = Transcript(session)

    def add(line: Record) -> None:
        if line["mid"] or line["parts"]:  # an empty session has one line, which is no message
            transcript.add(sidecar.message_from(line, as_time(line["time"])))

    transcript.feed(lines, add)
    session.messages = transcript.session.messages
    return session


def _recognise(probe: Probe) -> list[Store] | None:
    if probe.is_folder:
        is_site = (probe.path / "sessions.json").is_file() and (probe.path / "index.html").is_file()
        return [SidecarStore("sidecar", probe.path)] if is_site else None
    first = probe.records[0] if probe.records else {}
    is_sidecar = "mid" in first and "format" in as_record(first.get("session"))
    return [SidecarStore("sidecar", probe.path)] if is_sidecar else None


READER = Reader(sources=(), places=list, recognise=_recognise)
