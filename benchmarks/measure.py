"""Timing whole processes, each in a folder and a home of its own."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.005


class Failure(Exception):
    """A program failed, or did not do its work. Its time would mean nothing."""


@dataclass
class Job:
    folder: Path  # the working folder; it holds `home`, and the output goes to `out`
    command: tuple
    check: Callable[["Job"], object]  # false if the last run did not do its work
    prepare: Callable[["Job"], object] = lambda job: None  # before each run, untimed
    env: dict = field(default_factory=dict)

    @property
    def home(self):
        return self.folder / "home"

    @property
    def out(self):
        return self.folder / "out"

    @property
    def printed(self):
        return (self.folder / "stdout").read_text("utf-8", "replace")

    def pages(self):
        return sorted(self.out.rglob("*.html"))

    def clear_output(self):
        shutil.rmtree(self.out, ignore_errors=True)

    def run(self, watch=subprocess.Popen.wait):
        """The wall time, and whatever `watch` found while it waited for the process."""
        self.home.mkdir(parents=True, exist_ok=True)
        self.prepare(self)
        env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        env |= {"HOME": str(self.home), "USERPROFILE": str(self.home), "LANG": "C.UTF-8", "TZ": "UTC"} | self.env
        command = list(map(str, self.command))
        with (self.folder / "stdout").open("wb") as stdout, (self.folder / "stderr").open("wb") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
            found = watch(process)
            seconds = time.perf_counter() - start
        if process.returncode or not self.check(self):
            problem = f"exited with {process.returncode}" if process.returncode else "did not do its work"
            raise Failure(f"{' '.join(command)} {problem}: {(self.folder / 'stderr').read_text('utf-8')[-500:]}")
        return seconds, found


@dataclass
class Timing:
    runs: list[float]
    peak_bytes: int = 0

    @property
    def seconds(self):
        return statistics.median(self.runs)

    @property
    def time(self):
        spread = f" ({min(self.runs):.2f}–{max(self.runs):.2f})" if len(self.runs) > 1 else ""
        return f"{self.seconds:.2f} s{spread}"

    @property
    def memory(self):
        return f"{self.peak_bytes / 1e6:,.0f} MB" if self.peak_bytes else "–"


def measure(jobs, runs, first_run=True):
    """The jobs take turns, so that a busy spell hits all alike.

    An untimed first run samples the memory, which costs time, and warms the caches.
    """
    timings = [Timing([], job.run(_peak_memory)[1] if first_run else 0) for job in jobs]
    for _ in range(runs):
        for job, timing in zip(jobs, timings, strict=True):
            timing.runs.append(job.run()[0])
    return timings


def _peak_memory(process):
    """The largest sum of resident memory over the process and its descendants."""
    root, peak = psutil.Process(process.pid), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(member.memory_info().rss for member in (root, *root.children(recursive=True))))
        time.sleep(_SAMPLE_SECONDS)
    return peak
