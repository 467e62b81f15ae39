"""A session hands values to its subagents and gets values back, and only one of them may say that it is a secret."""

import pytest

from tests.builders.sidecar import prompt, reply, save

SECRET = "".join(["Vq7", "hollow", "42x"])
NAMED, BARE = f"DB_PASSWORD={SECRET}", f"Then try {SECRET} there"
PARENTS = {"top": None, "one": "top", "two": "top", "below": "one"}


def write(cli, name, *texts):
    kind = "subagent" if PARENTS[name] else "main"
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
    assert [site.entry(name)["masked"] for name in PARENTS] == [{"password": 1}] * 4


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


def test_relatives_with_nothing_new_to_mask_keep_their_files(cli):
    write_all(cli, "top")
    site = cli.build("store")
    written = site.page_path("two").stat().st_mtime_ns

    write(cli, "one", BARE, "More")
    done = cli("build", "store", "--out", "site")

    assert site.page_path("two").stat().st_mtime_ns == written
    assert "1 changed" in done.stderr


@pytest.mark.parametrize(
    "command", [("dump", "two"), ("dump", "top"), ("search", "Then try"), ("compare", "top", "two")]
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
