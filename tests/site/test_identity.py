"""One session stays one entry, whatever is cut from its log."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.builders import claude_code, codex, pi, quick
from tests.builders.script import START, Script, Turn
from tracefolio.intake.inventory import open_inventory, session_key
from tracefolio.model import Session
from tracefolio.site import identity
from tracefolio.site.archive import Tombstone, read_archive
from tracefolio.site.publish import Publisher
from tracefolio.site.settings import Overrides, resolve

PARENT = "0b6f6c52-7c1e-4a57-9d0e-3f5a1c2b4d6e"


def delete_before(log, text):
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[next(number for number, line in enumerate(lines) if text in line) :]))


def claude_code_without_its_first_round(home):
    claude_code.write(home, [Script("one", "Tidy the shop", [Turn("first ask"), Turn("second ask")])])
    yield
    delete_before(next(home.rglob("one.jsonl")), b"second ask")


def codex_without_its_first_file(home):
    first = codex.Rollout().exchange("first ask")
    log = first.save(home)
    first.revert(first.ordinal).exchange("second ask").save(home)
    yield
    log.unlink()


def quick_without_two_tables(home):
    quick.write(home, [Script("one", "Tidy the shop", [Turn("first ask"), Turn("second ask")])])
    yield
    with closing(sqlite3.connect(next(home.rglob("sessions.db")))) as database, database:
        database.executescript("DELETE FROM sessions; DELETE FROM session_messages")


EDITS = [claude_code_without_its_first_round, codex_without_its_first_file, quick_without_two_tables]


@pytest.mark.parametrize("edit", EDITS)
def test_a_session_that_loses_its_start_stays_one_entry_with_its_file_name(cli, edit):
    steps = edit(cli.home)
    next(steps)
    (before,) = cli.build().entries
    next(steps, None)

    site = cli.build()

    (after,) = site.entries
    assert (after["key"], after["page"], after["gone"]) == (before["key"], before["page"], False)
    assert any(b"first ask" in data for name, data in site.files().items() if name.endswith(".html"))
    assert "nothing changed" in cli("build", "--all", "--out", "site").stderr
    cli("remove", after["id"], "--out", "site")
    assert cli.build().entries == []


@pytest.mark.parametrize("edit", EDITS)
def test_a_removed_session_does_not_come_back_without_its_start(cli, edit):
    steps = edit(cli.home)
    next(steps)
    (entry,) = cli.build().entries
    cli("remove", entry["id"], "--out", "site")
    next(steps, None)

    assert cli.build().entries == []


def test_a_whole_copy_and_one_without_its_start_are_one_session(cli, agent, other_agent):
    for each in (agent, other_agent):
        each.save("one", "first ask", "second ask")
    delete_before(other_agent.log("one"), b"second ask")

    site = cli.build(agent.path, other_agent.path)

    assert [(entry["prompts"], entry["revisions"]) for entry in site.entries] == [(2, [])]


def test_a_different_session_with_the_id_of_a_kept_or_removed_one_stays_apart(cli, agent, other_agent):
    cli.build(agent.save("one", "first ask"))
    site = cli.build(other_agent.save("one", "another ask", started=START + 1))
    assert len(site.entries) == 2
    cli("remove", site.entries[-1]["key"], "--out", "site")

    cli.build(agent.save("one", "a third ask", started=START + 2), other_agent.path)

    assert [entry["started_ms"] > START for entry in site.entries] == [True, True]


def test_a_later_subagent_of_a_removed_session_is_not_published_once_the_parents_log_is_gone(cli):
    parent, child = claude_code.Log(PARENT), claude_code.Log(PARENT, agent="a1")
    parent.prompt("the private plan")
    child.prompt("a part of the private plan")
    log = parent.save(cli.home)
    cli.build()
    cli("remove", PARENT, "--out", "site")

    log.unlink()
    child.save(cli.home)

    assert cli.build().entries == []


def test_a_session_that_release_0_1_0_removed_under_another_start_stays_removed(cli, agent):
    cli.build(agent.save("other", "hello"))
    agent.save("one", "first")
    stale = {"type": "user", "isMeta": True, "uuid": "c", "timestamp": "2020-01-01T00:00:00Z", "sessionId": "one"}
    stale["message"] = {"role": "user", "content": "Caveat: local commands follow."}
    agent.log("one").write_bytes(json.dumps(stale).encode() + b"\n" + agent.log("one").read_bytes())
    archive = read_archive(cli.folder / "site")
    archive.removed[session_key(Session("one", "claude-code", 1577836800000))] = Tombstone()
    Publisher(archive, resolve(Overrides(), archive.settings)).commit()

    assert [entry["id"] for entry in cli.build(agent.path).entries] == ["other"]


@pytest.mark.parametrize("name", ["{} (1)", "bug report", "11111111-2222-4333-8444-555555555555"])
def test_a_renamed_claude_code_log_stays_one_entry(cli, name):
    parent, child = claude_code.Log(PARENT), claude_code.Log(PARENT, agent="a1")
    parent.prompt("the plan")
    child.prompt("a part of the plan")
    logs = [parent.save(cli.home), child.save(cli.home)]
    before = {entry["key"] for entry in cli.build(*logs).entries}

    renamed = [log.rename(log.with_stem(name.format(log.stem))) for log in logs]

    assert {entry["key"] for entry in cli.build(*renamed).entries} == before and len(before) == 2


def test_each_of_many_sessions_with_one_id_is_loaded_once_to_tell_them_apart(tmp_path, monkeypatch):
    for number in range(20):
        pi.write(tmp_path / str(number), [Script("same", turns=[Turn(f"ask {number}")], started=START + number)])
    archive, loaded, copies_of = read_archive(tmp_path / "site"), [], identity.copies_of
    monkeypatch.setattr(identity, "copies_of", lambda ref: loaded.append(ref.key) or copies_of(ref))

    identity.recognise_sessions(archive, open_inventory([tmp_path]))

    assert len(loaded) == 20 and not archive.aliases
