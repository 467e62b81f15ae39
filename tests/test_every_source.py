"""What must hold whichever agent wrote the store."""

import os
import shutil

import pytest

from tests.builders.everyone import BUILDERS
from tests.builders.script import Call, Script, Turn

SESSION = "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac3"
every_source = pytest.mark.parametrize("source", BUILDERS)


def turns(text="plain"):
    calls = [
        Call("shell", f"make {text}", f"failed {text}", failed=True),
        Call("read", "cart.py", f"total = {text}"),
        Call("edit", "cart.py", old=f"old {text}", new=f"new {text}"),
    ]
    return [Turn(f"ask {text}", f"reply {text}", f"think {text}", f"context {text}", calls), Turn("再试一次")]


@every_source
def test_a_store_is_found_by_itself_and_counted(cli, source):
    BUILDERS[source].write(cli.home, [Script(SESSION, "Title", turns())])

    (entry,) = cli.build().entries

    assert (entry["source"], entry["title"]) == (source, "Title")
    assert (entry["prompts"], entry["tool_calls"], entry["tool_errors"]) == (2, 3, 1)


def test_a_named_home_folder_gives_every_agents_sessions(cli):
    for number, builder in enumerate(BUILDERS.values()):  # sources of one format would share a session of one id
        builder.write(cli.home, [Script(f"{SESSION[:-2]}{number:02}", "Title", turns())])

    assert {entry["source"] for entry in cli.json("list", "--db", cli.home)} == set(BUILDERS)


@every_source
def test_building_from_the_sidecar_gives_the_same_page_and_sidecar(cli, source):
    odd = "\ud83d \x00 \u2028 ops" + "@" + "corp.example"
    site = cli.build(BUILDERS[source].write(cli.home, [Script(SESSION, "Title", turns(odd))]))

    again = cli.build(site.sidecar_path(SESSION), out="again")

    assert again.page(SESSION) == site.page(SESSION)
    assert again.sidecar(SESSION) == site.sidecar(SESSION)


@every_source
def test_growth_is_no_rewrite_but_an_edit_is_and_a_wipe_loses_nothing(cli, source):
    write = BUILDERS[source].write
    write(cli.home, [Script(SESSION, "Title", turns()[:1])])
    cli.build()

    write(cli.home, [Script(SESSION, "Title", turns())])
    grown = cli.build().entry(SESSION)
    write(cli.home, [Script(SESSION, "Title", turns("altered"))])
    edited = cli.build().entry(SESSION)
    shutil.rmtree(cli.home)
    wiped = cli.build().entry(SESSION)

    assert (grown["prompts"], len(grown["revisions"]), len(edited["revisions"])) == (2, 0, 1)
    assert wiped == edited | {"gone": True}


@every_source
def test_a_secret_in_every_field_reaches_no_output(cli, source):
    token = "gh" + "p_" + "Zq8Lm2" * 6
    script = Script(SESSION, f"Title {token}", turns(token), directory=f"/srv/{token}", model=f"m {token}")
    store = BUILDERS[source].write(cli.home, [script])

    files = cli.build(store).files()
    printed = [cli(*command) for command in (["list"], ["dump", SESSION], ["export", SESSION], ["sources", "--schema"])]

    assert [name for name, data in files.items() if token[4:16] in name or token[4:16].encode() in data] == []
    assert token[4:16] not in "".join(done.stdout + done.stderr for done in printed)


@every_source
def test_an_odd_folder_name_changes_nothing(cli, source):
    plain = cli.build(BUILDERS[source].write(cli.home, [Script(SESSION, "Title", turns())]), out="plain")

    name = "我的 [a] #1 %41" + ("" if os.name == "nt" else "*?")

    odd = cli.build(BUILDERS[source].write(cli.folder / name, [Script(SESSION, "Title", turns())]))

    assert odd.page(SESSION) == plain.page(SESSION)
