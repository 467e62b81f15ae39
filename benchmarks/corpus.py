"""Seeded conversations in the mix of a real session, and stores of them in any format."""

import hashlib
import shutil
import sys
import uuid
from collections import Counter
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks import texts
from tests.builders.script import START, Call, Script, Turn

SOURCES = ("claude-code", "opencode", "dsh", "quick", "codex", "pi")
# Of text in a round. Either makes about 20 kB of Claude Code's log: the first with each result repeated as the
# program does, the second with each logged once.
ROUND_BYTES, DENSE_ROUND_BYTES = 4900, 11_000
SHARES = {"reads": 0.44, "arguments": 0.32, "shell": 0.14, "prose": 0.09}
CALLS_A_ROUND = {"read": 1.8, "shell": 1.4, "search": 0.4, "edit": 1.0, "write": 0.4}
_PROJECTS = ("shop", "billing", "mes-gateway", "reports")
_SUBJECT_BYTES = 150  # of paths and commands in a round, which are arguments too
_BATCH = 500


def session_id(number, seed=0):
    return str(uuid.UUID(int=Random(f"id {seed} {number}").getrandbits(128), version=4))


def script(number, rounds, seed=0, round_bytes=ROUND_BYTES):
    random = Random(f"session {seed} {number}")
    chinese = number % 4 == 1
    directory = f"/srv/{_PROJECTS[number % len(_PROJECTS)]}"
    title = texts.prose(random, 1, chinese)[:50].strip()
    turns = [_turn(random, directory, chinese, round_bytes) for _ in range(rounds)]
    for turn in turns[::30]:
        turn.injection = texts.prose(random, 600)
    return Script(session_id(number, seed), title, turns, directory, START - number * 1_800_000, "claude-sonnet-4-5")


def _turn(random, directory, chinese, round_bytes):
    prose = round_bytes * SHARES["prose"] * random.uniform(0.3, 1.4)
    kinds = random.choices(list(CALLS_A_ROUND), list(CALLS_A_ROUND.values()), k=random.randint(2, 8))
    return Turn(
        prompt=texts.prose(random, prose * 0.15, chinese),
        reply=texts.markdown(random, prose * 0.55, chinese),
        reasoning=texts.prose(random, prose * 0.3, chinese),
        calls=[_call(random, kind, directory, round_bytes) for kind in kinds],
    )


def _call(random, kind, directory, round_bytes):
    budget = round_bytes * random.gammavariate(2, 0.5)
    if kind in ("shell", "search"):
        size = budget * SHARES["shell"] / (CALLS_A_ROUND["shell"] + CALLS_A_ROUND["search"])
        subject, output = (texts.shell if kind == "shell" else texts.matches)(random, size)
        return Call(kind, subject, output, failed=kind == "shell" and random.random() < 0.1)
    if kind == "read":
        path, text = texts.code(random, budget * SHARES["reads"] / CALLS_A_ROUND["read"])
        return Call(kind, f"{directory}/{path}", text)
    size = budget * (SHARES["arguments"] - _SUBJECT_BYTES / round_bytes) / 2 / CALLS_A_ROUND[kind]
    if kind == "write":
        path, text = texts.code(random, size)
        return Call(kind, f"{directory}/{path}", "File created.", new=text)
    path, old = texts.code(random, size / 2)
    lines = old.split("\n")
    start = random.randrange(len(lines))
    lines[start : start + 2] = [texts.code(random, 80)[1]]
    return Call(kind, f"{directory}/{path}", "File updated.", old=old, new="\n".join(lines))


def mix(scripts):
    """The bytes of each kind of text."""
    sizes = Counter()
    for turn in (turn for script in scripts for turn in script.turns):
        sizes["prose"] += len((turn.prompt + turn.reply + turn.reasoning).encode())
        for call in turn.calls:
            sizes["arguments"] += len((call.subject + call.old + call.new).encode())
            kind = {"read": "reads", "shell": "shell", "search": "shell"}.get(call.kind, "other")
            sizes[kind] += len(call.output.encode())
    return sizes


@dataclass(frozen=True)
class Corpus:
    """A store, written on first use and kept until its recipe or the code that makes it changes."""

    work: Path
    source: str
    sessions: int
    rounds: int
    seed: int = 0
    options: dict = field(default_factory=dict)  # for the builder
    dense: bool = False

    def scripts(self):
        for number in range(self.sessions):
            made = script(number, self.rounds, self.seed, DENSE_ROUND_BYTES if self.dense else ROUND_BYTES)
            # A peer refuses an OpenCode id of any other form.
            yield replace(made, id=f"ses_{made.id.replace('-', '')[:26]}") if self.source == "opencode" else made

    @property
    def home(self):
        recipe = (
            self.source,
            f"{self.sessions}x{self.rounds}",
            self.seed,
            *self.options.values(),
            *["dense"] * self.dense,
        )
        folder = self.work / "corpus" / "-".join(map(str, recipe))
        code = b"".join(
            Path(module.__file__).read_bytes() for module in (builder(self.source), texts, sys.modules[__name__])
        )
        done = folder / hashlib.sha256(code + sys.version.encode()).hexdigest()[:16]
        if not done.exists():
            print(f"writing {folder.name}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "home").mkdir(parents=True)
            scripts = self.scripts()
            while batch := list(islice(scripts, _BATCH)):
                builder(self.source).write(folder / "home", batch, **self.options)
            done.touch()
        return folder / "home"

    @property
    def size(self):
        return sum(path.stat().st_size for path in self.home.rglob("*") if path.is_file())

    def describe(self):
        name = f"{self.source} (dense)" if self.dense else self.source
        return f"{name}, {self.sessions:,} × {self.rounds:,} rounds, {self.size / 1e6:,.1f} MB"


def builder(source):
    return import_module(f"tests.builders.{source.replace('-', '_')}")
