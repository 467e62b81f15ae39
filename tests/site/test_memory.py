"""Pages and sidecars are written in pieces, so a session's images are in memory once."""

import os
import subprocess
import sys

import pytest

from benchmarks.special_stores import write_screenshots
from tests.builders.script import Script, Turn

_MEASURED = """
import runpy, sys, tracemalloc
import tracefolio.sharing.export, tracefolio.site.worker
tracemalloc.start()
try:
    runpy.run_module("tracefolio", run_name="__main__")
finally:
    print(tracemalloc.get_traced_memory()[1])
"""


@pytest.mark.parametrize("command", [["build"], ["export", "latest"]], ids=["build", "export"])
def test_a_session_of_screenshots_takes_less_than_twice_its_size(tmp_path, command):
    write_screenshots(tmp_path, [Script("shots", turns=[Turn("Look")] * 60)])
    size = next(tmp_path.rglob("shots.jsonl")).stat().st_size
    arguments = [*command, "--db", tmp_path / ".claude", "--out", tmp_path / "out"]
    env = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}

    done = subprocess.run([sys.executable, "-c", _MEASURED, *arguments], env=env, capture_output=True, check=True)

    assert int(done.stdout.split()[-1]) < 2 * size
    assert max(page.stat().st_size for page in (tmp_path / "out").rglob("*.html")) > 0.9 * size
