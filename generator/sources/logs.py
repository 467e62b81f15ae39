"""What stores made of JSON Lines logs have in common."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..errors import StoreError, describe
from . import jsonl
from .needle import Needle
from .store import Listing, Store, file_stamp
from .values import as_text


class LogStore(Store):
    """A folder of logs, or a single log."""

    @abstractmethod
    def logs(self) -> Iterable[Path]:
        """One log for each session, found without opening any."""

    @abstractmethod
    def describe(self, log: Path) -> Listing | None:
        """The listing, from the log's first records; None if it is no session."""

    def files_of(self, listing: Listing) -> Iterable[Path]:
        """Every file that the session's text comes from. By default the locator is the one log."""
        return [listing.locator]

    def text_beside(self, listing: Listing) -> str:
        """What the session takes from other files than those, and a search must therefore not rule out."""
        return listing.head.title

    def listings(self) -> Iterator[Listing | StoreError]:
        for log in self.logs():
            try:
                if listing := self.describe(log):
                    yield listing
            except (OSError, StoreError) as error:
                yield StoreError(f"{log}: {describe(error)}")

    def prepare(self, listings: list[Listing]) -> None:
        for listing in listings:
            listing.fingerprint, listing.size = file_stamp(self.files_of(listing))

    def files(self) -> Iterable[Path]:
        return self.logs()

    def may_hold(self, listings: list[Listing], needle: Needle) -> Iterable[Listing]:
        return [
            listing
            for listing in listings
            if needle.found_in_text(self.text_beside(listing))
            or any(_may_hold(path, needle) for path in self.files_of(listing))
        ]

    def schema(self) -> Mapping[str, Iterable[str]]:
        keys: dict[str, set[str]] = defaultdict(set)
        for log in self.logs():
            for record in jsonl.peek_records(log):
                keys[as_text(record.get("type")) or "record"].update(record)
        return keys


def _may_hold(path: Path, needle: Needle) -> bool:
    overlap = b""
    try:
        with path.open("rb") as file:
            for chunk in jsonl.chunks(file):
                if isinstance(chunk, bytes):
                    window = overlap + chunk
                    if needle.found_in(window):
                        return True
                    overlap = window[-4096:]
    except FileNotFoundError:
        return False
    except (OSError, StoreError):
        return True  # loading it will say what is wrong
    return False
