"""A site never comes to mask less, or to be readable by more people, unless that was asked for."""

import os
import shutil
import stat
from pathlib import Path

import pytest

import tracefolio

SECRET = "".join(["Vq7", "hollow", "42x"])


def holding(site, text):
    return [name for name, data in site.files().items() if text in name or text.encode() in data]


def rules(cli, text):
    (cli.folder / "rules.toml").write_text(text, encoding="utf-8")
    return "--redact-rules", "rules.toml"


@pytest.mark.parametrize(
    ("loose", "strict"),
    [("--redact none", "--redact all"), ("--redact secrets", "--redact all"), ("--documents", "--no-documents")],
)
def test_a_loose_setting_is_never_inherited(cli, agent, loose, strict):
    site = cli.build(agent.save("one", "first"), *loose.split())
    before = site.files()

    done = cli("build", agent.save("two", f"DB_PASSWORD={SECRET}"), "--out", "site", status=1)

    assert loose in done.stderr and strict in done.stderr
    assert site.files() == before
    cli.build(agent.path, *strict.split())
    assert holding(cli.build(agent.path), SECRET) == []


@pytest.mark.parametrize(
    "weaker",
    [
        "",
        'words = ["Bluebird"]',
        'words = ["Zebra"]\npatterns = ["T-\\\\d+"]',
        'words = ["Bluebird"]\npatterns = ["T-\\\\d+"]\nallow = ["T-42"]',
    ],
    ids=["empty", "pattern-dropped", "word-replaced", "allowed"],
)
def test_rules_that_would_unmask_are_refused_unless_that_is_asked_for(cli, agent, weaker):
    site = cli.build(agent.save("one", "Bluebird T-42"), *rules(cli, 'words = ["Bluebird"]\npatterns = ["T-\\\\d+"]'))
    before = site.files()

    assert "--allow-unmask" in cli("build", agent.path, "--out", "site", *rules(cli, weaker), status=1).stderr
    assert site.files() == before

    cli.build(agent.path, *rules(cli, weaker), "--allow-unmask")
    assert holding(site, "Bluebird") or holding(site, "T-42")
    assert site.entry("one")["revisions"] == []


def test_rules_can_be_added_and_reordered(cli, agent):
    cli.build(agent.save("one", "Bluebird and Heron"), *rules(cli, 'words = ["Bluebird", "Wren"]'))

    site = cli.build(agent.path, *rules(cli, 'words = ["Heron", "wren", "Bluebird"]'))

    assert holding(site, "Heron") == holding(site, "Bluebird") == []


def test_the_values_of_a_secrets_file_are_masked_and_cannot_be_left_out_later(cli, agent):
    values = ["maple syrup", "walnut", "海棠花开", "cGxhaW4gd29yZHM=", "bareword", "first half", "second half"]
    lines = ["# a comment", 'export A="maple syrup"', "B=walnut # why", "C='海棠花开'", "", "DEBUG=true", "EMPTY="]
    lines += ["cGxhaW4gd29yZHM=", "bareword", 'D="first half', 'second half"']
    (cli.folder / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    store = agent.save("one", f"a comment, true, EMPTY: {', '.join(values)}")

    site = cli.build(store, "--secrets-from", ".env")

    assert [value for value in values if holding(site, value)] == []
    assert "a comment, true, EMPTY: [masked-" in cli("--secrets-from", ".env", "dump", "one").stdout
    assert "--secrets-from" in cli("build", store, "--out", "site", status=1).stderr


def test_a_change_to_the_redactor_reaches_a_site_though_the_version_is_the_same(cli, agent):
    site = cli.build(agent.save("one", "the word is swordfish"))
    agent.log("one").unlink()
    cli.build(agent.path)
    improved = cli.folder / "improved/tracefolio"
    shutil.copytree(Path(tracefolio.__file__).parent, improved)
    if not (improved / "themes").exists():
        shutil.copytree(Path(tracefolio.__file__).parent.parent / "themes", improved / "themes")
    with (improved / "redact/settings.py").open("a") as code:
        code.write("\nRedaction.rules = property(lambda _: UserRules(('swordfish',)), lambda *_: None)\n")

    cli.build(agent.path, env={"PYTHONPATH": str(improved.parent)})

    assert holding(site, "swordfish") == []


@pytest.mark.parametrize("grown", [False, True])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data + b"x", lambda data: data.replace(b"Answer", b"Answe\xff"), lambda data: b"x" + data],
    ids=["end", "middle", "start"],
)
def test_a_stray_byte_in_a_sidecar_does_not_block_tighter_redaction(cli, agent, damage, grown):
    site = cli.build(agent.save("one", f"DB_PASSWORD={SECRET}"), "--redact", "none")
    site.sidecar_path("one").write_bytes(damage(site.sidecar_path("one").read_bytes()))
    if grown:
        agent.save("one", f"DB_PASSWORD={SECRET}", "more")

    done = cli("build", agent.path, "--out", "site", "--redact", "all")

    assert holding(site, SECRET) == []
    assert "had been edited" in done.stderr
    assert grown or site.entry("one")["revisions"] == []
    cli("verify", site.path)


@pytest.mark.skipif(os.name == "nt", reason="checks permission bits")
@pytest.mark.parametrize(
    ("command", "written", "is_private"),
    [
        ("build", "site_out", True),
        ("export latest", "tmp", True),
        ("build --all --out share", "share", False),
        ("export latest --out share", "share", False),
        ("build --all --out share --redact none", "share", True),
        ("--redact none export latest --out share", "share", True),
        ("dump latest --redact none --out share/run.txt", "share", True),
    ],
)
def test_default_and_unredacted_output_is_for_its_owner_alone(cli, agent, command, written, is_private):
    agent.save("one", "first")

    cli(*command.split(), umask=0o022)

    paths = [cli.folder / written, *(cli.folder / written).rglob("*")]
    assert len(paths) > 2
    assert {bool(path.stat().st_mode & stat.S_IROTH) for path in paths if "lock" not in path.name} == {not is_private}
