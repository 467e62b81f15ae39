"""A session, its subagents and its forks pass values around, and only one of them may say that a value is secret."""

import os
import subprocess
import sys

import pytest

from tests.builders import claude_code
from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tests.conftest import Site

SECRET = "".join(["Vq7", "hollow", "42x"])
NAMED, BARE = f"DB_PASSWORD={SECRET}", f"Then try {SECRET} there"
PARENT = "0b6f6c52-7c1e-4a57-9d0e-3f5a1c2b4d6e"
PARENTS = {"top": None, "one": "top", "two": "top", "below": "one", "fork": "top"}


def write(cli, name, *texts):
    kind = "fork" if name == "fork" else "subagent" if PARENTS[name] else "main"
    messages = [prompt("Go"), *map(reply, texts)]
    return save(cli.folder / "store", name, *messages, kind=kind, parent=PARENTS[name], title=f"{name}: {texts[0]}")


def write_all(cli, knowing):
    return {name: write(cli, name, BARE, *[NAMED] * (name == knowing)) for name in PARENTS}


def leaks(site):
    word = SECRET.lower()
    return [name for name, data in site.files().items() if word in name.lower() or word.encode() in data.lower()]


@pytest.mark.parametrize("knowing", PARENTS)
def test_a_secret_that_one_relative_names_is_masked_for_all(cli, knowing):
    write_all(cli, knowing)

    site = cli.build("store")

    assert leaks(site) == []
    assert [site.entry(name)["masked"] for name in PARENTS] == [{"password": 1}] * len(PARENTS)


def test_a_stranger_is_not_searched_for_it(cli):
    write_all(cli, "top")
    save(cli.folder / "store", "stranger", prompt(BARE))

    assert SECRET in cli.build("store").page("stranger")


def test_a_relative_that_the_filter_leaves_out_is_still_asked(cli):
    write_all(cli, "top")

    site = cli.build("store", "--session", "two")

    assert [entry["id"] for entry in site.entries] == ["two"]
    assert leaks(site) == []


def test_a_secret_named_later_is_taken_out_of_relatives_that_did_not_change_or_are_gone(cli):
    logs = write_all(cli, knowing=None)
    cli.build("store")
    logs["two"].unlink()
    assert leaks(cli.build("store"))

    write(cli, "below", BARE, NAMED)

    assert leaks(cli.build("store")) == []


@pytest.mark.parametrize("wiped", [False, True])
def test_it_stays_masked_when_a_relative_grows(cli, wiped):
    logs = write_all(cli, "top")
    cli.build("store")
    if wiped:
        logs["top"].unlink()

    write(cli, "one", BARE, f"Once more, {SECRET}")

    assert leaks(cli.build("store")) == []


@pytest.mark.parametrize("tighter", [("--redact", "all"), ("--redact", "secrets", "--redact-rules", "rules.toml")])
def test_it_stays_masked_when_its_source_is_gone_and_the_settings_change(cli, tighter):
    logs = write_all(cli, "below")
    cli.build("store", "--redact", "secrets")
    logs["below"].unlink()
    (cli.folder / "rules.toml").write_text('words = ["zebra"]')

    assert leaks(cli.build("store", *tighter)) == []


def test_once_its_source_is_gone_it_is_masked_in_a_new_relative_and_keeps_its_label_in_the_old(cli):
    source = write(cli, "one", "Look", NAMED)
    write(cli, "top", BARE)
    site = cli.build("store")
    page = site.page("top")
    source.unlink()

    write(cli, "two", BARE)

    assert leaks(cli.build("store")) == []
    assert cli.build("store", "--force").page("top") == page


def test_it_can_be_allowed_or_unmasked_like_any_other(cli):
    write_all(cli, "top")
    (cli.folder / "rules.toml").write_text(f'allow = ["{SECRET}"]')
    for number, options in enumerate([("--redact", "none"), ("--redact-rules", "rules.toml", "--allow-unmask")]):
        cli.build("store", out=f"site{number}")

        assert SECRET in cli.build("store", *options, out=f"site{number}").page("two")


def test_a_part_that_another_rule_masks_does_not_hide_the_rest(cli):
    longer = SECRET + "!k" + "@" + "mx9.de"
    write(cli, "top", "Look", f"DB_PASSWORD={longer}")
    write(cli, "one", f"Then try {longer} there")

    assert leaks(cli.build("store")) == []


def test_a_change_in_a_relative_that_is_left_out_is_noticed(cli):
    write_all(cli, knowing=None)
    cli.build("store", "--session", "two")

    write(cli, "top", BARE, NAMED)

    assert leaks(cli.build("store", "--session", "two")) == []
    assert "nothing changed" in cli("build", "store", "--session", "two", "--out", "site").stderr


def test_a_new_relative_learns_a_secret_that_the_users_own_rule_has_labelled(cli):
    (cli.folder / "rules.toml").write_text("patterns = ['DB_PASSWORD=\\S+']")
    write(cli, "top", "Look", NAMED)
    cli.build("store", "--redact-rules", "rules.toml")

    write(cli, "one", BARE)

    assert leaks(cli.build("store", "--redact-rules", "rules.toml")) == []


@pytest.mark.parametrize("command", ["dump agent-a1", "list", "search try", "stats --by tool", "build"])
def test_a_relative_that_cannot_be_read_is_pointed_out(cli, command):
    parent, child = claude_code.Log(PARENT), claude_code.Log(PARENT, agent="a1")
    parent.prompt(f"{NAMED}. Try it")
    child.prompt(BARE)
    child.save(cli.home)
    with parent.save(cli.home).open("a") as log:
        log.write("{\n" * 50_001)

    assert "not masked in its parent, subagents or forks" in cli(*command.split(), status=None).stderr


def test_a_subagent_named_by_its_log_asks_its_parent_in_the_usual_store(cli):
    parent = claude_code.Log(PARENT)
    child = claude_code.Log(PARENT, agent="a1")
    for log, text in ((parent, NAMED), (child, BARE)):
        log.prompt(text)
    parent_log, child_log = parent.save(cli.home), child.save(cli.home)

    assert SECRET not in cli("dump", child_log).stdout
    parent_log.unlink()
    assert "a relative of session agent-a1 is in no store" in cli("dump", child_log).stderr


def test_relatives_with_nothing_new_to_mask_keep_their_files(cli):
    write_all(cli, "top")
    site = cli.build("store")
    written = site.page_path("two").stat().st_mtime_ns

    write(cli, "one", BARE, "More")
    done = cli("build", "store", "--out", "site")

    assert site.page_path("two").stat().st_mtime_ns == written
    assert "1 changed" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ("dump", "two"),
        ("dump", "fork"),
        ("search", "Then try"),
        ("compare", "top", "two"),
        ("list",),
        ("list", "--session", "two"),
    ],
)
def test_the_terminal_masks_it_too(cli, command):
    write_all(cli, "below")

    printed = cli("--db", "store", *command).stdout

    assert "[masked-password-1]" in printed and SECRET not in printed


def test_so_does_the_export_of_a_subagent(cli):
    write_all(cli, "top")

    cli("--db", "store", "export", "two")

    exported = [path.read_text(encoding="utf-8") + path.name for path in (cli.folder / "tmp").glob("2*")]
    assert [SECRET in text for text in exported] == [False, False]


def test_a_log_named_by_its_path_learns_from_its_fork_in_the_same_store(cli):
    parent, fork = claude_code.Log(PARENT), claude_code.Log(PARENT.replace("0b", "1c"), started=START + 60_000)
    parent.prompt(BARE)
    fork.prompt("Go on", forkedFrom={"sessionId": PARENT})
    fork.prompt(NAMED)
    fork.save(cli.home)

    assert SECRET not in cli("dump", parent.save(cli.home)).stdout


def test_a_build_says_when_a_relative_is_gone(cli):
    parent, child = claude_code.Log(PARENT), claude_code.Log(PARENT, agent="a1")
    parent.prompt(NAMED)
    child.prompt("Look")
    log = parent.save(cli.home)
    child.save(cli.home)
    assert "in no store" not in cli("build").stderr
    log.unlink()

    child.prompt(BARE)
    child.save(cli.home)

    assert "a relative of session agent-a1 is in no store" in cli("build").stderr
    assert "a relative of session agent-a1 is in no store" in cli("build", "--all", "--out", "new").stderr


@pytest.mark.skipif(os.name == "nt", reason="reads the peak memory through wait4")
def test_memory_does_not_follow_the_size_of_a_family(cli):
    def peak_megabytes(subagents):
        folder = cli.folder / f"store-{subagents}"
        save(folder, "top", prompt(NAMED))
        for number in range(subagents):
            bulk = [{"note": f"{number} {line} " + "plain words " * 80} for line in range(2000)]
            save(folder, f"sub-{number}", prompt(BARE, raw=bulk), kind="subagent", parent="top")
        command = cli.command("build", folder, "--out", f"site-{subagents}")
        with subprocess.Popen(command, cwd=cli.folder, env=cli.env, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)

    assert peak_megabytes(40) - peak_megabytes(10) < 25  # the thirty more hold 60 MB
    assert leaks(Site(cli.folder / "site-40")) == []
