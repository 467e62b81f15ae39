"""Small safeguards whose loss no ordinary build would show."""

import base64
import json
import re
import shutil
import zlib

import pytest

from tests.builders import codex, pi, sidecar
from tests.builders.script import START, Script, Turn
from tests.builders.sidecar import prompt, reply
from tracefolio.model import ToolCall

SESSION = "0199aaaa-0000-7000-8000-000000000001"


def test_an_entity_in_coloured_output_stays_text(cli):
    call = ToolCall("sh", output="\x1b[31mred &lt;tag&gt;\x1b[0m", outcome="ok")
    page = cli.build(sidecar.save(cli.home, "one", reply(call))).page("one")

    assert "red &amp;lt;tag&amp;gt;" in page and "red &lt;tag" not in page


@pytest.mark.parametrize("name", ["../outside.txt", "sessions/../../outside.txt", "link/outside.txt", "absolute"])
def test_a_journal_on_the_share_cannot_reach_outside_the_site(cli, agent, name):
    site = cli.build(agent.save("one", "first"))
    outside = cli.folder / "outside.txt"
    outside.write_text("mine")
    if name.startswith("link"):
        try:
            (site.path / "link").symlink_to(cli.folder)
        except OSError:
            pytest.skip("needs symbolic links")
    (site.path / ".tracefolio-staging").mkdir()
    journal = {"put": {}, "delete": [name.replace("absolute", str(outside))]}
    (site.path / ".tracefolio-staging/journal.json").write_text(json.dumps(journal))

    assert "outside the site" in cli("build", agent.path, "--out", "site", status=1).stderr
    assert outside.read_text() == "mine"


def test_a_session_that_a_damaged_store_cannot_list_is_not_called_gone(cli, agent):
    agent.save("one", "first")
    site = cli.build(agent.save("two", "second"))
    agent.log("two").write_bytes(agent.log("two").read_text(encoding="utf-8").encode("utf-16"))

    cli.build(agent.path, "--fail-on-rewrite", status=1)

    assert not site.entry("two")["gone"]


def test_search_finds_a_word_that_lies_across_two_chunks_of_a_log(cli):
    def write(padding):
        shutil.rmtree(cli.home)
        pi.write(cli.home, [Script(SESSION, turns=[Turn("Hello", "." * padding + " zebrafish")])])
        return next(cli.home.rglob("*.jsonl")).read_bytes().index(b"zebrafish")

    assert write(65536 - 4 - write(0)) == 65536 - 4

    assert "zebrafish" in cli("search", "zebrafish").stdout


def test_codex_input_tokens_leave_out_those_written_to_the_cache(cli):
    log = codex.Rollout(SESSION, START)
    log.begin()
    log.prompt("Hello")
    log.item("message", role="assistant", content=[{"type": "output_text", "text": "Hi"}])
    counts = {"input_tokens": 100, "cached_input_tokens": 60, "cache_write_input_tokens": 30, "output_tokens": 10}
    log.add("token_usage_record", {"response_id": "resp_1", "turn_id": log.turn, "usage": counts})
    log.save(cli.home)

    assert cli.build().entry(SESSION)["tokens"] == 110


def test_each_session_keeps_its_own_text_when_unequal_segments_of_the_search_index_merge(cli):
    for names in (["ant", "bee", "cat"], ["dog", "eel"], ["fox"], ["bee"]):
        for name in names:
            sidecar.save(cli.home, name, prompt(f"said-{name}"), *[reply("more")] * (names == ["bee"]))
        site = cli.build(cli.home)

    segments = json.loads((site.path / "state.json").read_bytes())["segments"]
    said = {}
    for segment in segments:
        packed = (site.path / segment["files"]["text"]).read_text().split('"')[1]
        texts = zlib.decompress(base64.b64decode(packed)).decode().split("\x1b\x1b")
        said |= {key: set(re.findall("said-([a-z]+)", text)) for key, text in zip(segment["keys"], texts, strict=True)}
    assert said == {entry["key"]: {entry["id"]} for entry in site.entries}
    assert max(len(segment["keys"]) for segment in segments) > 3


def test_a_file_of_someone_else_under_a_revisions_name_is_not_overwritten(cli, agent):
    page = cli.build(agent.save("one", "first")).page_path("one")
    theirs = page.with_suffix(".rev1.html")
    theirs.write_text("mine")

    assert "is in the way" in cli("build", agent.save("one", "altered"), "--out", "site", status=1).stderr
    assert theirs.read_text() == "mine"


def test_a_title_that_ends_like_a_revision_does_not_take_a_revisions_name(cli, agent):
    agent.save("one", "first", title="Plan")
    cli.build(agent.save("two", "second", title="Plan.rev1"))

    site = cli.build(agent.save("one", "altered", title="Plan"))

    assert "Answer to second" in site.page("two") and len(site.entry("one")["revisions"]) == 1


def test_an_edited_page_is_not_made_to_look_ours_when_its_links_change(cli):
    sidecar.save(cli.folder / "a", "child", prompt("a brief"), kind="subagent", parent="root")
    site = cli.build("a")
    site.page_path("child").write_text(site.page("child").replace("a brief", "forged"), encoding="utf-8")
    sidecar.save(cli.folder / "b", "root", prompt("hello"))

    cli.build("b")

    assert site.entry("child")["page"] in cli("verify", site.path, status=1).stdout


def test_an_id_that_a_new_rule_masks_leaves_the_file_name(cli):
    for number, name in enumerate(["one", "zebracak"]):
        sidecar.save(cli.home, name, prompt(name[0]), title="Same title", started=START + number)
    site = cli.build(cli.home)
    assert "zebracak" in site.entry("zebracak")["page"]
    (cli.folder / "secrets").write_text("zebracak\n")

    cli.build(cli.home, "--secrets-from", "secrets")

    assert not any("zebracak" in name or b"zebracak" in data for name, data in site.files().items())


def test_an_edited_state_file_stops_builds_and_an_added_script_fails_verify(cli, agent):
    site = cli.build(agent.save("one", "first"))
    (site.path / "search/extra.js").write_text("x")
    assert cli("verify", site.path, status=1).stdout == "added: search/extra.js\n"

    (site.path / "state.json").write_bytes(site.files()["state.json"] + b" ")

    assert "state.json is not as" in cli("build", agent.path, "--out", "site", status=1).stderr


def test_a_place_that_could_not_be_searched_marks_nothing_as_gone(cli):
    log = sidecar.save(cli.home, "one", prompt("first"))
    site = cli.build(cli.home)
    log.write_bytes(log.read_text(encoding="utf-8").encode("utf-16"))

    cli.build(cli.home, status=1)

    assert not site.entry("one")["gone"]


def test_a_log_that_is_moved_away_and_back_is_no_longer_gone(cli, agent):
    agent.save("other", "second")
    site = cli.build(agent.save("one", "first"))
    log = agent.log("one")
    away = log.rename(cli.folder / "away")
    assert cli.build(agent.path).entry("one")["gone"]

    away.rename(log)
    cli.build(agent.path)

    assert not site.entry("one")["gone"]


def test_a_removed_subagent_stays_out_though_another_session_has_its_parents_id(cli):
    sidecar.save(cli.home, "root", prompt("hello"))
    sidecar.save(cli.home, "child", prompt("a brief"), kind="subagent", parent="root")
    cli.build(cli.home)
    cli("remove", "root", "--out", "site")

    sidecar.save(cli.home, "root", prompt("another matter"), started=START + 5)

    assert [entry["id"] for entry in cli.build(cli.home).entries] == ["root"]


def test_a_looser_level_shows_the_personal_data_that_the_site_had_masked(cli, agent):
    store = agent.save("one", "read /home/zebediah/notes")
    assert "zebediah" not in cli.build(store).page("one")

    assert "zebediah" in cli.build(store, "--redact", "secrets").page("one")


def test_an_address_that_only_the_mask_beside_it_uncovers_is_masked_too(cli):
    glued = "ops" + "@" + "corp.example" + "gh" + "p_" + "Zq8x" * 9

    assert "corp.example" not in cli.build(sidecar.save(cli.home, "one", reply(glued))).page("one")
