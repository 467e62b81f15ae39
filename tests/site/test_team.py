"""Several people's builds into one site, and what they are told."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.builders import opencode, sidecar
from tests.builders.script import START, Script
from tests.builders.sidecar import prompt, reply
from tests.sources.test_streams import Claude, save_lines
from tracefolio.model import ToolCall

OTHER_RELEASE = "import tracefolio; tracefolio.__version__ = {!r}; from tracefolio.cli import main; main()"
OTHER_CODE = (
    "import tracefolio.release as r; r.code_digest = lambda *_: 'other'; from tracefolio.cli import main; main()"
)
NO_LOCKS = """
import errno, fcntl, os
def refuse(*_):
    raise OSError(errno.{0}, os.strerror(errno.{0}))
fcntl.flock = refuse
from tracefolio.cli import main
main()
"""


def run(cli, program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, encoding="utf-8", timeout=60)


def theme(cli, colour):
    (cli.folder / colour / "css").mkdir(parents=True)
    (cli.folder / colour / "css/print.css").write_text(f".{colour}-mark{{color:{colour}}}")
    return colour


def test_a_build_counts_rewritten_and_vanished_sessions_apart_and_can_fail_on_them(cli, agent):
    for name in ("grown", "edited", "wiped"):
        agent.save(name, "first")
    site = cli.build(agent.path, "--fail-on-rewrite")
    agent.save("grown", "first", "second")
    agent.save("edited", "altered")
    agent.log("wiped").unlink()

    done = cli("build", agent.path, "--out", "site", "--fail-on-rewrite", status=3)

    assert "1 changed, 1 rewritten, 1 gone." in done.stderr
    assert "Rewritten: edited" in done.stderr and "Gone from its store: wiped" in done.stderr
    last = json.loads((site.path / "ledger.jsonl").read_bytes().splitlines()[-1])
    assert (last["rewritten"], last["gone"]) == ([site.entry("edited")["key"]], [site.entry("wiped")["key"]])
    assert [entry["id"] for entry in site.entries if entry["rewritten"]] == ["edited"]
    cli.build(agent.save("edited", "altered", "more"), "--fail-on-rewrite", "--force")  # the alarm is raised once


def test_a_second_cut_is_a_rewrite_though_the_first_revision_holds_it(cli, agent):
    cli.build(agent.save("one", "a", "b", "c"))
    cli.build(agent.save("one", "a", "b"))

    site = cli.build(agent.save("one", "a"), "--fail-on-rewrite", status=3)

    assert len(site.entry("one")["revisions"]) == 1


def test_a_theme_is_neither_dropped_nor_fought_over(cli, agent):
    site = cli.build(agent.save("one", "first"), "--theme", theme(cli, "teal"))
    cli.build(agent.save("two", "second"), "--theme", theme(cli, "plum"))
    before = site.files()

    for command in (["build", agent.path], ["build", agent.path, "--theme", "teal"], ["remove", "two"]):
        assert "--theme" in cli(*command, "--out", "site", status=1).stderr
    assert site.files() == before

    cli("remove", "two", "--out", "site", "--theme", "plum")
    assert b"plum-mark" in site.files()["index.html"] or "plum-mark" in site.page("one")
    assert "plum-mark" not in cli.build(agent.path, "--allow-revert").page("one")
    assert "nothing changed" in cli("build", agent.path, "--out", "site").stderr


@pytest.mark.parametrize("later", [OTHER_RELEASE.format("99.0.0"), OTHER_CODE], ids=["version", "code"])
def test_a_release_that_the_site_has_moved_on_from_is_refused(cli, agent, later):
    site = cli.build(agent.save("one", "first"))
    assert run(cli, later, "build", agent.path, "--out", "site").returncode == 0
    before = site.files()

    assert "--allow-revert" in cli("build", agent.path, "--out", "site", status=1).stderr
    assert "nothing changed" in run(cli, later, "build", agent.path, "--out", "site").stderr

    assert site.files() == before
    cli.build(agent.path, "--allow-revert")


def test_an_older_release_is_refused_at_its_first_build(cli, agent):
    cli.build(agent.save("one", "first"))

    assert "upgrade" in run(cli, OTHER_RELEASE.format("0.0.9"), "build", agent.path, "--out", "site").stderr


def test_a_template_on_the_share_is_never_run(cli, agent):
    site = cli.build(agent.save("one", "first"))
    for folder in (site.path, site.path / "theme", site.path / "themes/dark"):
        (folder / "templates").mkdir(parents=True)
        (folder / "templates/base.html").write_text("planted {{ 6 * 7 }}")

    cli.build(agent.path, site.path, "--force")

    assert "planted" not in site.page("one")


def test_an_owner_stays_with_its_sessions_through_rebuilds_and_merges(cli, agent, other_agent):
    site = cli.build(agent.save("one", "first"))
    assert site.entry("one")["owner"] is None
    cli.build(agent.path, "--owner", "张伟")
    cli.build(agent.save("one", "first", "second"))
    cli.build(other_agent.save("two", "second"))

    team = cli.build(site.path, "--owner", "Shop team", out="team")

    assert {entry["id"]: entry["owner"] for entry in team.entries} == {"one": "张伟", "two": "Shop team"}


def test_two_owners_of_one_session_settle(cli, agent, other_agent):
    builds = [(agent.save("one", "first"), "--owner", "a"), (other_agent.save("one", "first"), "--owner", "b")]
    for arguments in builds:
        cli.build(*arguments)

    assert all("nothing changed" in cli("build", *arguments, "--out", "site").stderr for arguments in builds)


def test_a_removal_travels_with_a_merged_site(cli):
    sidecar.save(cli.home, "kept", prompt("harmless"))
    sidecar.save(cli.home, "doomed", prompt("zebrafish"))
    cli.build(cli.home, out="mine")
    sidecar.save(cli.home, "child", prompt("zebracake"), kind="subagent", parent="doomed")
    team = cli.build(cli.home, out="team")
    cli("remove", "doomed", "--out", "mine")

    assert "2 removed" in cli("build", "mine", "--out", "team").stderr
    cli.build(cli.home, "--force", out="team")

    assert [entry["id"] for entry in team.entries] == ["kept"]
    assert not any(b"zebra" in data for data in team.files().values())
    assert [entry["id"] for entry in cli.build("mine", cli.home, out="new").entries] == ["kept"]
    cli("verify", "team")


def test_removing_a_subagent_says_what_its_parent_still_shows(cli):
    call = ToolCall("task", "c1", {"prompt": "Count the zebras"}, "There are 12 zebras", "ok", child="child")
    sidecar.save(cli.home, "root", prompt("hello"), prompt("go on"), reply(call))
    messages = prompt("Count the zebras", entry="brief"), reply("There are 12 zebras")
    sidecar.save(cli.home, "child", *messages, kind="subagent", parent="root")
    cli.build(cli.home)

    done = cli("remove", "child", "--out", "site")

    assert all(f"root still shows {what} (round 2)" in done.stderr for what in ("its brief", "its answer"))


def test_a_removed_subagent_leaves_the_sidecar_of_a_parent_that_shares_its_log(cli):
    stream = Claude()
    stream.call("ab", "Agent", prompt="Go")
    stream.under = "ab"
    stream.call("c", "Bash", command="feed the zebras")
    log = save_lines(cli.folder / "run.jsonl", stream.lines)
    site = cli.build(log)
    assert b"zebras" in site.sidecar_path("s1").read_bytes()

    cli("remove", "agent-ba", "--out", "site")
    removed = site.files()
    cli.build(log, "--force")

    assert not any(b"zebras" in data for data in (*removed.values(), *site.files().values()))
    cli("verify", "site")


@pytest.mark.skipif(os.name == "nt", reason="replaces flock")
@pytest.mark.parametrize("code", ["ENOLCK", "ENOSYS", "EOPNOTSUPP"])
def test_a_mount_without_locks_is_named_as_the_cause(cli, agent, code):
    done = run(cli, NO_LOCKS.format(code), "build", agent.save("one", "first"), "--out", "share")

    assert done.returncode == 1
    assert "share is on a mount that has no file locks" in done.stderr


def test_a_site_inside_a_store_is_refused(cli, agent):
    agent.save("one", "first")
    opencode.write(cli.home, [Script("ses_1", started=START + 1)])
    (database,) = cli.home.rglob("opencode.db")
    copy = shutil.copytree(agent.path, cli.folder / "copy/.claude")

    for stores, out in [([], agent.log("one").parent / "a/b"), ([], database.with_name("site")), ([copy], copy / "s")]:
        assert "inside the store" in cli("build", *stores, "--all", "--out", out, status=1).stderr
        assert not out.exists()

    assert len(cli.build(cli.home, out=cli.home / "site").entries) == 2


def test_builders_that_keep_undoing_an_option_are_refused_and_the_order_of_rules_is_none(cli, agent):
    store = agent.save("one", "first")
    for zone, words in [("+01:00", '"ant", "bee"'), ("+02:00", '"bee", "ant"')] * 2:
        (cli.folder / "rules.toml").write_text(f"words = [{words}]")
        site = cli.build(store, "--tz", zone, "--redact-rules", "rules.toml")
    before = site.files()
    (cli.folder / "rules.toml").write_text('words = ["ant", "bee"]')
    build = "build", store, "--out", "site", "--redact-rules", "rules.toml"

    assert "--tz back and forth" in cli(*build, "--tz", "+01:00", status=1).stderr
    cli(*build)
    assert site.files() == before


def test_a_merged_site_does_not_unmask_what_the_rules_of_its_source_masked(cli, agent):
    (cli.folder / "rules.toml").write_text('words = ["Bluebird"]')
    first = cli.build(agent.save("one", "about Bluebird"), "--redact-rules", "rules.toml", out="first")
    site = cli.build(cli.build(first.path, out="second").path)

    assert "--redact-rules" in cli("build", agent.path, "--out", "site", status=1).stderr
    assert "Bluebird" not in cli.build(agent.path, "--redact-rules", "rules.toml").page("one")
    assert len(site.entries) == 1
