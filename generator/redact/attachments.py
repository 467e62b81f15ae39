"""Base64 attachments: text is redacted, images are kept uninspected, and other documents cannot be inspected."""

import binascii
import codecs
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from ..model import File
from .inventory import SessionTexts

_DATA_URL = r"data:([^,;]{0,200})[^,]{0,500}?;base64,"
_TEXT_TYPES = r"text/|^$|octet-stream|\b(?:jsonl?|ndjson|xml|ya?ml|toml|javascript|typescript|sh|sql|csv|pem)\b"
_DATA_KEYS = ("data", "base64", "blob")
_MIME_KEYS = ("mime", "media_type", "mimeType", "mediaType", "mime_type", "type")


class EncodedAttachment(Struct, frozen=True):
    written: str  # the string that holds it
    header: str  # of a data: URL
    nature: Literal["text", "image", "document"]
    text: str = ""

    @property
    def payload(self) -> str:
        return self.written[len(self.header) :]


def encoded(text: bytes) -> str:
    return binascii.b2a_base64(text, newline=False).decode()


def _attachment(written: str, mime: str) -> EncodedAttachment | None:
    """The decoded attachment, or None if the string is not Base64 and must be scanned as ordinary text."""
    url = re.match(_DATA_URL, written)
    header, mime = (url[0], url[1] or mime) if url else ("", mime)
    payload = written[len(header) :].replace("\n", "").replace("\r", "").rstrip("=")
    try:
        content = binascii.a2b_base64(payload + "=" * (-len(payload) % 4), strict_mode=True)
    except ValueError:
        return None
    if not content:
        return None
    mime = mime.lower()
    if mime.startswith("image/") and "svg" not in mime:
        return EncodedAttachment(written, header, "image")
    if (re.search(_TEXT_TYPES, mime) or "svg" in mime) and b"\0" not in content and not content.startswith(b"%PDF"):
        try:
            return EncodedAttachment(written, header, "text", codecs.utf_8_decode(content, "strict", False)[0])
        except UnicodeDecodeError:
            pass
    return EncodedAttachment(written, header, "document")


def _held_by(file: File) -> Iterator[tuple[str, str]]:
    if file.data:
        yield file.data, file.mime
    if file.url.startswith("data:") and re.match(_DATA_URL, file.url):
        yield file.url, file.mime


def withhold_documents(files: Iterable[File]) -> None:
    for file in files:
        for written, mime in list(_held_by(file)):
            if (found := _attachment(written, mime)) and found.nature == "document":
                file.data, file.withheld = "", True
                file.url = "" if file.url.startswith("data:") else file.url


def find_attachments(inventory: SessionTexts) -> list[EncodedAttachment]:
    mimes = {text: "" for text in inventory.texts if text.startswith("data:") and re.match(_DATA_URL, text)}
    for key in _DATA_KEYS:
        for record in inventory.records_with(key):
            named = map(record.get, _MIME_KEYS)
            mime = next((name for name in named if isinstance(name, str) and _is_mime(name)), "")
            if mime and isinstance(written := record[key], str):
                mimes[written] = mime
    for file in inventory.files:
        mimes.update(_held_by(file))
    return [found for written, mime in mimes.items() if (found := _attachment(written, mime))]


def _is_mime(name: str) -> bool:
    return name.lower().startswith(("text/", "image/", "application/", "audio/", "video/", "font/", "message/"))
