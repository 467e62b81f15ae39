"""Commands that start other processes, when starting one goes wrong."""

import os
import subprocess
import sys

import pytest

from tests.builders import claude_code
from tests.builders.script import Script, Turn

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or sys.version_info >= (3, 14) or len(os.sched_getaffinity(0)) < 2,
    reason="needs forked workers",
)

INTERRUPTED = """
import os, signal
from tracefolio.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_child=lambda: os.killpg(0, signal.SIGINT))
main()
"""
INTERRUPTED_TWICE = """
import os, signal, time
from tracefolio import parallel
from tracefolio.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
def _run_batch(work, batch):
    for pause in (0.2, 0.5):
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(pause)
    return []
parallel._run_batch = _run_batch
main()
"""
WITHOUT_MEMORY = """
import os
from tracefolio.cli import main
def fork():
    raise OSError(12, "Cannot allocate memory")
os.fork = fork
main()
"""


def run(cli, program, *arguments):
    turns = [Turn(f"Look at db-{number % 7}.corp", "Done. " * 200) for number in range(800)]
    claude_code.write(cli.home, [Script(f"0b6f6c52-7c1e-4a57-9d0e-3f5a1c2b4d6{n}", turns=turns) for n in range(2)])
    command = [sys.executable, "-c", program, *arguments]
    options = {"capture_output": True, "text": True, "timeout": 60, "start_new_session": True}
    return subprocess.run(command, cwd=cli.folder, env=cli.env, **options)


@pytest.mark.parametrize("command", ["list", "build", "export latest"])
def test_ctrl_c_while_a_process_starts_ends_the_command_cleanly(cli, command):
    done = run(cli, INTERRUPTED, *command.split())

    assert (done.returncode, done.stderr.split()[-1:]) == (1, ["Aborted!"])
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", ["list", "build"])
def test_a_second_ctrl_c_while_workers_are_stopping_does_not_hang_the_command(cli, command):
    done = run(cli, INTERRUPTED_TWICE, command)

    assert (done.returncode, done.stderr.split()[-1:]) == (1, ["Aborted!"])
    assert "Traceback" not in done.stderr


def test_an_export_does_without_a_second_process_if_none_can_start(cli):
    done = run(cli, WITHOUT_MEMORY, "export", "latest")

    assert done.returncode == 0
    assert "7 items (7 host)" in done.stderr
