"""Threads that were rewound, forked, spawned, moved or compressed."""

import pytest
import zstandard

from tests.builders.codex import Rollout, name_threads, text
from tests.builders.pi import save_lines
from tests.builders.script import START
from tests.sources.loaded import load, load_all, parts, said
from tracefolio.analysis.totals import session_totals
from tracefolio.model import Notice


def prompts(session, fact):
    return [(words, value) for words, entry, value in said(session, "entry", fact) if entry]


def reverted():
    first = Rollout().exchange("one")
    joint = first.ordinal
    return first, first.exchange("undone").revert(joint).exchange("two")


def test_a_rollback_abandons_the_turns_that_were_still_in_force(tmp_path):
    log = Rollout(legacy=True).exchange("one").exchange("two").exchange("three")
    log.event("thread_rolled_back", num_turns=1)
    log.exchange("four").event("thread_rolled_back", num_turns=2)

    session = load(log.exchange("five").save(tmp_path))

    assert prompts(session, "branch") == [("one", 0), ("two", 1), ("four", 1), ("three", 2), ("five", 0)]


def test_thousands_of_rollbacks_are_read(tmp_path):
    log = Rollout(legacy=True)
    for _ in range(3000):
        log.exchange("again").event("thread_rolled_back", num_turns=1)

    assert prompts(load(log.save(tmp_path)), "branch")[-1] == ("again", 3000)


@pytest.mark.parametrize("named", ["home", "first", "last", "day"])
def test_the_files_of_a_thread_are_one_session_whichever_is_named(tmp_path, named):
    first, second = reverted()
    third = second.revert(second.ordinal).exchange("three")
    paths = {"home": tmp_path, "first": first.save(tmp_path), "last": third.save(tmp_path)}
    paths["day"] = second.save(tmp_path).parent
    name_threads(tmp_path, {first.id: "Named"})

    session = load(paths[named])

    assert (session.started, session.title) == (START, "Named")
    assert prompts(session, "branch") == [("one", 0), ("undone", 1), ("two", 0), ("three", 0)]


def test_reverting_renaming_archiving_and_compressing_keep_one_page_and_no_revision(cli):
    first, second = reverted()
    log = first.save(cli.home)
    before = cli.build().entry(first.id)

    second.save(cli.home)
    archived = cli.home / ".codex/archived_sessions" / f"{log.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(log.read_bytes()))
    log.unlink()
    cli.build()
    name_threads(cli.home, {first.id: "Named later"})
    (after,) = cli.build().entries

    assert (after["page"], after["prompts"], after["revisions"], after["title"]) == (
        before["page"],
        3,
        [],
        "Named later",
    )


def test_the_plain_file_is_read_where_a_compressed_one_lies_beside_it(tmp_path):
    log = Rollout().exchange("one")
    path = log.save(tmp_path)
    path.with_name(f"{path.name}.zst").write_bytes(zstandard.compress(path.read_bytes()))
    log.exchange("two").save(tmp_path)

    assert session_totals(load(tmp_path)).prompts == 2


def test_a_fork_that_points_at_its_parent_inherits_only_the_path_up_to_there(tmp_path):
    first, second = reverted()
    fork = second.fork().exchange("mine")
    for log in (first, second.exchange("after the fork"), fork):
        log.save(tmp_path)

    session = load_all(tmp_path)[fork.id]

    assert (session.kind, session.parent, session_totals(session).usage.total) == ("fork", first.id, 110)
    assert prompts(session, "inherited") == [("one", True), ("two", True), ("mine", False)]


def test_a_missing_base_and_a_base_that_is_the_file_itself_are_reported(tmp_path):
    lone = Rollout().exchange("one").fork().exchange("mine")
    loop = Rollout("loop", history_base={"thread_id": "loop", "end_ordinal_exclusive": 2}).exchange("mine")

    for log in (lone, loop):
        session = load(log.save(tmp_path))
        assert (said(session), [notice.kind for notice in parts(session, Notice)]) == (["mine", "Done."], ["damaged"])


@pytest.mark.parametrize("with_parent", [True, False])
@pytest.mark.parametrize("with_turns", [True, False])
def test_a_copy_of_the_parent_is_inherited(tmp_path, with_parent, with_turns):
    parent = Rollout(legacy=True).exchange("one")
    parent.event("thread_name_updated", thread_id=parent.id, thread_name="The parent's")
    fork = parent.fork()
    fork.now += 5000
    fork.exchange("mine")
    for log in (fork, parent) if with_parent else (fork,):
        log.records = [r for r in log.records if with_turns or r["payload"].get("type") != "task_started"]
        log.save(tmp_path)

    session = load_all(tmp_path)[fork.id]

    assert prompts(session, "inherited") == [("one", True), ("mine", False)]
    assert (session.title, session_totals(session).usage.total) == ("", 110)


def test_a_subagent_that_names_its_parent_only_as_its_source_has_a_brief_and_no_prompts(tmp_path):
    parent = Rollout(legacy=True).exchange("one")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}

    session = load(parent.fork(source=source, forked_from_id=None).exchange("Look").save(tmp_path))

    assert (session.kind, session.parent, session_totals(session).prompts) == ("subagent", parent.id, 0)
    assert said(session, "entry")[2] == ("Look", "brief")


@pytest.mark.parametrize(("payload", "shown"), [("Look", ["Look"]), ("gAAAAABopaque", [])])
def test_a_subagents_mail_is_its_brief_unless_it_is_ciphertext(tmp_path, payload, shown):
    log = Rollout(source={"subagent": "review"}, subagent_history_start_ordinal=3)
    log.prompt("the parent's")
    log.begin()
    secret = {"type": "encrypted_content", "encrypted_content": payload}
    log.item("agent_message", author="/root", content=[text("Message Type: NEW_TASK\nPayload:\n"), secret])

    session = load(log.save(tmp_path))

    assert [(message.entry, message.inherited) for message in session.messages[1:]] == [
        ("typed", True),
        ("brief", False),
    ]
    assert said(session)[1:] == shown


def test_a_damaged_header_is_made_up_for_by_the_files_name(tmp_path):
    log = Rollout().exchange("one")
    log.records[0] = '{"timestamp":'

    session = load(log.save(tmp_path))

    assert (session.id, said(session), parts(session, Notice)[0].kind) == (log.id, ["one", "Done."], "damaged")


def test_a_line_of_junk_before_the_header_costs_nothing_else(tmp_path):
    log = Rollout().exchange("one")

    session = load(save_lines(tmp_path / "pasted.jsonl", ["# from the build server", *log.records]))

    assert (session.id, session.started, said(session)) == (log.id, START, ["one", "Done."])


def test_a_fork_with_a_damaged_header_is_not_taken_for_its_parent(tmp_path):
    fork = Rollout(legacy=True).exchange("one").fork().exchange("mine")
    fork.records[0] = '{"timestamp":'

    session = load(fork.save(tmp_path))

    assert (session.id, prompts(session, "inherited")) == (fork.id, [("one", True), ("mine", False)])


def test_codex_home_is_honoured_and_its_title_is_searched(cli):
    log = Rollout().exchange("one")
    log.save(cli.folder)
    name_threads(cli.folder, {log.id: "购物车"})
    save_lines(cli.folder / ".codex/history.jsonl", Rollout("not-a-thread").records)
    moved = (cli.folder / ".codex").rename(cli.folder / "moved")

    assert [entry["id"] for entry in cli.json("list", "--grep", "购物车", env={"CODEX_HOME": str(moved)})] == [log.id]
    assert list(load_all(moved)) == [log.id]
