"""What the suites share: their settings, and the form of their results."""

import os
import platform
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.corpus import Corpus


@dataclass(frozen=True)
class Settings:
    work: Path
    runs: int
    size: float  # 1 is the stated size of each case
    seed: int
    dense: bool = False

    def scaled(self, count):
        return max(2, round(count * self.size))

    def corpus(self, source, sessions, rounds, **options):
        once = {"repeats": False} if self.dense and source == "claude-code" else {}
        return Corpus(self.work, source, sessions, rounds, self.seed, options | once, self.dense)


@dataclass(frozen=True)
class Suite:
    columns: tuple[str, ...]
    # Each takes the settings and an empty folder, and yields rows.
    cases: dict[str, Callable[[Settings, Path], Iterable[tuple]]]
    runs: int


def table_row(cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def verdict(met):
    return "met" if met else "**missed**"


def hardware():
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{model[1] if model else platform.processor()}, {cores} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    )
