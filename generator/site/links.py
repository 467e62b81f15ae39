"""Links between pages. They have a block of their own, so no page is redone when a neighbour comes or goes."""

import json
from collections.abc import Iterable
from urllib.parse import quote

from ..intake.inventory import format_of
from ..model import Record, Session, ToolCall, nested_parts
from .archive import INDEX_FILE, SessionState

_OPENING = b'<script type="application/json" id="site-links">'
_CLOSING = b"</script>"


def mentions(session: Session) -> list[str]:
    parts = (part for message in session.messages for part in nested_parts(message.parts))
    children = (part.child for part in parts if isinstance(part, ToolCall))
    return sorted(filter(None, {session.parent, *children}))


def with_links(page: bytes, links: dict[str, str]) -> bytes:
    end = page.rfind(b"</body>")
    end = len(page) if end < 0 else end
    # A title or an attribute can hold any text, so only a block that ends the body is ours.
    start = page.rfind(b"<", 0, end - len(_CLOSING))
    start = start if page.startswith(_OPENING, start) and page.endswith(_CLOSING, 0, end) else end
    block = json.dumps({"index": f"../{INDEX_FILE}"} | links).replace("<", "\\u003c").encode()
    return b"".join((page[:start], _OPENING, block, _CLOSING, page[end:]))


class Neighbours:
    def __init__(self, entries: Iterable[Record]) -> None:
        self._by_id: dict[tuple[str, str], list[Record]] = {}
        for entry in entries:
            self._by_id.setdefault((format_of(entry["source"]), entry["id"]), []).append(entry)

    def find(self, near: Record, session_id: str) -> Record | None:
        """Different sessions can share an id; the one meant is the nearest in time."""
        found = (entry for entry in self._by_id.get((format_of(near["source"]), session_id), ()) if entry is not near)
        return min(found, key=lambda entry: abs(entry["started_ms"] - near["started_ms"]), default=None)

    def links(self, entry: Record, state: SessionState) -> dict[str, str]:
        pages = {f"session:{name}": found["page"] for name in state.mentions if (found := self.find(entry, name))}
        if state.revisions:
            pages |= {f"revision:{n}" if n else "current": page for n, page in state.files("html").items()}
        return {key: quote(page.removeprefix("sessions/")) for key, page in pages.items()}
