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


def test_a_log_is_read_among_any_agents_sessions_but_at_the_top_of_its_folder_only_if_that_is_named(cli):
    for source in ("dsh", "copilot", "quick", "claude-code", "codex"):
        BUILDERS[source].write(cli.home, [Script("own")])
    dsh, copilot, quick = (
        next(cli.home.glob(p)).parent for p in (".dsh/**/session*.jsonl*", "**/events.jsonl", "**/sessions.db")
    )
    folders = [dsh, dsh.parent, copilot, quick, quick / "own", next(cli.home.glob(".claude/projects/*"))]
    logs = [folder / name for folder in folders for name in ("sent.jsonl", "packed.jsonl.gz")]
    for number, path in enumerate(logs):
        put(cli, path, f"sent-{number}")
    homes = {".dsh", ".copilot", ".quickwork", ".claude", ".codex"}
    for name in homes:
        put(cli, cli.home / name / "sent.jsonl", f"top{name}")
    put(cli, copilot / "files/attached.jsonl", "users-file")
    put(cli, quick / "own/workspace/attached_files/attached.jsonl", "workspace-file")
    put(cli, quick / "own/workspace/written.jsonl", "written-file")

    among_sessions = {f"sent-{number}" for number in range(len(logs))}
    assert listed(cli) == among_sessions
    assert listed(cli, "--db", cli.home) == among_sessions | {f"top{name}" for name in homes}


@pytest.mark.parametrize(("content", "warning"), [(b'{"cost": 1}\n', ""), ('{"a": 1}\n'.encode("utf-16"), "UTF-16")])
def test_a_file_in_a_usual_place_that_is_no_readable_log_fails_no_command(cli, content, warning):
    BUILDERS["copilot"].write(cli.home, [Script("own")])
    next(cli.home.rglob("events.jsonl")).with_name("hooks.jsonl").write_bytes(content)

    said = cli("list").stderr

    assert warning in said
    assert ("hooks.jsonl" in said) == bool(warning)
