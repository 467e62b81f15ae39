import json

import pytest

from tests.builders.script import START
from tests.builders.sidecar import prompt, reply, save
from tracefolio.model import Notice, ToolCall, ToolShape


def exported(cli, *arguments, **options):
    page, sidecar = (cli.folder / line for line in cli("export", *arguments, **options).stdout.splitlines())
    return page, sidecar


def spawn(child):
    return ToolCall("task", input={}, outcome="ok", shape=ToolShape("subagent"), child=child)


@pytest.fixture
def family(cli):
    """Three rounds: the first and third use one subagent, and the third another."""
    first = reply(spawn("helper"), "alpha-answer", raw=[{"dump": "alpha-raw"}])
    third = reply(spawn("helper"), spawn("scout"), Notice("compaction", text="alpha-summary"), raw=["alpha-dump"])
    save(cli.home, "root", prompt("alpha-ask"), first, prompt("beta-ask"), reply("beta"), prompt("gamma-ask"), third)
    briefs = [prompt("alpha-brief", entry="brief"), reply("done"), prompt("gamma-brief", entry="brief"), reply("done")]
    save(cli.home, "helper", *briefs, kind="subagent", parent="root", started=START + 1)
    save(cli.home, "scout", prompt("scout-brief", entry="brief"), kind="subagent", parent="root", started=START + 2)
    return ["--db", cli.home]


@pytest.mark.parametrize("name", ["one-long-id", "one", "latest", "path"])
def test_a_session_is_named_by_id_prefix_latest_or_path(cli, agent, name):
    agent.save("older", "other", started=START - 1000)
    agent.save("one-long-id", "first", title="Mine")

    page, sidecar = exported(cli, agent.log("one-long-id") if name == "path" else name)

    assert page == cli.folder / "tmp/2026-09-16_0838_Mine.html"
    assert "Answer to first" in page.read_text(encoding="utf-8")
    assert sidecar == page.with_suffix(".jsonl")
    assert (page.parent / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("name", "message"), [("nobody", "no session nobody"), ("twin", "twin-1"), ("no/log", "no such")]
)
def test_a_name_that_finds_no_one_session_gets_one_line(cli, agent, name, message):
    agent.save("twin-1", "first")
    agent.save("twin-2", "first")

    (line,) = cli("export", name, status=1).stderr.splitlines()

    assert message in line
    assert not (cli.folder / "tmp").exists()


def test_a_repeated_export_replaces_its_own_files_and_no_others(cli, agent):
    agent.save("one-11111111", "first", title="Same")
    agent.save("two-22222222", "second", title="Same")
    first, _ = exported(cli, "one")
    second, _ = exported(cli, "two")
    agent.save("one-11111111", "first", "again", title="Same")

    assert exported(cli, "one")[0] == first != second
    assert "Answer to again" in first.read_text(encoding="utf-8")
    first.write_text("someone's notes")
    assert exported(cli, "one")[0].name == "2026-09-16_0838_Same_11111111.html"
    assert first.read_text() == "someone's notes"


def test_an_export_points_out_an_earlier_one_under_another_name(cli, agent):
    agent.save("one", "first", title="For ops" + "@" + "corp.example")
    exported(cli, "one", "--redact", "none")

    assert "an earlier export" in cli("export", "one").stderr


def test_an_export_into_a_site_leaves_the_sites_page_alone(cli, agent):
    site = cli.build(agent.save("one", "first"))

    assert exported(cli, "one", "--out", site.path / "sessions")[0] != site.page_path("one")


def test_an_export_holds_its_subagents_and_its_sidecar_gives_the_same_page(cli, family):
    page, sidecar = exported(cli, "root", *family)

    again, _ = exported(cli, sidecar, "--out", "again")

    assert all(text in page.read_text(encoding="utf-8") for text in ("alpha-brief", "scout-brief"))
    assert len(sidecar.read_bytes().splitlines()) == 6
    assert again.read_bytes() == page.read_bytes()


def test_an_excerpt_holds_nothing_from_other_rounds(cli, family):
    page, sidecar = exported(cli, "root", "--rounds", "2-9", *family)

    assert page.name.endswith("_gamma-ask_rounds-2-3.html")
    assert json.loads(sidecar.read_bytes().splitlines()[0])["session"]["excerpt"] == {"first": 2, "last": 3, "total": 3}
    for text in (page.read_text(encoding="utf-8"), sidecar.read_text(encoding="utf-8")):
        assert "alpha-" not in text
        assert all(wanted in text for wanted in ("beta-ask", "gamma-brief", "scout-brief"))


def test_an_excerpt_masks_what_other_rounds_showed_to_be_secret(cli, agent):
    secret = "tq7" + "wzk4" + "hv9xm2"
    agent.save("one", f"DB_PASSWORD={secret}", f"try {secret}")

    page, sidecar = exported(cli, "one", "--rounds", "2")

    assert secret.encode() not in page.read_bytes() + sidecar.read_bytes()


@pytest.mark.parametrize(("rounds", "status"), [("5-3", 2), ("x", 2), ("0", 2), ("7", 1)])
def test_rounds_that_do_not_exist_are_refused(cli, agent, rounds, status):
    agent.save("one", "first")

    assert "round" in cli("export", "one", "--rounds", rounds, status=status).stderr
