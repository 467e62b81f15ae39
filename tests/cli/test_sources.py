import json
import shutil

import pytest

from tests.builders import pair
from tests.builders.everyone import BUILDERS
from tests.builders.script import Script, Turn

DEEPWORKS = {
    "prod": "AppData/Roaming/com.deepexi.deepworks/deepworks-engine-data/xdg/data/opencode",
    "dev": "AppData/Roaming/com.deepexi.deepworks.test.dev/deepworks-dev-data/xdg/data/opencode",
}


def deepworks(cli, env, *ids):
    turns = [Turn("Hello", reasoning="先读知识库")]
    BUILDERS["opencode"].write(cli.folder / env, [Script(name, f"Title of {name}", turns) for name in ids])
    shutil.copytree(cli.folder / env / ".local/share/opencode", cli.home / DEEPWORKS[env])


def test_each_store_is_listed_with_its_count_before_the_places_that_held_none(cli):
    for builder in BUILDERS.values():
        builder.write(cli.home, pair.scripts())

    places = cli.json("sources")
    found, others = places[: len(BUILDERS)], places[len(BUILDERS) :]

    assert {(p["source"], p["state"], p["sessions"]) for p in found} == {(name, "found", 2) for name in BUILDERS}
    assert {"prod", "dev"} <= {place["env"] for place in others if place["state"] == "not found"}


def test_with_no_store_it_lists_the_places_tried_without_the_home_folder(cli):
    done = cli("sources")

    assert {line.split("\t")[0] for line in done.stdout.splitlines()} == {*BUILDERS, "deepworks", "kilo"}
    assert str(cli.home) not in done.stdout
    assert "in the cloud" in done.stderr


def test_a_named_path_that_holds_nothing_is_an_error(cli):
    assert "no such file" in cli("sources", "--db", "absent.db", status=1).stderr


@pytest.mark.parametrize("options", [[], ["--env", "prod"], ["--env", "dev"]])
def test_a_session_that_is_in_dev_but_not_in_prod_is_pointed_out(cli, options):
    deepworks(cli, "prod", "ses_both", "ses_prod")
    deepworks(cli, "dev", "ses_both", "ses_dev")

    text = cli(*options, "sources").stdout

    assert text.endswith("In DeepWorks dev but not in prod (use --env dev): 1 session\n  ses_dev  Title of ses_dev\n")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--env dev list --limit 10", "ses_dev"),
        ("list --dir shop --limit 10", "ses_prod"),
        ("--env prod injections ses_prod", "None recorded"),
        ("reasoning ses_prod --grep 知识", "先读知识库"),
        ("dump ses_prod --roles user,assistant --out session.txt", "session.txt"),
        ("export ses_prod --out tmp", "2026-09-16_0838_Title of ses_prod.html"),
    ],
)
def test_the_command_lines_of_the_script_that_this_replaces_still_work(cli, line, expected):
    deepworks(cli, "prod", "ses_prod")
    deepworks(cli, "dev", "ses_dev")

    assert expected in cli(*line.split()).stdout


@pytest.mark.parametrize("source", BUILDERS)
def test_a_schema_has_names_and_no_values(cli, source):
    BUILDERS[source].write(cli.home, pair.scripts())

    records = cli.json("sources", "--schema")

    assert {record["source"] for record in records} == {source}
    assert {"id", "uuid", "session_id"} & {key for record in records for key in record["keys"]}
    assert not [value for value in ("alarms", "E-217", "good", "/srv") if value in json.dumps(records)]


def test_a_key_that_is_personal_data_is_masked(cli):
    (log,) = BUILDERS["claude-code"].write(cli.home, [Script("s")]).rglob("*.jsonl")
    with log.open("a") as file:
        file.write(json.dumps({"type": "roster", "ops@corp.example": 1}) + "\n")

    (line,) = [line for line in cli("sources", "--schema").stdout.splitlines() if "roster" in line]

    assert line.endswith("[masked-email-1], type")
