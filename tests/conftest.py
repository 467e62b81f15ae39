import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@dataclass
class Site:
    """A built site, as a user's script would read it."""

    path: Path

    @property
    def entries(self):
        return json.loads((self.path / "sessions.json").read_bytes())["sessions"]

    def entry(self, session_id):
        (found,) = [entry for entry in self.entries if entry["id"] == session_id]
        return found

    def page_path(self, session_id):
        return self.path / self.entry(session_id)["page"]

    def page(self, session_id):
        return self.page_path(session_id).read_text(encoding="utf-8")

    def sidecar_path(self, session_id):
        return self.path / self.entry(session_id)["sidecar"]

    def sidecar(self, session_id):
        return [json.loads(line) for line in self.sidecar_path(session_id).read_bytes().splitlines()]

    def parts(self, session_id, part_type):
        return [part for line in self.sidecar(session_id) for part in line["parts"] if part["type"] == part_type]

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}


class Cli:
    """Runs the real command in its own process, with a home that holds only what the test put there."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir(exist_ok=True)
        self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env |= {"HOME": str(self.home), "USERPROFILE": str(self.home), "LANG": "C.UTF-8", "TZ": "UTC"}
        self.env["PYTHONIOENCODING"] = "utf-8"  # Windows would give a pipe its own code page

    def command(self, *arguments):
        return [sys.executable, "-m", "tracefolio", *map(str, arguments)]

    def __call__(self, *arguments, status=0, env=None, **options):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 120} | options
        done = subprocess.run(self.command(*arguments), cwd=self.folder, env=self.env | (env or {}), **options)
        assert "Traceback" not in str(done.stderr), done.stderr
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, "--json", **options).stdout.split("\n") if line]

    def build(self, *arguments, out="site", **options):
        self("build", *arguments, "--all", "--out", out, **options)
        return Site(self.folder / out)


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="module")
def module_cli(tmp_path_factory):
    """For a site that the tests of one module share."""
    return Cli(tmp_path_factory.mktemp("module"))
