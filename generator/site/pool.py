"""Sharing jobs out among processes, when there are enough to repay starting them."""

import gc
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ..errors import TracefolioError
from .job import Result
from .settings import Settings
from .task import Task, run_task

_JOB_OVERHEAD = 30_000  # what any session costs, in bytes of log that take as long
_WORTH_A_PROCESS = 1_500_000
_BATCH = 500_000
_MOST_PROCESSES = 8


def run_tasks(tasks: list[Task], settings: Settings, staging: Path) -> Iterator[Result]:
    """Results in a fixed order, the largest sessions first."""
    tasks = sorted(tasks, key=lambda task: (-task.size, task.jobs[0].key))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(tasks), _MOST_PROCESSES, sum(map(_cost, tasks)) // _WORTH_A_PROCESS)
    if processes < 2:
        for task in tasks:
            yield from run_task(task, settings, staging)
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    from ..render.session_page import warm_up

    warm_up(settings.theme)  # forked workers inherit it
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=gc.get_threshold())
    running: deque[Future[list[Result]]] = deque()
    try:
        for batch in _batches(tasks):
            running.append(pool.submit(_run_batch, batch, settings, staging))
            if len(running) > 16 * processes:  # results wait in memory until their turn
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except BrokenProcessPool as error:
        raise TracefolioError(
            "a worker process was killed, perhaps for lack of memory; the site is unchanged"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _cost(task: Task) -> int:
    return task.size + _JOB_OVERHEAD * len(task.jobs)


def _batches(tasks: list[Task]) -> Iterator[list[Task]]:
    start = cost = 0
    for end, task in enumerate(tasks, 1):
        cost += _cost(task)
        if cost >= _BATCH or end == len(tasks):
            yield tasks[start:end]
            start, cost = end, 0


def _run_batch(tasks: list[Task], settings: Settings, staging: Path) -> list[Result]:
    return [result for task in tasks for result in run_task(task, settings, staging)]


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
