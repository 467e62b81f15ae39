"""Running work in several processes, if there is enough of it to make up for the time that they take to start."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar, cast

from .errors import TracefolioError

Task = TypeVar("Task")
Result = TypeVar("Result")

# A task's cost is the size in bytes of a log that would take as long to process.
_MIN_COST_PER_PROCESS = 1_500_000
_BATCH_COST = 500_000
_MOST_PROCESSES = 8


def in_processes(
    work: Callable[[Task], list[Result]], tasks: list[Task], cost: Callable[[Task], int], warm_up: Callable[[], object]
) -> Iterator[Result]:
    """The results in the order of the tasks. Forked workers inherit what `warm_up` loads."""
    processes = min(_cores(), len(tasks), _MOST_PROCESSES, sum(map(cost, tasks)) // _MIN_COST_PER_PROCESS)
    if processes < 2:
        for task in tasks:
            yield from work(task)
        return

    # These are slow to import, and small inputs need no pool.
    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    warm_up()
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=gc.get_threshold())
    running: deque[Future[list[Result]]] = deque()
    try:
        for batch in _batches(tasks, cost):
            with _interrupts_held():  # this may start a worker
                running.append(pool.submit(_run_batch, work, batch))
            if len(running) > 16 * processes:  # results wait in memory until their turn
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except BrokenProcessPool as error:
        raise TracefolioError("a worker process was killed, perhaps for lack of memory; nothing was written") from error
    finally:
        with _interrupts_held():  # after a second Ctrl+C here, Python would exit without telling the workers to stop
            pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[], Result], cost: int) -> Iterator[Callable[[], Result]]:
    """Yields a function that returns the result of `work`, which runs on another core during the block if it can.

    Only a forked process can see this one's sessions without a copy, and forking is safe only on Linux.
    """
    if cost < _MIN_COST_PER_PROCESS or _cores() < 2 or sys.platform != "linux":
        yield work
        return

    from multiprocessing import get_context

    def send() -> None:
        _start_worker(*gc.get_threshold())
        with suppress(Exception):  # the parent then does the work itself, and reports the error
            sender.send(work())

    def result() -> Result:
        try:
            return cast(Result, receiver.recv())
        except EOFError:
            return work()

    context = get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=send)
    try:
        with suppress(OSError), _interrupts_held():  # with no memory for a fork, `result` does the work
            process.start()
        sender.close()
        yield result
    finally:
        if process.pid:
            process.kill()
            process.join()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Delays Ctrl+C. A process that is interrupted while it starts or stops others can hang, or print a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(tasks: list[Task], cost: Callable[[Task], int]) -> Iterator[list[Task]]:
    start = total = 0
    for end, task in enumerate(tasks, 1):
        total += cost(task)
        if total >= _BATCH_COST or end == len(tasks):
            yield tasks[start:end]
            start, total = end, 0


def _run_batch(work: Callable[[Task], list[Result]], batch: list[Task]) -> list[Result]:
    return [result for task in batch for result in work(task)]


def _start_worker(*collection_thresholds: int) -> None:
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
