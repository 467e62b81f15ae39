"""Sharing work out among processes, when there is enough to repay starting them."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

from .errors import TracefolioError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Costs are in bytes of log that take as long.
_WORTH_A_PROCESS = 1_500_000
_BATCH = 500_000
_MOST_PROCESSES = 8


def in_processes(
    work: Callable[[Task], list[Result]], tasks: list[Task], cost: Callable[[Task], int], warm_up: Callable[[], object]
) -> Iterator[Result]:
    """The results in the order of the tasks. Forked workers inherit what `warm_up` loads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(tasks), _MOST_PROCESSES, sum(map(cost, tasks)) // _WORTH_A_PROCESS)
    if processes < 2:
        for task in tasks:
            yield from work(task)
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    warm_up()
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=gc.get_threshold())
    running: deque[Future[list[Result]]] = deque()
    try:
        for batch in _batches(tasks, cost):
            running.append(pool.submit(_run_batch, work, batch))
            if len(running) > 16 * processes:  # results wait in memory until their turn
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except BrokenProcessPool as error:
        raise TracefolioError("a worker process was killed, perhaps for lack of memory; nothing was written") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(tasks: list[Task], cost: Callable[[Task], int]) -> Iterator[list[Task]]:
    start = total = 0
    for end, task in enumerate(tasks, 1):
        total += cost(task)
        if total >= _BATCH or end == len(tasks):
            yield tasks[start:end]
            start, total = end, 0


def _run_batch(work: Callable[[Task], list[Result]], batch: list[Task]) -> list[Result]:
    return [result for task in batch for result in work(task)]


def _start_worker(*collection_thresholds: int) -> None:
    import signal
    from threading import Thread

    gc.set_threshold(*collection_thresholds)  # a spawned worker inherits none
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker that outlived a killed build would go on holding the site's lock."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
