"""The programs that are compared with this checkout, each installed into an environment of its own."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
OURS = (sys.executable, "-m", "tracefolio")


@dataclass(frozen=True)
class Program:
    name: str
    version: str
    requirement: str = ""

    def __str__(self):
        return f"{self.name} {self.version}"

    def installed(self, work):
        """The path of its command."""
        folder = work / "peers" / f"{self.name}-{self.version}"
        commands = folder / ("Scripts" if os.name == "nt" else "bin")
        if not shutil.which(self.name, path=commands):
            print(f"installing {self}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            requirement = self.requirement or f"{self.name}=={self.version}"
            install = [commands / "python", "-m", "pip", "install", "--quiet", requirement]
            subprocess.run(install, check=True, stdout=sys.stderr)
        return shutil.which(self.name, path=commands)


TRANSCRIPTS = Program("claude-code-transcripts", "0.6")
LOG = Program("claude-code-log", "1.7.0")
TRAJECTORY = Program("claude-code-log-trajectory", "1.6.1")
RELEASE = Program("tracefolio", "0.1.0", f"git+{CHECKOUT.as_uri()}@8101825")
