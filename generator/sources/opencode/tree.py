"""The `storage` folder of releases up to 1.1: one JSON file for each session, message and part."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import StoreError, describe
from ...model import Json, Record
from .. import limits
from ..forks import infer_parents
from ..logs import LogStore
from ..store import Listing, file_inside, files_under, read_whole
from ..transcript import RecordStore, Transcript
from ..values import Damage, as_record, as_text, checked, parse_json
from . import history, v1
from .database import DatabaseStore
from .heads import head_from_info, project_folder


@dataclass
class TreeStore(LogStore, RecordStore):
    # Release 1.2 imports the files into a database and keeps them. A session that is in both is read from the database.
    databases: list[DatabaseStore] = field(default_factory=list)

    def logs(self) -> Iterable[Path]:
        imported: set[str] = set()
        for database in self.databases:
            with suppress(OSError, StoreError):  # listing the database reports the error
                imported.update(found.head.id for found in database.listings() if isinstance(found, Listing))
        return [path for path in self._files("session") if path.stem not in imported]

    def describe(self, log: Path) -> Listing | None:
        head = head_from_info(self.source, as_record(_record(log)), log.stem)
        if not head.directory and file_inside(self.path, project := self.path / "project" / f"{log.parent.name}.json"):
            head.directory = project_folder(as_record(_record(project)))
        return Listing(self, head, log)

    def listings(self) -> Iterator[Listing | StoreError]:
        found = list(super().listings())
        by_id = {listing.head.id: listing for listing in found if isinstance(listing, Listing)}

        def times(session_id: str) -> Iterator[int]:
            paths = self._files("message", by_id[session_id].locator.stem)
            return (v1.StoredMessage("", _record(path)).time for path in paths)

        infer_parents(((listing.head, next(times(name), 0)) for name, listing in by_id.items()), times)
        return iter(found)

    def files_of(self, listing: Listing) -> Iterator[Path]:
        yield listing.locator
        yield from self._extras(listing.locator)
        for message in self._files("message", listing.locator.stem):
            yield message
            yield from self._files("part", message.stem)

    def files(self) -> Iterator[Path]:
        for kind in ("session", "message", "part", "todo", "session_diff"):
            yield from self._files(kind)

    def transcribe(self, listing: Listing) -> Transcript:
        limits.check_session(listing.size)
        transcript, own = Transcript(listing.head), _record(listing.locator)
        if isinstance(own, Damage):
            transcript.damaged(own)
        else:
            transcript.session.raw.append(own)
        for path in self._extras(listing.locator):
            if isinstance(value := _value(path), Damage):
                transcript.damaged(value)
            elif value:
                transcript.session.raw.append({path.parent.name: value})
        stored = (
            v1.StoredMessage(path.stem, _record(path), parts=list(map(_record, self._files("part", path.stem))))
            for path in self._files("message", listing.locator.stem)
        )
        v1.read_messages(transcript, v1.in_order(stored))
        return history.mark_messages(transcript, as_record(own))

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        for kind in ("session", "message", "part"):
            for record in map(as_record, map(_record, self._files(kind))):
                name = as_text(record.get("type") or record.get("role"))
                keys[f"{kind}: {name}" if name else kind].update(record)
        return keys

    def _files(self, *names: str) -> list[Path]:
        folder = self.path.joinpath(*names)
        if folder.resolve().parent != self.path.resolve().joinpath(*names[:-1]):  # a link, or a name such as ".."
            return []
        return list(files_under(folder, lambda name: name.endswith(".json") and not name.startswith(".")))

    def _extras(self, log: Path) -> list[Path]:
        paths = (self.path / kind / log.name for kind in ("todo", "session_diff"))
        return [path for path in paths if file_inside(self.path, path)]


def _value(path: Path) -> Json | Damage:
    try:
        return parse_json(read_whole(path))
    except OSError as error:
        return Damage("a file cannot be read", describe(error), path.name)


def _record(path: Path) -> Record | Damage:
    return checked(_value(path))
