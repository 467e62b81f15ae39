"""Sharing jobs out among processes, when there are enough to repay starting them."""

import gc
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ..errors import TracefolioError
from ..render.session_page import warm_up
from .plan import Job
from .settings import Settings
from .worker import JobResult, build_family

_JOB_OVERHEAD = 30_000  # what any session costs, in bytes of log that take as long
_WORTH_A_PROCESS = 1_500_000
_BATCH = 500_000
_MOST_PROCESSES = 8


def build_families(families: list[list[Job]], settings: Settings, staging: Path, force: bool) -> Iterator[JobResult]:
    """Results in a fixed order, the largest families first."""
    families = sorted(families, key=lambda jobs: (-_cost(jobs), jobs[0].ref.key))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(families), _MOST_PROCESSES, sum(map(_cost, families)) // _WORTH_A_PROCESS)
    if processes < 2:
        for jobs in families:
            yield from build_family(jobs, settings, staging, force)
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    warm_up(settings.theme)  # forked workers inherit it
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=gc.get_threshold())
    running: deque[Future[list[JobResult]]] = deque()
    try:
        for batch in _batches(families):
            running.append(pool.submit(_run_batch, batch, settings, staging, force))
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


def _cost(jobs: list[Job]) -> int:
    return sum(job.size + _JOB_OVERHEAD for job in jobs)


def _batches(families: list[list[Job]]) -> Iterator[list[list[Job]]]:
    start = cost = 0
    for end, jobs in enumerate(families, 1):
        cost += _cost(jobs)
        if cost >= _BATCH or end == len(families):
            yield families[start:end]
            start, cost = end, 0


def _run_batch(families: list[list[Job]], settings: Settings, staging: Path, force: bool) -> list[JobResult]:
    return [result for jobs in families for result in build_family(jobs, settings, staging, force)]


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
