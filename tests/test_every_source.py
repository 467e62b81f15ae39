"""What must hold whichever agent wrote the store."""

import os
import shutil

import pytest

from tests.builders.everyone import BUILDERS, FORMATS, WITHOUT_PROMPTS
from tests.builders.script import Call, Script, Turn

SESSION = "01a2d522-3a6c-75fc-8de7-e7b0f2f58ac3"
every_source = pytest.mark.parametrize("source", FORMATS)


def turns(text="plain"):
    calls = [
        Call("shell", f"make {text}", f"failed {text}", failed=True),
        Call("read", "cart.py", f"total = {text}"),
        Call("edit", "cart.py", old=f"old {text}", new=f"new {text}"),
    ]
    return [Turn(f"ask {text}", f"reply {text}", f"think {text}", f"context {text}", calls), Turn("再试一次")]


def prompts_of(source):
    return 0 if source in WITHOUT_PROMPTS else 2


@every_source
def test_a_store_is_counted_and_found_by_itself_if_it_has_a_usual_place(cli, source):
    store = FORMATS[source].write(cli.home, [Script(SESSION, "Title", turns())])

    (entry,) = (cli.build() if source in BUILDERS else cli.build(store)).entries

    assert entry["source"] == source.removesuffix(" stream")
    assert entry["title"] == "Title" or source not in BUILDERS
    assert (entry["prompts"], entry["tool_calls"], entry["tool_errors"]) == (prompts_of(source), 3, 1)


def test_a_named_home_folder_gives_every_agents_sessions(cli):
    for number, builder in enumerate(FORMATS.values()):  # sources of one format would share a session of one id
        builder.write(cli.home, [Script(f"{SESSION[:-2]}{number:02}", "Title", turns())])

    listed = sorted(cli.json("list", "--db", cli.home), key=lambda entry: entry["id"])

    assert [entry["source"] for entry in listed] == [name.removesuffix(" stream") for name in FORMATS]


@every_source
def test_building_from_the_sidecar_gives_the_same_page_and_sidecar(cli, source):
    odd = "\ud83d \x00 \u2028 ops" + "@" + "corp.example"
    site = cli.build(FORMATS[source].write(cli.home, [Script(SESSION, "Title", turns(odd))]))

    again = cli.build(site.sidecar_path(SESSION), out="again")

    assert again.page(SESSION) == site.page(SESSION)
    assert again.sidecar(SESSION) == site.sidecar(SESSION)


@every_source
def test_growth_is_no_rewrite_but_an_edit_is_and_a_wipe_loses_nothing(cli, source):
    entries, named = [], [] if source in BUILDERS else [cli.home]
    for script in (turns()[:1], turns(), turns("altered")):
        store = FORMATS[source].write(cli.home, [Script(SESSION, "Title", script)])
        entries.append(cli.build(*named).entry(SESSION))
    _, grown, edited = entries
    shutil.rmtree(store if named else cli.home)
    wiped = cli.build(*named, status=None if named else 0).entry(SESSION)

    assert (grown["prompts"], len(grown["revisions"]), len(edited["revisions"])) == (prompts_of(source), 0, 1)
    assert wiped == edited | {"gone": True}


@every_source
def test_a_secret_in_every_field_reaches_no_output(cli, source):
    token = "gh" + "p_" + "Zq8Lm2" * 6
    script = Script(SESSION, f"Title {token}", turns(token), directory=f"/srv/{token}", model=f"m {token}")
    store = FORMATS[source].write(cli.home, [script])

    files = cli.build(store).files()
    commands = ["list"], ["dump", SESSION], ["export", SESSION], ["sources", "--schema"]
    printed = [cli(*command, "--db", store) for command in commands]

    assert [name for name, data in files.items() if token[4:16] in name or token[4:16].encode() in data] == []
    assert token[4:16] not in "".join(done.stdout + done.stderr for done in printed)


@every_source
def test_an_odd_folder_name_changes_nothing(cli, source):
    plain = cli.build(FORMATS[source].write(cli.home, [Script(SESSION, "Title", turns())]), out="plain")

    name = "我的 [a] #1 %41" + ("" if os.name == "nt" else "*?")

    odd = cli.build(FORMATS[source].write(cli.folder / name, [Script(SESSION, "Title", turns())]))

    assert odd.page(SESSION) == plain.page(SESSION)
