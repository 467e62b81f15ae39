"""What `opencode export` (1.x) and `opencode session export` (2.x) print: one session as `{info, messages}`."""

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...model import Json, Record
from .. import limits
from ..logs import LogStore
from ..prefilter import Prefilter
from ..store import Listing
from ..transcript import RecordStore, Transcript
from ..values import Damage, as_list, as_record, as_text, checked, decoded, parse_json, parse_record
from . import history, v1, v2
from .heads import head_from_info

# The progress line is there when standard error went into the same file.
_START = re.compile(r'(?:[^{]*Exporting session[^{]*|\s*)\{\s*"(?:info"\s*:\s*\{|messages"\s*:\s*\[)')
_OPENCODE_IDS = re.compile(r'"(?:id|sessionID)"\s*:\s*"(?:ses|msg_[0-9a-f]{12})|"projectID"\s*:')
_INFO = re.compile(r'\{\s*"info"\s*:\s*')
_MESSAGES = re.compile(r'\s*,\s*"messages"\s*:\s*\[')
_GAP = re.compile(r"[\s,]*")
_END = re.compile(r"\s*\]\s*\}\s*")
_LISTING_BYTES = 1 << 16
_SCANNER = json.JSONDecoder(strict=False)


def is_export(head: bytes) -> bool:
    text = _utf8_as_latin1(head)
    return bool(_START.match(text) and _OPENCODE_IDS.search(text))


class ExportStore(LogStore, RecordStore):
    def logs(self) -> Iterable[Path]:
        return [self.path]

    def describe(self, log: Path) -> Listing | None:
        info = _salvaged(self._text(_LISTING_BYTES)).get("info") or self._document().get("info")
        return Listing(self, head_from_info(self.source, as_record(info), log.stem), log)

    def transcribe(self, listing: Listing) -> Transcript:
        transcript, document = Transcript(listing.head), self._document()
        messages = document.pop("messages") if isinstance(document.get("messages"), list) else []
        transcript.session.raw.append(document)
        if any("parts" in record or "info" in record for record in map(as_record, messages)):
            v1.read_messages(transcript, list(map(_stored, messages)))
        else:
            transcript.feed(map(checked, messages), v2.MessageLog(transcript).read)
        return history.mark_messages(transcript, as_record(document.get("info")))

    def may_hold(self, listings: list[Listing], prefilter: Prefilter) -> Iterable[Listing]:
        return listings

    def schema(self) -> Mapping[str, Iterable[str]]:
        document = self._document()
        keys: dict[str, set[str]] = defaultdict(set, info=set(as_record(document.get("info"))))
        for message in map(as_record, as_list(document.get("messages"))):
            for record in map(as_record, (message.get("info", message), *as_list(message.get("parts")))):
                keys[as_text(record.get("type") or record.get("role")) or "record"].update(record)
        return keys

    def _text(self, size: int = -1) -> str:
        limits.check_record(self.path.stat().st_size)
        with self.path.open("rb") as file:
            text = _utf8_as_latin1(file.read(size))
        return text[max(text.find("{"), 0) :]

    def _document(self) -> Record:
        text = self._text()
        document = parse_json(text.encode("latin-1"))
        return document if isinstance(document, dict) else _salvaged(text, with_messages=True)


def _utf8_as_latin1(data: bytes) -> str:
    """The UTF-8 bytes as Latin-1 text, so that one message that is not UTF-8 does not stop the rest from parsing.

    UTF-16 is converted first, since PowerShell saves a command's output in that encoding.
    """
    if (encoding := json.detect_encoding(data)).startswith("utf-16"):
        data = codecs.getincrementaldecoder(encoding)("surrogatepass").decode(data).encode("utf-8", "backslashreplace")
    return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")


def _broken(reason: str, rest: str) -> Damage:
    text = decoded(rest.encode("latin-1").strip())
    return text if isinstance(text, Damage) else Damage(reason, text)


def _stored(message: Json) -> v1.StoredMessage:
    record = checked(message)
    if isinstance(record, Damage):
        return v1.StoredMessage("", record)
    info, parts = checked(record.pop("info", None)), record.pop("parts", [])
    if record and isinstance(info, dict):
        info["beside"] = record
    parts = parts if isinstance(parts, list) else [parts]
    return v1.StoredMessage(as_text(as_record(info).get("id")), info, parts=list(map(checked, parts)))


def _salvaged(text: str, with_messages: bool = False) -> Record:
    """What can be read of an export that is cut short, as those that went through a pipe often are."""
    start = _INFO.match(text)
    end = _end_of_value(text, start.end()) if start else 0
    if not (start and end):
        return {"messages": [_broken("the export is not valid JSON", text)]}
    info = parse_record(text[start.end() : end].encode("latin-1"))
    document: Record = {"info": as_record(info)}
    if with_messages:
        opening = _MESSAGES.match(text, end)
        messages = list(_messages(text, opening.end() if opening else end))
        document["messages"] = [info, *messages] if isinstance(info, Damage) else messages
    return document


def _messages(text: str, position: int) -> Iterator[Record | Damage]:
    while (gap := _GAP.match(text, position)) and (end := _end_of_value(text, gap.end())):
        yield parse_record(text[gap.end() : end].encode("latin-1"))
        position = end
    if not _END.fullmatch(text, position):
        yield _broken("the export is cut short or broken from here on", text[position:])


def _end_of_value(text: str, start: int) -> int:
    try:
        return _SCANNER.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return 0
