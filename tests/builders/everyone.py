"""The builders by source name: each source in the registry that has a module of its name here."""

from importlib import import_module
from importlib.util import find_spec

from tracefolio.sources.registry import SOURCES

_MODULES = {source: f"tests.builders.{source.replace('-', '_')}" for source in SOURCES}
BUILDERS = {source: import_module(module) for source, module in _MODULES.items() if find_spec(module)}
