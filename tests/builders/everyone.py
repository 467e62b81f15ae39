"""The builders by name. `write(home, scripts)` returns the path to name on the command line."""

from importlib import import_module
from importlib.util import find_spec

from tests.builders import atif_trajectory
from tests.builders.streams import STREAMS
from tracefolio.sources.registry import SOURCES

_MODULES = {source: f"tests.builders.{source.replace('-', '_')}" for source in SOURCES}
# Each source in the registry that has a module of its name here. They have a usual place and a title.
BUILDERS = {source: import_module(module) for source, module in _MODULES.items() if find_spec(module)}
# Those, and the files that have neither.
FORMATS = BUILDERS | STREAMS | {"atif": atif_trajectory}
WITHOUT_PROMPTS = ("codex stream", "opencode stream")
