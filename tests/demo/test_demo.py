import tomllib

from tests.demo.pack import SHIPPED, WRITERS, packed
from tracefolio.sources.registry import _MODULES


def test_the_shipped_stores_are_current():
    shipped = {path.name: path.read_text(encoding="utf-8") for path in SHIPPED.glob("*.txt")}

    assert shipped == {name: packed(write) for name, write in WRITERS.items()}, "run `make demo-stores`"


def test_the_import_linter_keeps_every_reader_apart():
    settings = tomllib.loads((SHIPPED.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    (contract,) = [each for each in settings["tool"]["importlinter"]["contracts"] if each["type"] == "independence"]

    # `streams` is the part that the readers of several agents' CI output share.
    assert {f"generator.sources.{name}" for name in _MODULES if name != "streams"} <= set(contract["modules"])
