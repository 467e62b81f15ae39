"""Tokens. Newer releases log them for each request; older ones only for a whole run, when it ends."""

from collections import Counter
from collections.abc import Iterator

from ...model import Json, Record, Usage
from ..values import as_count, as_record, as_usage

_KEYS = ("inputTokens", "outputTokens", "reasoningTokens", "cacheReadTokens", "cacheWriteTokens")


def usage_of(counts: Json) -> Usage:
    usage = as_usage(counts, _KEYS)
    usage.input = max(usage.input - usage.cache_read - usage.cache_write, 0)
    return usage


def _counter(counts: Json) -> Counter[str]:
    return Counter({key: as_count(as_record(counts).get(key)) for key in _KEYS})


class Spending:
    """Counts each token once, whichever events report it."""

    def __init__(self) -> None:
        self.itemised = False  # whether this run has a record for each request
        self._session: dict[str, Counter[str]] = {}  # by model
        self._run: dict[str, Counter[str]] = {}

    def start_run(self) -> None:
        self._run, self.itemised = {}, False

    def count(self, model: str, counts: Json) -> Usage:
        for totals in (self._session, self._run):
            totals.setdefault(model, Counter()).update(_counter(counts))
        return usage_of(counts)

    def remainders(self, shutdown: Record) -> Iterator[tuple[str, Usage]]:
        """By model, the tokens in a run's totals that are not yet counted. Some releases include earlier runs."""
        if self.itemised:
            return
        counted = self._session if "eventsFileSizeBytes" in shutdown else self._run
        stated = {
            name: _counter(as_record(each).get("usage"))
            for name, each in as_record(shutdown.get("modelMetrics")).items()
        }
        # A reply may have been counted under another name for its model, so the sum over all models is the limit.
        left = sum(stated.values(), Counter[str]()) - sum(counted.values(), Counter[str]())
        for model, total in stated.items():
            if missing := (total - counted.get(model, Counter())) & left:
                left -= missing
                yield model, self.count(model, missing)
