"""Links between pages. They are in one JSON block, so a page is not rendered again when its parent is added."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from ..intake.inventory import format_of
from ..model import Record, Session, ToolCall, nested_parts
from .archive import INDEX_FILE, SessionState

_OPENING = b'<script type="application/json" id="site-links">'
_CLOSING = b"</script>"
_REVISION_LINK = re.compile(rb"<a data-page=(current|revision:[0-9]+)(?: href=[\w%.~-]+| hidden)*>")


def mentions(session: Session) -> list[str]:
    parts = nested_parts([part for message in session.messages for part in message.parts])
    children = [part.child for part in parts if isinstance(part, ToolCall)]
    return sorted(filter(None, {session.parent, *children}))


def with_index_link(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Adds the link to the index to a new page. The page's last piece must hold `</body>`."""
    last = next(pieces)
    for piece in pieces:
        yield last
        last = piece
    yield with_links(last, {})


def with_links(page: bytes, links: dict[str, str]) -> bytes:
    end = page.rfind(b"</body>")
    end = len(page) if end < 0 else end
    # A title or an attribute can hold any text, so only a block at the end of the body is replaced.
    start = page.rfind(b"<", 0, end - len(_CLOSING))
    start = start if page.startswith(_OPENING, start) and page.endswith(_CLOSING, 0, end) else end
    block = json.dumps({"index": f"../{INDEX_FILE}"} | links).replace("<", "\\u003c").encode()
    return b"".join((_with_revision_addresses(page[:start], links), _OPENING, block, _CLOSING, page[end:]))


def _with_revision_addresses(page: bytes, links: dict[str, str]) -> bytes:
    """Writes the links to revisions into the HTML, since with scripts off nothing else leads to them."""

    def link(found: re.Match[bytes]) -> bytes:
        address = links.get(found[1].decode())
        return b"<a data-page=%s href=%s>" % (found[1], address.encode()) if address else found[0]

    return _REVISION_LINK.sub(link, page) if "current" in links else page


class Neighbours:
    def __init__(self, entries: Iterable[Record]) -> None:
        self._by_id: dict[tuple[str, str], list[Record]] = {}
        for entry in entries:
            self._by_id.setdefault((format_of(entry["source"]), entry["id"]), []).append(entry)
        self._forks: dict[str, list[str]] = {}  # pages, by the page of their parent
        for entry in (each for same in self._by_id.values() for each in same if each["kind"] == "fork"):
            if parent := self.find(entry, entry["parent"]):
                self._forks.setdefault(parent["page"], []).append(entry["page"])

    def find(self, near: Record, session_id: str) -> Record | None:
        """If several sessions have this id, the one that started nearest to `near` is chosen."""
        found = (entry for entry in self._by_id.get((format_of(near["source"]), session_id), ()) if entry is not near)
        return min(found, key=lambda entry: abs(entry["started_ms"] - near["started_ms"]), default=None)

    def links(self, entry: Record, state: SessionState) -> dict[str, str]:
        pages = {f"session:{name}": found["page"] for name in state.mentions if (found := self.find(entry, name))}
        pages |= {f"fork:{n}": page for n, page in enumerate(sorted(self._forks.get(entry["page"], ())), 1)}
        if state.revisions:
            pages |= {f"revision:{n}" if n else "current": page for n, page in state.files("html").items()}
        return {key: quote(page.removeprefix("sessions/")) for key, page in pages.items()}
