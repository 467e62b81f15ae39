"""`events`: a session's records in log order."""

import json

import pytest

from tests.builders.dsh import begun, text
from tests.builders.everyone import FORMATS, WITHOUT_PROMPTS
from tests.builders.script import Call, Script, Turn

SESSION = "0199aaaa-0000-7000-8000-000000000001"
PASSWORD = "Vq7" + "kettle" + "Zx91"


@pytest.mark.parametrize("source", [name for name in FORMATS if name not in WITHOUT_PROMPTS])
def test_every_source_lists_its_records_round_by_round(cli, source):
    turns = [Turn(f"Count the kettles, take {n}", "Three", calls=[Call("shell", "ls", "a")]) for n in (1, 2)]
    FORMATS[source].write(cli.home, [Script(SESSION, "Kettles", turns)])

    events = cli.json("events", "latest", "--db", cli.home)

    rounds = [event["round"] for event in events]
    assert rounds == sorted(rounds)
    assert set(rounds) == {1, 2}
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))
    assert any(event["time"] for event in events)


@pytest.mark.parametrize("version", [0, 4])
def test_a_dsh_log_gives_one_event_for_each_line_and_a_turn_starts_its_round(cli, version):
    log = begun("s", version=version)
    for prompt in ("One", "Two"):
        with log.turn(prompt):
            log.reply(text("Done"))
    log.save(cli.home)

    events = cli.json("events", "s")

    assert [event["type"] for event in events] == [json.loads(line)["type"] for line in log.lines()]
    assert [event["round"] for event in events if event["type"] in ("turn/start", "turn/end")] == [1, 1, 2, 2, 3, 3]
    assert "      3  turn/start" in cli("events", "s").stdout


def test_a_secret_in_a_type_is_masked_and_a_sidecar_is_refused(cli):
    log = begun("s")
    with log.turn(f"DB_PASSWORD={PASSWORD}"):
        log.reply(text("Done"))
    path = log.save(cli.home, compressed=False)
    with path.open("a") as file:
        file.write(json.dumps({"type": f"plugin/{PASSWORD}\x1b[2J", "data": {}}) + "\n")

    printed = cli("events", "s").stdout + cli("events", "s", "--json").stdout

    assert "plugin/[masked-" in printed
    assert PASSWORD not in printed
    assert "\x1b" not in printed
    assert "no log order" in cli("events", cli.build().sidecar_path("s"), status=1).stderr
