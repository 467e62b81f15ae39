"""Waiting for the stores to change, by their files' sizes and times alone."""

import time
from collections.abc import Callable, Iterator

from ..library.discovery import Search
from ..sources.store import file_stamp

_SHORTEST_PAUSE = 1.0
_IDLE_SHARE = 0.02  # of one core


def changes(search: Callable[[], list[Search]]) -> Iterator[None]:
    """Yields at once, and again whenever a store has changed, come or gone since just before the last yield."""
    last = None
    while True:
        began = time.process_time()
        state = _state(search())
        pause = max(_SHORTEST_PAUSE, (time.process_time() - began) / _IDLE_SHARE)
        if state != last:
            last = state
            yield
        time.sleep(pause)


def _state(searches: list[Search]) -> object:
    try:
        return [(store.path, file_stamp(store.files())) for search in searches for store in search.stores]
    except OSError as error:
        return str(error)  # the build will say what is wrong, once
