"""Choosing a title from the places where Claude Code keeps one."""

from collections.abc import Container

from ...model import Record, Session
from ..values import as_text
from .heads import ClaudeLocator
from .layout import facts_beside

TITLE_KEYS = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}


class Titles:
    def __init__(self, head: Session, locator: ClaudeLocator) -> None:
        self.facts = facts_beside(locator.log)
        beside = as_text(self.facts.get("customTitle")) or as_text(self.facts.get("description"))
        self._named = {"custom-title": beside or head.title, "ai-title": ""}
        self._session_id = locator.session_id
        self.summaries = dict(locator.summaries)

    def add(self, record: Record) -> None:
        kind = as_text(record.get("type"))
        if kind == "summary":
            self.summaries[as_text(record.get("leafUuid"))] = as_text(record.get("summary"))
        elif kind in self._named and self._session_id in ("", record.get("sessionId", self._session_id)):
            self._named[kind] = as_text(record.get(TITLE_KEYS[kind]))

    def best(self, uuids: Container[str]) -> str:
        """A summary counts only if it ends on a record of this session."""
        named = self._named["custom-title"] or self._named["ai-title"]
        return named or next((text for leaf, text in reversed(self.summaries.items()) if leaf in uuids), "")
