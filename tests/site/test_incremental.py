import json
import os
import signal
import subprocess
import threading
import time

import pytest

from tests.builders.script import START
from tests.conftest import Site


def stamps(site):
    return {name: (site.path / name).stat().st_mtime_ns for name in site.files()}


def rewritten(site, before):
    return {name for name, stamp in stamps(site).items() if before.get(name) != stamp}


def edit_unnoticed(log, old, new):
    """An edit that leaves the size and the time alone."""
    status = log.stat()
    log.write_bytes(log.read_bytes().replace(old, new))
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_rebuild_with_no_change_writes_nothing(cli, agent):
    site = cli.build(agent.save("one", "first"))
    before = stamps(site)

    cli.build(agent.path)

    assert stamps(site) == before


def test_adding_a_session_neither_reads_the_others_nor_rewrites_their_pages_or_shards(cli, agent):
    agent.save("one", "first")
    site = cli.build(agent.save("two", "second"))
    before = stamps(site)
    edit_unnoticed(agent.log("one"), b"Answer", b"Edited")

    cli.build(agent.save("three", "third"))

    assert not any(name in before for name in rewritten(site, before) if "/" in name)
    assert all(name in stamps(site) for name in before)
    assert "Answer to third" in site.page("three")


def test_a_session_that_grew_gets_the_page_that_a_first_build_would_give(cli, agent):
    mail = "mail " + "ops" + "@" + "corp.example"
    site = cli.build(agent.save("one", mail))

    cli.build(agent.save("one", mail, mail.replace("ops", "dev")))

    assert site.entry("one")["revisions"] == []
    assert site.page("one") == cli.build(agent.path, out="first").page("one")


def test_force_reveals_an_edit_that_left_the_fingerprint_alone(cli, agent):
    site = cli.build(agent.save("one", "first"))
    edit_unnoticed(agent.log("one"), b"Answer", b"Edited")

    cli.build(agent.path, "--force")

    (revision,) = site.entry("one")["revisions"]
    assert "Edited to first" in site.page("one")
    assert "Answer to first" in (site.path / revision["page"]).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("option", "value", "sign"),
    [("--lang", "zh-CN", "lang=zh-CN"), ("--tz", "+09:00", "17:38"), ("--theme", "theme", "--probe")],
)
def test_a_new_setting_reaches_sessions_that_the_build_did_not_select(cli, agent, option, value, sign):
    (cli.folder / "theme/css").mkdir(parents=True)
    (cli.folder / "theme/css/variables.css").write_text(":root { --probe: 1 }")
    agent.save("one", "first")
    site = cli.build(agent.save("two", "second"))
    assert sign not in site.page("one")

    cli.build(agent.path, "--session", "two", option, value)

    assert sign in site.page("one")
    assert sign in (site.path / "index.html").read_text(encoding="utf-8")


def test_a_new_version_reads_every_session_again(cli, agent):
    site = cli.build(agent.save("one", "first"))
    edit_unnoticed(agent.log("one"), b"Answer", b"Edited")
    (cli.folder / "sitecustomize.py").write_text("import tracefolio; tracefolio.__version__ = '99'")

    cli.build(agent.path, env={"PYTHONPATH": str(cli.folder)})

    assert "Edited to first" in site.page("one")


@pytest.mark.skipif(os.name == "nt", reason="sets the zone through TZ")
def test_a_site_remembers_its_zone_and_language(cli, agent):
    cli.build(agent.save("one", "first"), env={"TZ": "Asia/Shanghai", "LANG": "zh_CN.UTF-8"})

    site = cli.build(agent.save("two", "second"))

    assert site.entry("two")["started"].endswith("+08:00")
    assert "lang=zh-CN" in site.page("two")


def test_a_zone_without_a_name_is_kept_as_its_offset(cli, agent):
    site = cli.build(agent.save("one", "first"), env={"TZ": "CST-8"})

    assert site.entry("one")["started"] == "2026-09-16T16:38:00+08:00"


def test_a_site_built_with_rules_refuses_a_build_without_them(cli, agent):
    (cli.folder / "rules.toml").write_text('words = ["Bluebird"]')
    site = cli.build(agent.save("one", "about Bluebird"), "--redact-rules", "rules.toml")
    before = site.files()

    done = cli("build", agent.save("two", "Bluebird again"), "--out", "site", status=1)

    assert "--redact-rules" in done.stderr
    assert site.files() == before
    assert not any(b"Bluebird" in data for data in before.values())
    cli("remove", "one", "--out", "site", "--redact-rules", "rules.toml")
    assert site.entries == []


def test_missing_files_are_put_back(cli, agent):
    site = cli.build(agent.save("one", "first"))
    before = site.files()
    for path in (
        site.page_path("one"),
        site.sidecar_path("one"),
        site.path / "index.html",
        *site.path.glob("search/*"),
    ):
        path.unlink()

    assert "5 files restored" in cli("build", agent.path, "--out", "site").stderr

    assert site.files()["SHA256SUMS"] == before["SHA256SUMS"]
    cli("verify", site.path)


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_watch_outlasts_an_absent_share_and_captures_a_session_before_it_is_wiped(cli, agent):
    agent.save("one", "first")
    site = Site(cli.folder / "site")

    def wait_for(condition):
        deadline = time.monotonic() + 90
        while not ((site.path / "ledger.jsonl").exists() and condition({e["id"]: e for e in site.entries})):
            assert time.monotonic() < deadline
            time.sleep(0.1)

    command = cli.command("build", "--all", "--out", "site", "--watch")
    # A shell's background job ignores SIGINT, and its children would inherit that.
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=cli.folder, env=cli.env, text=True, **options) as watcher:
        timeout = threading.Timer(100, watcher.kill)  # reading its output would else wait for ever
        timeout.start()
        try:
            assert any("1 added" in line for line in watcher.stderr)
            away = site.path.rename(cli.folder / "away")
            site.path.touch()
            agent.save("two", "second", started=START + 1)
            assert any("trying again" in line for line in watcher.stderr)
            site.path.unlink()
            away.rename(site.path)
            wait_for(lambda entries: "two" in entries)
            agent.log("two").unlink()
            wait_for(lambda entries: entries["two"]["gone"])
        finally:
            watcher.send_signal(signal.SIGINT)
            watcher.communicate()
            timeout.cancel()

    assert watcher.returncode == 0
    assert "Answer to second" in site.page("two")
    assert json.loads((site.path / "sessions.json").read_bytes())["format"] == 1
