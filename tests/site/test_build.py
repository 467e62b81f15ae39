import json
import os
import subprocess
import sys
from datetime import datetime

import pytest

from tests.builders import claude_code, opencode
from tests.builders.script import START, Script, Turn
from tests.conftest import Site

DAY = 86_400_000


def test_a_site_has_an_index_a_catalogue_and_two_files_for_each_session(cli, agent):
    done = cli("build", agent.save("one", "first", "second", title="连接MES查看当前告警"), "--tz", "Asia/Shanghai")

    site = Site(cli.folder / "site_out")
    entry = site.entry("one")
    assert entry["page"] == "sessions/2026-09-16_1638_连接MES查看当前告警.html"
    assert entry["sidecar"] == "sessions/2026-09-16_1638_连接MES查看当前告警.jsonl"
    assert entry["started"] == "2026-09-16T16:38:00+08:00"
    assert (entry["source"], entry["kind"], entry["parent"]) == ("claude-code", "main", None)
    assert (entry["prompts"], entry["tool_calls"], entry["tool_errors"]) == (2, 2, 0)
    assert (site.path / ".gitignore").read_text() == "*\n"
    assert "1 added" in done.stderr
    assert "index.html" in done.stdout


def test_sidecar_lines_have_the_contracts_keys(cli, agent):
    lines = cli.build(agent.save("one", "first")).sidecar("one")

    assert lines[0]["session"]["format"] == 1
    for line in lines:
        assert line.keys() >= {"mid", "time", "role", "agent", "model", "system", "parts"}
        assert isinstance(line["model"], str)
        assert datetime.fromisoformat(line["time"]).utcoffset() is not None


@pytest.mark.parametrize(
    ("title", "label"),
    [
        ('a/b\\c:d*e?"f<g>h|i', "a b c d e f g h i"),
        ("../../outside", "outside"),
        ("CON", "CON"),
        (" . ", "untitled"),
        ("tab\tand\u202e\x00 more\ud83d.", "tab and more"),
        ("x" * 300, "x" * 60),
        ("😀" * 60, "😀" * 50),
    ],
    ids=["forbidden", "traversal", "reserved", "empty", "invisible", "long", "many-bytes"],
)
def test_any_title_gives_a_valid_name_inside_the_site(cli, agent, title, label):
    site = cli.build(agent.save("one", title, title=title))

    assert site.entry("one")["page"] == f"sessions/2026-09-16_0838_{label}.html"
    assert site.page_path("one").is_file()


def test_of_two_sessions_that_want_one_name_the_later_gets_part_of_its_id(cli, agent):
    agent.save("later-22222222", "first", title="same", started=START + 1000)
    site = cli.build(agent.save("earlier-11111111", "first", title="SAME"))

    assert site.entry("earlier-11111111")["page"] == "sessions/2026-09-16_0838_SAME.html"
    assert site.entry("later-22222222")["page"] == "sessions/2026-09-16_0838_same_22222222.html"


def test_a_name_outlasts_a_new_title_and_a_new_time_zone(cli, agent):
    before = cli.build(agent.save("one", "first")).entry("one")

    after = cli.build(agent.save("one", "first", title="Renamed"), "--tz", "Asia/Tokyo").entry("one")

    assert (after["title"], after["page"]) == ("Renamed", before["page"])


def test_different_sessions_with_one_id_each_get_a_page(cli, agent, other_agent):
    site = cli.build(agent.save("one", "first"), other_agent.save("one", "other", started=START + DAY))

    assert len({entry["page"] for entry in site.entries}) == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--dir", "WORK/shop"], {"old"}),
        (["--source", "opencode"], {"ses_open"}),
        (["--since", "2026-09-17"], {"new", "ses_open"}),
        (["--until", "2026-09-17"], {"old", "new"}),
        (["--grep", "悬空"], {"new"}),
        (["--session", "ol"], {"old"}),
        (["--limit", "2"], {"new", "ses_open"}),
    ],
)
def test_build_and_list_choose_the_same_sessions(cli, agent, arguments, expected):
    agent.save("old", "first", directory="C:\\work\\shop")
    agent.save("new", "清理悬空引用", started=START + DAY)
    opencode.write(cli.home, [Script("ses_open", started=START + 2 * DAY)])

    cli("build", "--out", "site", *arguments)

    assert {entry["id"] for entry in Site(cli.folder / "site").entries} == expected
    assert {entry["id"] for entry in cli.json("list", *arguments)} == expected


def test_everything_goes_into_an_out_folder_only_on_request(cli, agent):
    agent.save("one", "first")

    assert "--all" in cli("build", "--out", "share", status=2).stderr
    assert not (cli.folder / "share").exists()


def test_with_no_store_the_build_says_where_it_looked(cli):
    done = cli("build", status=1)

    assert all(word in done.stderr for word in (".claude", ".quickwork", "opencode", "--demo"))
    assert not (cli.folder / "site_out").exists()


def test_a_bad_path_gets_one_line_and_the_rest_is_still_built(cli, agent):
    (cli.folder / "notes.txt").write_text("no store")

    done = cli("build", "absent", "notes.txt", agent.save("one", "first"), "--out", "site", status=1)

    assert [line for line in done.stderr.splitlines() if line.startswith("Error")] == [
        "Error: absent: no such file or folder",
        "Error: notes.txt: not a session store that Tracefolio knows",
    ]
    assert "Answer to first" in Site(cli.folder / "site").page("one")


def test_files_of_others_are_never_overwritten(cli, agent):
    theirs = cli.folder / "site/sessions/2026-09-16_0838_title one.HTML"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")

    site = cli.build(agent.save("one", "first"))

    assert theirs.read_text() == "theirs"
    assert site.entry("one")["page"].endswith("_one.html")
    assert not (site.path / ".gitignore").exists()


def test_a_folder_with_an_index_of_its_own_is_refused(cli, agent):
    (cli.folder / "www").mkdir()
    (cli.folder / "www/index.html").write_text("theirs")

    assert "did not write it" in cli("build", agent.save("one", "first"), "--out", "www", status=1).stderr
    assert (cli.folder / "www/index.html").read_text() == "theirs"


def test_a_site_inside_the_named_folder_is_not_its_own_input(cli, agent):
    agent.save("one", "first")
    cli.build(".")

    assert "nothing changed" in cli("build", ".", "--out", "site").stderr


def test_a_store_or_the_inside_of_a_site_is_refused_as_the_output(cli, agent):
    site = cli.build(agent.save("one", "first"))

    assert "one of the stores" in cli("build", agent.path, "--out", agent.path, status=2).stderr
    assert "inside the site" in cli("build", agent.path, "--out", site.path / "sessions", status=1).stderr


def test_a_title_that_looks_like_the_block_of_links_leaves_the_page_whole(cli, agent):
    site = cli.build(agent.save("one", "first", title='<script type="application/json" id="site-links">'))

    assert "Answer to first" in site.page("one")


@pytest.mark.skipif(os.name == "nt", reason="closes descriptors")
def test_a_scheduler_may_give_no_output_streams(cli, agent):
    site = cli.build(agent.save("one", "first"), preexec_fn=lambda: os.closerange(1, 3))

    assert len(site.entries) == 1


def test_a_broken_theme_stops_the_build_with_one_line(cli, agent):
    (cli.folder / "theme/templates").mkdir(parents=True)
    (cli.folder / "theme/templates/rounds.html").write_text("{% if %}")
    agent.save("one", "first")

    done = cli("build", agent.save("two", "second"), "--theme", "theme", status=1)

    assert ["rounds.html" in line for line in done.stderr.splitlines()] == [True]


def test_a_real_build_replaces_the_demo_and_the_demo_stays_out_of_a_real_site(cli, agent):
    demo = cli.build("--demo", out="demo")
    assert {entry["source"] for entry in demo.entries} == {"opencode", "deepworks", "dsh", "quick", "claude-code"}
    cli.build("--demo")

    site = cli.build(agent.save("one", "first"))

    assert [entry["id"] for entry in site.entries] == ["one"]
    assert len(list(site.path.glob("sessions/*"))) == 2
    before = site.files()
    cli.build("--demo", status=1)
    cli.build(demo.path, status=1)
    cli.build(demo.path, agent.path, status=1)
    assert site.entries == json.loads(before["sessions.json"])["sessions"]
    cli("verify", site.path)


def test_workers_that_are_spawned_write_the_same_pages(cli):
    scripts = [Script(f"s{n}", f"Title {n}", [Turn(f"prompt {n}")], started=START + n) for n in range(120)]
    store = claude_code.write(cli.home, scripts)
    program = "import multiprocessing as m, tracefolio.cli as c; m.set_start_method('spawn'); c.main()"

    subprocess.run(
        [sys.executable, "-c", program, "build", store, "--out", "spawned"], env=cli.env, cwd=cli.folder, check=True
    )

    assert Site(cli.folder / "spawned").files()["SHA256SUMS"] == cli.build(store).files()["SHA256SUMS"]
