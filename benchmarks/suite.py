"""What the suites share: their settings, and the form of their results."""

import os
import platform
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.corpus import Corpus, RealCorpus


class Skipped(Exception):
    """A case lacks its input."""


@dataclass(frozen=True)
class Settings:
    work: Path
    runs: int
    size: float  # 1 is the stated size of each case
    real: Path | None

    def scaled(self, count):
        return max(2, round(count * self.size))

    def corpus(self, kind, sessions, rounds):
        return Corpus(self.work, kind, sessions, rounds)

    def build_corpus(self, kind):
        """The input of a cold build."""
        if kind != "real":
            return self.corpus(kind, self.scaled(60), 30)
        if not self.real:
            raise Skipped("needs --real")
        return RealCorpus(self.work, self.real.resolve())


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
