"""Token counts, which Codex logs several times over."""

from ...model import Json, Record, Usage
from ..values import as_count, as_record, as_text


class Meter:
    """Each method gives a response's usage the first time that it is told, and None after that."""

    def __init__(self) -> None:
        self._responses: set[str] = set()
        self._total: Json = None

    @property
    def itemised(self) -> bool:
        return bool(self._responses)

    def from_record(self, record: Record) -> Usage | None:
        response = as_text(record.get("response_id"))
        if response and response in self._responses:
            return None
        self._responses.add(response)
        return _usage(record.get("usage"))

    def from_count(self, event: Record) -> Usage | None:
        """With the total unchanged, the event is a repeat or a guess at the size of the context."""
        info = as_record(event.get("info"))
        total = info.get("total_token_usage")
        if self.itemised or not total or total == self._total:
            return None
        self._total = total
        return _usage(info.get("last_token_usage"))


def _usage(counts: Json) -> Usage | None:
    keys = ("input", "output", "reasoning_output", "cached_input", "cache_write_input")
    usage = Usage(*(as_count(as_record(counts).get(f"{key}_tokens")) for key in keys))
    usage.input = max(usage.input - usage.cache_read - usage.cache_write, 0)
    return usage if usage.total else None
