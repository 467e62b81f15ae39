import os
import shutil

import pytest

from tests.builders import opencode, sidecar
from tests.builders.script import START, Script, Turn
from tests.builders.sidecar import prompt, reply
from tests.site.shards import indexed_terms
from tracefolio.model import File

SECRET = "tq7" + "wzk4" + "hv9xm2"


def revision_pages(site, session_id):
    return [(site.path / each["page"]).read_text(encoding="utf-8") for each in site.entry(session_id)["revisions"]]


def traces_of(text, site):
    files = [name for name, data in site.files().items() if text in name or text.encode() in data]
    return files + [term for term in indexed_terms(site) if text.lower() in term]


def test_a_session_that_left_its_store_stays_and_is_marked_until_it_returns(cli, agent):
    agent.save("one", "first")
    site = cli.build(agent.save("two", "second"))
    unmarked = site.page("one")
    agent.log("one").unlink()

    cli.build(agent.path)

    assert (site.entry("one")["gone"], site.entry("two")["gone"]) == (True, False)
    assert "Answer to first" in site.page("one") != unmarked
    assert cli.build(agent.save("one", "first")).page("one") == unmarked


def test_sessions_stay_when_the_whole_store_is_wiped(cli, agent):
    agent.save("one", "first")
    site = cli.build()
    shutil.rmtree(agent.path)

    cli.build()

    assert site.entry("one")["gone"]
    assert "Answer to first" in site.page("one")


def test_a_narrower_build_neither_removes_nor_marks_the_rest(cli, agent, other_agent):
    agent.save("one", "first")
    site = cli.build(agent.save("two", "second"))

    cli.build(agent.path, "--session", "two")
    cli.build(other_agent.save("three", "third"))

    assert {entry["id"]: entry["gone"] for entry in site.entries} == {"one": False, "two": False, "three": False}


@pytest.mark.parametrize(
    ("later", "fates"), [(["first", "altered"], {"changed"}), (["first"], {"gone"})], ids=["changed", "cut"]
)
def test_a_rewritten_history_is_kept_as_a_revision(cli, agent, later, fates):
    site = cli.build(agent.save("one", "first", "original"))

    cli.build(agent.save("one", *later))

    (revision,) = revision_pages(site, "one")
    (noted,) = site.sidecar("one")[0]["session"]["revisions"]
    assert "Answer to original" in revision
    assert "original" not in site.page("one").split("<main")[1].split("<script")[0]
    assert {(loss["round"], loss["fate"]) for loss in noted["losses"]} == {(2, fate) for fate in fates}
    assert len(site.entries) == 1
    assert "original" in indexed_terms(site)


def test_a_prompt_that_was_given_another_time_is_a_rewrite(cli):
    def history(minutes):
        later = prompt("Delete the backups")
        later.time += minutes * 60_000
        return sidecar.save(cli.folder / "store", "one", prompt("Hello"), later)

    site = cli.build(history(5))
    cli.build(history(95))

    (revision,) = revision_pages(site, "one")
    assert "08:43:00" in revision and "10:13:00" in site.page("one")


def test_each_rewrite_adds_a_revision_and_growth_adds_none(cli, agent):
    for prompts in (["a1"], ["b2"], ["b2", "c3"], ["d4"]):
        site = cli.build(agent.save("one", *prompts))

    first, second = revision_pages(site, "one")
    assert "Answer to a1" in first
    assert "Answer to c3" in second


def test_a_difference_in_masking_is_no_rewrite(cli, agent):
    store = agent.save("one", f"DB_PASSWORD={SECRET} for ops" + "@" + "corp.example")

    for level in ("none", "all", "secrets", "none"):
        site = cli.build(store, "--redact", level)
        assert site.entry("one")["revisions"] == []

    assert SECRET in site.page("one")


def test_a_secret_learnt_later_is_masked_in_revisions_and_names(cli, agent):
    site = cli.build(agent.save("one", f"try {SECRET}", title=f"Use {SECRET}"))
    assert traces_of(SECRET, site)

    cli.build(agent.save("one", f"DB_PASSWORD={SECRET}", title="New title"))

    assert len(revision_pages(site, "one")) == 1
    assert traces_of(SECRET, site) == []
    cli("verify", site.path)


def test_a_secret_stays_masked_when_a_rewrite_drops_the_line_that_named_it(cli, agent):
    site = cli.build(agent.save("one", f"try {SECRET} now", f"DB_PASSWORD={SECRET}"))

    cli.build(agent.save("one", f"try {SECRET} now"))

    assert len(revision_pages(site, "one")) == 1
    assert traces_of(SECRET, site) == []


def test_tighter_redaction_cleans_sessions_that_have_left_their_store(cli, agent):
    cli.build(agent.save("one", f"DB_PASSWORD={SECRET}", title=f"Use {SECRET}"), "--redact", "none")
    site = cli.build(agent.save("one", f"try {SECRET}", title=f"Use {SECRET}"), "--redact", "none")
    agent.log("one").unlink()

    cli.build(agent.path, "--redact", "all")

    assert traces_of(SECRET, site) == []
    assert len(list(site.path.glob("sessions/*"))) == 4
    cli("verify", site.path)


def test_a_title_is_redacted_whole_though_an_earlier_build_cut_it(cli, agent):
    token = "gh" + "p_" + "Zq8" * 12
    site = cli.build(agent.save("one", "first", title="x" * 100 + f" {token}"), "--redact", "none")
    agent.log("one").unlink()

    cli.build(agent.path, "--redact", "all")

    assert traces_of(token[:10], site) == []


def test_copies_that_continue_one_another_give_one_page(cli, agent, other_agent):
    site = cli.build(agent.save("one", "first"), other_agent.save("one", "first", "second"))
    cli.build(agent.path, "--force")

    assert [(entry["prompts"], entry["revisions"]) for entry in site.entries] == [(2, [])]


def test_a_copy_that_diverged_is_one_revision_however_it_grows(cli, agent, other_agent):
    cli.build(agent.save("one", "first", "here", "b", "c"))
    site = cli.build(other_agent.save("one", "first", "there"))
    assert not site.entry("one")["gone"]

    cli.build(agent.path, other_agent.save("one", "first", "there", "further"))

    (revision,) = revision_pages(site, "one")
    assert "Answer to here" in site.page("one")
    assert "Answer to further" in revision


def test_a_store_that_moved_and_was_then_rewritten_is_still_the_current_one(cli, agent, other_agent):
    cli.build(agent.save("one", "first", "undone"))

    site = cli.build(other_agent.save("one", "first", "instead", "later"))

    assert "Answer to later" in site.page("one")
    assert "Answer to undone" in revision_pages(site, "one")[0]


def test_an_excerpt_or_a_masked_copy_does_not_displace_the_archived_session(cli, agent):
    site = cli.build(agent.save("one", f"DB_PASSWORD={SECRET}"), "--redact", "none")
    archived = site.sidecar("one")
    cli("export", "one", "--rounds", "1-9", "--redact", "none", "--out", "excerpt")

    cli.build("excerpt", "--redact", "none")
    cli.build(cli.build(agent.path, out="masked").path, "--redact", "none")

    assert site.sidecar("one") == archived


def test_a_revision_goes_once_the_store_has_all_of_it_again(cli, agent):
    for prompts in (["first", "second"], ["first"], ["first", "second"]):
        site = cli.build(agent.save("one", *prompts))

    assert len(list(site.path.glob("sessions/*"))) == 2
    cli("verify", site.path)


def test_a_truncated_database_takes_nothing_from_the_archive(cli):
    opencode.write(cli.home, [Script("ses_1", turns=[Turn(f"ask {n}", "long " * 2000) for n in range(20)])])
    site = cli.build()
    page = site.page("ses_1")
    (database,) = cli.home.rglob("opencode.db")
    os.truncate(database, database.stat().st_size // 2)

    cli.build(status=1)

    assert site.page("ses_1") == page


def test_emptying_a_named_folder_marks_its_sessions(cli):
    log = sidecar.save(cli.home, "one", prompt("first"))
    site = cli.build(cli.home)
    log.unlink()

    cli.build(cli.home, status=1)

    assert site.entry("one")["gone"]


def test_prices_and_workspace_files_outlast_their_clean_up(cli):
    artifact = File("text/plain", "plan.txt", data="aGk=", folder="artifacts")
    cli.build(sidecar.save(cli.home, "one", reply("a", model="big", cost=1.5), files=[artifact]))

    site = cli.build(sidecar.save(cli.home, "one", reply("a", model="tier")))

    assert (site.entry("one")["cost"], site.entry("one")["revisions"]) == (1.5, [])
    assert "plan.txt" in site.page("one")


def test_sites_merge_with_their_revisions_and_marks(cli, agent, other_agent):
    cli.build(agent.save("one", "original"), out="a")
    cli.build(agent.save("one", "altered"), out="a")
    cli.build(other_agent.save("two", "second"), out="b")
    other_agent.log("two").unlink()
    a, b = cli.build(agent.path, out="a"), cli.build(other_agent.path, out="b")

    team = cli.build("a", "b", out="team")

    assert (team.page("one"), team.page("two")) == (a.page("one"), b.page("two"))
    assert revision_pages(team, "one") == revision_pages(a, "one")
    assert team.entry("two")["gone"]
    assert "nothing changed" in cli("build", "a", "b", "--out", "team").stderr


def test_a_site_can_be_rendered_again_with_no_store_at_all(cli, agent):
    site = cli.build(agent.save("one", "first"))

    cli.build(site.path, "--lang", "zh-CN")

    assert "lang=zh-CN" in site.page("one")
    assert not site.entry("one")["gone"]


def test_remove_leaves_no_trace_and_later_builds_do_not_bring_it_back(cli, agent):
    agent.save("kept", "harmless")
    cli.build(agent.save("doomed", "zebrafish", started=START + 1))
    site = cli.build(agent.save("doomed", "zebracake", started=START + 1))

    cli("remove", "doomed", "--out", "site")
    cli.build(agent.save("doomed", "zebracake", "more", started=START + 1), "--force")

    assert "removed" in cli("build", "--session", "doomed", "--out", "site", status=1).stderr
    assert [entry["id"] for entry in site.entries] == ["kept"]
    assert traces_of("zebra", site) == traces_of("doomed", site) == []
    assert "harmless" in indexed_terms(site)
    cli("verify", site.path)


def test_remove_takes_subagents_along_and_names_forks(cli):
    def save(session_id, text, **fields):
        sidecar.save(cli.home, session_id, prompt(text), **fields)

    save("root", "the plan")
    save("child", "a brief", kind="subagent", parent="root")
    save("grandchild", "a brief", kind="subagent", parent="child")
    save("copying-fork", "the plan", kind="fork")
    save("other-fork", "something else", kind="fork")
    site = cli.build(cli.home)

    done = cli("remove", "root", "--out", "site")

    assert {entry["id"] for entry in site.entries} == {"copying-fork", "other-fork"}
    assert "copying-fork" in done.stderr
    assert "other-fork" not in done.stderr
    save("late-child", "a brief", kind="subagent", parent="root")
    assert len(cli.build(cli.home).entries) == 2


def test_removing_an_unknown_session_changes_nothing(cli, agent):
    site = cli.build(agent.save("one", "first"))
    before = site.files()

    assert "no session nobody" in cli("remove", "nobody", "--out", "site", status=1).stderr
    assert site.files() == before
