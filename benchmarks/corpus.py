"""The stores that are measured. Each is written on first use, and kept in the work folder."""

import re
import shutil
import sys
import uuid
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.conversations import script
from benchmarks.special_stores import write_families, write_screenshots, write_trajectories
from tests.builders.everyone import BUILDERS
from tests.builders.streams import STREAMS

SOURCES = {name.replace(" ", "-"): builder.write for name, builder in (BUILDERS | STREAMS).items()}
SOURCES["atif"] = write_trajectories
WRITERS = SOURCES | {
    "families": write_families,
    "screenshots": write_screenshots,
    "dsh-events": partial(SOURCES["dsh"], version=0, packed=False),  # an event for each streamed chunk
}
_BATCH = 600  # scripts in memory at once; a multiple of a family's size
_COPIES = 4
_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def folder_size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _written(folder, write):
    if not (folder / "done").exists():
        print(f"writing {folder.name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "home").mkdir(parents=True)
        write(folder / "home")
        (folder / "done").touch()
    return folder / "home"


@dataclass(frozen=True)
class Corpus:
    work: Path
    kind: str  # a key of WRITERS
    sessions: int
    rounds: int

    def scripts(self):
        for number in range(self.sessions):
            made = script(number, self.rounds)
            # A peer refuses an OpenCode id of any other form.
            yield replace(made, id=f"ses_{made.id.replace('-', '')[:26]}") if self.kind == "opencode" else made

    @property
    def home(self):
        return _written(self.work / "corpus" / f"{self.kind}-{self.sessions}x{self.rounds}", self._write)

    def _write(self, home):
        scripts = self.scripts()
        while batch := list(islice(scripts, _BATCH)):
            WRITERS[self.kind](home, batch)

    def describe(self):
        return f"{self.kind}, {self.sessions:,} × {self.rounds:,} rounds, {folder_size(self.home) / 1e6:,.0f} MB"


@dataclass(frozen=True)
class RealCorpus:
    """The Claude Code logs of a folder, copied four times under new ids."""

    work: Path
    folder: Path  # laid out as ~/.claude
    kind = "real"

    def _logs(self):
        return sorted(self.folder.glob("projects/**/*.jsonl"))

    @property
    def sessions(self):
        return _COPIES * sum(not log.name.startswith("agent-") for log in self._logs())

    def scripts(self):
        return ()

    @property
    def home(self):
        name = uuid.uuid5(uuid.NAMESPACE_URL, repr([(log, log.stat().st_size) for log in self._logs()])).hex[:8]
        return _written(self.work / "corpus" / f"real-{name}", self._write)

    def _write(self, home):
        for copy in range(_COPIES):
            for log in self._logs():
                path = home / ".claude" / _with_new_ids(bytes(log.relative_to(self.folder)), copy).decode()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_with_new_ids(log.read_bytes(), copy))

    def describe(self):
        return f"real, {self.sessions:,} sessions, {folder_size(self.home) / 1e6:,.0f} MB"


def _with_new_ids(data, copy):
    """The records' ids change too, or a copy would count as a fork of another."""
    return _UUID.sub(lambda found: str(uuid.uuid5(uuid.UUID(found[0].decode()), str(copy))).encode(), data)
