import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.builders.script import START

# Dies without any clean-up just before its nth rename or deletion.
DYING = """
import os, sys
from tracefolio.cli import main
left = int(sys.argv.pop(1))
def hook(event, arguments):
    global left
    if event in ("os.rename", "os.remove", "os.rmdir") and "site" in str(arguments[0]):
        left -= 1
        if left == 0:
            os._exit(137)
sys.addaudithook(hook)
main()
"""


def test_a_build_killed_at_any_step_leaves_a_readable_site_that_the_next_completes(cli, agent):
    agent.save("one", "first")
    cli.build(agent.path, out="before")
    agent.save("one", "altered")
    agent.save("two", "second", started=START + 1)
    shutil.copytree(cli.folder / "before", cli.folder / "finished")
    expected = cli.build(agent.path, out="finished").files()["SHA256SUMS"]

    for step in range(1, 100, 2):
        out = shutil.copytree(cli.folder / "before", cli.folder / f"site{step}")
        command = [sys.executable, "-c", DYING, str(step), "build", agent.path, "--out", out]
        if subprocess.run(command, env=cli.env, capture_output=True).returncode == 0:
            break
        for entry in json.loads((out / "sessions.json").read_bytes())["sessions"]:
            assert (out / entry["page"]).read_text(encoding="utf-8").endswith("</html>")
        assert cli.build(agent.path, out=out).files()["SHA256SUMS"] == expected
        cli("verify", out)

    assert 9 < step < 99


@pytest.mark.skipif(os.name == "nt", reason="limits the size of files")
def test_a_disk_that_fills_up_leaves_the_site_as_it_was(cli, agent):
    import resource

    site = cli.build(agent.save("one", "first"))
    before = site.files()
    agent.save("two", "second")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    done = cli("build", agent.path, "--out", "site", status=1, preexec_fn=limit)

    assert len(done.stderr.splitlines()) == 1
    assert site.files() == before
    assert len(cli.build(agent.path).entries) == 2


def test_a_file_that_cannot_be_replaced_is_named_and_the_next_build_goes_on(cli, agent):
    index = cli.build(agent.save("one", "first")).path / "index.html"
    index.unlink()
    index.mkdir()

    done = cli("build", agent.save("two", "second"), "--out", "site", status=1)
    index.rmdir()

    assert "index.html" in done.stderr and "staging" not in done.stderr
    if os.name != "nt":  # Windows refuses a folder earlier, when it is read
        assert "index.html cannot be replaced" in done.stderr
    assert len(cli.build(agent.path).entries) == 2
    cli("verify", "site")


def test_builds_at_once_all_land(cli, agent):
    for number in range(4):
        agent.save(f"s{number}", "first", started=START + number)

    commands = [cli.command("build", agent.path, "--session", f"s{number}", "--out", "site") for number in range(4)]
    builds = [subprocess.Popen(command, cwd=cli.folder, env=cli.env, stdout=subprocess.DEVNULL) for command in commands]

    assert [build.wait(120) for build in builds] == [0] * 4
    assert len(json.loads((cli.folder / "site/sessions.json").read_bytes())["sessions"]) == 4
    cli("verify", "site")


def test_a_site_of_a_newer_format_is_refused_untouched(cli, agent):
    site = cli.build(agent.save("one", "first"))
    (site.path / "sessions.json").write_text('{"format": 2, "sessions": []}')
    before = site.files()

    for command in (["build", agent.path, "--out", "site"], ["remove", "one", "--out", "site"], ["verify", "site"]):
        assert "newer Tracefolio" in cli(*command, status=1).stderr

    assert site.files() == before
