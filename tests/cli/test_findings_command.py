"""The command, the page and the catalogue tell of the same incidents."""

import json
import re

import pytest

from tests.browser.showcase import call
from tests.builders import pi
from tests.builders.sidecar import prompt, reply, save
from tests.conftest import Site


def shell(command, output="", code=0, call_id=""):
    return call("shell", command, output, "failed" if code else "ok", exit_code=code, call_id=call_id)


@pytest.fixture(scope="module")
def store(module_cli):
    folder = module_cli.folder / "store"
    messages = [prompt("Release the shop"), reply(shell("grep -r todo .", code=1))]
    for number in range(12):
        failure = shell(f"./step{number}.py", f"error: no part {number}", 1)
        messages += prompt(f"That's wrong, take part {number}"), reply(failure)
    build = shell("cd /srv/shop && make | tail", "/srv/shop/a.c:1:1: error: <b>no</b> tax", call_id="last")
    messages += prompt("Ship it"), reply(shell("git push"), shell("git push --tags"), build, "All is well.")
    save(folder, "release", *messages, directory="/srv/shop")
    return folder


@pytest.fixture(scope="module")
def site(module_cli, store):
    module_cli("build", "--db", store, "--out", module_cli.folder / "site")
    return Site(module_cli.folder / "site")


def records(cli, *arguments):
    return [json.loads(line) for line in cli("findings", "--json", *arguments).stdout.splitlines()]


def test_json_has_the_most_important_first_and_routine_ones_only_with_all(module_cli, store):
    listed, every = (records(module_cli, "release", "--db", store, *more) for more in ([], ["--all"]))

    wanted = {"kind": "failure", "rounds": [14], "calls": ["last"], "places": ["r14-2-3"], "state": "unresolved"}
    assert listed[0].items() >= wanted.items()
    assert every[:-1] == listed
    assert (every[-1]["routine"], every[-1]["subject"]) == (True, "grep -r todo .")


def test_text(module_cli, store):
    text = module_cli("findings", store / "release.jsonl").stdout

    assert text.startswith("failure (hidden)  round 14 · unresolved\n  shell make | tail\n")
    assert text.endswith("13 failures, 1 unresolved. --all adds 1 routine incident.\n")


def test_the_overview_is_short_and_has_each_sort_of_incident(site):
    page = site.page_path("release").read_text(encoding="utf-8")
    overview = page[re.search(r"class=\"?overview", page).start() :]
    unfolded = overview[: overview.index("<details")]

    assert unfolded.count("<li") == 7
    for words in (
        "All is well.",
        "With an unresolved failure.",
        "git push · git push --tags",
        "take part 0",
        "Ship it",
    ):
        assert words in unfolded
    assert "/srv/shop" not in unfolded
    assert "<b>no</b>" not in page
    assert all(re.search(rf"id=\"?{anchor}\b", page) for anchor in re.findall(r"href=\"?#([\w-]+)", unfolded))


def test_the_catalogue_the_page_and_the_command_agree_on_every_session_of_the_demo(cli):
    cli("build", "--demo", "--out", cli.folder / "site")
    site = Site(cli.folder / "site")

    for entry in site.entries:
        page = site.page_path(entry["id"]).read_text(encoding="utf-8")
        shown = re.search(r"data-kind=\"?failure\"?>[^<]*<b>(\d+)", page)
        assert int(shown[1] if shown else 0) == entry["failures"], entry["id"]
    worst = max(site.entries, key=lambda entry: entry["failures"])
    failures = [each for each in records(cli, worst["id"], "--demo") if each["kind"] in ("failure", "error")]
    assert len(failures) == worst["failures"] > 0
    assert sum(each["state"] == "unresolved" for each in failures) == worst["unresolved"]


def test_what_forks_share_is_counted_once_with_or_without_their_parent(cli):
    parent, home, site = pi.Log("parent"), cli.folder / "agent", Site(cli.folder / "site")
    for name in ("early", "late"):
        parent.prompt(f"Do the {name} part of the work")
        parent.reply("Done.", **{"stopReason": "error", "errorMessage": "Overloaded"} if name == "early" else {})
        fork = parent.fork(name)
        fork.exchange("Try it another way")
        store = fork.save(home).parent

    def totals():
        cli("build", "--db", store, "--out", site.path)
        return [sum(entry[key] for entry in site.entries) for key in ("rounds", "prompts", "tokens", "cost")]

    assert totals() == [4, 4, 4 * 370, 1.0]
    assert [entry["failures"] for entry in site.entries] == [1, 1]
    assert json.loads(cli("stats", "--db", store, "--json").stdout)["cost"] == 1.0
    parent.save(home)
    assert totals() == [4, 4, 4 * 370, 1.0]
    assert not any(entry["rewritten"] for entry in site.entries)


def test_last_words_keep_headings_and_list_items_apart(cli):
    words = "# Why\r\nIt **went**\nback\n\n# A\n\n## B\n- [use](u) UTC\n- add a test.\n1. run `make`\n```sh\nls\n```"
    save(cli.home, "s", prompt("Why?"), reply(words))

    page = cli.build(cli.home).page_path("s").read_text(encoding="utf-8")

    assert "Why · It went back · A · B · use UTC · add a test. 1. run make · ls" in page


def test_a_quote_has_no_backspace_or_bell(cli):
    save(cli.home, "s", prompt("go"), reply(shell("make", "ValueError: bax\bd\a input", 1)))

    assert cli.json("findings", "s", "--db", cli.home)[0]["quote"] == "ValueError: bad input"
