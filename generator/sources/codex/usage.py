"""Token counts, which Codex logs several times over."""

from ...model import Json, Record, Usage
from ..values import as_record, as_text, as_usage

_KEYS = ("input_tokens", "output_tokens", "reasoning_output_tokens", "cached_input_tokens", "cache_write_input_tokens")


class UsageCounter:
    """Each method returns a response's usage the first time that it is logged, and None for a repeat."""

    def __init__(self) -> None:
        self._responses: set[str] = set()
        self._total: Json = None

    def from_record(self, record: Record) -> Usage | None:
        response = as_text(record.get("response_id"))
        if response and response in self._responses:
            return None
        self._responses.add(response)
        return usage_of(record.get("usage"))

    def from_count(self, event: Record) -> Usage | None:
        """If the total has not changed, the event is a repeat or only an estimate of the context's size."""
        info = as_record(event.get("info"))
        total = info.get("total_token_usage")
        if self._responses or not total or total == self._total:
            return None
        self._total = total
        return usage_of(info.get("last_token_usage"))


def usage_of(counts: Json) -> Usage | None:
    usage = as_usage(counts, _KEYS)
    usage.input = max(usage.input - usage.cache_read - usage.cache_write, 0)
    return usage if usage.total else None
