"""Every command on every source, at two sizes ten times apart."""

from functools import partial

from benchmarks.commands import command_job
from benchmarks.corpus import SOURCES
from benchmarks.measure import measure
from benchmarks.suite import Suite, verdict

_OF_A_STORE = ("list", "search", "build", "rebuild", "verify")  # these get more sessions
_OF_A_SESSION = ("export", "dump", "injections", "reasoning", "compare")  # and these, more rounds
_MOST_GROWTH = 11


def time_command(name, source, settings, folder):
    sessions, rounds = settings.scaled(6), settings.scaled(30)
    shapes = [(sessions * times, rounds) if name in _OF_A_STORE else (2, rounds * times) for times in (1, 10)]
    corpora = [settings.corpus(source, *shape) for shape in shapes]
    jobs = [command_job(name, folder / str(number), corpus) for number, corpus in enumerate(corpora)]
    small, large = measure(jobs, settings.runs)
    growth = large.seconds / small.seconds
    result = f"{growth:.1f}×: {verdict(growth <= _MOST_GROWTH)}"
    yield name, corpora[0].describe(), small.time, small.memory, large.time, large.memory, result


def time_help(settings, folder):
    (timing,) = measure([command_job("help", folder, settings.corpus(SOURCES[0], 2, 2))], settings.runs)
    yield "--help", "–", timing.time, timing.memory, "–", "–", "–"


SUITE = Suite(
    ("Command", "Input", "Time", "Memory", "Time at 10×", "Memory at 10×", f"Growth, at most {_MOST_GROWTH}×"),
    {"help": time_help}
    | {
        f"{name}:{source}": partial(time_command, name, source)
        for name in (*_OF_A_STORE, *_OF_A_SESSION)
        for source in SOURCES
    },
    runs=3,
)
