"""The Python interface, run as docs/api.md shows it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import claude_code
from tests.builders.sidecar import prompt, save
from tracefolio.api import Redaction, TracefolioError, list_sessions, load_session, read_sidecar, render_page

SECRET = "".join(["Vq7", "hollow", "42x"])


@pytest.fixture
def store(cli):
    save(cli.home, "top", prompt(f"DB_PASSWORD={SECRET}"))
    save(cli.home, "child", prompt(f"Then try {SECRET} there"), kind="subagent", parent="top", title="")
    return cli.home


def test_sessions_come_masked_with_the_secrets_of_their_family(store):
    session = load_session("child", [store])

    assert session.title == "Then try [masked-password-1] there"
    assert session.title in [head.title for head in list_sessions([str(store)])]
    assert SECRET in load_session("child", [store], Redaction("none")).title


def test_a_sidecar_gives_the_page_of_the_export_command(cli, store):
    page, sidecar = cli("export", "child", "--db", store, "--lang", "en", "--tz", "UTC").stdout.splitlines()

    assert render_page(read_sidecar(cli.folder / sidecar)) == (cli.folder / page).read_bytes()


def test_a_missing_parent_gives_a_warning(tmp_path):
    child = claude_code.Log("0b6f6c52-7c1e-4a57-9d0e-3f5a1c2b4d6e", agent="a1")
    child.prompt("Look")

    with pytest.warns(UserWarning, match="is in no store"):
        load_session("agent-a1", [child.save(tmp_path)])
    with pytest.warns(UserWarning, match="is in no store"):
        list_sessions([child.save(tmp_path)])


def test_a_missing_store_or_session_raises(store):
    with pytest.raises(TracefolioError, match="no such file"):
        list_sessions([store / "absent"])
    with pytest.raises(TracefolioError, match="no session nobody"):
        load_session("nobody", [store])


def test_the_example_in_the_manual_runs(cli):
    manual = (Path(__file__).parent.parent / "docs/api.md").read_text(encoding="utf-8")
    (example,) = re.findall("```python\n(.*?)```", manual, re.DOTALL)
    cli("build", "--demo")

    subprocess.run([sys.executable, "-c", example], cwd=cli.folder, env=cli.env, check=True, capture_output=True)

    assert (cli.folder / "session.html").read_bytes().startswith(b"<!doctype html>")
