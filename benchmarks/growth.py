"""Every command and every source, on a small input and on one ten times as large."""

from functools import partial

from benchmarks.commands import COMMANDS, OF_A_SESSION, command_job
from benchmarks.corpus import SOURCES
from benchmarks.measure import measure
from benchmarks.suite import Suite

_READER_COMMANDS = ("list", "build", "rebuild", "export", "events")  # between them, they use all of a reader
_MOST_GROWTH = 10


def _small_and_large(name, source, sessions, rounds, settings, folder, **how):
    """A command of one session gets ten times the rounds, and any other ten times the sessions."""
    sessions, rounds, usual_rounds = map(settings.scaled, (sessions, rounds, 30))
    shapes = [(2, rounds * times) if name in OF_A_SESSION else (sessions * times, usual_rounds) for times in (1, 10)]
    jobs = [command_job(name, folder / f"{n}x{r}", settings.corpus(source, n, r)) for n, r in shapes]
    return measure(jobs, settings.runs, **how)


def _flag(small, large):
    return " **superlinear**" if large.seconds > _MOST_GROWTH * small.seconds else ""


def time_command(name, settings, folder):
    small, large = _small_and_large(name, "claude-code", 10, 100, settings, folder)
    yield name, small.time, large.time, f"{large.seconds / small.seconds:.1f}×{_flag(small, large)}", large.memory


def time_source(source, settings, folder):
    pairs = [_small_and_large(name, source, 6, 50, settings, folder, first_run=False) for name in _READER_COMMANDS]
    yield source, *(f"{small.seconds:.2f} → {large.seconds:.2f}{_flag(small, large)}" for small, large in pairs)


COMMANDS_SUITE = Suite(
    ("Command", "Time", "Time at 10×", "Growth", "Memory at 10×"),
    {name: partial(time_command, name) for name in COMMANDS},
    runs=1,
)
SOURCES_SUITE = Suite(
    ("Seconds", *_READER_COMMANDS), {source: partial(time_source, source) for source in SOURCES}, runs=1
)
