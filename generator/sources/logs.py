"""What stores made of JSON Lines logs have in common."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..errors import StoreError, describe
from ..model import Record
from . import jsonl
from .log_transcript import LogTranscript
from .prefilter import Prefilter
from .store import Listing, NoSession, Skipped, Store, file_stamp, files_under, links_out_of
from .transcript import RecordStore
from .values import Damage, as_text


class LogStore(Store):
    """A folder of logs, or a single log."""

    def folders(self) -> list[Path]:
        """Where the logs are, unless the store is a single log."""
        return [self.path]

    def logs(self) -> Iterable[Path]:
        """One log for each session, found without opening any."""
        if self.path.is_file():
            return [self.path]
        return (log for folder in self.folders() for log in files_under(folder, lambda name: name.endswith(".jsonl")))

    def describe(self, log: Path) -> Listing | None:
        """The listing, from the log's first records; None if the log holds no session."""
        return None

    def listings_in(self, log: Path) -> Iterable[Listing]:
        """Override this in place of `describe` for a format whose one file may hold several sessions."""
        return filter(None, [self.describe(log)])

    def every_record(self, log: Path) -> Iterable[Record]:
        """The log's readable records, for `schema`."""
        return jsonl.peek_records(log)

    def files_of(self, listing: Listing) -> Iterable[Path]:
        """Every file that the session's text comes from. By default the locator is the one log."""
        return [listing.locator]

    def text_beside(self, listing: Listing) -> str:
        """The session's text that is not in `files_of`, such as a title from an index. A search must cover it too."""
        return listing.head.title

    def listings(self) -> Iterator[Listing | StoreError]:
        for link in (link for folder in self.folders() for link in links_out_of(folder)):
            yield Skipped(link, "it is a symbolic link that leads out of the store. Name it to have it read")
        for log in self.logs():
            try:
                yield from (found := list(self.listings_in(log)))
                if not any(listing.head.id for listing in found):
                    yield NoSession(log)
            except (OSError, StoreError) as error:
                yield StoreError(f"{log}: {describe(error)}")

    def prepare(self, listings: list[Listing]) -> None:
        for listing in listings:
            listing.fingerprint, listing.size = file_stamp(self.files_of(listing))

    def files(self) -> Iterable[Path]:
        return self.logs()

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        return [
            listing
            for listing in listings
            if prefilter.found_in_text(self.text_beside(listing))
            or any(_may_hold(path, prefilter) for path in self.files_of(listing))
        ]

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        for log in self.logs():
            for record in self.every_record(log):
                keys[as_text(record.get("type")) or "record"].update(record)
        return keys


class TranscribedStore(LogStore, RecordStore):
    """Logs that are read record by record. `load` and `events` are both built on `transcript`."""

    @abstractmethod
    def transcript(self, listing: Listing) -> LogTranscript:
        """An empty transcript for the session."""

    def records(self, listing: Listing, transcript: LogTranscript) -> Iterable[Record | Damage]:
        """By default, the lines of the session's first file."""
        return jsonl.read_records(next(iter(self.files_of(listing))))

    def transcribe(self, listing: Listing) -> LogTranscript:
        transcript = self.transcript(listing)
        transcript.read(self.records(listing, transcript))
        return transcript


def _may_hold(path: Path, prefilter: Prefilter) -> bool:
    overlap = b""
    try:
        with path.open("rb") as file:
            for chunk in jsonl.chunks(file):
                if isinstance(chunk, bytes):
                    window = overlap + chunk
                    if prefilter.found_in(window):
                        return True
                    overlap = window[-4096:]
    except FileNotFoundError:
        return False
    except (OSError, StoreError):
        return True  # loading it will say what is wrong
    return False
