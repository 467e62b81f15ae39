"""Waiting for the stores to change, by their files' sizes and times alone."""

import time
from collections.abc import Callable
from typing import NoReturn

from .discovery import SearchedPlace

_SHORTEST_PAUSE = 1.0
_IDLE_SHARE = 0.02  # of one core


def watch_stores(search: Callable[[], list[SearchedPlace]], build: Callable[[], bool]) -> NoReturn:
    """Build at once, and again whenever a store changes, comes or goes. A build that returns False is tried again."""
    built = None
    while True:
        began = time.process_time()
        state = _state(search())
        pause = max(_SHORTEST_PAUSE, (time.process_time() - began) / _IDLE_SHARE)
        if state != built and build():
            built = state
        time.sleep(pause)


def _state(searches: list[SearchedPlace]) -> object:
    try:
        return [(store.path, store.stamps()) for search in searches for store in search.stores]
    except OSError as error:
        return str(error)  # the build will say what is wrong, once
