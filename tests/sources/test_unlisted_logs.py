"""A log that someone put into an agent's folder."""

import gzip

import pytest

from tests.builders import pi
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script


def put(cli, path, session_id):
    (log,) = pi.write(cli.folder / session_id, [Script(session_id)]).rglob("*.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(log.read_bytes()) if path.suffix == ".gz" else log.read_bytes())


def listed(cli, *arguments):
    return {row["id"] for row in cli.json("list", "--limit", "0", *arguments) if row["source"] == "pi"}


def test_a_log_among_any_agents_sessions_or_at_the_top_of_its_usual_place_is_read(cli):
    for source in ("dsh", "copilot", "quick", "claude-code", "codex"):
        BUILDERS[source].write(cli.home, [Script("own")])
    dsh, copilot, quick = (
        next(cli.home.glob(p)).parent for p in (".dsh/**/session*.jsonl*", "**/events.jsonl", "**/sessions.db")
    )
    folders = [dsh, dsh.parent, copilot, quick, quick / "own", next(cli.home.glob(".claude/projects/*"))]
    folders += [cli.home / name for name in (".dsh", ".copilot", ".quickwork", ".claude", ".codex")]
    logs = [folder / name for folder in folders for name in ("sent.jsonl", "packed.jsonl.gz")]
    for number, path in enumerate(logs):
        put(cli, path, f"sent-{number}")
    put(cli, copilot / "files/attached.jsonl", "users-file")
    put(cli, quick / "own/workspace/attached_files/attached.jsonl", "workspace-file")
    put(cli, quick / "own/workspace/written.jsonl", "written-file")

    assert listed(cli) == listed(cli, "--db", cli.home) == {f"sent-{number}" for number in range(len(logs))}


@pytest.mark.parametrize(("content", "warning"), [(b'{"cost": 1}\n', ""), ('{"a": 1}\n'.encode("utf-16"), "UTF-16")])
def test_a_file_in_a_usual_place_that_is_no_readable_log_fails_no_command(cli, content, warning):
    BUILDERS["claude-code"].write(cli.home, [Script("own")])
    (cli.home / ".claude/hooks.jsonl").write_bytes(content)

    said = cli("list").stderr

    assert warning in said
    assert ("hooks.jsonl" in said) == bool(warning)
